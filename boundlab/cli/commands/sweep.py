"""`boundlab sweep`."""

from typing import Annotated

import typer

import boundlab as bl
from boundlab.cli.learner_options import LearnerOptions
from boundlab.cli.options import comma_separated
from boundlab.cli.output import AsJson, emit
from boundlab.cli.output_files import FigureOptions, TablePath, write_table
from boundlab.cli.pool_options import PoolOptions, PoolSources
from boundlab.cli.run_options import DesignOptions, RunOptions, Splits, Vary, listed_values, parameter_grid


def sweep(
    sources: PoolSources,
    *,
    m: Annotated[str | None, "The numbers of labeled points, such as 10,20,50."] = None,
    design_options: DesignOptions,
    vary: Vary = None,
    baseline: Annotated[bool, typer.Option(help="Compare each learner with its supervised baseline.")] = True,
    splits: Splits = "1000",
    run_options: RunOptions,
    as_json: AsJson = False,
    figure_options: FigureOptions,
    table: TablePath = None,
    rows: Annotated[bool, "Give --table a row for each split, not for each run."] = False,
    learner_options: LearnerOptions,
    pool_options: PoolOptions,
) -> None:
    """Compare learners on the same splits. --learner takes several, such as harmonic,spreading; so does --per-class."""
    if rows and table is None:
        raise bl.InputError("--rows says what --table writes. Add --table FILE.csv.")
    learners = learner_options.build_each(comma_separated(learner_options.learner))
    grid = parameter_grid(vary)
    found = bl.sweep(
        pool_options.load_each(sources),
        learners,
        m=None if m is None else listed_values(m),
        design=design_options.designs(),
        grid=grid,
        baseline=baseline,
        **run_options.keywords(splits),
    )
    summary = bl.summarize(found)
    emit(summary, as_json)
    figure_options.write(summary)
    write_table(found if rows else summary, table)
