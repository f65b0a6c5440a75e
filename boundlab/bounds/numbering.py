"""Reading a number in the sources, such as "61.1", "Eq. (61.3)" or "thm v.1"."""

import re
from collections.abc import Collection

from boundlab.bounds.source_map import ITEMS, NumberedItem
from boundlab.core.errors import InputError

_SPELLINGS = {
    "Eq.": ("equation", "eqn", "eq"),
    "Theorem": ("theorem", "thm"),
    "Table": ("table", "tab"),
    "Figure": ("figure", "fig"),
    "Section": ("section", "sec", "§"),
    "Appendix": ("appendix", "app"),
    # The sources number none of these. They are read so that the error can say so.
    "Lemma": ("lemma",),
    "Corollary": ("corollary", "cor"),
    "Proposition": ("proposition", "prop"),
    "Definition": ("definition", "def"),
}
_KINDS = {spelling: kind for kind, spellings in _SPELLINGS.items() for spelling in spellings}
_NUMBER = r"(?:\d+|[ivx]+|[a-z])(?:\.\d+)+"
_WITH_KIND = re.compile(rf"(?:stlc )?(?P<kind>{'|'.join(_KINDS)})\.? ?\(?(?P<number>{_NUMBER}|\d+)\)?")
# A decimal up to 1.0 stays a formula: a constant bound on a risk.
_BARE = re.compile(rf"(?:stlc )?\(?(?!0|1\.0+\b)(?P<number>{_NUMBER})\)?")


def _kind_and_number(text: object) -> tuple[str | None, str] | None:
    words = " ".join(str(text).lower().split()) if isinstance(text, str | float) else ""
    if found := _WITH_KIND.fullmatch(words):
        return _KINDS[found["kind"]], found["number"].upper()
    if found := _BARE.fullmatch(words):
        return None, found["number"].upper()
    return None


def is_number(text: object) -> bool:
    """Tell a number in the sources from a name or a formula.

    Parameters
    ----------
    text : object
        What was given for a bound.

    Returns
    -------
    bool
        Whether it is written like such a number, even if neither source has it.

    Examples
    --------
    >>> import boundlab as bl
    >>> [bl.bounds.is_number(text) for text in ("61.1", "thm v.9", "0.5", "61.1 / m", "growth")]
    [True, True, False, False, False]
    """
    return _kind_and_number(text) is not None


def numbered(number: str) -> NumberedItem:
    """Find an equation or a theorem of the two sources by its number.

    Parameters
    ----------
    number : str
        Such as ``"61.1"``, ``"Eq. 61.3"``, ``"Theorem V.1"`` or ``"thm v.1"``. A bare number means the equation,
        and not the table or figure of that number.

    Returns
    -------
    NumberedItem
        What it is, with the functions and commands that run it.

    Raises
    ------
    InputError
        If neither source has that number.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.bounds.numbered("Eq. 61.1").bounds
    ('growth', 'growth_rate')
    """
    kind, wanted = _kind_and_number(number) or (None, None)
    same_number = [item for item in ITEMS if item.number == wanted]
    for item in same_number:
        if kind in (None, item.kind):
            return item
    if same_number:
        advice = f"Did you mean {same_number[0].title!r}?"
    else:
        advice = f"It knows {', '.join(item.title for item in ITEMS)}."
    raise InputError(f"boundlab knows no {number!r} in the chapter or in the summary of STLC. {advice}")


def bound_names(number: str) -> tuple[str, ...]:
    """The bounds that a number stands for, with the one that it means alone first."""
    item = numbered(number)
    if not item.bounds:
        functions = f"In Python use {' or '.join(item.python)}. " if item.python else ""
        raise InputError(
            f"{item.title} is not a bound of the catalog, but {item.subject}. {functions}Try: {item.commands[0]}"
        )
    return item.bounds


def name_among(name: str, present: Collection[str]) -> str:
    """The name that a number stands for in a result. One of its labels stays as it is, even if it reads "Eq. 3.2"."""
    return bound_names(name)[0] if is_number(name) and name not in present else name
