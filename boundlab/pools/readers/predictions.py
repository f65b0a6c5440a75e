"""Which columns or arrays of a file are a model's predictions, the true labels and the held-out rows."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.pools import builtin
from boundlab.pools.labels import UNLABELED, Encoded
from boundlab.pools.readers import words
from boundlab.pools.readers.arrays import read_arrays
from boundlab.pools.readers.classes import parse_labels
from boundlab.pools.readers.delimited import read_table
from boundlab.pools.readers.masks import splits_in_arrays, splits_in_table
from boundlab.pools.readers.opening import holds_arrays
from boundlab.pools.readers.words import key, listed, matching, option

_SCORE = re.compile(r"((?:logit|proba?|score)s?)_?(\d+)")  # one column of several: logit_0, logit_1, ...
_HELD_OUT = re.compile(r"val|dev|hold_?out|calib(ration)?")


class PredictionsFile:
    """A table or a set of arrays, read once. `notes` records each choice that was made for the user."""

    def __init__(self, path: str | os.PathLike[str], asked: list[str], decimal: str | None) -> None:
        if builtin.is_pool_name(str(path)) and not os.path.exists(path):
            raise InputError(f"{path} is a pool, and holds no predictions. Name a learner, as with --learner harmonic.")
        self.name = Path(path).name
        self.table = None if holds_arrays(Path(path)) else read_table(Path(path), as_written=asked, decimal=decimal)
        self.parts: dict[str, Any] = dict(self.table.frame.items()) if self.table else read_arrays(Path(path))
        self.notes = list(self.table.notes) if self.table else []
        self.decimal = self.table.decimal if self.table else "."
        self.first = int(self.name.lower().endswith(".mat"))
        if not asked and not self._predicted():
            raise self._no_predictions()

    def labels(self, name: str | None, unlabeled: Any) -> Encoded:
        if name is None and not matching(words.LABEL_OR_Y, self.parts):
            raise InputError(
                f"{self.name} has no true labels among {listed(self.parts)}. Pass {option('label', 'NAME')}."
            )
        name = self._named(name) if name else self._only(matching(words.LABEL_OR_Y, self.parts), "label")
        found, notes = parse_labels(self.parts[name], unlabeled=unlabeled, decimal=self.decimal)
        self.notes += [f"labels from {name!r}", *notes]
        return found

    def predictions(self, name: str | None, *, other_than: str | None = None) -> Any:
        """Labels, or an array of scores. In a table, "logit" names the columns logit_0, logit_1, ..."""
        if name is None:
            if not (names := [each for each in self._predicted() if key(each) != key(other_than)]):
                raise self._no_predictions()
            name = self._only(
                names, "predictions", f" If you chose on these labels, say so with {option('tried', 'N')}."
            )
            self.notes.append(f"predictions from {name!r}")
        if self.table and (columns := self._scores().get(name)):
            if sorted(columns) not in ([*range(len(columns))], [*range(1, len(columns) + 1)]):
                raise InputError(f"The scores {listed(columns.values())} must be numbered from 0 or 1, without gaps.")
            return np.column_stack([self.table.numbers(columns[i]) for i in sorted(columns)])
        values = self.parts[self._named(name)]
        if np.squeeze(values).ndim == 2:
            return np.squeeze(values)
        return parse_labels(values, unlabeled="none", decimal=self.decimal)[0]

    def held_out_and_test(self, y: Encoded, held_out: str | None, test: str | None) -> tuple[Array, Array]:
        n = len(y.codes)
        splits, _ = splits_in_table(self.table) if self.table else splits_in_arrays(self.parts, n, first=self.first)
        train = splits.get("train", np.empty(0, int))
        if test is None and "test" not in splits:
            test_rows, about = np.setdiff1d(np.flatnonzero(y.codes == UNLABELED), train), "the rows without a label"
        else:
            test_rows, about = splits[checks.choice("The test split", test or "test", splits)], repr(test or "test")
        if held_out is None and not matching(_HELD_OUT, splits):
            raise InputError(
                f"{self.name} must mark the rows whose labels the model never saw, as a split named val; its splits "
                f"are {listed(splits) or '(none)'}. Name another with --held-out (held_out=), or pass 'labeled' there "
                "if the model saw none of the labels outside the split train."
            )
        splits.setdefault("labeled", np.setdiff1d(np.flatnonzero(y.codes != UNLABELED), np.r_[train, test_rows]))
        held_out = held_out or self._only(matching(_HELD_OUT, splits), "held_out")
        rows = splits[checks.choice("The held-out split", held_out, splits)]
        advice = "Errors on rows that a model was fitted on prove nothing."
        for role, members in (("The held-out split", rows), ("The test split", test_rows)):
            checks.require(role, members, ~np.isin(members, train), "share no row with the split train", advice)
        self.notes.append(f"holding out {held_out!r} to certify {about}")
        return rows, test_rows

    def _scores(self) -> dict[str, dict[int, str]]:
        groups: dict[str, dict[int, str]] = {}
        for name in self.parts if self.table else ():
            if numbered := _SCORE.fullmatch(key(name)):
                groups.setdefault(numbered[1], {})[int(numbered[2])] = name
        return {stem: columns for stem, columns in groups.items() if len(columns) > 1}

    def _predicted(self) -> list[str]:
        """The names that may be the predictions. Labels come before scores."""
        names = [name for name in matching(words.PREDICTED, self.parts) if not _SCORE.fullmatch(key(name))]
        return [name for name in names if not re.match("logit|prob", key(name))] or [*names, *self._scores()]

    def _no_predictions(self) -> InputError:
        return InputError(
            f"{self.name} has no predictions among {listed(self.parts)}. Name them with "
            f"{option('predictions', 'NAME')}, or certify a learner on this pool, as with --learner harmonic."
        )

    def _named(self, name: str) -> str:
        return self.table.column(name) if self.table else checks.choice(f"An array of {self.name}", name, self.parts)

    def _only(self, names: list[str], setting: str, advice: str = "") -> str:
        if len(names) > 1:
            flag = f"--{setting.replace('_', '-')} ({setting}=)"
            raise InputError(f"{self.name} has {listed(names)}. Choose one with {flag}.{advice}")
        return names[0]
