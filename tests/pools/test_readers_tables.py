import gzip
import re

import numpy as np
import pandas as pd
import pytest

import boundlab as bl

CLEAN = "x0,x1,label\n0.5,-1.25,a\n2,1e-3,\n-3.5,4,b\n"
X, Y = [[0.5, -1.25], [2, 0.001], [-3.5, 4]], ["a", None, "b"]


def labeled_by(*labels):
    return "x0,label\n" + "".join(f"{i}.5,{label}\n" for i, label in enumerate(labels))


SAME = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "empty rows": CLEAN.replace("\n2", "\n\n,,\n  \n2") + "\n,,\n",
    "a title": "Run 7 of 2024,,\n\n" + CLEAN,
    "remarks": '# made with a 5" screen\nRows:,3\n' + CLEAN,
    "capitals": CLEAN.replace("x0,x1,label", "X0 ,X1,LABEL"),
    "a separator after each row": CLEAN.replace("\n", ",\n"),
    "a typographic minus": CLEAN.replace("-3", "−3"),
    "a commented header": "# " + CLEAN,
    "labels first": "label,x0,x1\na,0.5,-1.25\n,2,1e-3\nb,-3.5,4",
    "a pandas index": ",x0,x1,label\n7,0.5,-1.25,a\n3,2,1e-3,\n5,-3.5,4,b\n",
    "pandas' column numbers": "0,1,label\n0.5,-1.25,a\n2,1e-3,\n-3.5,4,b\n",
    "R's write.csv": '"","x0","x1","label"\n"1",0.5,-1.25,"a"\n"2",2,1e-3,""\n"3",-3.5,4,"b"\n',
    "R's write.table": '"x0" "x1" "label"\n"1" 0.5 -1.25 "a"\n"2" 2 1e-3 ""\n"3" -3.5 4 "b"\n',
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_a_file_saved_another_way_is_the_same_pool(load, text):
    pool = load(text)
    assert (pool.X.tolist(), pool.y.tolist()) == (X, Y)


def test_a_compressed_file(load):
    assert load(gzip.compress(CLEAN.encode()), "pool.CSV.gz").X.tolist() == X


def test_floats_are_read_exactly(load):
    rng = np.random.default_rng(0)
    values = rng.standard_normal((5000, 2)) * 10.0 ** rng.integers(-30, 30, (5000, 2))
    assert np.array_equal(load("x0,x1\n" + "".join(f"{a!r},{b!r}\n" for a, b in values.tolist())).X, values)


REFUSED = {
    "": "is empty",
    "x0,label\n": "no rows of data",
    "x0,label\n1,a\n": "two or more points",
    "x0,x1,label\n1,2,a\n3,4\n5,6,b\n": "Line 3 of pool.csv has 2 cells",
    "x0,x1,label\n1,2,a,9\n3,4,b\n": "Line 2 of pool.csv has 4 cells",
    "x0,label\n1,a\n\ntall,b\n": "Column 'x0' must hold finite numbers, but line 4 of pool.csv (row 1) has 'tall'",
    "x0,x1,label\n1,2,a\n3,,b\n": "line 3 of pool.csv (row 1) has an empty cell",
    "x0,label\nNaN,a\n2,b\n": "line 2 of pool.csv (row 0) has 'NaN'",
    "x0,share,label\n1,5%,a\n2,7%,b\n": "Column 'share'",
    "0.5,oops,1\n0.7,0.1,2\n": "line 1 of pool.csv (row 0) has 'oops'",
    "x0,x0,label\n1,2,a\n3,4,b\n": "'x0' twice",
    "x0\tlabel\n1,234\ta\n2,500\tb\n": "decimals or thousands",
    "x0;label\n1.234;a\n2,5;b\n": "has '1.234'",
    "x0,class,target\n1,a,b\n2,b,a\n": "--label class",
    "x,y\n0.1,0.5\n0.2,0.7\n0.4,0.1\n": "coordinate or the target",
    "x0,train_mask,label\n1,1,a\n2,2,b\n": "The mask 'train_mask'",
    "0,1,2,3\n5,0,0,7\n1,1,0,2\n": "--no-header",
    "x0,label\n1,é\n2,b\n".encode("latin-1"): "not UTF-8",
    CLEAN.encode("utf-16"): "not UTF-8",
}


