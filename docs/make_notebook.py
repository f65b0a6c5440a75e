"""Run new_bound.ipynb, and store its outputs in it, so that the site and the repository show them."""

import tempfile
from pathlib import Path

import nbclient
import nbformat

NOTEBOOK = Path(__file__).with_name("new_bound.ipynb")


def executed() -> nbformat.NotebookNode:
    """The notebook with fresh outputs, and nothing that tells of this machine or this run."""
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    with tempfile.TemporaryDirectory() as folder:  # for the files that it saves
        nbclient.execute(notebook, cwd=folder, record_timing=False, coalesce_streams=True)
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "python"}
    return notebook


if __name__ == "__main__":
    nbformat.write(executed(), NOTEBOOK)
