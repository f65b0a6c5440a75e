"""The widths that conferences and journals give a figure."""

from boundlab.core.errors import InputError

# The names in tueplots.figsizes of one column and of the full text width.
VENUES = {
    "icml": ("icml2024_half", "icml2024_full"),
    "aistats": ("aistats2025_half", "aistats2025_full"),
    "neurips": ("neurips2024", "neurips2024"),
    "jmlr": ("jmlr2001", "jmlr2001"),
}
_NARROWEST, _WIDEST = 1, 20


def width_in_inches(venue: str, width: str | float) -> float:
    """The width of a figure, for a `venue` and a `width` as in `figure`."""
    from tueplots import figsizes

    from boundlab.core import checks

    sizes = VENUES[checks.choice("venue", str(venue).lower(), VENUES)]
    column, page = (getattr(figsizes, size)()["figure.figsize"][0] for size in sizes)
    named: dict[str | float, float] = {"column": column, "page": page, "half": (page - 0.25) / 2}
    try:
        inches = float(named.get(width, width))
    except (TypeError, ValueError):
        inches = 0
    if not _NARROWEST <= inches <= _WIDEST:
        raise InputError(f"width must be column, page, half, or from {_NARROWEST} to {_WIDEST} inches; got {width!r}.")
    return inches
