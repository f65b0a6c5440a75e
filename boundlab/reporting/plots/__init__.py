"""One module for each kind of result, named after its class: FixedPoint is drawn by fixed_point.py.

A module has `draw(result, ax, **options)`. It may have `layout(result, inches, **options)`, which gives keywords
for `figure` at that width, and `data(result, **options)`, the numbers drawn, where `result.to_frame()` is not that.
"""

import importlib
import pkgutil
import re
from types import ModuleType
from typing import TYPE_CHECKING, Any

from boundlab.core.errors import InputError
from boundlab.reporting.figures import figure
from boundlab.reporting.venues import width_in_inches

if TYPE_CHECKING:
    import pandas as pd


def plot(result: Any, ax: Any = None, *, venue: str = "icml", width: str | float = "column", **options: Any) -> Any:
    """Draw a result on your own axes, or on a new figure of the venue's size. Returns the axes."""
    module = _module_for(result)
    if ax is None:
        inches = width_in_inches(venue, width)
        _, ax = figure(venue, width, **(module.layout(result, inches, **options) if hasattr(module, "layout") else {}))
    module.draw(result, ax, **options)
    return ax


def plotted_data(result: Any, **options: Any) -> "pd.DataFrame":
    """The numbers that `plot` draws."""
    module = _module_for(result)
    return module.data(result, **options) if hasattr(module, "data") else result.to_frame()


def _module_for(result: Any) -> ModuleType:
    drawn = [module.name for module in pkgutil.iter_modules(__path__)]
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type(result).__name__).lower()
    if name not in drawn:
        kinds = ", ".join(kind.title().replace("_", "") for kind in drawn)
        raise InputError(f"plot draws one of {kinds}; got {type(result).__name__}. For your own, use bl.figure().")
    return importlib.import_module(f"{__name__}.{name}")
