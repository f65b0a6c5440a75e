from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import boundlab as bl
from tests.cases import CASES, DATA

UNIT_GAMMA = 0.5**0.5  # the sigma at which the RBF weight is exp(-d^2)


@pytest.mark.parametrize("case", ["g05", "g06", "g07"])
def test_labels_that_could_pass_for_unlabeled(case):
    pool = bl.load(DATA / CASES[case]["input"]["file"])
    found = bl.predict(pool, bl.Harmonic(bl.RBF(sigma=UNIT_GAMMA)))
    assert found.labels[found.test].tolist() == CASES[case]["right_answer"]["labels"]
    expected = np.array(CASES["g05"]["right_answer"]["scores"], dtype=float)  # all three have the same points
    np.testing.assert_allclose(found.scores[found.test], expected, rtol=1e-9)


@pytest.mark.parametrize("suffix", ["csv", "npz", "mtx"])
def test_one_graph_from_three_files(suffix):
    found = bl.predict(bl.load(DATA / f"g08_precomputed.{suffix}", labels={0: 0, 3: 1}), bl.Harmonic())
    answer = CASES["g08"]["right_answer"]
    assert found.labels[found.test].tolist() == answer["labels"]
    np.testing.assert_allclose(
        found.scores[found.test], [[float(Fraction(s)) for s in row] for row in answer["scores"]]
    )


def test_cosine_weights_of_a_file_are_refused():
    with pytest.raises(bl.InputError, match=r"negative weights, down to -0\.970143"):
        bl.predict(bl.load(DATA / "g09_negative_weights.csv"), bl.Harmonic(bl.Cosine()))


def test_a_symmetric_matrix_is_never_read_by_a_silent_guess():
    path = DATA / "k01_rank2_float32.npy"
    with pytest.raises(bl.InputError, match="--kind"):
        bl.load(path)
    preferred = bl.load(path, square="gram")
    assert preferred.gram.shape == (40, 40) and "as a Gram matrix" in preferred.notes[0]
    assert bl.load(path, square="gram", kind="features").X.shape == (40, 40)
    with pytest.raises(bl.InputError, match="not positive semidefinite"):
        bl.load(DATA / "k02_indefinite.csv", square="gram")
    with pytest.raises(bl.InputError, match="but not symmetric"):
        bl.load(np.array([[2.0, 1], [0.5, 2]]), square="gram")


def test_a_data_frame():
    columns = {
        "a": pd.array([1, 5, 2], "Int64"),
        "b": np.float32([0.5, 1, 2]),
        "Label": pd.Categorical(["u", None, "v"]),
    }
    frame = pd.DataFrame(columns, index=["p", "q", "r"])
    pool = bl.load(frame)
    assert (pool.X.tolist(), pool.y.tolist()) == ([[1, 0.5], [5, 1], [2, 2]], ["u", None, "v"])
    assert pool.ids.tolist() == ["p", "q", "r"]
    frame.loc["q", "a"] = None
    with pytest.raises(bl.InputError, match="Column 'a'.*row 1"):
        bl.load(frame)


def test_arrays_and_sparse_matrices():
    X = np.array([[0.5, 1], [2, 0], [3, 1]])
    assert bl.load(X, labels=["a", None, "b"]).y.tolist() == ["a", None, "b"]
    assert bl.load(X, label=-1).y.tolist() == [1, 0, 1]
    assert bl.load({"X": X, "y": [0, 1, -1]}, unlabeled=-1).y.tolist() == [0, 1, None]
    assert bl.load({"X": X, "y": ["a", None, "b"]}).y.tolist() == ["a", None, "b"]
    assert sp.issparse(bl.load(sp.csr_matrix(X)).X)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("nowhere.csv", {}, "no file nowhere.csv"),
        ("digts", {}, "Did you mean 'digits'"),
        (DATA, {}, "a folder"),
        ("digits", {"label": "y"}, "for reading a file"),
        (DATA / "g05_minus_one.csv", {"kind": "kernel"}, "kind must be one of"),
        (DATA / "g05_minus_one.csv", {"nodes": 4}, "for an edge list"),
        ([[1, 2], [3]], {}, "rectangular"),
        (None, {}, "or more points"),
        ({"A": np.eye(3), "W": np.eye(3)}, {}, "may be any of 'A', 'W'"),
    ],
)
def test_bad_requests(source, options, message):
    with pytest.raises(bl.InputError, match=message):
        bl.load(source, **options)
