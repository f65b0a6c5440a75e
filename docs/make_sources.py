"""Write sources.md from the table by which `boundlab show` finds a number."""

from pathlib import Path

import boundlab as bl
from boundlab import auditing
from boundlab.bounds.numbering import ITEMS
from boundlab.bounds.sources import CHAPTER, STLC

INTRODUCTION = """# The sources, by number

<!-- Generated from boundlab/bounds/numbering.py by make_sources.py. -->

boundlab implements two sources. This page maps each of their numbered items to its formula, function, command, check and figure.
[The bounds](bounds.md) explains the symbols.

| Source | What was read |
|---|---|
| *Advanced Data Analysis*, chapter 61, "Transductive Learning" | The whole chapter. Its $l$ is `m` here. |
| Yingzhen Yang, *Even Sharper Bounds for Transductive Learning and Its Applications* (STLC, arXiv:2609.28459v2) | **The full text was not available.** Only the abstract and a third-party summary were, and the summary lacks its displayed equations. |

So the numbers of STLC's equations are unknown, and so is any result that the summary passes over, such as one numbered IV.3.
[stlc.md](stlc.md) says what a reader with the paper should compare, and [errata.md](errata.md) what the checks found false.

## Looking up a number

A number works wherever a bound's name does. Write it as in `61.1`, `"Eq. (61.1)"`, `"Theorem V.1"` or `"thm v.1"`.
`boundlab show NUMBER` prints its entry, even if it is not a bound.

**The constants are not the source's.** The chapter gives only the order of Eq. 61.1, and the summary omits most of STLC's
constants, so they were derived here. They matter: at $m = u = 10^4$ and VC dimension 3, Theorem V.1 gives 225 as `stlc_vc`
and 0.0047 as `stlc_vc_sharper`. Before you write "Theorem V.1 gives", read the line `Constants` of `boundlab show V.1`, and say
which form you used.

```pycon
>>> import boundlab as bl
>>> bl.bounds.get("Theorem V.1").name
'stlc_vc'
>>> bl.bounds.evaluate("61.1", m=100, u=400, train_risk=0, vc_dim=3)
test risk <= 0.352646 with probability at least 1 - 0.05 (growth; status: proved)
>>> bl.bounds.numbered("Eq. 61.3").python
('bl.Harmonic', 'bl.propagate')
```

- Where a number has several bounds, it stands for the first one listed. In `calibrate` it stands for the rate among them.
- A bare `61.1` is the equation. Write `"Table 61.1"` or `"Figure 61.1"` for the others.
- Each finding below is a check that `boundlab audit --claim NAME` runs. One that is marked "too loose to check" records what
  the source leaves out.
- Complexities that a command below passes to `bound` are example values. [stlc.md](stlc.md) shows how to compute them.
"""
HEADINGS = {CHAPTER: "The chapter", STLC: "STLC"}

