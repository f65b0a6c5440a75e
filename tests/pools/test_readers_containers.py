"""The same pool, whatever holds it."""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import dump_svmlight_file

import boundlab as bl
from boundlab.core.arrays import dense

pytestmark = pytest.mark.filterwarnings("ignore:One feature drowns")

ODD = ["007", "7", "2x", "1e3", "1000", "1234567890123456786", "1234567890123456788", "source", "target", "label"]
ODD += ["id", "NA", "true", "Zoë", "猫", "a.b", "0"]
CLASSES = [["cat", "dog", "São Paulo"], [0, 1, 2], [-1, 1], ["01", "1"]]


@st.composite
def pools(draw):
    """A table of ids, features and labels, and weighted edges that touch every point, both in a random order."""
    names = draw(st.lists(st.sampled_from(ODD), min_size=4, max_size=9, unique=True).filter(lambda n: "2x" in n))
    classes, n = draw(st.sampled_from(CLASSES)), len(names)
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    labels = [*classes, None, *(classes[i] for i in rng.integers(len(classes), size=n))][:n]
    table = pd.DataFrame({"id": names, "x0": rng.normal(size=n), "x1": rng.normal(size=n) * 1e-9})
    table["label"] = pd.Series(labels, dtype=object)
    ring = pd.DataFrame({"source": names, "target": np.roll(names, 1), "weight": rng.random(n) + 0.1})
    return table.iloc[rng.permutation(n)].reset_index(drop=True), ring.iloc[rng.permutation(n)]


def write_r(table, path):
    def cell(value):
        return "NA" if value is None else f'"{value}"' if isinstance(value, str) else repr(value)

    rows = (" ".join(map(cell, row)) for row in table.to_numpy(object).tolist())
    path.write_text('"x0" "x1" "label"\n' + "\n".join(rows) + "\n", encoding="utf-8")


def write_arff(table, path):
    classes = ",".join(f"'{label}'" for label in table["label"].dropna().unique())
    kinds = {"id": "string", "x0": "REAL", "x1": "REAL", "kind": f"{{{classes}}}"}
    head = "@RELATION r\n" + "".join(f"@ATTRIBUTE {name} {kind}\n" for name, kind in kinds.items()) + "@DATA\n"
    rows = table.to_csv(index=False, header=False, na_rep="?", quotechar="'", quoting=csv.QUOTE_NONNUMERIC)
    path.write_text(head + rows.replace("'?'", "?"), encoding="utf-8")


TABLES = {
    "a.csv": lambda table, path: table.to_csv(path, index=False),
    "a.tsv.gz": lambda table, path: table.to_csv(path, index=False, sep="\t"),
    "german.csv": lambda table, path: table.to_csv(path, index=False, sep=";", decimal=","),
    "a.content": lambda table, path: table.to_csv(path, index=False, sep="\t", header=False),
    "a.parquet": lambda table, path: (
        table.assign(label=table["label"].convert_dtypes()).set_index("id").to_parquet(path)
    ),
    "a.xlsx": lambda table, path: table.to_excel(path, index=False, startrow=2),
    "r.txt": write_r,
    "a.arff": write_arff,
}


@pytest.mark.parametrize("name", TABLES)
@settings(max_examples=15)
@given(pools())
def test_a_table_comes_back_equal(name, drawn):
    table = drawn[0]
    with tempfile.TemporaryDirectory() as folder:
        TABLES[name](table, Path(folder, name))
        pool = bl.load(Path(folder, name))
    assert (pool.ids.tolist(), pool.y.tolist()) == (table["id"].tolist(), table["label"].tolist())
    np.testing.assert_allclose(
        pool.X, table[["x0", "x1"]], rtol=1e-15 if name == "a.xlsx" else 0
    )  # Excel keeps 16 digits


def write_networkx(ring, path):
    path.write_text("".join(f"{a} {b} { ({'weight': w}) }\n" for a, b, w in ring.to_numpy().tolist()), encoding="utf-8")


EDGE_LISTS = {
    "a.csv": lambda ring, path: ring.to_csv(path, index=False),
    "a.edges": lambda ring, path: ring.to_csv(path, index=False, header=False, sep=" "),
    "a.txt": write_networkx,
    "a.parquet": lambda ring, path: ring.to_parquet(path),
    "a.npz": lambda ring, path: np.savez(path, edges=ring.iloc[:, :2].to_numpy(str), weights=ring["weight"]),
}


def weights(table, ring):
    W, rows = np.zeros((len(table), len(table))), pd.Index(table["id"])
    W[rows.get_indexer(ring["source"]), rows.get_indexer(ring["target"])] = ring["weight"]
    return W


@pytest.mark.parametrize("name", EDGE_LISTS)
@settings(max_examples=15)
@given(pools(), st.booleans())
def test_an_edge_list_and_its_labels_come_back_equal(name, drawn, header):
    table, ring = drawn
    with tempfile.TemporaryDirectory() as folder:
        EDGE_LISTS[name](ring, Path(folder, name))
        table[["id", "label"]].to_csv(Path(folder, "labels.csv"), index=False, header=header)
        pool = bl.load(Path(folder, name), labels=Path(folder, "labels.csv"))
    table = table.sort_values("id")
    assert (pool.ids.tolist(), pool.y.tolist()) == (table["id"].tolist(), table["label"].tolist())
    assert np.array_equal(dense(pool.graph), weights(table, ring) + weights(table, ring).T)


