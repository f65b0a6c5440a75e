"""Which columns or arrays of a file are a model's predictions, the true labels and the held-out rows."""

import os
import re
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.pools import builtin
from boundlab.pools.labels import UNLABELED, Encoded, written
from boundlab.pools.readers import words
from boundlab.pools.readers.arrays import read_arrays
from boundlab.pools.readers.bookkeeping import without_totals
from boundlab.pools.readers.classes import parse_labels
from boundlab.pools.readers.contents import Request
from boundlab.pools.readers.masks import splits_in_arrays, splits_in_table
from boundlab.pools.readers.opening import holds_arrays
from boundlab.pools.readers.words import key, listed, matching, option

_SCORE = re.compile(r"((?:logit|prob(?:a|ability)?|score)s?)(?:_.+|\d+)")  # one of several: logit_0, prob_cat
_CLASS_NAMES = re.compile(r"classes|class_(names|labels)")
_MOST_SPLITS = 10
_A_LEARNER = "--learner harmonic (learner=bl.Harmonic())"
_UNNAMED = "the columns that sum to 1"
_HELD_OUT = re.compile(r"val|dev|hold_?out|calib(ration)?")


def _has_many_values(cells: pd.Series) -> bool:
    return cells.nunique() > min(_MOST_SPLITS, len(cells) - 1)


