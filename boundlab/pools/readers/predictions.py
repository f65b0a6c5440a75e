"""Which columns or arrays of a file are a model's predictions, the true labels and the held-out rows."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.pools import builtin
from boundlab.pools.held_out import HeldOut
from boundlab.pools.labels import UNLABELED, Encoded, written
from boundlab.pools.pool import require_distinct
from boundlab.pools.readers import words
from boundlab.pools.readers.arrays import read_arrays
from boundlab.pools.readers.classes import parse_labels
from boundlab.pools.readers.columns import has_fractions, without_totals
from boundlab.pools.readers.contents import ReadOptions
from boundlab.pools.readers.delimited import read_table
from boundlab.pools.readers.masks import names_a_split, splits_in_arrays, splits_in_table
from boundlab.pools.readers.number_lists import read_row_numbers
from boundlab.pools.readers.opening import holds_arrays
from boundlab.pools.readers.tables import ParsedTable, require_one_role
from boundlab.pools.readers.words import is_unnamed, key, listed, matching, option

_SCORE = re.compile(r"((?:logit|prob(?:a|ability)?|score)s?)(?:_.+|\d+)")  # one of several: logit_0, prob_cat
_CLASS_NAMES = re.compile(r"classes|class_(names|labels)")
_MOST_SPLITS = 10
_A_LEARNER = "--learner harmonic (learner=bl.Harmonic())"
_UNNAMED = "the columns that sum to 1"
_HELD_OUT = re.compile(r"val|dev|hold_?out|calib(ration)?")


class PredictionsFile:
    """A table or a set of arrays, read once. `notes` records each choice that was made for the user.

    A column has one role. Those that the user names get theirs first, and the rest are then known by their names.
    """

    def __init__(self, path: Path, options: ReadOptions, *, predictions: str | None, reference: str | None) -> None:
        if builtin.is_pool_name(str(path)) and not os.path.exists(path):
            raise InputError(f"{path} is a pool, and holds no predictions. Name a learner, as with {_A_LEARNER}.")
        self.name, self.options = path.name, options
        given = {"labels": options.label, "predictions": predictions, "reference": reference}
        asked = {role: str(name) for role, name in given.items() if name not in (None, "")}
        self.table: ParsedTable | None = None
        if not holds_arrays(path):
            self.table = without_totals(read_table(path, options, list(asked.values())))
        self.parts: dict[str, Any] = dict(self.table.frame.items()) if self.table else read_arrays(path)
        self.notes = list(self.table.notes) if self.table else []
        self.decimal = self.table.decimal if self.table else "."
        self.first = options.first_row(self.name)
        self.roles = {"left out": [self._named(str(name)) for name in options.ignore]}
        if self.table:
            self.table.require_single_values(self.free)
        for role, name in asked.items():
            scores = self.table and role != "labels" and name not in self.parts and self._group(name)
            self.roles[f"the {role}"] = scores or [self._named(name)]
        require_one_role(self.name, self.roles)
        self.class_names = None if self.table else self._take_class_names()
        if not asked and not self._predicted():
            raise self._no_predictions()

    @property
    def free(self) -> list[str]:
        taken = set(chain(*self.roles.values()))
        return [name for name in self.parts if name not in taken]

    def read(self, *, held_out: str | None, test: str | None, score_classes: Sequence[Any] | None) -> HeldOut:
        y = self._labels(test)
        splits = self._splits(len(y.codes), held_out, test)
        if unmarked := held_out is None and not splits:
            self._require_plain()
        rows, test_rows = self._held_out_and_test(y, splits, "labeled" if unmarked else held_out, test)
        self._require_distinct_ids(rows, test_rows, len(y.codes))
        predicted = self._predictions("predictions", y)
        found = HeldOut(
            predicted,
            y,
            held_out=rows,
            test=test_rows,
            reference=self._predictions("reference", y) if "the reference" in self.roles else None,
            score_classes=self._score_classes(predicted, y) if score_classes is None else score_classes,
            spelling=self.options.spelling,
            name=self.name,
            notes=self.notes,
        )
        scored = found.predictions if found.reference is None else found.reference
        if unmarked and np.all(scored[rows] == y.classes[y.codes[rows]]):
            raise InputError(
                f"The predictions in {self.name} match every label, as those of a model that was fitted on them do, "
                "and errors on such rows prove nothing. If it never saw these labels pass "
                f"{option('held_out', 'labeled')}."
            )
        return found

    def _labels(self, test: str | None) -> Encoded:
        """The true labels. `test` names the split to certify, if it is not the one called test."""

        def splits(n: int) -> dict[str, Array]:
            named = self._splits(n, test)
            return named | {"test": named[str(test)]} if str(test) in named else named

        if "the labels" not in self.roles:
            if not (names := matching(words.LABEL_OR_Y, self.free)):
                raise InputError(
                    f"{self.name} has no true labels among {listed(self.free)}. Pass {option('label', 'NAME')}."
                )
            self.roles["the labels"] = [self._only(names, "label")]
        [name] = self.roles["the labels"]
        self.notes.append(f"labels from {name!r}")
        return parse_labels(self.parts[name], self.options, self.notes, decimal=self.decimal, splits=splits)

    def _predictions(self, role: str, y: Encoded) -> Any:
        """The "predictions" or the "reference", as labels or as scores."""
        if f"the {role}" not in self.roles:
            if not (names := self._predicted()):
                raise self._no_predictions()
            name = self._only(names, role, f" If you chose on these labels, say so with {option('tried', 'N')}.")
            self.notes.append(f"predictions from {name!r}")
            self.roles[f"the {role}"] = [name] if name in self.free else self._group(name)
        columns = self.roles[f"the {role}"]
        if self.table and len(columns) > 1:
            return pd.DataFrame({column: self.table.numbers(column) for column in columns})
        values = self.parts[columns[0]]
        if np.squeeze(values).ndim == 2:
            return np.squeeze(values)
        found = parse_labels(values, replace(self.options, unlabeled="none"), [], decimal=self.decimal)
        # Beside 1.1, the label 1.10 is text. The predictions may hold just one of the two, and so be numbers.
        texts = np.array([written(each, found.spellings) for each in found.classes.tolist()])
        if y.classes.dtype.kind == "U" and np.isin(texts, y.classes).any():
            return Encoded(texts, found.codes, {})
        return found

    def _score_classes(self, scores: Any, y: Encoded) -> list[Any] | None:
        """The class of each column of an array of scores, if the file or its format tells."""
        if not isinstance(scores, np.ndarray):
            return None
        counted = np.arange(1, scores.shape[1] + 1) if self.first else None
        for classes in (self.class_names, counted):
            if classes is not None and len(classes) == scores.shape[1] and set(y.classes) <= set(classes):
                return list(classes)
        return None

    def _splits(self, n: int, *asked: str | None) -> dict[str, Array]:
        """The file's own splits, and those of the `asked` ones that are files of rows."""
        if self.table:
            splits = splits_in_table(self.table, self.free)[0]
        else:
            splits = splits_in_arrays({name: self.parts[name] for name in self.free}, n, first=self.first)[0]
        if files := [str(name) for name in asked if name and name not in splits and os.path.isfile(name)]:
            ids = next(iter(self._ids(n).values()), None)
            lists = read_row_numbers(list(map(Path, files)), n, first=self.options.count_from, ids=ids)
            splits |= dict(zip(files, lists, strict=True))
        return splits

    def _require_plain(self) -> None:
        """Refuse a file without splits in which some column may mark the rows that were used for training."""
        known = [*matching(words.PREDICTED, self.free), *matching(words.LABEL_OR_Y, self.free)]
        for name in (name for name in self.free if name not in chain(known, *self._scores().values())):
            cells = self.parts[name]
            if self.table is None or cells.nunique() <= min(_MOST_SPLITS, len(cells) - 1):
                what = f"its column {name!r} has so few values that it" if self.table else f"its array {name!r}"
                raise InputError(
                    f"{self.name} must mark the rows whose labels the model never saw. It has no split named val, and "
                    f"{what} may mark training rows. If the model saw none of the labels pass "
                    f"{option('held_out', 'labeled')}; if {name!r} marks nothing pass {option('ignore', name)}."
                )

    def _require_distinct_ids(self, held_out: Array, test: Array, n: int) -> None:
        """An item that is there twice would count as two draws."""
        for name, ids in self._ids(n).items():
            # pandas numbers each of two tables from 0, and keeps those numbers when it stacks them.
            for rows in (held_out, test) if is_unnamed(name) else (np.union1d(held_out, test),):
                require_distinct(f"The id {name!r} of {self.name}", ids, rows, name)

    def _ids(self, n: int) -> dict[str, Array]:
        """What names the items: `id`, or else the likes of `item_id`, or else a mere index."""
        names = [name for name in self.free if words.is_id(name) or key(name).rpartition("_")[2] == "ids"]
        if self.table:
            found = {name: self.table.names(name) for name in names if not has_fractions(self.table, name)}
            if self.table.index is not None and self.table.index.name not in (None, *self.options.ignore):
                found[str(self.table.index.name)] = self.table.index.to_numpy()[:n]
        else:
            vectors = {name: np.squeeze(self.parts[name]) for name in names if not names_a_split(name)}
            found = {name: ids for name, ids in vectors.items() if ids.shape == (n,)}
        return {name: found[name] for name in words.item_ids(found)}

    def _held_out_and_test(
        self, y: Encoded, splits: dict[str, Array], held_out: str | None, test: str | None
    ) -> tuple[Array, Array]:
        train = splits.get("train", np.empty(0, int))
        held_out, test = (None if name is None else str(name) for name in (held_out, test))
        if test is None and "test" not in splits:
            test_rows, about = np.setdiff1d(np.flatnonzero(y.codes == UNLABELED), train), "the rows without a label"
        else:
            test = checks.choice("The test split", test or "test", splits)
            test_rows, about = splits[test], repr(Path(test).name)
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
        fault = "is in both. Errors on rows that a model was fitted on prove nothing."
        for role, members in (("The held-out split", rows), ("The test split", test_rows)):
            checks.require_rows(role, members, ~np.isin(members, train), "share no row with the split train", fault)
        if self.table and len(unlabeled := rows[y.codes[rows] == UNLABELED]):
            raise InputError(
                f"The held-out split must hold labeled rows only, but {self.table.place(unlabeled[0])} has no label. "
                "Label it too: leaving out the rows that are hard to label skews the draw."
            )
        self.notes.append(f"holding out {Path(held_out).name!r} to certify {about}")
        return rows, test_rows

    def _take_class_names(self) -> Array | None:
        """An array that lists each class once, as scikit-learn's classes_ does."""
        for name in matching(_CLASS_NAMES, self.free):
            if (names := np.ravel(self.parts[name])).size == len(set(map(str, names))):
                del self.parts[name]
                return names
        return None

    def _scores(self) -> dict[str, list[str]]:
        if self.table is None:
            return {}
        groups: dict[str, list[str]] = {}
        for name in self.free:
            if found := _SCORE.fullmatch(key(name)):
                groups.setdefault(found[1], []).append(name)
        if groups := {stem: columns for stem, columns in groups.items() if len(columns) > 1}:
            return groups
        # Columns that are named by their class alone show by being probabilities.
        shares = [name for name in self.free if self.parts[name].dtype.kind == "f"]
        shares = [name for name in shares if self.parts[name].between(0, 1).all()]
        sums = self.table.frame[shares].sum(axis=1)
        return {_UNNAMED: shares} if len(shares) > 1 and np.allclose(sums, 1, atol=0.02) else {}

    def _group(self, stem: str) -> list[str]:
        """The columns that "prob" stands for: prob_0, prob_1, ... or prob_cat, prob_dog, ..."""
        columns = [name for name in self.free if re.fullmatch(rf"{re.escape(key(stem))}(_.+|\d+)", key(name))]
        columns = [name for name in columns if not matching(words.LABEL, [name])]
        is_stem = len(columns) > 1 and key(stem) not in map(key, self.parts)
        return self._scores().get(stem) or (columns if is_stem else [])

    def _predicted(self) -> list[str]:
        """The names that may be the predictions. Labels come before scores."""
        names = [name for name in matching(words.PREDICTED, self.free) if not _SCORE.fullmatch(key(name))]
        return [name for name in names if not re.match("logit|prob", key(name))] or [*names, *self._scores()]

    def _no_predictions(self) -> InputError:
        return InputError(
            f"{self.name} has no predictions among {listed(self.free)}. Name them with "
            f"{option('predictions', 'NAME')}, or certify a learner on this pool, as with {_A_LEARNER}."
        )

    def _named(self, name: str) -> str:
        return self.table.column(name) if self.table else checks.choice(f"An array of {self.name}", name, self.parts)

    def _only(self, names: list[str], setting: str, advice: str = "") -> str:
        if len(names) > 1:
            flag = f"--{setting.replace('_', '-')} ({setting}=)"
            raise InputError(f"{self.name} has {listed(names)}. Choose one with {flag}.{advice}")
        return names[0]
