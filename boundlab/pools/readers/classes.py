"""From labels as a file has them to classes, settling what "unlabeled" looks like."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from boundlab.core.arrays import Array, dense
from boundlab.core.errors import InputError
from boundlab.pools.labels import MANY_CLASSES, UNLABELED, Encoded, alike_labels, encode, placeholder
from boundlab.pools.readers import words
from boundlab.pools.readers.contents import ReadOptions
from boundlab.pools.readers.tables import factorized
from boundlab.pools.readers.words import is_whole, listed, number, option, several_labels

# What a cast of NaN to an integer gives, and the largest values that stand for "ignore".
_CAST_NAN = (-(2**63), 2**63, 2**64 - 1)
_HIGH_MARKERS = (99, 255, 999, 9999, 65535, 2**31 - 1, 2**32 - 1, *_CAST_NAN)
_BETWEEN_LABELS = re.compile(r"""\s*[,;|]\s*|\s+""")


def parse_labels(
    values: Any,
    options: ReadOptions,
    notes: list[str],
    *,
    decimal: str = ".",
    zero_is_unlabeled: bool = False,
    splits: Callable[[int], Mapping[str, Array]] | None = None,
) -> Encoded:
    """A column or an array of labels as classes and codes. What was assumed is added to the notes.

    `zero_is_unlabeled` is SVMlight's convention, under which 0 beside -1 and +1 is no class.
    `splits` gives the file's named splits for a number of rows. They may show that -1 only fills the test rows.
    """
    unlabeled = options.unlabeled
    cells = values if isinstance(values, pd.Series) else pd.Series(_one_per_row(values, notes))
    if cells.dtype.kind in "biuf":
        found = Encoded(*encode(cells, len(cells)), {})
    else:
        found = _from_text(cells, unlabeled, options.spelling, decimal, notes)
    classes = found.classes
    if classes.dtype.kind == "f" and not np.isfinite(classes).all():
        row = np.isin(found.codes, np.flatnonzero(~np.isfinite(classes))).argmax()
        raise InputError(f"The label of row {row} is infinite. Correct it, or leave it empty.")
    marker = None if unlabeled is None else number(str(unlabeled))
    if unlabeled is None and splits is not None:
        marker = _marker_of_test_rows(found, splits, notes)
    if unlabeled is None and marker is None:
        marker = _numeric_marker(found, zero_is_unlabeled, notes)
    if marker is not None and classes.dtype.kind in "iuf":
        found = found.without(classes == marker)
    if found.classes.dtype.kind == "f" and len(found.classes) <= MANY_CLASSES and is_whole(found.classes):
        found = found._replace(classes=found.classes.astype(np.int64))
    if unlabeled not in (None, "none") and not (found.codes == UNLABELED).any():
        notes.append(f"no row has the label {unlabeled!r}")
    own = {label: found.spellings[label] for label in found.classes.tolist()} if found.spellings else {}
    return found._replace(spellings={label: text for label, text in own.items() if text != str(label)})


def _one_per_row(values: Any, notes: list[str]) -> Array:
    if isinstance(values, list | tuple):
        plain = all(isinstance(value, int | float | np.number) for value in values) or _is_matrix(values)
        values = np.array(values) if plain else np.fromiter(values, dtype=object)
    if np.ma.isMaskedArray(values):
        values = np.where(np.ma.getmaskarray(values), None, values.data)  # type: ignore[call-overload]
    array = np.atleast_1d(np.squeeze(dense(values)))
    if array.ndim == 2 and array.dtype.kind in "biuf" and array.size and words.is_binary(array):
        if (several := array.sum(axis=1) > 1).any():
            raise several_labels(f"Row {several.argmax()}")
        notes.append("read one-hot labels as the classes 0, 1, ...")
        return np.where(array.any(axis=1), array.argmax(axis=1), np.nan)
    if array.dtype == object and array.ndim == 1 and any(sets := list(map(pd.api.types.is_list_like, array))):
        sizes = [len(cell) if is_set else 0 for cell, is_set in zip(array, sets, strict=True)]
        if max(sizes) > 1:
            raise several_labels(f"Row {np.argmax(np.greater(sizes, 1))}")
        raise InputError(f"The labels must be one value for each point, got a list in row {sets.index(True)}.")
    if array.ndim != 1 or array.dtype.kind in "cV":
        raise InputError(f"The labels must be one value for each point, got {array.dtype} of shape {array.shape}.")
    return np.strings.decode(array, "utf-8", "replace") if array.dtype.kind == "S" else array


def _is_matrix(rows: list[Any] | tuple[Any, ...]) -> bool:
    return all(isinstance(row, list | tuple | np.ndarray) and len(row) == len(rows[0]) for row in rows)


def _from_text(cells: pd.Series, unlabeled: Any, spelling: str | None, decimal: str, notes: list[str]) -> Encoded:
    codes, distinct = factorized(cells)
    codes = np.asarray(codes)
    counts = np.bincount(codes[codes >= 0], minlength=len(distinct)).tolist()
    missing = len(codes) - sum(counts)
    # In a column that pandas parsed in part, a cell may already be a number.
    texts = [cell.strip() if isinstance(cell, str) else str(cell).replace(".", decimal) for cell in distinct]
    for code, text in enumerate(texts):
        if (failure := words.failure_in(text)) and counts[code]:
            if failure != unlabeled:
                advice = f" If such rows have no label pass --unlabeled {failure!r} (unlabeled={failure!r})."
                place = f"Row {(codes == code).argmax()} of the column {cells.name!r}"
                raise words.failed_cell(place, text, "" if unlabeled else advice)
            texts[code] = ""
    rows: Counter[str] = Counter()
    for text, count in zip(texts, counts, strict=True):
        rows[text] += count
    has_empty = bool(rows.pop("", 0) or missing)
    meaning = {text: _meaning(text, decimal) for text in +rows}
    for text in _text_markers(meaning, unlabeled, has_empty, notes):
        del meaning[text]
    many = len(meaning) > max(MANY_CLASSES, rows.total() / 4)  # these are targets, whose spelling does not matter
    if spelling is None and not many and (compound := _compound(rows, meaning, decimal)) is not None:
        row = int((codes == texts.index(compound)).argmax())
        advice = f" If each combination is a class pass {option('spelling', 'exact')}."
        raise several_labels(f"Row {row}, with {compound!r:.40},", advice)
    meaning = _settle_spellings(meaning, spelling, decimal, many)

    written: dict[Any, str] = {}  # each class in its commonest spelling
    for text in sorted(meaning, key=lambda text: (-rows[text], len(text))):
        written.setdefault(meaning[text], text)
    if wordy := [value for value in written if isinstance(value, str)]:
        if len(wordy) < len(written):
            notes.append(f"the labels mix numbers with text such as {wordy[0]!r:.40}, so all are read as text")
        meaning = {text: unicodedata.normalize("NFC", written[value]) for text, value in meaning.items()}
        written = {}
    elif len(written) > MANY_CLASSES and not is_whole(np.array(list(written), dtype=float)):
        written = {}
    classes = sorted(set(meaning.values()))
    position = {value: code for code, value in enumerate(classes)}
    recoded = np.array([*(position.get(meaning.get(text), UNLABELED) for text in texts), UNLABELED], dtype=np.int32)
    return Encoded(np.array(classes), recoded.take(codes), written)


def _compound(rows: Counter[str], labels: Collection[str], decimal: str) -> str | None:
    """A label such as "a;b" or "['a', 'b']" that lists others, unless such labels are rare."""
    parts = {text: [part.strip("'\"") for part in _BETWEEN_LABELS.split(text.strip("[](){}"))] for text in labels}
    alone = {each[0] for each in parts.values() if len(each) == 1}
    listing = Counter(part for each in parts.values() for part in set(each))
    found = [
        text
        for text, each in parts.items()
        if len(each) > 1
        and not (decimal == "," and text.endswith((",0", ",5")))
        # Names have blanks and commas too, so every part must be a label, or with ; and | occur in another.
        and all(part in alone or (listing[part] > 1 and re.search(r"[;|\[]", text)) for part in each)
    ]
    return found[0] if 100 * sum(rows[text] for text in found) >= rows.total() > 0 else None


def _settle_spellings(meaning: dict[str, Any], spelling: str | None, decimal: str, many: bool) -> dict[str, Any]:
    """What each label means, given that dog and DOG, or 1.1 and 1.10, may be one class or two. 1 and 1.0 are one."""
    alike: dict[Any, dict[Any, str]] = {}
    for text, value in meaning.items():
        if isinstance(value, str):
            alike.setdefault(words.folded(value), {})[value] = text
        elif not many:
            alike.setdefault(value, {})[value if re.fullmatch(rf"[-+]?\d+([{decimal}]0*)?", text) else text] = text
    twins = [list(group.values()) for group in alike.values() if len(group) > 1]
    if twins and spelling is None:
        raise alike_labels(*twins[0][:2])
    if spelling == "loose":
        return meaning | {text: meaning[group[0]] for group in twins for text in group}
    return meaning | {text: text for group in twins for text in group}


def _meaning(text: str, decimal: str) -> Any:
    """A label's number, or its text if it is a word or a code such as 007."""
    value = number(text, decimal)
    if value is not None and value in map(float, _CAST_NAN):
        return value
    if value is None or re.match(r"0\d", text) or abs(value) >= 2**53 or text.isalpha():
        return unicodedata.normalize("NFC", text)
    return int(value) if text.lstrip("+-").isdecimal() else value


