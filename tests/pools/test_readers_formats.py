import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp

import boundlab as bl
from boundlab.core.arrays import dense
from boundlab.pools.loading import holds_eigenvalues
from boundlab.pools.readers.arrays import read_arrays
from boundlab.pools.readers.contents import ReadOptions
from boundlab.pools.readers.delimited import read_table
from boundlab.pools.readers.masks import splits_in_arrays, splits_in_table
from tests.cases import DATA

W = [[0, 1, 0, 0], [1, 0, 4, 1], [0, 4, 0, 2], [0, 1, 2, 0]]
X = np.array([[0.5, 1], [2, 0], [3, 3], [1, 7]])


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="file.txt"):
    with open(name, "w") as file:
        file.write(text)
    return name


@pytest.mark.parametrize(
    "text",
    [
        "i,j,w\n0,1,1\n1,2,4\n2,3,2\n1,3,1\n",
        "weight,target,source\n1,0,1\n4,1,2\n2,2,3\n1,1,3\n",
        "0 1 1\n1 0 1\n1 2 4\n2 1 4\n2 3 2\n1 3 1\n2 2 9\n",
        "% from 1\n1 2 1\n2 3 4\n3 4 2\n2 4 1\n",
        "a b 1\nb c 4\nc d 2\nb d 1\n",
        "0,1,0,0\n0,0,4,1\n0,0,0,2\n0,0,0,0\n",
        ",a,b,c,d\na,0,1,0,0\nb,1,0,4,1\nc,0,4,0,2\nd,0,1,2,0\n",
    ],
)
def test_one_graph_written_in_many_ways(text):
    assert dense(bl.load(saved(text), kind="graph").graph).tolist() == W


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("i,j,w\n0,1,1\n1,0,2\n", {}, "two weights"),
        ("i,j,w\n0,1,-1\n1,2,2\n", {}, "negative weights"),
        ("i,j\n0,1\n1,1000000000000\n", {}, "names node 1,000,000,000,000"),
        ("i,j\n0,1\n1,2\n", {"nodes": 10**12}, "the limit is"),
        ("i,j\n0,1\n1,5\n", {"nodes": 3}, "only 3 nodes"),
        ("0 1\n1 2\n2 3\n", {}, "edges or features"),
        ("source,target\na,b\nb,c\n", {"labels": [1, 2, 1]}, "names and no order"),
        ("1 1:1\n-1 10000000000:1\n", {}, "Line 2.*10,000,000,000 features"),
        ("1 1:1\n-1 2000000000:1\n", {}, "2,000,000,000 features"),
        ("1 1:1\n-1 2:1 1:3\n", {}, "Line 2.*rising"),
        ("1 1:1\n\n-1 2:x\n", {}, "Line 3"),
    ],
)
def test_a_bad_edge_list_or_svmlight_file(text, options, message):
    with pytest.raises(bl.InputError, match=message):
        bl.load(saved(text), **options)


def test_node_numbers_that_are_only_names():
    pool = bl.load(saved("src,dst\n35,1000000000000\n35,7\n"), nodes="named", labels={7: "a", 99: "b"})
    assert (pool.ids.tolist(), pool.y.tolist()) == ([7, 35, 99, 10**12], ["a", None, "b", None])


@pytest.mark.parametrize(
    "text",
    [
        "node,label\n3,b\n1,a\n",
        "3 b\n1 a\n",
        "label,node\nb,3\na,1\n",
        "\na\n\nb\n",
        'label\n""\na\n""\nb\n',
        ",class\n0,\n1,a\n2,\n3,b\n",
    ],
)
def test_labels_from_a_second_file(text):
    np.save("X.npy", X)
    for source in (DATA / "g08_precomputed.csv", DATA / "g08_precomputed.npz", "X.npy"):
        assert bl.load(source, labels=saved(text), count_from=0).y.tolist() == [None, "a", None, "b"]


def test_labels_settle_where_nodes_start_and_how_many_there_are():
    edges = saved("i,j\n1,2\n2,3\n")
    assert bl.load(edges, labels=[0, 1, 1]).graph[0, 1] == 1
    with pytest.raises(bl.InputError, match="--count-from 0"):
        bl.load(edges, labels=[0, 1, 1, 0])
    assert [bl.load(edges, labels=[0, 1, 1, 0], count_from=first).graph[0, 1] for first in (0, 1)] == [0, 1]
    assert bl.load(DATA / "h08_orphan_component.csv", labels=[0, None, 1, None, None, None]).n == 6
    with pytest.raises(bl.InputError, match="from 0 or from 1"):
        bl.load(DATA / "g08_precomputed.mtx", labels=saved("1 a\n3 b\n"))
    assert bl.load(DATA / "g08_precomputed.mtx", labels=saved("1 a\n4 b\n")).y.tolist() == ["a", None, None, "b"]


def test_labels_are_joined_by_id_and_never_by_a_wrong_length():
    points = saved("id,x0\np,0.5\nq,1.5\nr,4\n", "points.csv")
    assert bl.load(points, labels=saved("id,label\nr,2\np,1\n")).y.tolist() == [1, None, 2]
    for text, message in {
        "1\n2\n": "3 points.*2 labels",
        "id,label\nz,1\n": "no such",
        "id,y\np,1\np,2\n": "twice",
    }.items():
        with pytest.raises(bl.InputError, match=message):
            bl.load(points, labels=saved(text))


