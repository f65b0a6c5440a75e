"""From labels as a file has them to classes, settling what "unlabeled" looks like."""

import re
import unicodedata
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.pools.labels import MANY_CLASSES, UNLABELED, Encoded, encode
from boundlab.pools.readers.tables import factorized
from boundlab.pools.readers.words import NO_VALUE, PERHAPS_NO_VALUE, folded, listed, number, option


def parse_labels(
    values: Any, *, unlabeled: Any = None, decimal: str = ".", zero_is_unlabeled: bool = False
) -> tuple[Encoded, list[str]]:
    """A column or an array of labels as classes and codes, with notes on what was assumed.

    `unlabeled` is the label that marks an unlabeled row; "none" says that only an empty label does.
    `zero_is_unlabeled` is SVMlight's convention, under which 0 beside -1 and +1 is no class.

    >>> parse_labels(["+1", "", "-1", "1.0", "+1"])[0]
    Encoded(classes=array([-1,  1]), codes=array([ 1, -1,  0,  1,  1], dtype=int32), spellings={1: '+1'})
    """
    notes: list[str] = []
    cells = values if isinstance(values, pd.Series) else pd.Series(_one_per_row(values, notes))
    if cells.dtype.kind in "biuf":
        numbers = cells.to_numpy() if isinstance(cells.dtype, np.dtype) else cells.to_numpy(float, na_value=np.nan)
        found = Encoded(*encode(numbers, len(numbers)), {})
    else:
        found = _from_text(cells, unlabeled, decimal, notes)
    classes = found.classes
    if classes.dtype.kind == "f" and not np.isfinite(classes).all():
        row = np.isin(found.codes, np.flatnonzero(~np.isfinite(classes))).argmax()
        raise InputError(f"The label of row {row} is infinite. Correct it, or leave it empty.")
    if classes.dtype.kind == "f" and len(classes) <= MANY_CLASSES and is_whole(classes):
        found = found._replace(classes=classes.astype(np.int64))
    marker = None if unlabeled is None else number(str(unlabeled))
    if unlabeled is None:
        marker = _numeric_marker(found, zero_is_unlabeled, notes)
    if marker is not None and classes.dtype.kind in "iuf":
        found = found.without(classes == marker)
    if unlabeled not in (None, "none") and not (found.codes == UNLABELED).any():
        notes.append(f"no row has the label {unlabeled!r}")
    own = {label: found.spellings[label] for label in found.classes.tolist()} if found.spellings else {}
    return found._replace(spellings={label: text for label, text in own.items() if text != str(label)}), notes


def _one_per_row(values: Any, notes: list[str]) -> Array:
    if isinstance(values, list | tuple):
        values = np.array(values, dtype=object if any(isinstance(v, str) or v is None for v in values) else None)
    array = np.squeeze(values.toarray() if hasattr(values, "toarray") else np.asarray(values))
    if (
        array.ndim == 2
        and array.dtype.kind in "biuf"
        and np.isin(array, (0, 1)).all()
        and array.sum(1).max(initial=0) == 1
    ):
        notes.append("read one-hot labels as the classes 0, 1, ...")
        return np.where(array.any(axis=1), array.argmax(axis=1), np.nan)
    if array.ndim != 1 or array.dtype.kind in "cV":
        raise InputError(f"The labels must be one value for each point, got {array.dtype} of shape {array.shape}.")
    return np.strings.decode(array, "utf-8", "replace") if array.dtype.kind == "S" else array


