"""The site cuts a displayed formula into pieces, so that it wraps on a narrow screen."""

import re
import runpy
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"
rows = runpy.run_path(str(DOCS / "_ext" / "formula_breaks.py"))["rows"]
DISPLAY = re.compile(r"^(?:\$\$|```math)\n(.*?)\n(?:\$\$|```)$", re.DOTALL | re.MULTILINE)


def symbols(latex):
    return re.sub(r"\\(begin|end){gathered}|\\q?quad|\\\\|\\left|\\right|\\bigg[lr]|{}|\s", "", latex)


def test_a_formula_is_cut_into_rows_clauses_and_terms():
    latex = r"\begin{gathered} a \le -b + \frac{c + d}{2}, \\ c = (x - 1)^2, \quad d = 3536 + c_0 \end{gathered}"
    assert rows(latex) == [
        [["a", r"{}\le -b", r"{}+ \frac{c + d}{2},"]],
        [["c", "{}= (x - 1)^2,"], ["d", "{}= 3536", "{}+ c_0"]],
    ]


def test_long_brackets_are_opened():
    term = r"\frac{\ln(1/\delta)}{m}"
    assert rows(rf"2 \left({term} + {term}\right)") == [[[rf"2 \biggl({term}", rf"{{}}+ {term}\biggr)"]]]
    root = rf"\sqrt{{2 \left({term} + {term}\right)}}"
    assert rows(root) == [[[root]]]


def test_a_line_may_break_after_short_brackets():
    assert rows(r"\left(a + b\right) + c") == [[[r"\left(a + b\right)", "{}+ c"]]]


@pytest.mark.parametrize("page", sorted(DOCS.glob("*.md")), ids=lambda page: page.name)
def test_the_pieces_are_whole_and_lose_nothing(page):
    for latex in DISPLAY.findall(page.read_text(encoding="utf-8")):
        pieces = [piece for row in rows(latex) for clause in row for piece in clause]
        assert symbols("".join(pieces)) == symbols(latex)
        for piece in pieces:
            assert len(re.findall(r"(?<!\\){", piece)) == len(re.findall(r"(?<!\\)}", piece))
            assert piece.count(r"\left") == piece.count(r"\right")
