"""A `Latex` string as matplotlib can draw it without LaTeX: math as mathtext, and the rest as plain letters."""

import re
import unicodedata

from matplotlib.mathtext import MathTextParser

from boundlab.bounds.lookup import catalog
from boundlab.bounds.sources import Source
from boundlab.core.markup import ACCENTS, ESCAPES
from boundlab.core.text import printable

_MATH = re.compile(r"(?<!\\)\$(.+?)(?<!\\)\$|\\\((.+?)\\\)")
_CITATION = re.compile(r"\\cite([a-z]*)\*?(?:\[[^]]*\])*\{([^}]*)\}")
_SYNONYMS = {"le": r"\leq", "ge": r"\geq", "tfrac": r"\frac", "bm": r"\mathbf", "textrm": r"\mathrm"}
_LETTERS = {escape: letter for letter, escape in ESCAPES.items() if not escape.startswith("$")}
_LETTERS |= {r"\{": "{", r"\}": "}", "~": " ", "\\ ": " ", r"\,": " ", "---": "\N{EM DASH}", "--": "\N{EN DASH}"}
_MARKS = {accent: mark for mark, accent in ACCENTS.items()}
_PIECE = re.compile(
    "|".join(map(re.escape, sorted(_LETTERS, key=len, reverse=True)))
    + r"""|\\(?P<accent>[`'^~=."]|[uHvc](?![A-Za-z]))[ {]?(?P<base>[A-Za-z])"""
    + r"|\\(?:text[a-z]{2}|emph|mbox)(?=\{)|[{}]"  # a change of font, and braces, are dropped
)


def mathtext(latex: str) -> str:
    r"""A citation becomes its authors and year if boundlab knows the key, and else the key in brackets.

    >>> print(mathtext(r"\textbf{Ours}, $\ell \le 1$, after \citet{serfling1974} and \citet{me}"))
    Ours, $\ell \leq 1$, after Serfling (1974) and [me]
    """
    source, parts, place = printable(latex), [], 0
    for found in _MATH.finditer(source):
        parts += [_letters(source[place : found.start()]), _formula(found[1] or found[2])]
        place = found.end()
    return "".join([*parts, _letters(source[place:])])


def _formula(math: str) -> str:
    """One that mathtext cannot read is drawn as it was typed."""
    formula = "$" + re.sub(r"\\([A-Za-z]+)", lambda found: _SYNONYMS.get(found[1], found[0]), math) + "$"
    try:
        MathTextParser("path").parse(formula)
    except ValueError:
        return f"${math}$".replace("$", r"\$")
    return formula


def _letters(text: str) -> str:
    def letter(found: re.Match[str]) -> str:
        if found["accent"]:
            return unicodedata.normalize("NFC", found["base"] + _MARKS[found["accent"]])
        return _LETTERS.get(found[0], "")

    return _PIECE.sub(letter, _CITATION.sub(_citation, text)).replace("$", r"\$")


def _citation(found: re.Match[str]) -> str:
    known = {source.key: source for bound in catalog().values() for source in bound.sources if source.authors}
    keys = [key.strip() for key in found[2].split(",")]
    if not all(key in known for key in keys):
        return f"[{', '.join(keys)}]"
    if found[1] == "p":
        return "(" + "; ".join(f"{_authors(known[key])}, {known[key].year}" for key in keys) + ")"
    return "; ".join(f"{_authors(known[key])} ({known[key].year})" for key in keys)


def _authors(source: Source) -> str:
    surnames = [author.split()[-1] for author in source.authors]
    return " and ".join(surnames) if len(surnames) <= 2 else f"{surnames[0]} et al."
