"""Each column in one role, each item on one row, and no label lost on the way in."""

import gzip
import pickle
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import boundlab as bl

RNG = np.random.default_rng(1)
NEAREST = bl.NearestNeighbor()
POINTS = pd.DataFrame({"a": RNG.normal(size=60), "b": RNG.normal(size=60), "outcome": RNG.integers(2, size=60)})


def audit(wrong):
    """Predictions for 200 items in a random order, of which 40 were labeled and `wrong` of those are wrong."""
    truth = np.random.default_rng(1).choice(["keep", "drop"], 200)
    guess, seen = truth.copy(), np.arange(200) < 40
    guess[:wrong] = np.where(truth[:wrong] == "keep", "drop", "keep")
    columns = {"prediction": guess, "label": np.where(seen, truth, None), "split": np.where(seen, "val", "test")}
    return pd.DataFrame(columns).sample(frac=1, random_state=2).reset_index(drop=True).rename_axis("id").reset_index()


@pytest.fixture
def limit(saved):
    return lambda table, **options: (
        bl.certify(bl.load_predictions(saved(table.to_csv(index=False)), **options)).max_errors
    )


def test_predictions_are_not_compared_with_themselves(limit):
    table = audit(8).rename(columns={"prediction": "Label", "label": "sentiment"})
    with pytest.raises(bl.InputError, match="no true labels among .*'sentiment'.*--label"):
        limit(table, predictions="Label")
    assert limit(table, predictions="Label", label="sentiment") == 55
    assert limit(table.rename(columns={"sentiment": "y_true"}), predictions="Label") == 55
    for options in ({"predictions": "label"}, {"predictions": "1"}, {"reference": "Label"}):
        with pytest.raises(bl.InputError, match="one role, and 'Label'"):
            limit(table, label="Label", **options)
    with pytest.raises(bl.InputError, match="no predictions"):
        limit(audit(8), label="prediction")


def test_an_array_has_one_role(tmp_path):
    np.savez(tmp_path / "a.npz", y=[0, 1, 1], truth=[1, 1, 1], idx_val=[0, 1], idx_test=[2])
    with pytest.raises(bl.InputError, match="no true labels"):
        bl.load_predictions(tmp_path / "a.npz", predictions="y")


def test_labels_are_no_feature(saved):
    path = saved(POINTS.to_csv(index=False))
    with pytest.raises(bl.InputError, match="one role, and 'outcome'.*the labels and a feature"):
        bl.load(path, label="outcome", keep=2)
    for pool in (bl.load(path, labels=path, label="outcome"), bl.load(POINTS, labels=POINTS.outcome)):
        assert np.array_equal(pool.X, POINTS[["a", "b"]]) and "left out 'outcome' (labels)" in pool.notes
    assert bl.load(POINTS, labels=POINTS.a > 0).X.shape == (60, 3)
    plane = POINTS[["a", "b"]].set_axis(["x", "y"], axis=1)
    assert bl.load(plane, labels=pd.DataFrame({"y": POINTS.outcome}), label="y").X.shape == (60, 2)


def test_a_node_is_no_weight(load):
    with pytest.raises(bl.InputError, match="one role, and 'target'"):
        load("source,target\n0,1\n1,2\n", weight="target")


@pytest.mark.parametrize("name", ["id", "item_id", "uuid", "index", "Unnamed: 0"])
@pytest.mark.parametrize("part", ["val", "test"])
def test_an_item_counts_once(limit, name, part):
    table = audit(2).rename(columns={"id": name})
    assert limit(table) == 25
    with pytest.raises(bl.InputError, match=f"The id '{name}'.*must not repeat.*rows \\d+ and \\d+.*--ignore {name}"):
        limit(table.loc[table.index.repeat(np.where(table.split == part, 3, 1))])