@pytest.mark.parametrize(("text", "message"), REFUSED.items())
def test_a_bad_table_gets_a_message_that_points_at_the_cause(load, text, message):
    with pytest.raises(bl.InputError, match=re.escape(message)):
        load(text)


@pytest.mark.parametrize("row", ["1,2", "1,2,a,4", '1,"a,b"', "1,x,a"])
def test_a_fault_far_down_is_found_too(load, row):
    with pytest.raises(bl.InputError, match="ine 502 of"):
        load("x0,x1,label\n" + "1,2,a\n1,2,\n" * 250 + row + "\n1,2,b\n")


def test_a_quoted_separator_does_not_hide_a_short_row(load):
    with pytest.raises(bl.InputError, match="Line 203"):
        load("x0,label\n" + "1,a\n" * 200 + '2,"b,c"\n3\n')


def test_bookkeeping_columns_are_named_and_are_no_features(load):
    pool = load(
        ",sampleID,x0,y_true,y_pred,split,labeled,notes\n"
        "0,007,0.5,1,1,train,1,fine\n1,008,1.5,0,1,Validation,0,\n2,011,2.25,0,0,test,0,odd\n"
    )
    assert (pool.X.tolist(), pool.y.tolist()) == ([[0.5], [1.5], [2.25]], [1, 0, 0])
    assert {name: rows.tolist() for name, rows in pool.splits.items()} == {
        "train": [0],
        "val": [1],
        "test": [2],
        "labeled": [0],
    }
    assert pool.ids.tolist() == ["007", "008", "011"]
    assert all(name in str(pool) for name in ("Unnamed: 0", "sampleID", "y_true", "y_pred", "split", "notes"))


def test_a_column_that_counts_rows_is_neither_kept_nor_dropped_in_silence(load):
    text = "day,x1,label\n" + "".join(f"{1 + i * 5 % 12},{i / 7},{i % 2}\n" for i in range(12))
    with pytest.raises(bl.InputError, match="--ignore day"):
        load(text)
    assert (load(text, ignore="day").X.shape[1], load(text, keep="day").X.shape[1]) == (1, 2)
    assert "kept 'x0' as a feature, though it holds evenly spread" in str(load(text.replace("day", "x0")))


def test_the_only_column_is_a_feature_even_if_sorted(load):
    pool = load("age,label\n" + "".join(f"{20 + 2 * i},{i % 2}\n" for i in range(30)))
    assert (pool.X[-1].tolist(), pool.notes) == ([78], ())


def test_y_is_a_coordinate_beside_x_and_a_label_otherwise(load):
    assert load("x,y,label\n1,5,a\n3,4,b\n9,9,a\n").X.shape == (3, 2)
    assert load("x0,y\n1.5,5\n3,4\n").y.tolist() == [5, 4]
    assert load("x0,y,label\n1.5,0,a\n3,1,b\n").X.shape == (2, 1)


def test_the_label_column_by_name_or_position(load):
    text = "0.5,1.5,7\n2.5,3.5,8\n"
    assert load(text).y is None
    assert load(text, label=-1).y.tolist() == load(text, label="2").y.tolist() == [7, 8]
    assert load("w,Species\n1,cat\n2,dog\n", label="species").y.tolist() == ["cat", "dog"]
    with pytest.raises(bl.InputError, match="no column 'kind'.*'x0', 'x1', 'label'"):
        load(CLEAN, label="kind")


def test_pandas_column_numbers_are_no_point(load):
    frame = pd.DataFrame(X)
    for index in (True, False):
        assert load(frame.to_csv(index=index)).X.tolist() == X
    assert load(frame.to_csv(index=False), header=False).n == 4


