import gc
import json
import os
from dataclasses import dataclass

import pytest
from hypothesis import settings

from boundlab.cli.main import main

# The tests share the cores by process, and more threads would only compete. Workers and subprocesses inherit this.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

# Full collections go through every library's objects, and would take a tenth of the time. Young ones stay as they are.
gc.set_threshold(*gc.get_threshold()[:2], 1000)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # for the full collections that libraries ask for


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run the command in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run