def test_which_column_names_the_items(limit):
    table = audit(2).assign(user_id=np.arange(200) % 7, samples=5)
    assert limit(table.assign(file="a.txt")) == 25
    assert limit(table) == limit(table.drop(columns="id"), ignore="user_id") == 25
    assert limit(pd.concat([table, table.assign(split="train")])) == 25
    twice = pd.concat([table, table[:1].assign(split="test")], ignore_index=True).reset_index()
    with pytest.raises(bl.InputError, match="The id 'id'.* 0 is on the rows 0 and 200"):
        limit(twice)
    counted_apart = table.assign(id=table.groupby("split").cumcount()).drop(columns="user_id")
    assert limit(counted_apart.rename(columns={"id": "Unnamed: 0"})) == 25


def test_ids_in_an_array_count_once(tmp_path):
    np.savez(tmp_path / "a.npz", y=[0, 1, 1], pred=[1, 1, 1], ids=[4, 4, 5], idx_val=[0, 1], idx_test=[2])
    with pytest.raises(bl.InputError, match="'ids'.* 4 is on the rows 0 and 1"):
        bl.load_predictions(tmp_path / "a.npz")


def test_an_item_of_a_pool_counts_once():
    table = POINTS.assign(label=POINTS.outcome.where(np.arange(60) % 3 == 0)).drop(columns="outcome")
    expected = bl.certify(bl.load(table), NEAREST).max_errors
    stacked = pd.concat([table[:25], table[25:].reset_index(drop=True)])
    for same in (stacked, table.assign(user_id=3, id=range(60))):
        assert bl.certify(bl.load(same), NEAREST).max_errors == expected
    named = table.assign(id=range(60))
    for twice in (pd.concat([table, table[:9]]), pd.concat([named, named[:9]], ignore_index=True).reset_index()):
        with pytest.raises(bl.InputError, match="must not repeat.*rows 0 and 60"):
            bl.certify(bl.load(twice), NEAREST)


def test_a_refusal_names_its_row_or_column(limit):
    table = audit(2)
    row = table.index[table.split == "val"][3]
    with pytest.raises(bl.InputError, match=rf"line {row + 2} of pool.csv \(row {row}\) has no label"):
        limit(table.assign(label=table.label.mask(table.index == row)))
    with pytest.raises(bl.InputError, match=r"row 1 \(counted from 0\) has no label"):
        bl.HeldOut([0, 1, 1], [0, None, None], held_out=[0, 1], test=[2])
    with pytest.raises(bl.InputError, match=r"got 0\.5 in row 2"):
        bl.HeldOut([0, 1, 0.5], [0, 1, None], held_out=[0, 1])
    constant = table.drop(columns="split").assign(model="bert")
    with pytest.raises(bl.InputError, match="column 'model'.*--held-out labeled.*--ignore model"):
        limit(constant)
    assert limit(constant, ignore="model") == limit(constant, held_out="labeled") == 25


def test_a_column_that_dominates_the_distances_warns(saved, cli):
    table = POINTS.rename(columns={"outcome": "label"})
    path = saved(table.assign(income=RNG.lognormal(10, 1, 60)).to_csv(index=False))
    with pytest.warns(UserWarning, match="the column 'income' of pool.csv makes up 100.0%"):
        bl.simulate(path, NEAREST, m=10, splits=2)
    with pytest.warns(UserWarning, match=r"feature 12 \(from 0\) of pool"):
        bl.load(bl.load("wine").X)
    with warnings.catch_warnings(action="error"):
        assert bl.load(table).X.shape == (60, 2)
        assert cli("graph", path, "--m", 5).err.count("of the squared distances") == 1


