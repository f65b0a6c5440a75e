"""Plain text for terminals and notebooks."""

from collections.abc import Iterable, Sequence
from decimal import ROUND_CEILING, Context, Decimal
from typing import Any


class Printable:
    """A result whose `str` is also what a prompt or a notebook shows. Declare its dataclass with repr=False."""

    def __repr__(self) -> str:
        return str(self)


def printable(value: object) -> str:
    """Users' text with control characters spelled out, so that it cannot drive a terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in str(value))


def rounded_up(value: float, digits: int = 3) -> str:
    """An upper bound to so many significant digits, never below its value.

    >>> rounded_up(0.13701), rounded_up(0.25), rounded_up(1699.15)
    ('0.138', '0.25', '1700')
    """
    # Fifteen digits drop the binary noise, which would turn 0.1 + 0.2 into 0.301.
    ceiling = Context(prec=digits, rounding=ROUND_CEILING).plus(Decimal(f"{value:.15g}"))
    return f"{float(ceiling):.{max(digits, 6)}g}"


def rounded_down(value: float, digits: int = 3) -> str:
    """A lower bound to so many significant digits, never above its value.

    >>> rounded_down(0.13799), rounded_down(-0.13701), rounded_down(0.0)
    ('0.137', '-0.138', '0')
    """
    return f"{0 - float(rounded_up(-value, digits)):.{max(digits, 6)}g}"


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Left-aligned columns under a ruled header."""
    cells = [list(header), *([printable(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
