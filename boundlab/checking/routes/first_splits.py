"""A costly measurement is made on the first splits of a run only. They are as fair a sample as all of them."""

from dataclasses import replace

from boundlab.simulation.run import Run
from boundlab.simulation.splits import Splits


def first_splits(splits: Splits, count: int) -> Splits:
    """An enumeration is never cut short."""
    return splits if splits.exhaustive else splits.at_most(count)


def on_splits_of(shorter: Run, run: Run) -> Run:
    columns = {name: values[: len(shorter)] for name, values in run.columns.items()}
    return replace(run, splits=shorter.splits, columns=columns)
