"""Hard inputs with answers that were worked out apart from the library. data/cases.json says how."""

import json
import runpy
from pathlib import Path

import numpy as np

DATA = Path(__file__).parent / "data"
CASES = json.loads((DATA / "cases.json").read_text())["cases"]


def published(experiment):
    """The values from a paper that a script of the gallery holds."""
    script = runpy.run_path(str(Path(__file__).parents[1] / "experiments" / f"{experiment}.py"))
    return np.genfromtxt(script["PUBLISHED"].splitlines(), delimiter=",", names=True)
