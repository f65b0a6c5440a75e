"""Write bounds.md from the catalog."""

from pathlib import Path

import boundlab as bl

INTRODUCTION = r"""# The bounds

<!-- Generated from the catalog by make_bounds.py. -->

A pool has $n$ points; $m$ are labeled, uniformly without replacement, and $u = n - m$ are the test set. The mean losses
over the labeled points, the test set and the pool are $L_m$ (`train_risk`), $L_u$ (`test_risk`) and $L_n$ (`pool_risk`),
and $\delta$ is the failure probability.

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


def entry(bound: bl.Bound) -> str:
    facts = bound.to_dict()
    details = {
        "Claim": f"{bound.side} bound on the {bound.target.replace('_', ' ')}, in {bound.sense}",
        "Status": bound.status,
        "Assumes": "; ".join([bound.assumes, *facts["hypotheses"]]),
        "Constants": bound.constants,
        "Source": " ".join(facts["sources"]),
        "Call": f"`{bound.usage}`",
    }
    formulas = "".join(f"```math\n{latex}\n```\n\n" for latex in (facts["latex"], facts["tail_latex"]) if latex)
    listed = "".join(f"- **{key}:** {text}\n" for key, text in details.items())
    statement = bound.statement.removeprefix(bound.summary).strip("\n")
    return f"## {bound.name}\n\n{bound.summary}\n\n{formulas}{statement}\n\n{listed}"


def page() -> str:
    bounds = bl.bounds.catalog().values()
    rows = "".join(f"| [`{b.name}`](#{b.name}) | {b.status} | {b.assumes} | {b.summary} |\n" for b in bounds)
    return "\n".join(
        [INTRODUCTION, f"| Bound | Status | Assumes | What it is |\n|---|---|---|---|\n{rows}", *map(entry, bounds)]
    )


if __name__ == "__main__":
    Path(__file__).with_name("bounds.md").write_text(page(), encoding="utf-8")
