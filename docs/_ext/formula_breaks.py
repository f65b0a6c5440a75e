"""Cut each displayed formula into pieces that a browser wraps like words. MathJax 3 breaks no lines by itself."""

import re

from docutils import nodes
from sphinx.application import Sphinx

LONG = 45  # characters of LaTeX, beyond which a line may break between a pair of brackets
TOKEN = re.compile(r"\\(?:left|right|[bB]igg?[lr]?)(?![a-z]) ?(?:\\[a-zA-Z]+|\\?.)|\\[a-zA-Z]+|\\?.", re.DOTALL)
OPENING = re.compile(r"\\left[|.]|.*(?:[(\[{]|\\lbrace|\\langle|\\lvert|\\lVert)")
CLOSING = re.compile(r"\\right[|.]|.*(?:[)\]}]|\\rbrace|\\rangle|\\rvert|\\rVert)")
OPERATORS = {"+", "-", "=", "<", ">", r"\le", r"\leq", r"\ge", r"\geq", r"\lt", r"\gt", r"\preceq"}


def units(latex: str) -> list[str]:
    """The tokens of a formula, with each group in braces, and each short one in brackets, joined into one."""
    found: list[str] = []
    starts: list[int] = []
    for token in TOKEN.findall(latex):
        found.append(token)
        if OPENING.fullmatch(token):
            starts.append(len(found) - 1)
        elif CLOSING.fullmatch(token) and starts:
            start = starts.pop()
            group = "".join(found[start:])
            in_braces = token == "}" or any(found[outer] == "{" for outer in starts)
            if in_braces or len(group) <= LONG or not OPERATORS & set(found[start:]):
                found[start:] = [group]
            else:  # \left and \right must stand in one piece
                found[start], found[-1] = found[start].replace(r"\left", r"\biggl"), token.replace(r"\right", r"\biggr")
    return found


def pieces(clause: list[str]) -> list[str]:
    """The clause, cut before each operator that stands between two operands."""
    cut = [""]
    previous = ""
    for unit in clause:
        is_sign = previous in {"", "^", "_", ",", ":", *OPERATORS} or OPENING.fullmatch(previous)
        if unit in OPERATORS and not is_sign:
            cut.append("{}")  # so that the operator keeps its spacing
        cut[-1] += unit
        previous = unit.strip() or previous
    return [piece.strip() for piece in cut]


def rows(latex: str) -> list[list[list[str]]]:
    r"""The rows of a formula, each a list of the clauses that `\quad` separates, and each of those in pieces."""
    found: list[list[list[str]]] = [[[]]]
    for unit in units(re.sub(r"\\(begin|end){gathered}", "", latex)):
        if unit == r"\\":
            found.append([[]])
        elif unit in (r"\quad", r"\qquad"):
            found[-1].append([])
        else:
            found[-1][-1].append(unit)
    return [[pieces(clause) for clause in row] for row in found]


def break_formulas(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for block in list(doctree.findall(nodes.math_block)):
        if re.search(r"\\begin{(?!gathered)", block.astext()):
            continue
        formula = nodes.container(classes=["formula"])
        for row in rows(block.astext()):
            line = nodes.paragraph()
            for clause in row:
                line += nodes.inline("", "", *(nodes.math(text=rf"\displaystyle {piece}") for piece in clause))
            formula += line
        block.replace_self(formula)


def setup(app: Sphinx) -> None:
    app.connect("doctree-resolved", break_formulas)
