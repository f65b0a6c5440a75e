"""What the names and cells in users' files mean."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.errors import InputError

# Patterns for a name as `key` spells it.
LABEL = re.compile(r"labels?|class(es)?|targets?|y_?true|(true|class|node)_?labels?|ground_?truth|gnd")
LABEL_OR_Y = re.compile(rf"y|{LABEL.pattern}")
PREDICTED = re.compile(r"y_?(pred|hat)|pred(s|icted|ictions?)?(_?(label|class))?|(logit|proba?)s?(_?\d+)?")
IDENTIFIER = re.compile(
    r"|unnamed(_\d+)+|(.*_)?(id|idx|uuid)|index|level_0"
    r"|(row|node|sample|file)_?(names?|number|num|no|index|id)?|name|vertex"
)
FEATURE = re.compile(r"(x|f|v|pc|dim|feat|feature|pixel)_?\d+|x")
SPLIT = re.compile(r"splits?|set|subset|partition|fold|mask")
EIGENVALUES = re.compile(r"eig(en)?_?(val(ue)?)?s?|evals|lam(bda)?s?|spectrum")
_NODE = r"(_?(node|vertex|id|idx|index|name|user|paper|author|page|gene|protein|tx))"
SOURCE = re.compile(rf"i|u|row|(source|src|from|origin|citing|head|sender|follower){_NODE}*|{_NODE}+_?(1|a|from)")
TARGET = re.compile(
    rf"j|v|col|(target|dst|dest|destination|to|cited|tail|receiver|followee){_NODE}*|{_NODE}+_?(2|b|to)"
)
_THIRD = re.compile(rf"{_NODE}+_?(3|c)")
WEIGHT = re.compile(r"w|value|(.*_)?(weights?|similarity|score|strength|affinity|count)")

# Patterns for a name as `spaced` spells it. Those named PERHAPS also occur in the names of ordinary features.
LIKE_ID = re.compile(r"id .*|(?!.*(acid|[ablo]id|grid|hybrid|humid|lipid|rapid|[lq]uid|covid|\b[km]id)$).*(id|idx)\d?")
PERHAPS_ID = re.compile(
    r"\b(id|(s|id)?no|nr|num|pk|key|seqn?|serial|order|record|obs|case|accession|ticket)\b|(number|code|identifier)$"
    r"|^(patient|subject|participant|respondent|customer|client|user|student|account)$"
)
TIMESTAMP = re.compile(r"time|ts|created|updated|epoch|unix.*|.*time ?stamp.*|.*\bdate ?(time)?\b.*|.*ed (at|on)")
PERHAPS_TIME = re.compile(r"\b(d?t|\w*time|year|month|week|day|hour|minute|second|step|frame|period)s?\b")

NO_VALUE = frozenset({"nan", "<na>", "#n/a", "?", "unlabeled", "unlabelled"})
PERHAPS_NO_VALUE = frozenset({"na", "n/a", "null", "none", "-", ".", "unknown", "unk", "missing"})

_TYPOGRAPHIC = str.maketrans("\N{MINUS SIGN}\N{FULLWIDTH HYPHEN-MINUS}\N{FULLWIDTH FULL STOP}", "--.")
_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE)


def key(name: object) -> str:
    """A name without its letter case and punctuation.

    >>> key(" Train Mask"), key("sampleID")
    ('train_mask', 'sample_id')
    """
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z]{2})(?=I[Dd]$)", "_", str(name)).casefold()).strip("_")


def spaced(name: str) -> str:
    """A name as separate words in lower case.

    >>> spaced("orderDate"), spaced("Sample_code_No.")
    ('order date', 'sample code no')
    """
    return key(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).replace("_", " ")


def folded(text: str) -> str:
    """A cell without the differences that typing makes: letter case, character width, a final period."""
    return unicodedata.normalize("NFKC", text).strip().casefold().rstrip(".")


def matching(pattern: re.Pattern[str], names: Iterable[str]) -> list[str]:
    return [name for name in names if pattern.fullmatch(key(name))]


def node_pair(names: list[str]) -> list[str]:
    """The two names, such as source and target, that are those of an edge's nodes; or none."""
    pair = matching(SOURCE, names)[:1] + matching(TARGET, names)[:1]
    return pair if len(pair) == 2 and not matching(_THIRD, names) else []


def is_whole(values: Array) -> bool:
    """Whether all are whole numbers that their type holds exactly."""
    return values.dtype.kind in "iu" or bool(np.all((values == np.round(values)) & (np.abs(values) < 2.0**53)))


def is_binary(values: Array) -> bool:
    return bool(np.isin(values, (0, 1)).all())


def measurements_among(values: list[float | None]) -> list[float]:
    """The fractions and negative numbers, which are unlikely names of nodes. Empty if any value is not a number."""
    return [] if None in values else [value for value in values if value and (value < 0 or value % 1)]


def may_mean_missing(cell: str) -> bool:
    return cell.casefold() in NO_VALUE | PERHAPS_NO_VALUE


def grouped(decimal: str) -> re.Pattern[str]:
    """The pattern of a number with thousands marks, such as 1.234,5 where the decimal mark is a comma."""
    return re.compile(rf"[-+]?[1-9]\d{{0,2}}([{'.' if decimal == ',' else ','}]\d{{3}})+([{decimal}]\d+)?")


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
    dashed = name.replace("_", "-")
    flag = f"--{'' if value else 'no-'}{dashed}" if isinstance(value, bool) else f"--{dashed} {value}"
    return f"{flag} ({name}={value!r})"


def either_option(name: str, first: Any, second: Any) -> str:
    return f"{option(name, first)} or {option(name, second)}"


def several_labels(place: str, advice: str = "") -> InputError:
    return InputError(
        f"{place} has several labels. That is multi-label data, and here each point needs one class. "
        f"Keep one label for each point, or take one label at a time as a problem of two classes.{advice}"
    )
