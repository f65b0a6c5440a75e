"""Keep a command's outputs from replacing its inputs or each other."""

import os
from collections.abc import Mapping
from itertools import permutations
from pathlib import Path
from typing import Any

from boundlab.core import paths
from boundlab.core.errors import InputError

_OUTPUT_OPTIONS = ("out", "figure", "table", "bib")


def refuse_collisions(options: Mapping[str, Any]) -> None:
    """Check the values of all of a command's options, before it starts work."""
    outputs = {f"--{name}": options[name] for name in _OUTPUT_OPTIONS if options.get(name)}
    if "--figure" in outputs:
        outputs["the data of --figure"] = paths.data_beside(outputs["--figure"])

    inputs = _input_files(options)
    for output in outputs.values():
        if output.exists() and any(map(output.samefile, inputs)):
            raise InputError(f"An output must not replace an input, and {output} is both. Give it another name.")

    for (name, path), (other_name, other) in permutations(outputs.items(), 2):
        place, other_place = _place(path), _place(other)
        used_as_folder = place in other_place.parents and name != "--out"  # a run's folder may hold its figures
        if place == other_place or used_as_folder:
            raise InputError(
                f"Two outputs must not share a path, and {name} and {other_name} both need {path}. Rename one."
            )


def _input_files(options: Mapping[str, Any]) -> list[str]:
    values = [value for name, value in options.items() if name not in _OUTPUT_OPTIONS]
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    names = [os.path.expanduser(item) for item in items if isinstance(item, str | Path)]
    return [name for name in names if os.path.isfile(name)]


def _place(path: Path) -> Path:
    """The same for all names of one file, also on macOS and Windows, where case does not tell names apart."""
    return Path(str(paths.real(path)).casefold())