@pytest.mark.parametrize(
    ("labels", "values", "written"),
    [
        (["1.0", "1", "1", "2"], [1, 1, 1, 2], ["1", "2"]),
        (["1.0", "", "0.0"], [1, None, 0], ["0.0", "1.0"]),
        (["+1", "-1", ""], [1, -1, None], ["-1", "+1"]),
        (["10", "9"], [10, 9], ["9", "10"]),
        (["0.5", "1"], [0.5, 1], ["0.5", "1"]),
        (["01", "1", "02"], ["01", "1", "02"], ["01", "02", "1"]),
        (["1", "NA", "2"], [1, None, 2], ["1", "2"]),
        (["EU", "NA", ""], ["EU", "NA", None], ["EU", "NA"]),
        (["a", "?", " b "], ["a", None, "b"], ["a", "b"]),
        (["TRUE", "FALSE"], ["TRUE", "FALSE"], ["FALSE", "TRUE"]),
        (["\u00e9", "e\u0301", "\u00e9"], ["\u00e9"] * 3, ["\u00e9"]),
        (["9007199254740993", "9007199254740992"], ["9007199254740993", "9007199254740992"], None),
    ],
)
def test_labels_come_back_as_written(load, labels, values, written):
    pool = load(labeled_by(*labels))
    assert pool.y.tolist() == values
    assert [pool.written(label) for label in pool.classes] == (written or sorted(labels))


@pytest.mark.parametrize(("marker", "others"), [(-1, [0, 1]), (-1, [1, 2]), ("NA", ["EU", "AS"]), ("-1", ["a", "b"])])
def test_a_label_that_may_mean_unlabeled_is_left_to_the_user(load, marker, others):
    text = labeled_by(marker, *others)
    with pytest.raises(bl.InputError, match=f"ambiguous.*--unlabeled {marker}.*--unlabeled none"):
        load(text)
    assert load(text, unlabeled=marker).y.tolist() == [None, *others]
    assert load(text, unlabeled="none").y.tolist() == [marker, *others]


@pytest.mark.parametrize("gap", ["", "NA"])
def test_real_valued_targets(load, gap):
    targets = np.random.default_rng(0).standard_normal(200).tolist()
    pool = load(labeled_by(*map(repr, targets), gap))
    assert pool.real_valued
    assert pool.y.tolist() == [*targets, None]


ODD_LABELS = {
    **{text: text for text in ["seven77", "eight888", "nine99999", "seven77é", "猫", "猫猫猫", "New York", '5" x']},
    " a": "a",
    "a ": "a",
    '"a"': "a",
    ' "a"': "a",
    ' "a,b"': "a,b",
    '"a""b"': 'a"b',
    '"a\nb"': "a\nb",
    **dict.fromkeys([" ", '""', '" "']),
}


@pytest.mark.parametrize("row", [2, 150], ids=["in the head", "past the head"])
@pytest.mark.parametrize(("written", "meant"), ODD_LABELS.items())
def test_an_odd_label_among_short_ones_is_read_whole(load, written, meant, row):
    labels = ["a", "b", None] * 60
    pool = load(labeled_by(*(written if i == row else label or "" for i, label in enumerate(labels))))
    labels[row] = meant
    assert pool.y.tolist() == labels and pool.X[:, 0].tolist() == [i + 0.5 for i in range(180)]


@pytest.mark.parametrize("classes", [127, 128, 129, 257])
def test_more_classes_than_a_byte_holds(load, classes):
    labels = [f"c{i}" for i in range(classes)]
    assert load(labeled_by(*labels, "")).y.tolist() == [*labels, None]


def test_a_late_label_that_is_not_utf8_is_refused(load):
    with pytest.raises(bl.InputError, match="not UTF-8"):
        load(labeled_by(*"ab" * 20_000, "é").encode("latin-1"))
