import resource
import subprocess
import sys

import pytest

CHECK = ("check", "two-moons", "--learner", "1nn", "--m", 40, "--splits", 50, "--bounds", "serfling")


def test_one_command_writes_the_figure_its_data_the_table_and_the_sources(cli, tmp_path):
    folder = tmp_path / "new"
    files = ("--figure", folder / "a.pdf", "--table", folder / "a.tex", "--bib", folder / "a.bib")
    outcome = cli(*CHECK, *files, "--venue", "neurips", "--width", "page", "--json")
    assert outcome.code == 0 and outcome.json()["m"] == 40
    written = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert b"/MediaBox [ 0 0 396 " in written["a.pdf"] and b"mean bound,serfling" in written["a.plot-data.csv"]
    assert written["a.tex"].startswith(rb"\begin{tabular}") and written["a.bib"].startswith(b"@article{serfling1974")
    assert not any(str(tmp_path).encode() in content for content in written.values())


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--figure", "a.jpg", ".pdf, .svg, .png"),
        ("--figure", "file/a.pdf", "not a writable folder"),
        ("--table", "folder.tex", "not a writable file"),
        ("--table", "a.xlsx", ".tex, .md, .csv"),
        ("--bib", "a.txt", ".bib"),
        ("--venue", "iclm", "Did you mean 'icml'"),
        ("--width", "nan", "column, page, half"),
    ],
)
def test_a_bad_option_is_refused_before_the_pool_is_read(cli, tmp_path, monkeypatch, option, value, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    (tmp_path / "folder.tex").mkdir()
    outcome = cli(*CHECK, option, value)
    assert outcome.code == 2 and message in outcome.err and "Read" not in outcome.err


def test_a_table_never_replaces_the_pool(cli, tmp_path):
    (pool := tmp_path / "pool.csv").write_text(text := "x,label\n0,a\n1,a\n5,b\n6,b\n")
    outcome = cli("check", pool, "--learner", "1nn", "--m", 2, "--bounds", "serfling", "--table", pool)
    assert outcome.code == 2 and "must not replace an input" in outcome.err and pool.read_text() == text


def test_a_sweep_is_brief_in_a_paper_and_whole_in_csv(cli, tmp_path):
    for name in ("a.md", "a.csv"):
        assert (
            cli("sweep", "two-moons", "--learner", "1nn", "--m", "4,8", "--splits", 9, "--table", tmp_path / name).code
            == 0
        )
    brief, whole = ((tmp_path / name).read_text().splitlines()[0] for name in ("a.md", "a.csv"))
    assert "| test risk |" in brief and brief.count("|") - 1 < whole.count(",")


@pytest.mark.parametrize(
    "arguments",
    [
        "check --figure a.pdf --table a.plot-data.csv",
        "check --figure a.pdf --table new/../A.plot-data.csv",
        "check --table a.tex --bib link.bib",
        "check --out a.tex --table a.tex",
        "check --out a.tex/run --table a.tex",
        "predict --figure a.png --out a.plot-data.csv",
    ],
)
def test_two_outputs_never_share_a_path(cli, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    (link := tmp_path / "link.bib").symlink_to("a.tex")
    outcome = cli(*arguments.split(), "two-moons")
    assert outcome.code == 2 and "must not share a path" in outcome.err and list(tmp_path.iterdir()) == [link]


def test_a_table_may_go_into_the_folder_of_its_run(cli, tmp_path):
    assert cli(*CHECK, "--out", tmp_path / "run", "--table", tmp_path / "run" / "a.tex").code == 0


def test_the_path_of_a_figures_data_is_checked_before_the_work(cli, tmp_path):
    (tmp_path / "a.plot-data.csv").mkdir()
    outcome = cli(*CHECK, "--figure", tmp_path / "a.pdf")
    assert outcome.code == 2 and "not a writable file" in outcome.err and "Read" not in outcome.err


def test_a_write_that_runs_out_of_room_keeps_the_earlier_file(cli, tmp_path):
    arguments = ["predict", "two-moons", "--learner", "1nn", "--out", file := tmp_path / "labels.csv"]
    assert cli(*arguments).code == 0
    earlier = file.read_bytes()
    done = subprocess.run(
        [sys.executable, "-B", "-m", "boundlab", *arguments],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2 and str(file) in done.stderr
    assert file.read_bytes() == earlier and list(tmp_path.iterdir()) == [file]
