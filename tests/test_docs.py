import doctest
import re
import runpy
import shlex
import sys
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(python|pycon|console)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_examples_run_and_print_what_the_page_shows(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = types.ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)
    lenient = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    for language, text in blocks(page):
        if language == "python":
            exec(compile(text, page.name, "exec", dont_inherit=True), vars(module))
        elif language == "pycon":
            examples = doctest.DocTestParser().get_doctest(text, {}, page.name, None, 0)
            examples.globs = vars(module)
            assert not doctest.DocTestRunner(optionflags=lenient).run(examples, clear_globs=False).failed
        else:
            for command, shown in re.findall(r"^\$ boundlab (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                outcome = cli(*shlex.split(command))
                assert outcome.code != 2, outcome.err
                assert not shown.strip() or doctest.OutputChecker().check_output(shown, outcome.out, lenient), (
                    outcome.out
                )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([\w./-]+\.\w+)(?:#[\w-]+)?\)", page.read_text())
    assert not [target for target in targets if not (page.parent / target).resolve().exists()]


def test_the_page_of_bounds_is_the_catalog():
    page = runpy.run_path(str(ROOT / "docs" / "make_bounds.py"))["page"]()
    assert page == (ROOT / "docs" / "bounds.md").read_text(), "run: python docs/make_bounds.py"


def test_the_gallery_shows_every_experiment():
    gallery = (ROOT / "docs" / "gallery.md").read_text()
    assert not [script.name for script in (ROOT / "experiments").glob("*.py") if script.name not in gallery]
