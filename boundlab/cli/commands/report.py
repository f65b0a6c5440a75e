"""`boundlab report` and `replay`: the commands that read a stored run."""

from typing import Annotated

import typer

import boundlab as bl
from boundlab.cli.learner_options import LearnerOptions
from boundlab.cli.options import refuse_unused, with_option_groups
from boundlab.cli.output import AsJson, Everything, Route, emit
from boundlab.cli.output_files import BibPath, FigureOptions, TablePath, write_bibliography, write_table
from boundlab.cli.pool_options import PoolOptions, PoolSource
from boundlab.cli.run_options import StoredFolder

app = typer.Typer()


@app.command()
@with_option_groups
def report(
    folder: StoredFolder,
    *,
    route: Route = None,
    everything: Everything = False,
    as_json: AsJson = False,
    figure_options: FigureOptions,
    table: TablePath = None,
    bib: BibPath = None,
) -> None:
    """Print, draw and tabulate a stored run. It needs no pool, and simulates nothing."""
    stored = bl.load_run(folder)
    if isinstance(stored, bl.Study):
        stored = stored.showing(route=route)
    else:
        refuse_unused({"route": route}, f"a study, and {folder} holds none")
    result = stored if isinstance(stored, bl.Result) else bl.summarize(stored)
    emit(result.in_full() if everything and isinstance(result, bl.Report | bl.Study) else result, as_json)
    figure_options.write(result)
    write_table(result, table)
    write_bibliography(result, bib)


@app.command()
@with_option_groups
def replay(
    folder: StoredFolder,
    source: PoolSource,
    *,
    split: Annotated[int, typer.Option(help="Which split, counted from 0.")],
    holdout: Annotated[
        bool, typer.Option("--holdout", help="Replay the hold-out fit, not the fit on all labels.")
    ] = False,
    as_json: AsJson = False,
    learner_options: LearnerOptions,
    pool_options: PoolOptions,
) -> None:
    """Fit one split of a stored run again. Name the pool and the learner as when it was made."""
    learner = learner_options.build()
    emit(bl.replay(folder, pool_options.load(source), learner, split=split, holdout=holdout), as_json)
