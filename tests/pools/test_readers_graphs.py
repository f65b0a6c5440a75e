"""Edge lists, their nodes, and the graph files of the field."""

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from sklearn.linear_model import LogisticRegression

import boundlab as bl
from boundlab.core.arrays import dense

RING = [(i, (i + step) % 30) for i in range(30) for step in (1, 4)]


def edges(pool):
    """The weight of each pair of names."""
    names = range(pool.n) if pool.ids is None else pool.ids.tolist()
    graph = sp.coo_array(pool.graph)
    return {frozenset((names[i], names[j])): w for i, j, w in zip(*graph.coords, graph.data, strict=True)}


def unit(pairs):
    return dict.fromkeys(map(frozenset, pairs), 1)


@pytest.mark.parametrize(
    ("header", "node", "further"),
    [
        ("source,target,timestamp", int, "1600000000"),
        ("src,dst,label", int, "1"),
        ("protein1,protein2,year,weight", "p{}".format, "2020,1"),
        ("home,away,weight", "team {}".format, "1"),
        ("a,b,w", int, "1"),
        ("departure,arrival,passengers", lambda i: 977 * i, "1"),
        ("buyer_id,seller_id,amount", int, "1"),
        ("", int, "1,1600000000"),
        ("", "n{}".format, "1,0.25"),
    ],
)
def test_two_columns_of_nodes_and_further_ones_are_never_silently_features(load, header, node, further):
    pairs = [(node(a), node(b)) for a, b in RING]
    text = f"{header}\n" + "".join(f"{a},{b},{further}\n" for a, b in pairs)
    with pytest.raises(bl.InputError, match="--kind graph.*--kind features"):
        load(text)
    assert edges(load(text, kind="graph", nodes="named")) == unit(pairs)


@pytest.mark.parametrize(
    "text",
    [
        "u,v,label\n0.5,-1,a\n2.5,0.5,b\n-1,3,a\n",
        "source,x0,x1,target\n" + "web,0.5,1,cat\napp,1.5,2,dog\n" * 5,
        "smokes,drinks,x0,x1,label\n" + "yes,no,0.5,1,a\nno,yes,1.5,2,b\n" * 2,
        "gene1,gene2,label,gene3\n1,2,a,no\n2,1,b,no\n5,5,a,no\n",
        "a,b,label\n" + "".join(f"{a},{b},{a % 2}\n" for a, b in RING),
    ],
)
def test_features_that_look_a_little_like_edges(load, text):
    assert load(text).X.shape == (text.count("\n") - 1, 2)


def test_a_further_column_is_the_weight_only_if_its_name_or_the_user_says_so(load):
    assert edges(load("source,target,score\na,b,9\n")) == {frozenset("ab"): 9}
    text = "source,target,distance\na,b,9\n"
    with pytest.raises(bl.InputError, match="--weight distance.*--weight none"):
        load(text, kind="graph")
    assert edges(load(text, weight="distance")) == {frozenset("ab"): 9}
    assert edges(load(text, kind="graph", weight="none")) == unit(["ab"])
    with pytest.raises(bl.InputError, match="--weight 2"):
        load("0 1 1600000000\n1 2 1600000050\n", kind="graph")


@pytest.mark.parametrize("header", ["source,target\n", "citing,cited\n", ""])
@pytest.mark.parametrize(
    "names",
    [
        ["ann", "bo", "2x", "7"],
        ["007", "7", "8", "07"],
        ["1234567890123456786", "1234567890123456788", "1", "2"],
        ["TP53", "source", "target", "label"],
        ["id", "EGFR", "SRC", "NA"],
        ["1", "2", "1e3", "1000x"],
        ["true", "True", "false", "False"],
    ],
)
def test_node_names_are_kept_as_written(load, header, names):
    pairs = list(zip(names, names[1:] + names[:1], strict=True))
    text = header + "".join(f"{a},{b}\n" for a, b in pairs) + "\n"
    assert edges(load(text, kind=None if header else "graph")) == unit(pairs)


