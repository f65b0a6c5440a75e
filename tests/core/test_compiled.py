import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import boundlab
from boundlab.core.source_digest import syntax_tree

PROGRAM = """
import logging, sys
logging.basicConfig(level=logging.INFO, stream=sys.stdout, format="%(message)s")
import boundlab
from boundlab.simulation.draws import split_seeds
import numpy
print(boundlab.__file__, len(split_seeds(numpy.uint64(1), 0, 3)))
"""


@pytest.fixture
def install(tmp_path):
    folder = tmp_path / "install"
    shutil.copytree(Path(boundlab.__file__).parent, folder / "boundlab", ignore=shutil.ignore_patterns("__pycache__"))
    return folder


@pytest.fixture
def run_from_unwritable_install(install):
    """A file where each cache folder would go blocks it even for the superuser."""
    (install / "boundlab" / "simulation" / "__pycache__").touch()

    def run(home):
        environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
        environment |= {"HOME": str(home), "XDG_CACHE_HOME": str(home)}
        printed = subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=install, env=environment, text=True)
        assert str(install) in printed and printed.endswith(" 3\n")
        return printed

    return run


def test_compilation_is_announced_once_and_cached_in_the_home_folder(run_from_unwritable_install, tmp_path):
    assert "Compiling" in run_from_unwritable_install(tmp_path / "home")
    assert "Compiling" not in run_from_unwritable_install(tmp_path / "home")


def test_it_works_with_nowhere_to_cache(run_from_unwritable_install, tmp_path):
    (tmp_path / "file").touch()
    assert "Compiling" in run_from_unwritable_install(tmp_path / "file")


def write_chain(install, statement, name):
    """A compiled caller, whose helper in a second file reads a constant from a third."""
    core, decorator = install / "boundlab" / "core", "from boundlab.core.compiled import compiled"
    (core / "constant.py").write_text("VALUE = 1")
    (core / "helper.py").write_text(f"{decorator}\n{statement}\nhelper = compiled(lambda: {name})")
    (core / "caller.py").write_text(f"{decorator}\nfrom .helper import helper\ncaller = compiled(lambda: helper())")
    return core / "constant.py"


def call(install, first=""):
    """The caller's value in a new process, and whether it came from the cache."""
    program = f"{first}\nfrom boundlab.core.caller import caller\nprint(caller(), bool(caller.stats.cache_hits))"
    return subprocess.check_output([sys.executable, "-B", "-c", program], cwd=install, text=True).strip()


@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("from boundlab.core.constant import VALUE", "VALUE"),
        ("from boundlab.core import constant", "constant.VALUE"),
        ("import boundlab.core.constant as constant", "constant.VALUE"),
    ],
)
@pytest.mark.lengthy
def test_an_edit_two_imports_away_is_compiled_and_an_unrelated_one_is_not(install, statement, name):
    constant = write_chain(install, statement, name)
    assert call(install) == "1 False"
    constant.write_text("VALUE = 2")
    assert call(install) == "2 False"
    (install / "boundlab" / "cli" / "main.py").write_text("")
    assert call(install) == "2 True"


def test_a_process_that_loaded_the_old_source_does_not_cache_it_as_the_new(install):
    constant = write_chain(install, "from boundlab.core.constant import VALUE", "VALUE")
    edit = f"import boundlab.core.constant, numba, pathlib; pathlib.Path({str(constant)!r}).write_text('VALUE = 2')"
    assert call(install, first=edit) == "1 False"
    assert call(install) == "2 False"


def test_the_users_own_numba_code_is_left_alone():
    program = """
import logging, numba, boundlab.core.compiled
logging.basicConfig(level=logging.INFO)
print(numba.njit(eval("lambda x: x * x", {}))(2.0))  # it has no module, like those of sympy.lambdify
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("4.0\n", "")


def test_source_is_parsed_by_many_threads_at_once():
    class Finalized:
        """Its finalizer gives the other threads their turn in the middle of a parse."""

        def __init__(self):
            self.cycle = self

        def __del__(self):
            time.sleep(1e-4)

    def parse(depth):
        Finalized()
        return len(syntax_tree("x = [[[[1]]]]\n" * 300).body) if depth == 0 else parse(depth - 1)

    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(parse, range(64))) == {300}
