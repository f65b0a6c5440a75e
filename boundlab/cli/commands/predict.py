"""`boundlab predict`."""

import typer

import boundlab as bl
from boundlab.cli.learner_options import LearnerOptions
from boundlab.cli.options import Seed, Train
from boundlab.cli.output import AsJson, emit_json, remark
from boundlab.cli.output_files import FigureOptions, LabelsPath, write_text
from boundlab.cli.pool_options import PoolOptions, PoolSource, training_split


def predict(
    source: PoolSource,
    *,
    train: Train = None,
    out: LabelsPath = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    learner_options: LearnerOptions,
    pool_options: PoolOptions,
    figure_options: FigureOptions,
) -> None:
    """Label the unlabeled rows of a pool.

    Prints CSV, unless --out or --figure is given: row (from 0), label, a score for each class, and a flag.
    """
    learner = learner_options.build()
    pool = pool_options.load(source)
    if figure_options.figure:
        bl.reporting.plane(pool)
    prediction = bl.predict(pool, learner, train=training_split(pool, train), seed=seed)
    remark(prediction)
    if out:
        write_text(bl.reporting.csv_text(bl.reporting.written_frame(prediction)), out)
    if as_json:
        emit_json(bl.reporting.prediction_record(prediction))
    elif not (out or figure_options.figure):
        typer.echo(bl.reporting.csv_text(bl.reporting.written_frame(prediction)), nl=False)
    figure_options.write(prediction)
