import csv
import io

import numpy as np
import pytest

import boundlab as bl
from tests.cases import DATA


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [("g05_minus_one.csv", "-1", "1"), ("g06_string_labels.csv", "EU", "NA"), ("g07_svmlight.dat", "-1", "+1")],
)
def test_csv_on_stdout_and_remarks_on_stderr(cli, name, low, high):
    done = cli("predict", DATA / name, "--learner", "harmonic", "--sigma", 0.5**0.5)
    found = rows(done.out)
    assert list(found[0]) == ["row", "label", f"score_{low}", f"score_{high}", "flag"]
    assert [(row["row"], row["label"]) for row in found] == [("1", low), ("2", low), ("3", high), ("4", high)]
    assert float(found[0][f"score_{low}"]) == pytest.approx(0.99848572794276731)
    assert done.code == 0 and "6 points" in done.err and "4 unlabeled" in done.err


def test_a_graph_with_a_file_of_labels(cli, tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\nann,bo\nbo,cy\ndi,ed\n")
    (tmp_path / "labels.csv").write_text("node,label\nann,=1+1\ncy,z\n")
    found = rows(cli("predict", tmp_path / "edges.csv", "--labels", tmp_path / "labels.csv").out)
    assert [(row["id"], row["flag"]) for row in found] == [("bo", "tie"), ("di", "unreached"), ("ed", "unreached")]
    assert found[0]["label"] == "'=1+1"


def test_a_named_split_as_json(cli):
    found = cli("predict", "two-moons", "--train", "chapter", "--sigma", 0.3, "--json").json()
    assert (found["m"], found["u"], found["test_risk"], len(found["predictions"])) == (4, 196, 0, 196)
    assert found == cli("predict", "two-moons", "--sigma", 0.3, "--json").json()


def test_writing_files_but_never_over_the_input(cli, tmp_path):
    source, text = tmp_path / "pool.csv", "x0,x1,label\n0,0,$a$\n0.1,0,\n3,3,b\n"
    source.write_text(text)
    done = cli("predict", source, "--learner", "1nn", "--out", tmp_path / "out.csv", "--figure", tmp_path / "pool.pdf")
    assert done.out == "" and rows((tmp_path / "out.csv").read_text())[0]["label"] == "$a$"
    assert (tmp_path / "pool.pdf").read_bytes().startswith(b"%PDF")
    assert cli("predict", source, "--learner", "1nn", "--figure", tmp_path / "pool.png").out == ""
    assert cli("predict", source, "--learner", "1nn", "--out", tmp_path / "." / "pool.csv").code == 2
    assert source.read_text() == text


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x0,kind\n1,a\n2,\n3,b\n", [], "no label column among 'x0', 'kind'"),
        ("x0,label\n1,a\n2,\n3,b\n", ["--label", "kind"], "no column 'kind'"),
        ("x0,label\n1,0\n2,-1\n3,1\n", [], "--unlabeled -1"),
        ("x0,label\n1,a\n2,b\n", [], "nothing to predict"),
        ("x0,label\n1,a\n2,\n3,b\n", ["--figure", "never.png"], "needs 2 features"),
    ],
)
def test_one_message_and_no_output(cli, tmp_path, text, options, message):
    (tmp_path / "pool.csv").write_text(text)
    done = cli("predict", tmp_path / "pool.csv", *options)
    assert (done.code, done.out, done.err.count("Error:")) == (2, "", 1)
    assert message in done.err.splitlines()[-1]


def test_the_plot_shows_predicted_classes_and_rings_the_training_rows():
    pool = bl.load("two-moons")
    found = bl.predict(pool, bl.NearestNeighbor(), train="chapter")
    ax = bl.plot(found)
    for label, drawn in zip(pool.classes, ax.collections, strict=True):
        assert np.array_equal(drawn.get_offsets(), pool.X[found.labels == label])
    assert np.array_equal(ax.lines[0].get_xydata(), pool.X[pool.splits["chapter"]])
