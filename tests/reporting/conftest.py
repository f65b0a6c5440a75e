import shutil
import subprocess
from dataclasses import replace

import pytest

import boundlab as bl


@pytest.fixture(scope="session")
def report():
    """Four bounds on a hold-out, and one that does not apply."""
    bounds = ["hoeffding", "hoeffding_fpc", "serfling", "hypergeometric", "stlc_kernel"]
    found = bl.check(bl.moons(120, gap=-0.5, noise=0.25), bl.NearestNeighbor(), m=40, splits=300, bounds=bounds)
    return replace(found, rows=tuple(row for row in found.rows if row.reference is None))


@pytest.fixture
def report_of(report):
    """A report whose rows are Serfling's with some fields changed."""
    return lambda *changes: replace(report, rows=tuple(replace(report["serfling"], **change) for change in changes))


@pytest.fixture
def typeset(tmp_path):
    """Compile a document's body with pdflatex, and BibTeX if there is a .bib. Returns the text of the pages."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-1500:]
        return done.stdout

    def compile_document(body, bibliography=None):
        cited = r"\nocite{*}\bibliographystyle{plain}\bibliography{used}" if bibliography else ""
        preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        (tmp_path / "paper.tex").write_text(f"{preamble}\n{body}\n{cited}\n\\end{{document}}\n", encoding="utf-8")
        pdflatex = ("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex")
        run(*pdflatex)
        if bibliography:
            (tmp_path / "used.bib").write_text(bibliography, encoding="utf-8")
            assert "Warning" not in run("bibtex", "paper")
            run(*pdflatex)
        return run("pdftotext", "-layout", "paper.pdf", "-")

    return compile_document