@settings(max_examples=15)
@given(pools())
def test_arrays_come_back_equal(drawn):
    table, ring = drawn
    X, W, y = table[["x0", "x1"]].to_numpy(), sp.csr_array(weights(table, ring)), table["label"].tolist()
    texts, ends = np.array(["" if label is None else str(label) for label in y]), np.array(W.nonzero())
    with tempfile.TemporaryDirectory() as folder:
        npz, mat, mtx, svm = (Path(folder, f"a.{suffix}") for suffix in ("npz", "mat", "mtx", "svm"))
        np.savez(npz, x=X, edge_index=ends, edge_weight=W.data, y=texts)
        scipy.io.savemat(mat, {"fea": X, "edges": ends.T + 1.0, "weights": W.data, "gnd": texts.astype(object)})
        scipy.io.mmwrite(mtx, W)
        dump_svmlight_file(X, np.ones(len(X)), str(svm))
        np.testing.assert_allclose(bl.load(svm).X, X, rtol=1e-15)
        for pool in (bl.load(npz), bl.load(mat), bl.load({"X": X, "A": W, "y": y}), bl.load(mtx, labels=y)):
            assert pool.y.tolist() == y and np.array_equal(dense(pool.graph), dense(W + W.T))
            assert pool.name == "a.mtx" or np.array_equal(pool.X, X)


def test_the_precomputed_kernel_of_libsvm(load):
    text = "1 0:3 1:1 2:2 3:9\n-1 0:1 1:4 3:1\n1 0:2 2:5 3:2\n"
    for kind in (None, "gram"):
        pool = load(text, kind=kind)
        assert (pool.gram.tolist(), pool.y.tolist(), pool.X) == ([[9, 1, 2], [1, 4, 0], [2, 0, 5]], [1, -1, 1], None)
    for other in ("1 0:1 1:4 2:1\n-1 0:2 1:3 2:5\n", "1 0:? 1:4 2:1\n"):
        with pytest.raises(bl.InputError, match="precomputed kernel"):
            load(other)
    assert load("1 0:0.5 1:4\n-1 0:2 1:3\n1 0:7\n").X.shape == (3, 2)


ARFF = "% a remark\n@relation r\n@attribute 'a b' numeric\n@attribute c real\n@attribute play {no, 'yes, do'}\n@data\n"


def test_arff_rows_may_be_sparse(load):
    pool = load(ARFF + "{1 2.5}\n% between\n{0 1, 2 'yes, do'}\n3, 4, ?\n", "a.arff")
    assert (pool.X.tolist(), pool.y.tolist()) == ([[0, 2.5], [1, 0], [3, 4]], ["no", "yes, do", None])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARFF + "1,2,no\n1,?,no\n", "line 8 .*empty"),
        (ARFF + "1,2,no\n1,2\n", "Line 8"),
        (ARFF + "{7 1}\n", "Line 7"),
        (ARFF + "1,2,no\n3,4,n", "Line 8.*not one of 'no'"),
        (ARFF.replace("@relation r", "@relation 'r: -C 2'") + "1,0,no\n", "multi-label"),
        ("a,b\n1,2\n", "not an ARFF file"),
    ],
)
def test_a_bad_arff_file(load, text, message):
    with pytest.raises(bl.InputError, match=message):
        load(text, "a.arff")


def test_a_quoted_na_of_r_may_be_a_class(load):
    with pytest.raises(bl.InputError, match="--unlabeled NA"):
        load('"x0" "label"\n"9" 0.5 "NA"\n"4" 1.5 "EU"\n"6" 2.5 "AS"\n')


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_an_encoding_is_named_and_never_detected(cli, saved, encoding):
    path = saved("x0,label\n0,é\n0.5,\n4,ü\n".encode(encoding))
    assert "--encoding" in cli("predict", path, "--learner", "1nn").err
    assert "1,é" in cli("predict", path, "--learner", "1nn", "--encoding", encoding).out
    assert "unknown encoding" in cli("predict", path, "--encoding", "nonsense").err
    values = saved("größe\n0.5\n0.25\n".encode(encoding), "values.txt")
    assert bl.holds_eigenvalues(values, encoding=encoding)
    assert bl.load_eigenvalues(values, encoding=encoding).tolist() == [0.5, 0.25]


def test_a_workbook_with_several_sheets(tmp_path, monkeypatch):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        for sheet, n in (("old", 2), ("new", 3)):
            pd.DataFrame({"x0": np.arange(n) / 2}).to_excel(book, sheet_name=sheet, index=False)
    with pytest.raises(bl.InputError, match="--sheet old"):
        bl.load(path)
    assert bl.load(path, sheet="new").n == 3
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(bl.InputError, match=r"boundlab\[files\]"):
        bl.load(path, sheet="new")


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_a_damaged_workbook_or_parquet_file(load, name):
    with pytest.raises(bl.InputError, match=f"{name} cannot be read"):
        load("x0,label\n1,a\n", name)


def arff_with_flags(names):
    declared = "".join(f"@attribute {name} {{0,1}}\n" for name in names)
    rows = "".join(f"{row}.5" + f",{row}" * len(names) + "\n" for row in (0, 1))
    return f"@relation r\n@attribute att1 numeric\n{declared}@data\n{rows}"


@pytest.mark.parametrize("names", [["amazed", "happy", "sad"], ["Class1", "Class2"], ["att2", "beach", "sun", "sea"]])
def test_the_labels_of_mulan_are_not_taken_for_features(load, names):
    with pytest.raises(bl.InputError, match="multi-label.*--label"):
        load(arff_with_flags(names), "a.arff")
    assert load(arff_with_flags(names), "a.arff", label=names[0], ignore=names[1:]).X.shape == (2, 1)


@pytest.mark.parametrize("names", [["male", "sick"], ["male", "smoker", "class"], ["q1", "q2", "q3", "sick"]])
def test_binary_features_may_precede_a_binary_class(load, names):
    assert load(arff_with_flags(names), "a.arff").X.shape == (2, len(names))
