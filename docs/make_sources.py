"""Write sources.md from the table by which `boundlab show` finds a number."""

from pathlib import Path

import boundlab as bl
from boundlab import auditing
from boundlab.bounds.numbering import ITEMS
from boundlab.bounds.sources import CHAPTER, STLC

INTRODUCTION = """# The sources, by number

<!-- Generated from boundlab/bounds/numbering.py by make_sources.py. -->

boundlab implements two sources. This page maps each of their numbered items to its function, command, check and figure.

| Source | What was read |
|---|---|
| *Advanced Data Analysis*, chapter 61, "Transductive Learning" | The whole chapter. Its $l$ is `m` here. |
| Yingzhen Yang, *Even Sharper Bounds for Transductive Learning and Its Applications* (STLC, arXiv:2609.28459v2) | **The full text was not available.** Only the abstract and a third-party summary were, and the summary lacks its displayed equations. |

So the numbers of STLC's equations are unknown, and so is any result that the summary passes over, such as one numbered IV.3.
[stlc.md](stlc.md) says what a reader with the paper should compare, and [errata.md](errata.md) what the checks found false.

## Looking up a number

A number works wherever a bound's name does. Write it as in `61.1`, `"Eq. (61.1)"`, `"Theorem V.1"` or `"thm v.1"`.
`boundlab show NUMBER` prints its entry, even if it is not a bound.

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
    return f"### {item.title}\n\n{subject}. {item.note}\n\n```sh\n{commands}\n```\n\n{listed}"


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
