"""Plain text for terminals and notebooks, and the one way in which numbers are rounded for it."""

import math
import textwrap
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from enum import Enum

WIDTH = 100


class Printable:
    """An object whose `str` is also what a prompt shows. Declare its dataclass with repr=False."""

    def __repr__(self) -> str:
        return str(self)


class Rounding(Enum):
    """The direction in which a number is rounded, so that the printed one still holds."""

    UP = ROUND_CEILING
    """For upper bounds."""
    DOWN = ROUND_FLOOR
    """For lower bounds."""
    NEAREST = ROUND_HALF_EVEN
    """For anything else. A tie goes to the even digit."""


def printable(value: object) -> str:
    """Users' text with control characters spelled out, so that it cannot drive a terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in str(value))


def wrapped(text: str, indent: int = 2) -> str:
    """A paragraph at the terminal's width, with its later lines indented."""
    return textwrap.fill(printable(text), WIDTH, subsequent_indent=" " * indent, break_on_hyphens=False)


def clipped(text: str, width: int) -> str:
    """Text that is too long loses its middle, since both ends tell things apart."""
    text, kept = printable(text), width - len("...")
    return text if len(text) <= width else f"{text[: kept - kept // 2]}...{text[len(text) - kept // 2 :]}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def rounded(value: float, spec: str, rounding: Rounding) -> str:
    """Format a number as ".3g", ".4f", "+.4f" or ".2e" would, but rounded in the given direction."""
    if not math.isfinite(value):
        return str(float(value))
    exact = Decimal(f"{value + 0.0:.15g}")  # fifteen digits drop the binary noise, which would round 0.1 + 0.2 up
    digits, kind = int(spec[:-1].partition(".")[2]), spec[-1]
    if kind == "f":
        return format(exact.quantize(Decimal(1).scaleb(-digits), rounding.value, Context(prec=400)), spec)
    if kind == "e":
        return format(Context(prec=digits + 1, rounding=rounding.value).plus(exact), spec)
    return f"{float(Context(prec=digits, rounding=rounding.value).plus(exact)):.{max(digits, 6)}g}"


def rounded_up(value: float, digits: int = 3) -> str:
    """An upper bound to this many significant digits, never below its value."""
    return rounded(value, f".{digits}g", Rounding.UP)


def rounded_down(value: float, digits: int = 3) -> str:
    """A lower bound to this many significant digits, never above its value."""
    return rounded(value, f".{digits}g", Rounding.DOWN)
