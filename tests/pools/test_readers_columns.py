"""Columns and rows that are no data, and values that must not change on the way in."""

import numpy as np
import pandas as pd
import pytest
import scipy.io

import boundlab as bl

pytestmark = pytest.mark.filterwarnings("ignore:One feature drowns")

N = 200
RNG = np.random.default_rng(0)
CLEAN = pd.DataFrame({"a": RNG.normal(size=N), "b": RNG.normal(size=N), "label": RNG.integers(2, size=N)})
SCATTERED = RNG.choice(10**6, N, replace=False)
MEASURED = np.random.default_rng(1).lognormal(11, 0.5, N).astype(int)

NO_FEATURES = {
    "customerid": SCATTERED,
    "ID_client": SCATTERED // 10**4,
    "Sample code number": SCATTERED,
    "serialNo": SCATTERED,
    "timestamp": SCATTERED + 1.6e9 + 0.25,
    "orderDate": 20240101 + SCATTERED % 28,
    "created_at": SCATTERED,
    "eventtime": SCATTERED + 1_600_000_000,
    "mrn": SCATTERED + 10**6,
    "in blocks": SCATTERED + SCATTERED // 10**5 * 20_000,
    "X": np.delete(np.arange(1, N + 4), [5, 50, 51]),
    "V1": RNG.permutation(N),
    "half": RNG.choice(2 * N, N, replace=False),
    "tens": 10 * RNG.permutation(N),
    "twice": np.r_[RNG.permutation(N - 2), 4, 9],
    "rising": np.sort(SCATTERED),
    "falling": np.sort(SCATTERED)[::-1],
}
FEATURES = {
    "income": MEASURED,
    "weight in grams": RNG.normal(70_000, 9000, N).round(),
    "elapsed time": np.linspace(0, 9, N),
    "age": RNG.integers(18, 90, N),
    "sorted age": np.sort(RNG.integers(18, 90, N)),
    "reaction_time": RNG.random(N),
    "year": RNG.integers(1990, 2020, N),
    "paid": MEASURED,
    "uric_acid": MEASURED,
    "num_children": RNG.integers(5, size=N),
    "candidates": MEASURED,
    "in_madrid": SCATTERED % 2,
}


@pytest.mark.parametrize("name", NO_FEATURES)
def test_a_column_that_may_only_name_or_order_the_rows_is_left_to_the_user(load, name):
    frame = CLEAN.assign(**{name: NO_FEATURES[name]})
    text = frame.to_csv(index=False)
    for read in (lambda **options: load(text, **options), lambda **options: bl.load(frame, **options)):
        with pytest.raises(bl.InputError, match=f"--ignore {name}.*--keep {name}"):
            read()
        assert np.array_equal(read(ignore=name).X, CLEAN[["a", "b"]])
        assert np.array_equal(read(keep=name).X[:, 2], NO_FEATURES[name])


@pytest.mark.parametrize("name", FEATURES)
def test_an_ordinary_column_is_a_feature(load, name):
    pool = load(pd.DataFrame({name: FEATURES[name]}).join(CLEAN).to_csv(index=False))
    assert np.array_equal(pool.X[:, 0], FEATURES[name]) and not pool.notes


def test_nearly_distinct_numbers_that_lead_a_table_without_a_header(load):
    frame = pd.DataFrame({"sample": np.r_[SCATTERED[:-10], SCATTERED[:10]]}).join(CLEAN)
    text = frame.to_csv(index=False, header=False)
    with pytest.raises(bl.InputError, match="--ignore 0"):
        load(text, label=-1)
    assert load(text, label=-1, ignore=0).X.shape == (N, 2)
    assert load(frame.assign(sample=MEASURED).to_csv(index=False, header=False), label=-1).X.shape == (N, 3)


def test_evenly_spread_numbers_are_a_feature_where_they_do_not_make_up_the_distances():
    frame = CLEAN.assign(a=CLEAN.a * 10**6, b=CLEAN.b * 10**6, price=SCATTERED)
    assert np.array_equal(bl.load(frame).X[:, 2], SCATTERED)


