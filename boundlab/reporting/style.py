"""How figures look: fonts, colors, one color and dash for each bound, and users' text without LaTeX."""

import re
import unicodedata
import zlib
from collections.abc import Iterator
from itertools import cycle
from typing import Any

from matplotlib.mathtext import MathTextParser
from matplotlib.rcsetup import cycler

from boundlab.bounds.lookup import catalog
from boundlab.bounds.sources import Source
from boundlab.bounds.statement import Bound
from boundlab.core.markup import ACCENTS, ESCAPES, Latex
from boundlab.core.text import printable

# The colors of Okabe and Ito, with a wine red for their yellow, which is too faint for a line on white.
BLUE, VERMILION, GREEN, ORANGE, PINK, SKY, WINE, BLACK = COLORS = (
    "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#882255", "#000000",
)  # fmt: skip
GRAY, LIGHT_GRAY = "#666666", "#D9D9D9"
FAINT = "#B5CBE0"  # of the curves that a legend does not name

_SOLID = "-"
_DASHED = (0, (4, 1.5))
_DOTTED = (0, (1, 1.2))
_DASH_DOT = (0, (5, 1.3, 1, 1.3))
_LONG = (0, (9, 2))
_DASH_DOT_DOT = (0, (4, 1.2, 1, 1.2, 1, 1.2))
_TRIPLE = (0, (7, 1, 1, 1, 1, 1, 1, 1))
_SPARSE = (0, (2.5, 3))  # the rates
_UNLISTED_DASHES = ((0, (2, 0.8)), (0, (1, 1, 1, 3)), (0, (7, 1.2, 2.5, 1.2)))  # no listed name has these
_STANDING_OUT = ("#D7191C", "#5E2CA5", "#1B7837", "#8C510A")  # none is the color of a built-in bound

# An entry never changes, so that a redrawn figure matches the ones already in a paper.
_STYLES: dict[str, tuple[str, Any]] = {
    # One fixed predictor
    "hypergeometric": (BLACK, _DASHED),
    "serfling": (BLUE, _SOLID),
    "hoeffding": (ORANGE, _DASH_DOT),
    "hoeffding_fpc": (VERMILION, _DOTTED),
    "hoeffding_serfling": (GREEN, _LONG),
    "hoeffding_kl": (WINE, _DASHED),
    "bernstein_serfling": (SKY, _DASH_DOT_DOT),
    "empirical_bernstein_serfling": (PINK, _DOTTED),
    "betting": (PINK, _LONG),
    # A class, or a learner of some structure
    "growth": (PINK, _SOLID),
    "growth_rate": (PINK, _SPARSE),
    "pac_mdl": (BLACK, _DASH_DOT),
    "vapnik": (BLUE, _DASHED),
    "vapnik_relative": (SKY, _LONG),
    "rademacher": (ORANGE, _DASHED),
    "rademacher_spectral": (ORANGE, _SOLID),
    "rademacher_margin": (ORANGE, _DASH_DOT_DOT),
    "inductive_hypergeometric": (GREEN, _DASH_DOT),
    "vc_relative": (WINE, _TRIPLE),
    "compression": (ORANGE, _LONG),
    "clustering": (BLUE, _DASH_DOT_DOT),
    # A realizable class
    "stlc_vc": (VERMILION, _SOLID),
    "stlc_vc_sharper": (VERMILION, _DASHED),
    "stlc_vc_rate": (VERMILION, _SPARSE),
    "vc_ghost": (SKY, _DOTTED),
    "stlc_realizable": (WINE, _LONG),
    "stlc_realizable_sharper": (WINE, _DASH_DOT),
    "realizable_vc": (GREEN, _SOLID),
    "realizable_vc_mean": (GREEN, _DOTTED),
    "minimax_lower": (BLACK, _DOTTED),
    # A bounded class
    "stlc_concentration": (VERMILION, _LONG),
    "stlc_concentration_sharper": (VERMILION, _DASH_DOT),
    "stlc_concentration_losses": (ORANGE, _TRIPLE),
    "stlc_localized": (WINE, _DOTTED),
    "stlc_localized_sharper": (WINE, _DASH_DOT_DOT),
    "tbk_subgaussian": (BLUE, _LONG),
    "tbk_talagrand": (SKY, _SOLID),
    "tbk_uniform": (BLUE, _DOTTED),
    "tlc_concentration": (GREEN, _DASHED),
    # Excess risk
    "stlc_excess": (VERMILION, _DASH_DOT_DOT),
    "tbk_excess": (BLUE, _DASH_DOT),
    "tbk_excess_talagrand": (SKY, _DASHED),
    "tlc_excess_rate": (GREEN, _SPARSE),
    "kernel_fixed_point": (ORANGE, _SPARSE),
    "stlc_kernel": (WINE, _SOLID),
    "stlc_kernel_sharper": (PINK, _DASH_DOT),
    "stlc_kernel_rate": (WINE, _SPARSE),
    "tbk_kernel_rate": (BLUE, _SPARSE),
    # PAC-Bayes
    "pac_bayes": (SKY, _DASH_DOT),
    "pac_bayes_dstar": (GREEN, _DASH_DOT_DOT),
    "pac_bayes_explicit": (PINK, _DASHED),
    "pac_bayes_derbeko": (ORANGE, _DOTTED),
    "majority_vote": (BLACK, _DASH_DOT_DOT),
    # The truth
    "exact": (BLACK, _SOLID),
    "measured": (BLACK, _SOLID),
}

