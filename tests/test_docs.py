"""Run the examples in the manual.

The blocks of a page run in order, in one empty folder and one namespace.

- A `python` block is executed. If its first line is `# NAME.py`, it is also saved under that name, for commands.
- A `pycon` block is a doctest.
- In a `console` block, the output of `$ boundlab ...` and `$ cat FILE` is compared with the lines below it, if any.
- A page that shows `images/NAME.png` must draw NAME.png in its examples. To replace the images with what the examples
  draw now, run `UPDATE_IMAGES=1 pytest tests/test_docs.py`.
"""

import doctest
import os
import re
import runpy
import shlex
import shutil
import sys
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LENIENT = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def page_id(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


def blocks(page):
    return re.findall(r"^```(python|pycon|console)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def run_python(text, page, namespace):
    if named := re.match(r"# (\w+\.py)\n", text):
        Path(named[1]).write_text(text)
    exec(compile(text, page.name, "exec", dont_inherit=True), namespace)


def run_doctest(text, page, namespace):
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, None, 0)
    examples.globs = namespace
    assert not doctest.DocTestRunner(optionflags=LENIENT).run(examples, clear_globs=False).failed


def run_console(text, cli):
    for program, arguments, shown in re.findall(r"^\$ (boundlab|cat) (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
        if program == "cat":
            printed = Path(arguments).read_text()
        else:
            outcome = cli(*shlex.split(arguments))
            assert outcome.code != 2, outcome.err
            printed = outcome.out
        assert not shown.strip() or doctest.OutputChecker().check_output(shown, printed, LENIENT), printed


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=page_id)
def test_the_examples_run_and_print_what_the_page_shows(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = types.ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)
    for language, text in blocks(page):
        if language == "python":
            run_python(text, page, vars(module))
        elif language == "pycon":
            run_doctest(text, page, vars(module))
        else:
            run_console(text, cli)
    for image in re.findall(r"\]\((images/[\w-]+\.png)\)", page.read_text()):
        drawn = tmp_path / Path(image).name
        assert drawn.is_file(), f"No example on the page draws {drawn.name}"
        if os.environ.get("UPDATE_IMAGES"):
            shutil.copyfile(drawn, page.parent / image)


@pytest.mark.parametrize("example", ["$ boundlab --version\nanother\n", "$ boundlab show nothing\n"])
def test_a_wrong_console_example_fails(example, cli):
    with pytest.raises(AssertionError):
        run_console(example, cli)


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([\w./-]+\.\w+)(?:#[\w-]+)?\)", page.read_text())
    assert not [target for target in targets if not (page.parent / target).resolve().exists()]


def test_the_page_of_bounds_is_the_catalog():
    page = runpy.run_path(str(ROOT / "docs" / "make_bounds.py"))["page"]()
    assert page == (ROOT / "docs" / "bounds.md").read_text(), "run: python docs/make_bounds.py"
