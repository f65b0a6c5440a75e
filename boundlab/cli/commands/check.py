"""`boundlab check`."""

from typing import Annotated

import typer

import boundlab as bl
from boundlab.cli.learner_options import LearnerOptions
from boundlab.cli.options import Delta, FitSize, Labeled, Uniform, with_option_groups
from boundlab.cli.output import AsJson, Everything, emit
from boundlab.cli.output_files import BibPath, FigureOptions, TablePath, write_bibliography, write_table
from boundlab.cli.pool_options import PoolOptions, PoolSource
from boundlab.cli.run_options import DesignOptions, RunOptions, Splits
from boundlab.cli.user_files import bounds_listed

app = typer.Typer()


@app.command()
@with_option_groups
def check(
    source: PoolSource,
    *,
    m: Labeled = None,
    design_options: DesignOptions,
    delta: Delta = 0.05,
    bounds: Annotated[str | None, typer.Option(help="Only these bounds, such as serfling,mine.py:ours.")] = None,
    reference: Annotated[
        str | None, typer.Option(help="A class such as stumps, to reach the fit through.  [default: a cluster tree]")
    ] = None,
    fit_size: FitSize = None,
    uniform: Uniform = False,
    splits: Splits = "10000",
    run_options: RunOptions,
    everything: Everything = False,
    as_json: AsJson = False,
    figure_options: FigureOptions,
    table: TablePath = None,
    bib: BibPath = None,
    learner_options: LearnerOptions,
    pool_options: PoolOptions,
) -> None:
    """Test the bounds against a learner on random splits."""
    learner = learner_options.build()
    report = bl.check(
        pool_options.load(source),
        learner,
        m=m,
        design=design_options.design(),
        delta=delta,
        bounds=None if bounds is None else bounds_listed(bounds),
        reference=reference,
        fit_size=fit_size,
        uniform=uniform,
        **run_options.keywords(splits),
    )
    emit(report.in_full() if everything else report, as_json)
    figure_options.write(report)
    write_table(report, table)
    write_bibliography(report, bib)
