"""A script of the gallery works alone: it needs no other file, writes to the current folder, and says what it wrote."""

import re
import runpy
import shutil
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure

import boundlab as bl

ROOT = Path(__file__).parents[1]
SCRIPTS = sorted((ROOT / "experiments").glob("*.py"))
MAIN = 'if __name__ == "__main__":'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def small_study():
    return bl.check("two-moons", bl.NearestNeighbor(), m=[20, 40], splits=5, bounds="serfling")


def test_the_gallery_shows_every_experiment():
    gallery = (ROOT / "docs" / "gallery.md").read_text()
    assert SCRIPTS and not [script.name for script in SCRIPTS if script.name not in gallery]


def test_no_script_looks_for_a_file_beside_it():
    assert not [script.name for script in SCRIPTS if re.search(r"__file__|\.\./|data/", script.read_text())]


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_a_script_writes_to_the_current_folder_and_names_the_files(script, folder, small_study, capsys, monkeypatch):
    """The computing and the drawing are slow, and are left out."""
    definitions, main = script.read_text().split(MAIN)
    names = {"__name__": "__main__"}
    exec(definitions, names)
    saved = pd.read_csv(ROOT / "paper_figures" / f"{script.stem}.plot-data.csv")
    found = saved if "draw" in names else small_study
    names |= {"compute": lambda: found, "crossings": lambda: saved, "draw": lambda table: Figure((1, 1))}
    monkeypatch.setattr(bl, "plot", lambda study, **options: Figure((1, 1)))
    exec(MAIN + main, names)

    written = {path.name for path in folder.iterdir()}
    assert written == {path.name for path in (ROOT / "paper_figures").glob(f"{script.stem}.*")}
    assert written == set(re.findall(r"\w+\.[\w.-]+", capsys.readouterr().out.partition("Wrote")[2]))


def test_the_manuals_curve_goes_into_a_downloaded_script(folder):
    section = (ROOT / "docs" / "compare.md").read_text().partition("### Add your curve")[2]
    curve = re.search(r"```python\n(.*?)```", section, re.DOTALL)[1]
    script = Path(shutil.copy(ROOT / "experiments" / "begin_pac_bayes.py", folder))
    edited = re.sub(r"^OWN = .*", lambda _: curve + "POOLS = (200, 500)", script.read_text(), flags=re.MULTILINE)
    script.write_text(edited)
    names = runpy.run_path(str(script), run_name="__main__")

    table = pd.read_csv("begin_pac_bayes.plot-data.csv")
    assert table.query("name == 'Ours'").value.iloc[0] == pytest.approx(0.747, abs=5e-4)
    assert table.published.count() == 60
    assert "Ours" in [text.get_text() for text in names["draw"](table).legends[0].get_texts()]