# What a source itself states, where that is not a bound of the catalog: a few words on the symbols, and the formula.
STATED = {
    "Eq. 61.1": (
        "For a class with $G$ labelings of the pool:",
        r"L_u \leq L_m + O\left(\sqrt{\frac{n \ln G}{m u}}\right)",
    ),
    "Eq. 61.2": (
        "At a test point with the score $f(x)$:",
        r"\min_{y = \pm 1} \max(0, 1 - y f(x)) = \max(0, 1 - \lvert f(x) \rvert)",
    ),
    "Eq. 61.3": (
        "With the graph's Laplacian $L = D - W$, in blocks for the unlabeled and the labeled points:",
        r"f_u = -L_{uu}^{-1} L_{ul} y_l",
    ),
    "Eq. 61.4": (
        "With the graph's weights $W$ and degrees $D$:",
        r"Q(f) = \frac{1}{2} \sum_{i,j} W_{ij} \left(\frac{f_i}{\sqrt{D_{ii}}} - \frac{f_j}{\sqrt{D_{jj}}}\right)^2"
        r" + \frac{\mu}{2} \sum_i (f_i - y_i)^2",
    ),
    "Theorem IV.4": (
        r"The summary's form, with probability $1 - 3 e^{-x}$:",
        r"L_u - \min_h L_u \leq c_1 r_{u,m} + \frac{4 B c_\Delta r^\ast}{K_0} + \frac{c_3 x}{\min(m, u)}",
    ),
    "Theorem V.1": (
        r"The summary's form, with probability $1 - e^{-x}$:",
        r"L_u \leq \frac{c_0'' d \ln(m e / d)}{m} + \frac{c_1' x}{m}",
    ),
    "Theorem V.2": (
        r"The summary's form, with probability $1 - 3 e^{-x}$, and $r$ as reconstructed from the eigenvalues of $K/n$:",
        r"\begin{gathered} L_u - \min_h L_u \leq c_5 \left(\min_Q r(u, m, Q) + \frac{x}{\min(m, u)}\right), \\"
        r" r(u, m, Q) = Q \left(\frac{1}{u} + \frac{1}{m}\right) + \sqrt{\frac{\sum_{q > Q} \lambda_q}{u}}"
        r" + \sqrt{\frac{\sum_{q > Q} \lambda_q}{m}} \end{gathered}",
    ),
    "Appendix C.1": (
        "In Bobkov's form, for a function $F$ of the split whose value after a swap is $F'$:",
        r"(n + 2) \mathrm{Ent}(e^F) \leq 2\, \mathbb{E}\Big[e^F \sum_\mathrm{swaps} (F - F')_+^2\Big]",
    ),
    "Appendix C.8": (
        r"As [reconstructed](stlc.md#the-constants-of-iv4), each with probability $1 - e^{-x}$:",
        r"\pm (L_u - L_m) \leq \frac{\tilde{T}_n}{K_0} + c_1 r_{u,m} + \frac{c_2 x}{\min(m, u)}",
    ),
    "Appendix C.10": (
        "As [reconstructed](stlc.md#the-constants-of-iv4), for the excess loss $e_f$ of the training minimizer or the "
        r"test minimizer, with $c_1$ and $c_2$ taken at $K_0 = \max(2 B, 2)$:",
        r"L_n(e_f) \leq 2 \left(c_1 r^\ast + \frac{c_2 x}{\min(m, u)}\right)",
    ),
    "Appendix C.11": (
        r"For the local complexity on $p = m$ or $u$ points, at the second moment $r$, of a ball of radius $\mu$:",
        r"R_p(r) \leq \sqrt{\frac{r Q}{p}} + \mu \sqrt{\frac{\sum_{q > Q} \lambda_q}{p}}",
    ),
}


def anchor(item: bl.NumberedItem) -> str:
    return item.title.lower().replace(".", "").replace(" ", "-")


def python_names(item: bl.NumberedItem) -> str:
    bounds = [f"[`bl.bounds.{name}`](bounds.md#{name})" for name in item.bounds]
    return ", ".join([*bounds, *(f"`bl.{name}`" for name in item.functions)])


def finding(name: str) -> str:
    claims = auditing.items("chapter") | auditing.items("stlc")
    return f"`{name}`" if claims[name].check else f"`{name}` (too loose to check)"


def link_to_test(test: str) -> str:
    file, name = test.split("::")
    return f"[{name.removeprefix('test_').replace('_', ' ')}](../tests/{file})"


def link_to_figure(name: str) -> str:
    return f"[{name}](../paper_figures/{name}.png) ([script](../experiments/{name}.py))"


def formulas(item: bl.NumberedItem) -> str:
    """What the source states, and then the bound that the number stands for. A table or a figure has neither."""
    shown = [STATED[item.title]] if item.title in STATED else []
    if item.bounds:
        facts = bl.bounds.get(item.bounds[0]).to_dict()
        shown.append((f"As `{item.bounds[0]}`:", facts["tail_latex"] or facts["latex"]))
    return "".join(f"{words}\n\n```math\n{latex}\n```\n\n" for words, latex in shown)


def entry(item: bl.NumberedItem) -> str:
    details = {
        "Python": python_names(item),
        "Findings": ", ".join(map(finding, item.findings)),
        "Tests": "; ".join(map(link_to_test, item.tests)),
        "Figures": ", ".join(map(link_to_figure, item.figures)),
    }
    listed = "".join(f"- **{key}:** {text or 'none'}\n" for key, text in details.items())
    commands = "\n".join(item.commands)
    subject = item.subject[0].upper() + item.subject[1:]
    return f"### {item.title}\n\n{subject}. {item.note}\n\n{formulas(item)}```sh\n{commands}\n```\n\n{listed}"


def section(source: bl.Source) -> str:
    items = [item for item in ITEMS if item.source == source]
    rows = ""
    for item in items:
        first = f"`{item.python[0]}`" if item.python else "none"
        rows += f"| [{item.title}](#{anchor(item)}) | {item.subject} | {first} |\n"
    overview = f"## {HEADINGS[source]}\n\n| Number | What it is | Function |\n|---|---|---|\n{rows}"
    return "\n".join([overview, *map(entry, items)])


def page() -> str:
    return "\n".join([INTRODUCTION, *map(section, HEADINGS)])


if __name__ == "__main__":
    Path(__file__).with_name("sources.md").write_text(page(), encoding="utf-8")