@pytest.mark.parametrize("last", ["Total,11,9,", "Mean,3.67,3,", "Sum,11,9,\nAverage,3.7,3,"])
def test_totals_are_no_points(load, last):
    pool = load(f"id,a,b,label\n4,1,5,x\n2,3,2,\n9,7,2,z\n{last}\n")
    assert (pool.ids.tolist(), pool.y.tolist()) == ([4, 2, 9], ["x", None, "z"])


def test_totals_without_a_name_or_that_do_not_add_up(load):
    text = CLEAN.to_csv(index=False)
    assert load(f"{text}{CLEAN.a.sum()},{CLEAN.b.sum()},\n").n == N
    assert load(f"{text}{CLEAN.a.sum()},0.5,\n").n == N + 1
    assert load("label,a,b\npoor,1,2\ngood,3,4\npoor,1,1\naverage,5,9\n").n == 4
    with pytest.raises(bl.InputError, match="line 5.*do not add up"):
        load("id,a,label\np,1,x\nq,3,\nr,7,z\nTotal,70,\n")


@pytest.mark.parametrize("header", [[400, 410, "kind"], [400.5, 410.5, "kind"]])
@pytest.mark.parametrize("classes", [[0, 1], ["cat", "dog"]])
def test_a_header_of_numbers_is_no_point(load, header, classes):
    text = CLEAN.assign(label=np.array(classes)[CLEAN.label]).set_axis(header, axis=1).to_csv(index=False)
    with pytest.raises(bl.InputError, match="--header.*--no-header"):
        load(text, label=-1)
    assert load(text, label=-1, header=True).n == load(text, label="kind").n == N


@pytest.mark.parametrize(
    "ids",
    [
        [1234567890123456786, 1234567890123456788, 5],
        ["18446744073709551615", "18446744073709551614", "1"],
        ["1e3", "1000", "x"],
        ["7", "007", "+7"],
    ],
)
def test_ids_stay_as_written_beside_an_empty_line_and_far_down(load, ids):
    ids = [type(ids[0])(9000 - i) for i in range(150)] + ids
    pool = load("id,x,label\n" + "".join(f"{each},0.5,a\n" for each in ids) + "\n")
    assert pool.ids.tolist() == ids


@pytest.mark.parametrize("above", [0, 150], ids=["in the head", "past the head"])
@pytest.mark.parametrize("separator", ";\t")
def test_a_point_that_may_mark_thousands(load, separator, above):
    text = ("age;pay;label\n" + "30;500;a\n" * above + "49;2.497;a\n35;850;b\n").replace(";", separator)
    with pytest.raises(bl.InputError, match="'2.497'.*--decimal ,.*--decimal ."):
        load(text)
    assert [load(text, decimal=mark).X[-2:, 1].tolist() for mark in ",."] == [[2497, 850], [2.497, 850]]
    assert (
        load(text.replace("49" + separator, "0.5" + separator).replace("30" + separator, "0.5" + separator)).X[-2, 1]
        == 2.497
    )


def test_a_comma_that_may_mark_thousands_between_semicolons(load):
    with pytest.raises(bl.InputError, match="'2,497'.*--decimal"):
        load("pay;label\n2,497;a\n850;b\n")
    assert load("pay;label\n2,497;a\n8,5;b\n").X.ravel().tolist() == [2.497, 8.5]


@pytest.mark.parametrize(("cells", "mark"), [("1.234.567,5;2,25", ","), ("1,234,567.5;2.25", ".")])
def test_thousands_marks_are_read_once_the_decimal_mark_is_named(load, cells, mark):
    text = f"a;b;label\n{cells};x\n7;8;y\n"
    with pytest.raises(bl.InputError, match=f"--decimal [{mark}]"):
        load(text)
    assert load(text, decimal=mark).X.tolist() == [[1234567.5, 2.25], [7, 8]]
    assert load("id;x0\n1.100;2\n1100;3\n", decimal=",").ids.tolist() == ["1.100", "1100"]
    with pytest.raises(bl.InputError, match="'1.5'"):
        load("a;label\n1.5;x\n2,5;y\n", decimal=",")