@pytest.mark.parametrize("columns", [["x", "y"], ["x0", "x1"], ["left", "right"]])
@pytest.mark.parametrize("index", [False, True])
def test_two_columns_of_whole_numbers_beside_labels_by_node(saved, columns, index):
    ends = [(node, other) for node in range(2, 60) for other in np.random.default_rng(node).choice(node, 2, False)]
    edges = saved(pd.DataFrame(ends, columns=columns).to_csv(index=index))
    labels = saved(pd.DataFrame({"node": range(60), "label": ["a", "b"] * 30}).to_csv(index=False), "labels.csv")
    for given in (labels, {0: "a", 1: "b"}):
        with pytest.raises(bl.InputError, match="may be edges or features.*--kind graph"):
            bl.load(edges, labels=given)
    assert [bl.load(edges, labels=labels, kind=kind).n for kind in ("graph", "features")] == [60, 116]


def test_sorted_nodes_are_not_only_called_ids(load):
    with pytest.raises(bl.InputError, match="in order.*--kind graph"):
        load("x,y\n" + "".join(f"{node},{node + 1}\n" for node in range(20)), labels={0: "a"})


def test_points_with_ids_of_their_own_are_no_edges(load):
    assert load("id,x,y\n5,1,2\n7,2,3\n9,3,1\n", labels={9: "a"}).y.tolist() == [None, None, "a"]


