import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import boundlab

PROGRAM = """
import logging, sys
logging.basicConfig(level=logging.INFO, stream=sys.stdout, format="%(message)s")
import boundlab
from boundlab.simulation.draws import split_seeds
import numpy
print(boundlab.__file__, len(split_seeds(numpy.uint64(1), 0, 3)))
"""


@pytest.fixture
def run_from_unwritable_install(tmp_path):
    """A file where each cache folder would go blocks it even for the superuser."""
    install = tmp_path / "install"
    shutil.copytree(Path(boundlab.__file__).parent, install / "boundlab", ignore=shutil.ignore_patterns("__pycache__"))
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