class PredictionsFile:
    """A table or a set of arrays, read once. `notes` records each choice that was made for the user."""

    def __init__(self, path: str | os.PathLike[str], asked: list[str], request: Request) -> None:
        if builtin.is_pool_name(str(path)) and not os.path.exists(path):
            raise InputError(f"{path} is a pool, and holds no predictions. Name a learner, as with {_A_LEARNER}.")
        self.name, self.asked, self.request = Path(path).name, asked, request
        self.table = None if holds_arrays(Path(path)) else without_totals(request.read_table(Path(path), asked))
        self.parts: dict[str, Any] = dict(self.table.frame.items()) if self.table else read_arrays(Path(path))
        self.notes = list(self.table.notes) if self.table else []
        self.decimal = self.table.decimal if self.table else "."
        self.first = request.first_row(self.name)
        self.class_names = None if self.table else self._take_class_names(asked)
        if not asked and not self._predicted():
            raise self._no_predictions()

    def labels(self, test: str | None) -> Encoded:
        """The true labels. `test` names the split to certify, if it is not the one called test."""

        def splits(n: int) -> dict[str, Array]:
            named = self.splits(n)
            return named | {"test": named[test]} if test in named else named

        name = None if self.request.label is None else str(self.request.label)
        if name is None and not matching(words.LABEL_OR_Y, self.parts):
            raise InputError(
                f"{self.name} has no true labels among {listed(self.parts)}. Pass {option('label', 'NAME')}."
            )
        name = self._named(name) if name else self._only(matching(words.LABEL_OR_Y, self.parts), "label")
        found, notes = self._parsed(self.parts[name], self.request.unlabeled, splits=splits)
        self.notes += [f"labels from {name!r}", *notes]
        return found

    def predictions(self, name: str | None, y: Encoded, *, other_than: str | None = None) -> Any:
        """Labels, or scores. In a table, "prob" names the columns prob_0, prob_1, ... or prob_cat, prob_dog, ..."""
        if name is None:
            if not (names := [each for each in self._predicted() if key(each) != key(other_than)]):
                raise self._no_predictions()
            name = self._only(
                names, "predictions", f" If you chose on these labels, say so with {option('tried', 'N')}."
            )
            self.notes.append(f"predictions from {name!r}")
        if self.table and name not in self.parts and (columns := self._scores().get(name) or self._starting(name)):
            return pd.DataFrame({column: self.table.numbers(column) for column in columns})
        values = self.parts[self._named(name)]
        if np.squeeze(values).ndim == 2:
            return np.squeeze(values)
        found = self._parsed(values, "none")[0]
        # Beside 1.1, the label 1.10 is text. The predictions may hold just one of the two, and so be numbers.
        texts = np.array([written(each, found.spellings) for each in found.classes.tolist()])
        if y.classes.dtype.kind == "U" and np.isin(texts, y.classes).any():
            return Encoded(texts, found.codes, {})
        return found

    def score_classes(self, scores: Any, y: Encoded) -> list[Any] | None:
        """The class of each column of an array of scores, if the file or its format tells."""
        if not isinstance(scores, np.ndarray):
            return None
        counted = np.arange(1, scores.shape[1] + 1) if self.first else None
        for classes in (self.class_names, counted):
            if classes is not None and len(classes) == scores.shape[1] and set(y.classes) <= set(classes):
                return list(classes)
        return None

    def splits(self, n: int) -> dict[str, Array]:
        return (splits_in_table(self.table) if self.table else splits_in_arrays(self.parts, n, first=self.first))[0]

    def is_plain(self) -> bool:
        """Whether it has only labels and predictions, and no column that might mark rows used for training."""
        known = [*matching(words.LABEL_OR_Y, self.parts), *matching(words.PREDICTED, self.parts)]
        known += [*self.asked, *chain(*self._scores().values())]
        others = [cells for name, cells in self.parts.items() if name not in known]
        return not others or (self.table is not None and all(map(_has_many_values, others)))

    def held_out_and_test(
        self, y: Encoded, splits: dict[str, Array], held_out: str | None, test: str | None
    ) -> tuple[Array, Array]:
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
        labeled = np.flatnonzero(y.codes != UNLABELED)
        splits.setdefault("labeled", labeled[~np.isin(labeled, np.r_[train, test_rows])])
        held_out = held_out or self._only(matching(_HELD_OUT, splits), "held_out")
        rows = splits[checks.choice("The held-out split", held_out, splits)]
        advice = "Errors on rows that a model was fitted on prove nothing."
        for role, members in (("The held-out split", rows), ("The test split", test_rows)):
            checks.require(role, members, ~np.isin(members, train), "share no row with the split train", advice)
        self.notes.append(f"holding out {held_out!r} to certify {about}")
        return rows, test_rows

    def _parsed(self, values: Any, unlabeled: Any, **more: Any) -> tuple[Encoded, list[str]]:
        return parse_labels(values, unlabeled=unlabeled, spelling=self.request.spelling, decimal=self.decimal, **more)

    def _take_class_names(self, asked: list[str]) -> Array | None:
        """An array that lists each class once, as scikit-learn's classes_ does."""
        for name in matching(_CLASS_NAMES, self.parts.keys() - asked):
            if (names := np.ravel(self.parts[name])).size == len(set(map(str, names))):
                del self.parts[name]
                return names
        return None

    def _scores(self) -> dict[str, list[str]]:
        """The groups of columns that hold a score for each class."""
        if self.table is None:
            return {}
        groups: dict[str, list[str]] = {}
        for name in self.parts:
            if found := _SCORE.fullmatch(key(name)):
                groups.setdefault(found[1], []).append(name)
        if groups := {stem: columns for stem, columns in groups.items() if len(columns) > 1}:
            return groups
        # Columns that are named by their class alone show by being probabilities.
        shares = [name for name, cells in self.parts.items() if cells.dtype.kind == "f" and cells.between(0, 1).all()]
        sums = self.table.frame[shares].sum(axis=1)
        return {_UNNAMED: shares} if len(shares) > 1 and np.allclose(sums, 1, atol=0.02) else {}

    def _starting(self, stem: str) -> list[str]:
        columns = [name for name in self.parts if re.fullmatch(rf"{re.escape(key(stem))}(_.+|\d+)", key(name))]
        return columns if len(columns) > 1 and key(stem) not in map(key, self.parts) else []

    def _predicted(self) -> list[str]:
        """The names that may be the predictions. Labels come before scores."""
        names = [name for name in matching(words.PREDICTED, self.parts) if not _SCORE.fullmatch(key(name))]
        return [name for name in names if not re.match("logit|prob", key(name))] or [*names, *self._scores()]

    def _no_predictions(self) -> InputError:
        return InputError(
            f"{self.name} has no predictions among {listed(self.parts)}. Name them with "
            f"{option('predictions', 'NAME')}, or certify a learner on this pool, as with {_A_LEARNER}."
        )

    def _named(self, name: str) -> str:
        return self.table.column(name) if self.table else checks.choice(f"An array of {self.name}", name, self.parts)

    def _only(self, names: list[str], setting: str, advice: str = "") -> str:
        if len(names) > 1:
            flag = f"--{setting.replace('_', '-')} ({setting}=)"
            raise InputError(f"{self.name} has {listed(names)}. Choose one with {flag}.{advice}")
        return names[0]
