"""What the names and cells in users' files mean."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from itertools import product
from typing import Any

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.errors import InputError

# Patterns for a name as `key` spells it.
LABEL = re.compile(r"labels?|class(es)?|targets?|y_?true|(true|class|node)_?labels?|ground_?truth|gnd")
LABEL_OR_Y = re.compile(rf"y|{LABEL.pattern}")
PREDICTED = re.compile(r"y_?(pred|hat)|pred(s|icted|ictions?)?(_?(label|class))?|(logit|proba?)s?(_?\d+)?")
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

# Names as `key` spells them.
_ID_PARTS = ("", "id", "index", "name", "names", "no", "num", "number")
ID_NAMES = {"", "id", "idx", "index", "level_0", "name", "uuid", "vertex"} | {
    "".join(parts) for parts in product(("row", "node", "sample", "file"), ("", "_"), _ID_PARTS)
}
TIME_NAMES = {"time", "ts", "date", "datetime", "epoch", "created", "updated", "unix", "unixtime", "unix_time"}

NO_VALUE = frozenset({"nan", "<na>", "#n/a", "?", "unlabeled", "unlabelled"})
PERHAPS_NO_VALUE = frozenset({"na", "n/a", "null", "none", "-", ".", "unknown", "unk", "missing"})

# What a spreadsheet shows in a cell without a value. The reader of workbooks adds the cell's address.
_FAILURE = re.compile(r"(#(?:DIV/0|REF|VALUE|NUM|NULL|SPILL|CALC)!|#NAME\?|#\S+(?= \[))(?: \[[A-Z\d:]+\])?")
MERGED, UNCOMPUTED = "#MERGED!", "#UNCOMPUTED!"

_TYPOGRAPHIC = str.maketrans("\N{MINUS SIGN}\N{FULLWIDTH HYPHEN-MINUS}\N{FULLWIDTH FULL STOP}", "--.")
_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE)


def key(name: object) -> str:
    """A name without its letter case and punctuation."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z]{2})(?=I[Dd]$)", "_", str(name)).casefold()).strip("_")


def is_unnamed(column: str) -> bool:
    """Whether the column's header cell was empty. pandas, and `distinct_names`, call such a column "Unnamed: 3"."""
    return column.startswith("Unnamed: ")


def is_id(name: str) -> bool:
    """Whether a column of this name only names the rows. pandas calls one without a name "Unnamed: 0"."""
    plain = key(name)
    return plain in ID_NAMES or plain.endswith(("_id", "_idx", "_uuid")) or plain.rstrip("_0123456789") == "unnamed"


def ids_among(names: Iterable[str]) -> list[str]:
    return [name for name in names if is_id(name)]


def item_ids(names: Collection[str]) -> list[str]:
    """Those of the names of ids that are most likely to name the items themselves."""
    best = min(map(_rank_as_id, names), default=0)
    return [name for name in names if _rank_as_id(name) == best]


def _rank_as_id(name: str) -> int:
    """Beside `id` or `sample_id`, a `user_id` is a group of items. Beside either, an index only numbers the lines."""
    plain = key(name).removesuffix("s")
    if plain in ("idx", "index", "level_0") or plain.startswith(("row", "unnamed")):
        return 4
    if plain == "name" or plain.startswith("file"):
        return 3
    return 0 if plain in ("id", "uuid") else 1 if plain in ID_NAMES else 2


def is_time(name: str) -> bool:
    """Whether it is the name of a point in time."""
    plain = key(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name))
    endings = ("timestamp", "time_stamp", "_date", "datetime", "date_time", "ed_at", "ed_on")
    return plain in TIME_NAMES or plain.endswith(endings) or plain.startswith(("timestamp", "date_"))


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
    text = cell.strip().translate(_TYPOGRAPHIC)
    if decimal != "." and "." in text:
        return None
    text = text.replace(decimal, ".")
    return float(text) if _NUMBER.fullmatch(text) else None


def listed(names: Iterable[Any], most: int = 8) -> str:
    shown = [f"{name!r:.40}" for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def option(name: str, value: Any) -> str:
    dashed = name.replace("_", "-")
    flag = f"--{'' if value else 'no-'}{dashed}" if isinstance(value, bool) else f"--{dashed} {value}"
    return f"{flag} ({name}={value!r})"


def either_option(name: str, first: Any, second: Any) -> str:
    return f"{option(name, first)} or {option(name, second)}"


def failure_in(cell: str) -> str | None:
    """The error, such as #REF!, that stands in place of a cell's value."""
    return found[1] if cell.startswith("#") and (found := _FAILURE.fullmatch(cell)) else None


def failed_cell(place: str, cell: str, advice: str = "") -> InputError:
    causes = {
        MERGED: "is merged with a cell to its left. Unmerge them",
        UNCOMPUTED: "is a formula whose value was never stored. Open the workbook in a spreadsheet and save it",
    }
    cause = causes.get(failure_in(cell) or "", "is a spreadsheet's error. Correct it")
    return InputError(f"{place} needs a value, and {cell} {cause}, or empty the cell.{advice}")


def several_labels(place: str, advice: str = "") -> InputError:
    return InputError(
        f"{place} has several labels. That is multi-label data, and here each point needs one class. "
        f"Keep one label for each point, or take one label at a time as a problem of two classes.{advice}"
    )