def test_a_padded_node_far_down_is_not_merged(load):
    text = "i,j\n" + "".join(f"{a},{b}\n" for a, b in RING * 2) + "007,7\n"
    assert edges(load(text))[frozenset(("007", "7"))] == 1


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("A binds B\nB binds C\nC blocks A\n", "ABC"),
        ("date,a,b\n2020,A,B\n2021,B,C\n2022,C,A\n", "ABC"),
        ("#ai #ml\n#ml x\nx #ai\n", ["#ai", "#ml", "x"]),
        ('"from" "to"\n"3" "A" "B"\n"9" "B" "C"\n"4" "C" "A"\n', "ABC"),
        ("% sym\n1 2 1 7\n2 3 1 8\n3 1 1 9\n", [1, 2, 3]),
        (",h,i,j\nh,0,1,0\ni,0,0,1\nj,1,0,0\n", "hij"),
    ],
)
def test_a_triangle_in_other_layouts(load, text, names):
    a, b, c = names
    assert edges(load(text, kind="graph")) == unit([(a, b), (b, c), (c, a)])


def test_fractions_are_nodes_only_on_request(load):
    text = "source,target\n1.1,1.10\n1.10,1.2\n"
    with pytest.raises(bl.InputError, match="--nodes named"):
        load(text, kind="graph")
    assert load(text, nodes="named").ids.tolist() == ["1.1", "1.10", "1.2"]


@pytest.mark.parametrize("row", ["{} {}", "{}.0 {}.0", "{:.18e} {:.18e}"])
def test_plain_row_numbers_stay_row_numbers(load, row):
    pool = load("".join(row.format(*pair) + "\n" for pair in RING), "a.edges", labels=[0, 1] * 15)
    assert pool.ids.tolist() == list(range(30)) and edges(pool) == unit(RING)


def test_a_first_line_that_may_be_a_header_or_an_edge(load):
    text = "winner,loser\nann,bo\nbo,cy\n"
    with pytest.raises(bl.InputError, match="--header.*--no-header"):
        load(text, kind="graph")
    assert [load(text, kind="graph", header=header).n for header in (True, False)] == [3, 5]
    with pytest.raises(bl.InputError, match="--no-header"):
        load("ann,bo\n" + "".join(f"{a},{b}\n" for a, b in RING * 2) + "3,ann\n", kind="graph")


def test_no_node_is_invented(load, saved):
    text = "source,target\n0,1\n1,3\n"
    with pytest.raises(bl.InputError, match="--nodes named.*--nodes 4"):
        load(text)
    assert (load(text, nodes="named").n, load(text, nodes=4).n, load(text, labels={2: "a"}).n) == (3, 4, 4)
    with pytest.raises(bl.InputError, match="count from 0, and those in the labels from 1"):
        load("i,j\n0,1\n1,2\n", labels={1: "a", 2: "a", 3: "b"})
    named = "source,target\nann,bo\nbo,007\n"
    assert load(named, labels={"ann": 0, "cy": 1}).ids.tolist() == ["007", "ann", "bo", "cy"]
    for labels in ({"ann": 0, "Bo": 1}, {"ann": 0, 7: 1}):
        with pytest.raises(bl.InputError, match="--spelling exact"):
            load(named, labels=labels)
        assert load(named, labels=labels, spelling="exact").n == 4
    with pytest.raises(bl.InputError, match="may be a header"):
        load(named, labels=saved("person,team\nann,red\nbo,blue\n", "labels.csv"))


def test_labels_for_nodes_that_mix_names_and_numbers(load, saved):
    labels = saved("ann,red\n7,blue\n007,red\n", "labels.csv")
    assert load("i,j\nann,7\n7,007\n", labels=labels).y.tolist() == ["red", "blue", "red"]
    assert load("i,j\nann,bo\n", labels=pd.Series({"bo": 1, "ann": 2})).y.tolist() == [2, 1]


def test_rows_that_may_count_from_zero_or_one(saved):
    labels = saved("row,label\n1,a\n2,b\n", "labels.csv")
    frame = pd.DataFrame({"x0": [0.5, 1.5, 3.5, 2.5]})
    for points in (saved(frame.to_csv(index=False)), frame, frame.to_numpy()):
        with pytest.raises(bl.InputError, match="--count-from 0.*--count-from 1"):
            bl.load(points, labels=labels)
        assert [bl.load(points, labels=labels, count_from=first).labeled.tolist() for first in (0, 1)] == [
            [1, 2],
            [0, 1],
        ]