def labeled(*labels):
    return "x0,label\n" + "".join(f'{i}.5,"{label}"\n' for i, label in enumerate(labels))


@pytest.mark.parametrize("marker", [-2, -9, -100, -999, -(2**31), -(2**63), 255, 9999])
@pytest.mark.parametrize("others", [[0, 1], [1], list(range(30))])
def test_a_usual_marker_of_unlabeled_is_left_to_the_user(load, marker, others):
    y = [marker, *others, marker]
    arrays = {"X": np.arange(len(y))[:, None] / 2, "y": np.array(y)}
    for read in (lambda **options: load(labeled(*y), **options), lambda **options: bl.load(arrays, **options)):
        with pytest.raises(bl.InputError, match=f"ambiguous.*--unlabeled {marker} .*--unlabeled none"):
            read()
        for given in (marker, str(marker)):
            assert list(map(repr, read(unlabeled=given).y.tolist())) == list(map(repr, [None, *others, None]))
        assert read(unlabeled="none").y.tolist() == y


def test_a_marker_among_words_and_among_targets(load):
    for labels in (["-100", "cat", "dog"], ["unknown", "cat", "dog"], [-999, *RNG.normal(size=50)]):
        with pytest.raises(bl.InputError, match=f"--unlabeled {labels[0]}"):
            load(labeled(*labels))
        assert load(labeled(*labels), unlabeled=labels[0]).y.tolist() == [None, *labels[1:]]


@pytest.mark.parametrize("classes", [[-2, -1, 0, 1, 2], [-5, 0, 5], [-3, 3], [98, 99], list(range(-90, 90, 3))])
def test_negative_and_large_classes_that_are_no_markers(load, classes):
    assert load(labeled(*classes)).y.tolist() == classes


@pytest.mark.parametrize(("one", "other", "third"), [("dog", "DOG", "cat"), ("1.1", "1.10", "2"), ("100", "1e2", "3")])
def test_labels_that_are_nearly_alike_are_questioned(load, one, other, third):
    text = labeled(one, other, third, one)
    with pytest.raises(bl.InputError, match="--spelling loose.*--spelling exact"):
        load(text)
    assert load(text, spelling="exact").y.tolist() == [one, other, third, one]
    assert list(map(str, load(text, spelling="loose").y[:2])) == [one, one]


@pytest.mark.parametrize(
    "labels", [("a", "b", "a;b"), ("1", "2", "1,2"), ("a|b", "b|c", "a|c"), ("['a']", "['b']", "['a', 'b']")]
)
def test_several_labels_in_a_cell(load, labels):
    text = labeled(*labels).replace(".5,", ",")
    with pytest.raises(bl.InputError, match="multi-label"):
        load(text)
    assert len(load(text, spelling="exact").classes) == 3


def test_classes_of_several_words_are_not_several_labels(load):
    labels = ["New York", "York", "New Haven", "Paris, Texas"]
    assert load(labeled(*labels)).y.tolist() == labels


@pytest.mark.parametrize("dtype", ["Int64", "UInt8", "category"])
def test_nullable_integers_stay_integers(dtype):
    y = pd.Series(np.arange(N) % 40).astype(dtype).mask(np.arange(N) >= 120)
    X = CLEAN[["a", "b"]]
    for pool in (bl.Pool(X, y), bl.load(X, labels=y), bl.load(X.assign(label=y)), bl.load({"X": X, "y": y})):
        assert pool.classes.dtype.kind in "iu" and pool.y.tolist() == [i % 40 for i in range(120)] + [None] * 80


def test_masked_and_missing_labels_in_a_dict():
    X = np.eye(3)[:, :2]
    assert bl.load({"X": X, "y": np.ma.masked_equal([4, 0, 5], 0)}).y.tolist() == [4, None, 5]
    assert bl.load({"X": X, "y": ["a", np.nan, "b"]}).y.tolist() == ["a", None, "b"]