def _from_text(cells: pd.Series, unlabeled: Any, decimal: str, notes: list[str]) -> Encoded:
    codes, distinct = factorized(cells)
    codes = np.asarray(codes)
    counts = np.bincount(codes[codes >= 0], minlength=len(distinct)).tolist()
    missing = len(codes) - sum(counts)
    # In a column that pandas parsed in part, a cell may already be a number.
    texts = [cell.strip() if isinstance(cell, str) else str(cell).replace(".", decimal) for cell in distinct]
    rows: Counter[str] = Counter()
    for text, count in zip(texts, counts, strict=True):
        rows[text] += count
    has_empty = bool(rows.pop("", 0) or missing)
    meaning = {text: _meaning(text, decimal) for text in +rows}
    for text in _text_markers(meaning, unlabeled, has_empty, notes):
        del meaning[text]

    written: dict[Any, str] = {}  # each class in its commonest spelling
    for text in sorted(meaning, key=lambda text: (-rows[text], len(text))):
        written.setdefault(meaning[text], text)
    if wordy := [value for value in written if isinstance(value, str)]:
        if len(wordy) < len(written):
            notes.append(f"the labels mix numbers with text such as {wordy[0]!r:.40}, so all are read as text")
        meaning = {text: written[value] for text, value in meaning.items()}
        if alike := [low for low, count in Counter(map(folded, written.values())).items() if count > 1]:
            notes.append(
                f"labels such as {alike[0]!r} differ only in case, width or a period, and count as different classes"
            )
        written = {}
    elif len(written) > MANY_CLASSES and not is_whole(np.array(list(written), dtype=float)):
        written = {}
    classes = sorted(set(meaning.values()))
    position = {value: code for code, value in enumerate(classes)}
    recoded = np.array([*(position.get(meaning.get(text), UNLABELED) for text in texts), UNLABELED], dtype=np.int32)
    return Encoded(np.array(classes), recoded.take(codes), written)


def _meaning(text: str, decimal: str) -> Any:
    """A label's number, or its text if it is a word or a code such as 007."""
    value = number(text, decimal)
    if value is None or re.match(r"0\d", text) or abs(value) >= 2**53 or text.isalpha():
        return unicodedata.normalize("NFC", text)
    return int(value) if text.lstrip("+-").isdecimal() else value


def _text_markers(meaning: dict[str, Any], unlabeled: Any, has_empty: bool, notes: list[str]) -> list[str]:
    """The labels, such as NA, that stand for no label."""
    if unlabeled == "none":
        return []
    named = [text for text in meaning if unlabeled is not None and text == str(unlabeled)]
    meaning = {text: value for text, value in meaning.items() if text not in named}
    sure = [text for text in meaning if text.casefold() in NO_VALUE]
    doubtful = [text for text in meaning if text.casefold() in PERHAPS_NO_VALUE]
    has_empty = has_empty or bool(named or sure)
    others = [value for text, value in meaning.items() if text not in sure and text not in doubtful]
    if not any(isinstance(value, str) for value in others):
        sure += doubtful
    elif doubtful := [text for text in doubtful if text not in ("none", "-")]:  # both are common names of classes
        _settle(doubtful[0], has_empty, notes)
    elif "-1" in meaning and sum(not isinstance(value, str) for value in others) == 1:
        _settle("-1", has_empty, notes)
    if sure:
        notes.append(f"read the label {listed(sure)} as unlabeled: for a class pass {option('unlabeled', 'none')}")
    return named + sure


def _numeric_marker(found: Encoded, zero_is_unlabeled: bool, notes: list[str]) -> int | None:
    classes = found.classes
    if classes.dtype.kind not in "iuf" or not len(classes) or not is_whole(classes):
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


def _settle(label: Any, has_empty: bool, notes: list[str], also: Any = None) -> None:
    """A file that leaves some labels empty has shown how it marks unlabeled rows. Any other is ambiguous."""
    marks = option("unlabeled", label) + ("" if also is None else f" or {option('unlabeled', also)}")
    if not has_empty:
        raise InputError(
            f"The label {label!r}{'' if also is None else f' (or {also})'} is ambiguous: it may be a class, or mark "
            f"unlabeled rows. If it marks them pass {marks}; if it is a class pass {option('unlabeled', 'none')}."
        )
    notes.append(f"read the label {label!r} as a class: if it marks unlabeled rows pass {marks}")


def is_whole(values: Array) -> bool:
    return bool(np.all((values == np.round(values)) & (np.abs(values, dtype=float) < 2**53)))
