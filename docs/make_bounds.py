"""Write bounds.md from the catalog."""

import re
from collections.abc import Iterator
from pathlib import Path

import boundlab as bl

INTRODUCTION = r"""# The bounds

<!-- Generated from the catalog by make_bounds.py. -->

A pool has $n$ points; $m$ are labeled, uniformly without replacement, and $u = n - m$ are the test set. The mean losses
over the labeled points, the test set and the pool are $L_m$ (`train_risk`), $L_u$ (`test_risk`) and $L_n$ (`pool_risk`),
and $\delta$ is the failure probability. The LaTeX needs the packages amsmath and amssymb.

Each bound is a function in `bl.bounds` that takes keywords and broadcasts over arrays. Its entry gives the formula, and then
the statement in the names of its arguments. `boundlab show NAME` prints the entry, and `boundlab bound NAME` the value.

| Status | Meaning |
|---|---|
| proved | A theorem under the listed hypotheses. "Constants" says which part is published, reconstructed or derived here; what is derived here has not been peer reviewed. |
| refuted | False as stated, and kept so that it can be shown to be. |
| rate | Has a constant that nobody has published. The caller supplies it, or `calibrate` measures it. It gets no verdict. |
| conjectured | A user's own bound. |

The full text of the STLC paper was not available: its $c_0$ and the definition of $r(u, m, Q)$ are reconstructions.
[stlc.md](stlc.md) says what a reader with the paper should compare.
"""

# Docstrings have their math in ASCII, for the terminal. A word is math if it is a lone letter, is one of these names, or
# has a mark that English does not use. Numbers, and the letter a, belong to the math beside them.
NAMES = "alpha|delta|eps|kappa|lh|ln|mu|phi|rho"
MATH = re.compile(rf"(?<![\w'.(-])(?:[b-zB-Z]|{NAMES})(?![\w'-]|\.\w)|\b(?:[A-Za-z]|phi)'(?!\w)|[_^|=<>*]|[A-Za-z]2?\(")
BESIDE_MATH = re.compile(r"[-+/\d.,:()\[\]]+|\(\w|[aA][,.]?")
OPERATORS = {"+", "-", "/", "=", "<", ">", "<=", ">="}


def runs(text: str) -> Iterator[str]:
    """The text word by word, but with the words of one formula together."""
    words = re.findall(r"(?:`[^`]*`|\S)+", text)
    run = ""
    for word, following in zip(words, [*words[1:], ""], strict=True):
        unfinished = unclosed(run) or run.rpartition(" ")[2] in OPERATORS
        if (
            unfinished
            or following in OPERATORS
            or ("`" not in word and (MATH.search(word) or BESIDE_MATH.fullmatch(word)))
        ):
            run = f"{run} {word}".strip()
            if unclosed(run) or not word.endswith(tuple(",.;:")):
                continue
            word = ""
        yield from filter(None, (run, word))
        run = ""
    if run:
        yield run


def unclosed(run: str) -> bool:
    """Whether a bracket is open, other than one that starts a remark with a name."""
    run = re.sub(r"^\((?=\w{3})", "", run)
    return run.count("(") + run.count("[") > run.count(")") + run.count("]")


def as_code(run: str) -> str:
    """A formula in backticks, without the punctuation of the sentence around it."""
    before = "(" if re.match(r"\(\w{3}", run) else ""
    code = run.removeprefix(before).rstrip(",.;:")
    if code.count(")") > code.count("("):
        code = code.removesuffix(")")
    return f"{before}`{code}`{run.removeprefix(before + code)}"


def prose(text: str) -> str:
    """A paragraph with its math set as code, so that it stands apart and no `*` or `_` is read as Markdown."""
    marked = " ".join(as_code(run) if MATH.search(run) and "`" not in run else run for run in runs(text))
    return re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", marked)


def entry(bound: bl.Bound) -> str:
    facts = bound.to_dict()
    details = {
        "Claim": f"{bound.side} bound on the {bound.target.replace('_', ' ')}, in {bound.sense}",
        "Status": bound.status,
        "Assumes": "; ".join(map(prose, [bound.assumes, *facts["hypotheses"]])),
        "Constants": prose(bound.constants),
        "Source": " ".join(facts["sources"]),
        "Call": f"`{bound.usage}`",
    }
    formulas = "".join(f"```math\n{latex}\n```\n\n" for latex in (facts["latex"], facts["tail_latex"]) if latex)
    listed = "".join(f"- **{key}:** {text}\n" for key, text in details.items())
    paragraphs = bound.statement.removeprefix(bound.summary).strip("\n").split("\n\n")
    statement = "\n\n".join(text if text.startswith("    ") else prose(text) for text in paragraphs)
    return f"## {bound.name}\n\n{prose(bound.summary)}\n\n{formulas}{statement}\n\n{listed}"


def page() -> str:
    bounds = bl.bounds.catalog().values()
    rows = "".join(f"| [`{b.name}`](#{b.name}) | {b.status} | {b.assumes} | {prose(b.summary)} |\n" for b in bounds)
    return "\n".join(
        [INTRODUCTION, f"| Bound | Status | Assumes | What it is |\n|---|---|---|---|\n{rows}", *map(entry, bounds)]
    )


if __name__ == "__main__":
    Path(__file__).with_name("bounds.md").write_text(page(), encoding="utf-8")