@pytest.mark.parametrize("cells", [["a", "", "a", "bb"], [2.0, np.empty((0, 0)), 2.0, 3.0]])
def test_matlab_cells_and_logical_masks(tmp_path, cells):
    y = np.fromiter(cells, dtype=object)
    scipy.io.savemat(tmp_path / "a.mat", {"X": np.eye(4)[:, :2], "y": y, "idx_train": np.array([1, 0, 0, 1], bool)})
    pool = bl.load(tmp_path / "a.mat")
    assert pool.y.tolist() == [cells[0], None, *cells[2:]] and pool.splits["train"].tolist() == [0, 3]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("array real symmetric\n3 3\n0\n1\n1\n0\n", "needs 6 values and has 4"),
        ("coordinate real symmetric\n3 3 2\n2 1 1\n3 2 0,5\n", "Line 4"),
        ("coordinate real symmetric\n3 3 2\n2 1 1.5-03\n3 2 1\n", "Line 3"),
        ("coordinate integer symmetric\n3 3 2\n2 1 1.5\n3 2 1\n", "Line 3"),
        ("coordinate pattern symmetric\n3 3 2\n2 1 7\n3 2 8\n", "Line 3"),
        ("coordinate real symmetric\n3 3 2\n2 1 1.25E-1\n3 2 1.25", "cut short"),
        ("coordinate real symmetric\n3 3 2\n2 1 1\n1 2 1\n", "twice"),
    ],
)
def test_a_matrix_market_file_that_scipy_would_misread(load, body, message):
    with pytest.raises(bl.InputError, match=message):
        load(f"%%MatrixMarket matrix {body}", "a.mtx", kind="graph")


def test_fortran_exponents(load):
    text = "%%MatrixMarket matrix coordinate real symmetric\r\n% a remark\r\n3 3 2\r\n2 1 1.5D-03\r\n3 2 5.0d+01"
    assert load(text, "a.mtx").graph.toarray()[1].tolist() == [0.0015, 0, 50]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("date", 20200101 + np.arange(40) * 7 % 28),
        ("logged", 1_600_000_000_000 + np.arange(40) ** 5 % 9973 * 10**6),
        ("SUBJECT", np.arange(40) // 2),
        ("obs", np.arange(40) % 20),
    ],
)
def test_dates_and_ids_that_repeat_are_questioned(load, name, values):
    text = f"{name},a,label\n" + "".join(f"{value},{i % 7 / 4},{'uv'[i % 2]}\n" for i, value in enumerate(values))
    with pytest.raises(bl.InputError, match=f"--ignore {name}"):
        load(text)
    assert load(text, keep=name).X[:, 0].tolist() == values.tolist()


def test_a_dash_is_a_class_beside_a_plus_and_doubtful_beside_words(load):
    assert load("a,label\n1.5,+\n2.5,-\n0.5,+\n").classes.tolist() == ["+", "-"]
    with pytest.raises(bl.InputError, match="'-' is ambiguous"):
        load("a,label\n1.5,cat\n2.5,-\n0.5,dog\n")


@pytest.mark.parametrize(("rows", "first", "last"), [(200, 10**5, 10**6), (3000, 4000, 250_000)])
def test_scattered_ids_show_by_their_values(rows, first, last):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"a": rng.normal(size=rows), "ref": rng.choice(np.arange(first, last), rows, replace=False)})
    with pytest.raises(bl.InputError, match="evenly spread.*--ignore ref"):
        bl.load(frame)
    measured = np.exp(rng.normal(12.6, 0.3, rows)).astype(int)
    assert bl.load(frame.assign(ref=measured)).X.shape == (rows, 2)


def test_distinct_whole_numbers_that_drown_the_other_features_are_pointed_out():
    assert "if they are ids" in str(bl.load(CLEAN.assign(paid=SCATTERED), keep="paid"))
    assert "if they are ids" not in str(bl.load(CLEAN.assign(paid=SCATTERED + 0.5)))