def test_svmlight_zero_is_a_class_unless_beside_both_signs():
    assert bl.load(saved("0 1:1\n1 2:1\n2 1:2 2:5\n")).y.tolist() == [0, 1, 2]
    assert bl.load(DATA / "g07_svmlight.dat", unlabeled="none").classes.tolist() == [-1, 0, 1]


def test_the_arrays_of_a_graph_network():
    edge_index = np.array(np.nonzero(W))
    masks = {"train_mask": np.array([True, False, False, True]), "idx_val": np.array([1])}
    np.savez(
        "g.npz", x=X, edge_index=edge_index, edge_weight=np.array(W)[*edge_index], y=np.eye(2)[[0, 1, 1, 0]], **masks
    )
    pool = bl.load("g.npz")
    assert (dense(pool.graph).tolist(), pool.X.tolist(), pool.y.tolist()) == (W, X.tolist(), [0, 1, 1, 0])
    assert {name: rows.tolist() for name, rows in pool.splits.items()} == {"train": [0, 3], "val": [1]}


def test_matlab_files_count_from_one():
    names = np.array([["cat"], ["mouse"], ["cat"], ["cat"]], dtype=object)
    scipy.io.savemat("m.mat", {"fea": sp.csc_array(X), "gnd": names, "train_idx": [1.0, 4.0], "sigma": 2})
    pool = bl.load("m.mat")
    assert (dense(pool.X).tolist(), pool.y.tolist()) == (X.tolist(), names.ravel().tolist())
    assert pool.splits["train"].tolist() == [0, 3]
    assert "left out 'sigma'" in pool.notes


def test_masks_are_the_same_from_a_table_and_from_arrays():
    from_table, _ = splits_in_table(read_table(DATA / "w04_gnn.csv", ReadOptions()))
    from_arrays, _ = splits_in_arrays(read_arrays(DATA / "w04_gnn.npz"), 300)
    assert [len(from_arrays[name]) for name in ("val", "test")] == [60, 120]
    assert all(np.array_equal(rows, from_table[name]) for name, rows in from_arrays.items())


class Trap:
    def __reduce__(self):
        return open, ("sprung", "w")


def test_nothing_is_unpickled(tmp_path):
    np.save("a.npy", np.array([Trap(), 1]))
    np.savez("b.npz", X=X, y=np.array([Trap()] * 4))
    for name in ("c.npy", "d.pkl"):
        (tmp_path / name).write_bytes(pickle.dumps(Trap()))
    for name in ("a.npy", "b.npz", "c.npy", "d.pkl"):
        with pytest.raises(bl.InputError, match="pickl"):
            bl.load(name)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("name", ["a.npy", "b.npz", "c.mat", "d.mtx"])
def test_a_cut_off_file_gets_a_message(tmp_path, name):
    np.save("a.npy", X), np.savez_compressed("b.npz", X=X)
    scipy.io.savemat("c.mat", {"X": X}), scipy.io.mmwrite("d.mtx", sp.coo_array(X))
    content = (tmp_path / name).read_bytes()
    for end in range(1, len(content) - 12, 7):
        (tmp_path / name).write_bytes(content[:end])
        with pytest.raises(bl.InputError, match=name):
            bl.load(name)


@pytest.mark.parametrize("size", ["1000000000000 1000000000000 1", "3 3 1000000000000"])
def test_a_declared_size_is_checked_before_it_is_allocated(size):
    with pytest.raises(bl.InputError, match="1,000,000,000,000"):
        bl.load(saved(f"%%MatrixMarket matrix coordinate real general\n{size}\n1 2 1\n", "big.mtx"))


@pytest.mark.parametrize(
    "text",
    [
        "1.0\n0.25\n0.0625\n",
        "1,0\n0,25\n0,0625\n",
        "eigenvalue\n1\n0.25\n0.0625\n",
        "q,lambda\n1,1\n2,0.25\n3,0.0625\n",
        "1 0.25 0.0625\n",
        pd.Series([1, 0.25, 0.0625]).to_csv(),
        pd.Series([1, 0.25, 0.0625]).to_csv(index=False),
    ],
)
def test_eigenvalues(text):
    assert holds_eigenvalues(saved(text))
    assert bl.load_eigenvalues(saved(text)).tolist() == [1, 0.25, 0.0625]


@pytest.mark.parametrize("first", ["NaN", "about 1.5", "#DIV/0!", "n/a"])
def test_a_damaged_top_eigenvalue_is_no_header(first):
    with pytest.raises(bl.InputError, match="not a number"):
        bl.load_eigenvalues(saved(f"{first}\n0.25\n0.1\n"))


def test_pools_are_told_from_eigenvalues():
    np.save("values.npy", [[2.0], [1.0]])
    assert holds_eigenvalues("values.npy") and bl.load_eigenvalues("values.npy").tolist() == [2, 1]
    pools = ["k01_rank2_float32.npy", "k02_indefinite.csv", "g05_minus_one.csv", "g07_svmlight.dat"]
    assert not any(holds_eigenvalues(source) for source in ["digits", *(DATA / name for name in pools)])