@pytest.fixture
def workbook(tmp_path):
    def write(*merged, **cells):
        book = pytest.importorskip("openpyxl").Workbook()
        book.active.append(["Measurements"])
        book.active.append(["a", "b", "label", "remark", "split"])
        for i in range(12):
            book.active.append([i * 0.7 % 3, i * 1.3 % 2, "xy"[i // 6], "fine", "train"])
        for address, value in cells.items():
            book.active[address] = value
        for area in ("A1:E1", *merged):
            book.active.merge_cells(area)
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return write


def test_a_merged_label_is_that_of_each_of_its_rows(workbook):
    pool = bl.load(workbook("C3:C8", "C9:C13", C14=None, D5="#REF!", D6="=A1"))
    assert pool.y.tolist() == ["x"] * 6 + ["y"] * 5 + [None] and pool.X.shape == (12, 2)


@pytest.mark.parametrize(
    ("merged", "cells", "message"),
    [
        (["B5:C5"], {}, r"Row 2 of the column 'label'.*\[B5:C5\] is merged"),
        ([], {"C5": "#DIV/0!"}, r"'label'.*#DIV/0! \[C5\] is a spreadsheet's error"),
        ([], {"C5": "#N/A"}, r"\[C5\].*--unlabeled '#N/A'"),
        ([], {"C5": '=IF(A5>1,"x","y")'}, r"\[C5\] is a formula whose value was never stored"),
        ([], {"E5": "#REF!"}, r"'split'.*line 5.*\[E5\]"),
        ([], {f"B{line}": "=A5" for line in range(3, 15)}, r"'b'.*line 3.*#UNCOMPUTED"),
        ([], {"B5": "=A5"}, r"'b'.*line 5.*\[B5\]"),
    ],
)
def test_a_cell_without_a_value_is_not_an_empty_one(workbook, merged, cells, message):
    with pytest.raises(bl.InputError, match=message):
        bl.load(workbook(*merged, **cells))


def test_an_error_is_unlabeled_if_asked_and_never_a_class(workbook, load):
    assert bl.load(workbook(C4="#N/A", C5="#N/A"), unlabeled="#N/A").y[:4].tolist() == ["x", None, None, "x"]
    with pytest.raises(bl.InputError, match="Row 1.*#VALUE!"):
        load("a,label\n0.5,x\n1.5,#VALUE!\n")


@pytest.mark.parametrize("name", ["audit.jsonl", "audit.ndjson", "audit.jsonl.gz"])
def test_json_lines(tmp_path, cli, name):
    audit(2).assign(meta=[{"by": "ann"}] * 200).to_json(tmp_path / name, orient="records", lines=True)
    assert "At most 25 of these 160" in cli("certify", tmp_path / name, "--uniform", "--ignore", "meta").out
    with pytest.raises(bl.InputError, match="'meta'.*--ignore meta"):
        bl.load_predictions(tmp_path / name)


def test_json_lines_keep_their_values(load):
    text = '\ufeff{"id": "007", "a": 0.30000000000000004, "label": 1}\r\n\n{"id": "7", "a": 2}\n'
    pool = load(text, "a.jsonl")
    assert (pool.ids.tolist(), pool.X.tolist(), pool.y.tolist()) == (["007", "7"], [[0.1 + 0.2], [2]], [1, None])
    with pytest.raises(bl.InputError, match="cannot be read as JSON Lines"):
        load(text[:-4], "a.jsonl")


def test_the_decimals_of_parquet_are_numbers(tmp_path):
    pytest.importorskip("pyarrow")
    columns = {"id": [Decimal(2**60 + 1), Decimal(5)], "a": [Decimal("0.10"), Decimal("2.5")], "y": [Decimal(3), None]}
    pd.DataFrame(columns).to_parquet(tmp_path / "a.parquet")
    pool = bl.load(tmp_path / "a.parquet")
    assert (pool.ids.tolist(), pool.X.tolist(), pool.y.tolist()) == ([2**60 + 1, 5], [[0.1], [2.5]], [3, None])


def lines(*numbers):
    return "".join(f"{number}\n" for number in numbers)


@pytest.mark.parametrize("first", [0, 1])
def test_a_file_of_rows_counts_as_the_nodes_do(saved, cli, first):
    edges = saved(lines(*(f"{node},{node + 1}" for node in range(first, first + 11))), "edge.csv")
    labels = saved(lines(*[0] * 6, *[1] * 6), "node-label.csv")
    train = saved(gzip.compress(lines(first + 1, first + 10).encode()), "train.csv.gz")
    out = cli("predict", edges, "--kind", "graph", "--labels", labels, "--train", train).out
    found = [line.split(",")[:2] for line in out.splitlines()[1:]]
    assert found == [[str(row), str(row // 6)] for row in range(12) if row not in (1, 10)]


def test_a_file_of_rows_that_may_be_read_in_two_ways(saved, load):
    text, rows = POINTS.to_csv(index=False), saved(lines("row", 3, 9), "train.txt")
    with pytest.raises(bl.InputError, match="train.txt may count from 0 or from 1"):
        load(text).rows("train", rows)
    assert load(text, count_from=1).rows("train", rows).tolist() == [2, 8]
    assert bl.simulate("moons:30", NEAREST, splits=str(rows)).train(0).tolist() == [3, 9]
    with pytest.raises(bl.InputError, match="may be rows or ids"):
        bl.load(POINTS[::-1]).rows("train", saved(lines(0, 9), "ids.txt"))
    with pytest.raises(bl.InputError, match="from before or after"):
        bl.moons(30).subset(np.arange(5, 30)).rows("train", rows)
    with pytest.raises(bl.InputError, match="names row 9, but there are 5 rows"):
        bl.moons(5).rows("train", rows)
    with pytest.raises(bl.InputError, match="one list of whole numbers"):
        bl.moons(5).rows("train", saved(lines(0.5, 1), "bad.txt"))
    with pytest.raises(bl.InputError, match="starts with 'n/a'"):
        bl.moons(5).rows("train", saved(lines("n/a", 1), "damaged.txt"))


def test_predictions_with_their_splits_in_files(saved, limit):
    table = audit(2)
    val, test = (saved(lines(*table.index[table.split == part]), f"{part}.csv") for part in ("val", "test"))
    assert limit(table.drop(columns="split"), held_out=val, test=str(test)) == 25


@pytest.mark.parametrize("name", ["ind.toy.graph", "a.csv", "a.npy", "a.parquet"])
@pytest.mark.parametrize("protocol", [2, 5])
def test_a_pickle_is_called_one(load, name, protocol):
    with pytest.raises(bl.InputError, match="is a pickle"):
        load(pickle.dumps({0: [1], 1: [0]}, protocol), name)