def test_matlab_counts_nodes_from_one_and_numpy_from_zero(tmp_path):
    arrays = {"edges": [[1, 2], [3, 4]], "y": [0, 0, 1, 1, 1, 0], "idx_train": [1, 3]}
    scipy.io.savemat(tmp_path / "a.mat", arrays)
    for pool, first in [(bl.load(tmp_path / "a.mat"), 1), (bl.load(arrays), 0), (bl.load(arrays, count_from=1), 1)]:
        assert (np.argwhere(np.triu(dense(pool.graph))) + first).tolist() == arrays["edges"]
        assert (pool.splits["train"] + first).tolist() == arrays["idx_train"]
    scipy.io.savemat(tmp_path / "a.mat", arrays | {"edges": [[0, 1], [3, 4]]})
    with pytest.raises(bl.InputError, match="--count-from 0"):
        bl.load(tmp_path / "a.mat")


def test_a_directed_graph_is_the_same_in_every_container(load, tmp_path):
    W = sp.csr_array(([2.0, 3, 3, 5], ([0, 1, 2, 3], [1, 2, 1, 2])), shape=(4, 4))
    parts = {f"adj_{part}": getattr(W, part) for part in ("data", "indices", "indptr", "shape")}
    np.savez(tmp_path / "a.npz", **parts, labels=[0, 0, 1, 1], metadata=np.array({"never": "unpickled"}))
    right = edges(load("i,j,w\n0,1,2\n1,2,3\n2,1,3\n3,2,5\n"))
    for pool in (bl.load(tmp_path / "a.npz"), bl.load(W), bl.load(W.toarray(), kind="graph"), bl.load({"W": W})):
        assert edges(pool) == right
    with pytest.raises(bl.InputError, match="--kind"):
        bl.load(W.toarray(), labels=[0, 0, 1, 1])
    with pytest.raises(bl.InputError, match="one weight for each pair"):
        bl.load(np.array([[0, 1.0], [2, 0]]), kind="graph")


def test_masks_have_a_row_or_a_column_for_each_split():
    masks = np.array([[1, 0, 0, 1], [0, 1, 0, 1]], dtype=bool)
    for arrays in ({"train_masks": masks}, {"train_mask": masks.T}):
        pool = bl.load({"edges": [[0, 1], [1, 2], [2, 3]], "node_labels": [0, 0, 1, 1], **arrays})
        assert {name: rows.tolist() for name, rows in pool.splits.items()} == {"train_0": [0, 3], "train_1": [1, 3]}


def test_sparse_indices_suit_scikit_learn(load):
    X = sp.csr_array(np.eye(4)[:, :3])
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    for matrix in (bl.load(X).X, load("i,j\n0,1\n1,2\n2,3\n").graph, load("1 1:1\n1 5:1\n2 9:1\n2 3:1\n").X):
        assert matrix.indices.dtype == matrix.indptr.dtype == np.int32
        LogisticRegression(solver="liblinear").fit(matrix, [0, 0, 1, 1])


def test_the_command_diagnoses_a_graph_without_labels(cli, saved):
    path = saved("# FromNodeId\tToNodeId\n30\t9\n9\t30\n9\t7\n51\t18\n", "a.txt")
    assert cli("graph", path, "--nodes", "named", "--json").json()["connectivity"]["sizes"] == [3, 2]


def test_the_linqs_pair(saved):
    cites, content = saved("35\t9\n9\t700\n", "a.cites"), "700\t0\t1\tRules\n35\t1\t1\tTheory\n9\t1\t0\t?\n"
    for options in ({}, {"kind": "graph", "nodes": "named", "label": -1}):
        pool = bl.load(cites, labels=saved(content, "a.content"), **options)
        assert (pool.ids.tolist(), pool.y.tolist()) == ([9, 35, 700], [None, "Theory", "Rules"])
        assert pool.X.tolist() == [[1, 0], [1, 1], [0, 1]] and edges(pool) == unit([(35, 9), (9, 700)])
    assert bl.load(cites, labels=saved(content, "renamed.txt"), label=-1).y.tolist() == [None, "Theory", "Rules"]
    assert bl.load(saved(content, "a.content")).ids.tolist() == [700, 35, 9]
    cited_only = bl.load(saved("35\t9\n9\t700\nbo99\t9\n", "b.cites"), labels=saved(content, "a.content"))
    assert (cited_only.n, cited_only.X) == (4, None)


