"""`boundlab predict`."""

from pathlib import Path
from typing import Annotated

import typer

import boundlab as bl
from boundlab.cli.files import FigureOptions
from boundlab.cli.learner_options import LearnerOptions
from boundlab.cli.options import Seed, with_option_groups
from boundlab.cli.output import AsJson, emit_json, remark
from boundlab.cli.pool_options import PoolOptions, PoolSource
from boundlab.core import paths

app = typer.Typer()


@app.command()
@with_option_groups
def predict(
    source: PoolSource,
    *,
    train: Annotated[str | None, typer.Option(help="Learn from this named split, and predict all other rows.")] = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", help="Write the predictions to this .csv file.")] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    learner_options: LearnerOptions,
    pool_options: PoolOptions,
    figure_options: FigureOptions,
) -> None:
    """Label the unlabeled rows of a file. Prints CSV: row (from 0), label, a score for each class, and a flag."""
    out = out and paths.output_path("file of predictions", out, [".csv"])
    for output in (out, figure_options.figure and paths.data_beside(figure_options.figure)):
        paths.keep_inputs(output, [source, pool_options.labels])
    learner = learner_options.build()
    pool = pool_options.load(source)
    if figure_options.figure:
        bl.reporting.plane(pool)
    if train is None and (train := pool.marked_for_training):
        remark(f"Every row has a label, so only the split {train!r} is learned from.")
    prediction = bl.predict(pool, learner, train=train, seed=seed)
    remark(prediction)
    if out:
        paths.write(out, bl.reporting.csv_text(bl.reporting.written_frame(prediction)).encode())
        remark(f"Wrote {out}")
    if as_json:
        emit_json(bl.reporting.prediction_record(prediction))
    elif not out:
        typer.echo(bl.reporting.csv_text(bl.reporting.written_frame(prediction)), nl=False)
    figure_options.write(prediction)
