import re
import runpy
from pathlib import Path

import pytest

pytest.importorskip("ipykernel", reason="the notebook needs the extra `test`")
pytest.importorskip("nbclient", reason="the notebook needs the extra `test`")
nbformat = pytest.importorskip("nbformat")

NOTEBOOK = Path(__file__).parents[1] / "docs" / "new_bound.ipynb"


def shown(notebook):
    """For each cell of code, the text that it shows. A figure counts as one word, as its bytes vary with matplotlib."""
    texts = {}
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            text = "<figure>" if "image/png" in data else output.get("text") or data["text/plain"]
            texts[cell.id] = texts.get(cell.id, "") + text
    return texts


def test_the_notebook_runs_and_shows_what_is_stored_in_it():
    fresh = shown(runpy.run_path(str(NOTEBOOK.with_name("make_notebook.py")))["executed"]())
    assert fresh == shown(nbformat.read(NOTEBOOK, as_version=4)), "run: python docs/make_notebook.py"
    # What its prose says of the results
    assert "probability" in fresh["refute-draft"] and "not refuted" in fresh["ours"]
    assert fresh["study"] == "holds\n"
    assert fresh["compare"] == fresh["figure"] == "<figure>"
    assert r"\begin{tabular}" in fresh["table"] and "Ours" in fresh["table"]


def test_the_stored_notebook_tells_nothing_of_a_machine():
    without_images = re.sub(r'"image/png": "[^"]*"', "", NOTEBOOK.read_text(encoding="utf-8"))
    assert not re.findall(r"/(?:home|Users|tmp|root|usr|var)/|site-packages|0x[0-9a-f]{6}|iopub", without_images)
