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