def test_geom_gcn(load, saved):
    nodes = saved("node_id\tfeature\tlabel\n2\t0,1,1\t1\n0\t1,0,0\t0\n1\t1,1,0\t\n", "nodes.txt")
    pool = load("node_id\tnode_id\n0\t1\n2\t1\n", labels=nodes)
    assert edges(pool) == unit([(0, 1), (1, 2)]) and pool.y.tolist() == [0, None, 1]


def test_the_edge_list_of_networkx(load):
    assert edges(load("0 1 {}\n1 2 {}\n", "a.txt")) == unit([(0, 1), (1, 2)])
    text = "a b {'weight': np.float64(0.5), 'note': \"it's, 'weight': 9\"}\nb c {}\nc d {'weight': 2e-1}\n"
    assert edges(load(text)) == {frozenset("ab"): 0.5, frozenset("bc"): 1, frozenset("cd"): 0.2}
    with pytest.raises(bl.InputError, match="line 2 .*__import__"):
        load("a b {}\nb c {'weight': __import__('os')}\n")
    with pytest.raises(bl.InputError, match="networkx"):
        load("(0, 0) (0, 1) {}\n")


def test_several_labels_for_a_point_are_refused_by_that_name(load, saved):
    graph = "i,j\n0,1\n1,2\n"
    for read in (
        lambda: load("2 1:1\n1,2 1:0.5 3:1\n"),
        lambda: bl.load({"X": np.eye(3)[:, :2], "y": sp.csr_array([[1, 0], [1, 1], [0, 1]])}),
        lambda: bl.Pool(np.eye(3), np.array([[1, 0], [1, 1], [0, 1]])),
        lambda: load(graph, labels=[[0], [0, 1], [1]]),
        lambda: load(graph, labels=saved("0,a\n1,a\n1,b\n", "labels.csv")),
        lambda: load(graph, labels=saved("0 5\n1 5 7\n2 7\n", "labels.txt")),
    ):
        with pytest.raises(bl.InputError, match="multi-label"):
            read()


PAIRS = np.array([(i, (i + step) % 12) for i in range(12) for step in (1, 3)])


@pytest.mark.parametrize("header", ["Unnamed: 0,Unnamed: 1,weight", "X1,X2,weight"])
def test_nodes_under_the_names_that_pandas_and_r_make_up(load, header):
    text = header + "".join(f"\n{i},{j},0.5" for i, j in PAIRS)
    with pytest.raises(bl.InputError, match="edges or features"):
        load(text)
    assert load(text, kind="graph").graph.sum() == 24


def test_two_unnamed_columns_that_count_the_rows_are_an_index(load):
    pool = load("Unnamed: 0.1,Unnamed: 0,a" + "".join(f"\n{i},{i},{i % 3}.5" for i in range(20)))
    assert pool.X.shape == (20, 1)


@pytest.mark.parametrize("pairs", [PAIRS, PAIRS.T])
def test_an_array_of_pairs_may_be_edges(pairs):
    with pytest.raises(bl.InputError, match="edges or features"):
        bl.load(pairs)
    assert bl.load(pairs, kind="graph").n == 12
    assert bl.load(pairs, kind="features").n == bl.load(pairs, labels=np.arange(len(pairs)) % 2).n == len(pairs)


def test_unnamed_nodes_of_two_kinds_are_still_no_index(load):
    text = "Unnamed: 0,Unnamed: 1,weight" + "".join(f"\n{i},{j},0.5" for i in range(4) for j in range(4, 9))
    with pytest.raises(bl.InputError, match="edges or features"):
        load(text)
    assert load(text, kind="graph").n == 9


def test_a_file_of_labels_from_which_none_are_taken(saved):
    cites, content = saved("35\t9\n", "a.cites"), saved("35\t1\t1\tTheory\n9\t1\t0\tRules\n", "a.content")
    with pytest.raises(bl.InputError, match="--label NAME"):
        bl.load(cites, labels=content, label="none")
