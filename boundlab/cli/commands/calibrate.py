"""`boundlab calibrate`."""

from typing import Annotated

import typer

import boundlab as bl
from boundlab.cli.learner_options import LearnerOptions
from boundlab.cli.options import Delta, Seed, comma_separated
from boundlab.cli.output import AsJson, emit
from boundlab.cli.output_files import FigureOptions, TablePath, write_table
from boundlab.cli.pool_options import PoolOptions, PoolSources
from boundlab.cli.run_options import Jobs, count_or_name
from boundlab.cli.user_files import bound_named


def calibrate(
    rate: Annotated[
        str,
        typer.Argument(
            metavar="RATE", help="A rate from `boundlab list`, a formula that uses `constant`, or file.py:name."
        ),
    ],
    sources: PoolSources,
    *,
    m: Annotated[str, "The numbers of labeled points, such as 10,20,50."],
    delta: Delta = 0.05,
    splits: Annotated[str, "How many splits to draw for each pool and size, or 'all'."] = "2000",
    seed: Seed = 0,
    jobs: Jobs = None,
    as_json: AsJson = False,
    figure_options: FigureOptions,
    table: TablePath = None,
    learner_options: LearnerOptions,
    pool_options: PoolOptions,
) -> None:
    """Measure the constant that a rate needs, and its exponent in m."""
    learner = learner_options.build()
    found = bl.calibrate(
        bound_named(rate),
        pool_options.load_each(sources),
        learner,
        m=comma_separated(m),
        delta=delta,
        splits=count_or_name(splits),
        seed=seed,
        jobs=jobs,
        progress=True,
    )
    emit(found, as_json)
    figure_options.write(found)
    write_table(found, table)