def _text_markers(meaning: dict[str, Any], unlabeled: Any, has_empty: bool, notes: list[str]) -> list[str]:
    if unlabeled == "none":
        return []
    named = [text for text in meaning if unlabeled is not None and text == str(unlabeled)]
    meaning = {text: value for text, value in meaning.items() if text not in named}
    sure = [text for text in meaning if text.casefold() in words.NO_VALUE]
    doubtful = [text for text in meaning if text.casefold() in words.PERHAPS_NO_VALUE]
    has_empty = has_empty or bool(named or sure)
    others = [value for text, value in meaning.items() if text not in sure and text not in doubtful]
    classes = ["none", "-"] if "+" in meaning else ["none"]  # among other words
    if not any(isinstance(value, str) for value in others):
        sure += doubtful
    elif doubtful := [text for text in doubtful if text not in classes]:
        _settle(doubtful[0], has_empty, notes)
    elif len(numbers := [text for text in meaning if not isinstance(meaning[text], str)]) == 1 and "-" in numbers[0]:
        _settle(numbers[0], has_empty and numbers[0] == "-1", notes)
    if sure:
        notes.append(f"read the label {listed(sure)} as unlabeled: for a class pass {option('unlabeled', 'none')}")
    return named + sure


def _marker_of_test_rows(found: Encoded, splits: Callable[[int], Mapping[str, Array]], notes: list[str]) -> int | None:
    """A label such as -1 that fills the split test and is in no other. With two labels in all, both are classes."""
    classes, n = found.classes, len(found.codes)
    if classes.dtype.kind not in "if" or len(classes) < 3 or classes[0] >= 0 or not is_whole(classes[:1]):
        return None
    named = dict(splits(n))
    test = named.pop("test", np.empty(0, int))
    # Only a file that marks its training rows may have further rows without a label.
    known = np.setdiff1d(np.concatenate([*named.values()]) if "train" in named else np.arange(n), test)
    if (code := placeholder(classes, found.codes, test, known)) is None:
        return None
    marker, way_out = int(classes[code]), option("unlabeled", "none")
    notes.append(f"read the label {marker} as unlabeled, since it fills the test rows: for a class pass {way_out}")
    return marker


