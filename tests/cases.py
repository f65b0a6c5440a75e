"""Hard inputs with answers that were worked out apart from the library. data/cases.json says how."""

import json
from pathlib import Path

DATA = Path(__file__).parent / "data"
PUBLISHED = Path(__file__).parents[1] / "experiments" / "data"
CASES = json.loads((DATA / "cases.json").read_text())["cases"]
