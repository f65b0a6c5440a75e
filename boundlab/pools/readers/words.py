"""What the names and cells in users' files mean."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

# Patterns for a name as `key` spells it.
LABEL = re.compile(r"labels?|class(es)?|targets?|y_?true|(true|class|node)_?labels?|ground_?truth|gnd")
LABEL_OR_Y = re.compile(rf"y|{LABEL.pattern}")
PREDICTED = re.compile(r"y_?(pred|hat)|pred(s|icted|ictions?)?(_?(label|class))?|(logit|proba?)s?(_?\d+)?")
IDENTIFIER = re.compile(
    r"|unnamed_\d+|(.*_)?(id|idx|uuid)|index|level_0|(row|node|sample|file)_?(names?|number|num|no|index|id)?|name|vertex"
)
FEATURE = re.compile(r"(x|f|v|pc|dim|feat|feature|pixel)_?\d+|x")
SPLIT = re.compile(r"splits?|set|subset|partition|fold|mask")
EIGENVALUES = re.compile(r"eig(en)?_?(val(ue)?)?s?|evals|lam(bda)?s?|spectrum")
SOURCE = re.compile(r"i|u|row|source|src|from(_?node_?id)?|(node|id)_?(1|a)")
TARGET = re.compile(r"j|v|col|target|dst|to(_?node_?id)?|(node|id)_?(2|b)")
WEIGHT = re.compile(r"w|(edge_)?weights?|value|similarity")

NO_VALUE = frozenset({"nan", "<na>", "#n/a", "?", "unlabeled", "unlabelled"})
PERHAPS_NO_VALUE = frozenset({"na", "n/a", "null", "none", "-"})

_TYPOGRAPHIC = str.maketrans("\N{MINUS SIGN}\N{FULLWIDTH HYPHEN-MINUS}\N{FULLWIDTH FULL STOP}", "--.")
_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE)


def key(name: object) -> str:
    """A name without its letter case and punctuation.

    >>> key(" Train Mask"), key("sampleID")
    ('train_mask', 'sample_id')
    """
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z]{2})(?=I[Dd]$)", "_", str(name)).casefold()).strip("_")


def folded(text: str) -> str:
    """A cell without the differences that typing makes: letter case, character width, a final period."""
    return unicodedata.normalize("NFKC", text).strip().casefold().rstrip(".")


def matching(pattern: re.Pattern[str], names: Iterable[str]) -> list[str]:
    return [name for name in names if pattern.fullmatch(key(name))]


def number(cell: str, decimal: str = ".") -> float | None:
    """The number in a cell, or None if it holds something else."""
    text = cell.strip().translate(_TYPOGRAPHIC)
    if decimal != "." and "." in text:
        return None
    text = text.replace(decimal, ".")
    return float(text) if _NUMBER.fullmatch(text) else None


def listed(names: Iterable[Any], most: int = 8) -> str:
    shown = [f"{name!r:.40}" for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def option(name: str, value: Any) -> str:
    """An option as the command line and Python spell it.

    >>> option("label", "y"), option("header", False)
    ("--label y (label='y')", '--no-header (header=False)')
    """
    flag = f"--{'no-' * (not value)}{name}" if isinstance(value, bool) else f"--{name} {value}"
    return f"{flag} ({name}={value!r})"