RC: dict[Any, Any] = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],  # both ship with matplotlib; the first matches Times
    "mathtext.fontset": "stix",
    "text.usetex": False,
    "text.parse_math": True,
    "font.size": 8,
    "axes.labelsize": 8.5,
    "axes.titlesize": 8.5,
    "figure.labelsize": 8.5,
    "xtick.labelsize": 7.5,
    "ytick.labelsize": 7.5,
    "legend.fontsize": 7.5,
    "legend.title_fontsize": 7.5,
    "legend.frameon": False,
    "legend.handlelength": 2.8,
    "legend.labelspacing": 0.3,
    "legend.columnspacing": 1.2,
    "axes.prop_cycle": cycler(color=COLORS),
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "patch.linewidth": 0.6,
    "grid.linewidth": 0.4,
    "grid.color": LIGHT_GRAY,
    **{f"{axis}tick.major.{key}": value for axis in "xy" for key, value in (("width", 0.6), ("size", 2.5))},
    **{f"{axis}tick.minor.{key}": value for axis in "xy" for key, value in (("width", 0.4), ("size", 1.5))},
}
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


def bound_style(name: str | Bound) -> dict[str, Any]:
    """Give the color and dash of a bound or any other curve.

    They depend on the name alone, so a bound looks the same in every figure.

    Parameters
    ----------
    name : str or Bound
        A bound, or any name.

    Returns
    -------
    dict
        The keywords `color` and `linestyle` for `ax.plot`.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.bound_style("serfling")
    {'color': '#0072B2', 'linestyle': '-'}
    """
    name = str(getattr(name, "name", name)).removesuffix(".tail")
    dash, color = divmod(zlib.crc32(name.encode()), len(COLORS) - 1)  # black is kept for the truth
    unlisted = COLORS[color], _UNLISTED_DASHES[dash % len(_UNLISTED_DASHES)]
    return dict(zip(("color", "linestyle"), _STYLES.get(name, unlisted), strict=True))


def standing_out() -> Iterator[dict[str, Any]]:
    """Styles for the user's own curves, in turn: thick, on top, and in colors of their own."""
    for dash in cycle((_SOLID, (0, (3, 1)), (0, (1, 0.7)))):
        for color in _STANDING_OUT:
            yield {"color": color, "linestyle": dash, "linewidth": 2.2, "markersize": 4.2, "zorder": 3}


def plain(text: object) -> str:
    """Users' text as matplotlib must be given it to draw it letter for letter. Only a `Latex` keeps its math.

    A pair of dollar signs would start a formula, and a legend would drop a label that begins with an underscore.
    """
    escaped = mathtext(text) if isinstance(text, Latex) else printable(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def mathtext(latex: str) -> str:
    """A citation becomes its authors and year if boundlab knows the key, and else the key in brackets."""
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
