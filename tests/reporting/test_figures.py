import os
import re
import subprocess
import sys

import matplotlib
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

import boundlab as bl
from boundlab.reporting.style import plain
from tests.cases import CASES, DATA

CASE = CASES["w02"]


def drawn(*size):
    fig, ax = bl.figure(*size)
    ax.plot(CASE["input"]["x"], CASE["input"]["y"], label=r"$\sqrt{m}$ labels")
    ax.set(xscale="log", xlabel="$m$", ylabel="risk")
    ax.legend()
    return fig


def width_in_points(path):
    return float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", path.read_bytes())[1])


@pytest.mark.parametrize(
    ("venue", "width", "points"),
    [
        ("icml", "column", CASE["right_answer"]["mediabox_width_pt"]),
        ("icml", "page", 486),
        ("aistats", "column", 234),
        ("NeurIPS", "page", 396),
        ("neurips", "half", 189),
        ("jmlr", "column", 432),
        ("jmlr", 4, 288),
    ],
)
def test_a_pdf_has_the_exact_width_and_no_type_3_font(tmp_path, venue, width, points):
    bl.save_figure(drawn(venue, width), path := tmp_path / "figure.pdf")
    assert width_in_points(path) == points
    assert b"/Type3" not in path.read_bytes() and b"/FontFile2" in path.read_bytes()


def test_a_users_own_figure_is_saved_without_the_faults_of_a_plain_savefig(tmp_path):
    fig = Figure(figsize=(3.25, 2))
    fig.subplots().set_xlabel("m")
    with matplotlib.rc_context({"savefig.bbox": "tight"}):
        fig.savefig(theirs := tmp_path / "theirs.pdf")
        bl.save_figure(fig, ours := tmp_path / "ours.pdf")
    assert b"/Type3" in theirs.read_bytes() and b"Date" in theirs.read_bytes() and width_in_points(theirs) != 234
    assert b"/Type3" not in ours.read_bytes() and b"Date" not in ours.read_bytes() and width_in_points(ours) == 234


def test_the_bytes_are_the_same_twice_and_in_a_process_without_latex_display_or_pyplot(tmp_path):
    script = (
        "import sys, matplotlib, boundlab as bl; from tests.reporting.test_figures import drawn\n"
        "matplotlib.rcParams['text.usetex'] = True\n"
        "for kind in 'png', 'svg', 'pdf': bl.save_figure(drawn(), f'{sys.argv[1]}/other.{kind}')\n"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    bare = {name: value for name, value in os.environ.items() if name != "DISPLAY"} | {"PATH": ""}
    subprocess.run([sys.executable, "-c", script, tmp_path], env=bare, check=True, cwd=DATA.parents[1])
    fig = drawn()
    for kind in ("pdf", "svg", "png"):
        for name in ("first", "second"):
            bl.save_figure(fig, tmp_path / f"{name}.{kind}")
        assert len({path.read_bytes() for path in tmp_path.glob(f"*.{kind}")}) == 1
    assert Image.open(tmp_path / "first.png").width == 3.25 * 300


def test_the_style_reaches_later_artists_and_leaves_global_settings_alone(tmp_path):
    before = matplotlib.rcParams.copy()
    fig, ax = bl.figure()
    texts = [ax.text(0, 0, "a"), ax.set_title("b"), ax.twinx().set_ylabel("c"), *ax.get_xticklabels()]
    bl.save_figure(fig, tmp_path / "figure.svg")
    assert {text.get_fontfamily()[0] for text in texts} == {"STIXGeneral"}
    assert dict.items(matplotlib.rcParams) == dict.items(before)


def test_a_notebook_is_given_a_picture():
    fig, ax = bl.figure()
    assert fig._repr_png_().startswith(b"\x89PNG") and ax._repr_png_() == fig._repr_png_()


def test_the_data_goes_beside_the_figure_and_spares_files_of_a_like_name(tmp_path):
    inputs = [tmp_path / "wine.csv", tmp_path / "wine.data.csv"]
    for path in inputs:
        path.write_text("mine")
    bl.save_figure(drawn(), tmp_path / "wine.svg", data=(data := pd.DataFrame({"x": [1, 2], "y": [0.1, 0.25]})))
    assert [path.read_text() for path in inputs] == ["mine", "mine"]
    assert pd.read_csv(tmp_path / "wine.plot-data.csv").equals(data)


@pytest.mark.parametrize("name", ["a_b 5% & $x$", r"$\frac$", "_first", "one $", r"a\$b$"])
def test_names_are_drawn_as_text(tmp_path, name):
    fig, ax = bl.figure()
    ax.plot([0, 1], label=plain(name))
    ax.legend()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        bl.save_figure(fig, path := tmp_path / "figure.svg")
    assert name.replace("&", "&amp;") + "</text>" in path.read_text()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda folder: bl.figure("nips"), "Did you mean 'neurips'"),
        (lambda folder: bl.figure(width="wide"), "column, page, half"),
        (lambda folder: bl.figure(width=234), "inches; got 234"),
        (lambda folder: bl.figure(aspect=0), "aspect must"),
        (lambda folder: bl.save_figure(drawn(), folder / "figure.jpg"), ".pdf, .svg, .png"),
        (lambda folder: bl.save_figure("figure", folder / "figure.pdf"), "takes a figure"),
        (lambda folder: bl.save_figure(drawn(), folder / "figure.pdf", data=[1]), "DataFrame"),
        (lambda folder: bl.plot([1, 2]), "Report.*got list"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(tmp_path, call, message):
    with pytest.raises(bl.InputError, match=message):
        call(tmp_path)
    assert not list(tmp_path.iterdir())
