import numpy as np
import pytest

import boundlab as bl
from tests.cases import DATA

X = np.arange(4.0)


def test_only_none_nan_and_empty_text_are_unlabeled():
    assert bl.Pool(X, [-1, 0, None, np.nan]).y.tolist() == [-1, 0, None, None]
    assert bl.Pool(X, ["NA", "", np.nan, "nan"]).y.tolist() == ["NA", None, None, "nan"]


def test_a_learner_is_shown_nothing_that_could_tell_the_labels():
    bare = bl.Pool(X, [0, 1, 0, 1], splits={"train": [0]}, ids=["cat1", "dog1", "cat2", "dog2"]).without_labels()
    assert (bare.y, bare.splits, bare.ids) == (None, {}, None)


def test_a_subset_keeps_spellings_and_ids():
    assert str(bl.load(DATA / "g07_svmlight.dat").keep_classes("+1", -1)).count("(-1, +1)") == 1
    kept = bl.Pool(X, ["a", "b", None, "c"], ids=[7, 8, 9, 10]).keep_classes("c", "a")
    assert (kept.y.tolist(), kept.classes.tolist(), kept.ids.tolist()) == (["a", None, "c"], ["a", "c"], [7, 9, 10])


def test_one_of_several_splits_by_name():
    pool = bl.Pool(X, [0, 1, 0, 1], splits={"official": [[0, 1], [3, 2]]})
    assert pool.rows("train", "official:1").tolist() == [3, 2]
    with pytest.raises(bl.InputError, match="one of 0, 1"):
        pool.rows("train", "official:2")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "needs features"),
        ({"X": X, "y": [0, 1]}, "lengths do not match"),
        ({"X": X, "ids": [0, 1]}, "lengths do not match"),
        ({"X": X, "gram": np.eye(3)}, "lengths do not match"),
        ({"X": [0, np.nan]}, "NaN at row 1"),
        ({"X": X, "y": [0, "a", 1, 1]}, "mixes text and numbers"),
        ({"X": X, "splits": {"train": [0, 0]}}, "twice"),
        ({"X": X, "splits": {"train": [4]}}, "from 0 to 3"),
    ],
)
def test_bad_pools(arguments, message):
    with pytest.raises(bl.InputError, match=message):
        bl.Pool(**arguments)