def _numeric_marker(found: Encoded, zero_is_unlabeled: bool, notes: list[str]) -> int | None:
    classes = found.classes
    if classes.dtype.kind not in "iuf" or len(classes) < 2:
        return None
    if (sentinel := _sentinel(classes)) is not None:
        _settle(sentinel, False, notes)
    if not is_whole(classes):
        return None
    signs = classes.tolist() == [-1, 0, 1]
    if zero_is_unlabeled and signs:
        notes.append(f"read the label 0 as unlabeled, as SVMlight does: for a class pass {option('unlabeled', 'none')}")
        return 0
    if classes[0] == -1 and len(classes) > 2:
        _settle(-1, bool((found.codes == UNLABELED).any()), notes, also=0 if signs else None)
    elif zero_is_unlabeled and 0 in classes:
        notes.append(f"read the label 0 as a class: if it marks unlabeled rows pass {option('unlabeled', 0)}")
    return None


def _sentinel(classes: Array) -> int | None:
    """A lowest or highest label, such as -100 or 255, that stands apart from the rest."""
    low, second, last_but_one, high = (float(classes[i]) for i in (0, 1, -2, -1))
    few = len(classes) <= MANY_CLASSES and is_whole(classes[1:])
    if low < -1 and low.is_integer() and -low != high:
        far = second - low > high - second
        if second - low > 1 and (few or far or second >= 0):
            return int(classes[0])
    if high in map(float, _HIGH_MARKERS) and high > 2 * max(last_but_one, -low) and is_whole(classes[:-1]):
        return int(classes[-1])
    return None


def _settle(label: Any, has_empty: bool, notes: list[str], also: Any = None) -> None:
    """A file that leaves some labels empty has shown how it marks unlabeled rows. Any other is ambiguous."""
    marks = option("unlabeled", label) + ("" if also is None else f" or {option('unlabeled', also)}")
    if not has_empty:
        raise InputError(
            f"The label {label!r}{'' if also is None else f' (or {also})'} is ambiguous: it may be a class, or mark "
            f"unlabeled rows. If it marks them pass {marks}; if it is a class pass {option('unlabeled', 'none')}."
        )
    notes.append(f"read the label {label!r} as a class: if it marks unlabeled rows pass {marks}")
