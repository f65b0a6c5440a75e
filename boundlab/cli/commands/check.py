"""`boundlab check`."""

from typing import Annotated

import typer

import boundlab as bl
from boundlab.cli.learner_options import LearnerOptions
from boundlab.cli.options import Delta, Labeled, Seed, comma_separated, with_option_groups
from boundlab.cli.output import AsJson, emit
from boundlab.cli.pool_options import PoolOptions, PoolSource

app = typer.Typer()


@app.command()
@with_option_groups
def check(
    source: PoolSource,
    *,
    m: Labeled = None,
    splits: Annotated[str, typer.Option(help="A count, 'all', or the name of one of the pool's splits.")] = "10000",
    delta: Delta = 0.05,
    seed: Seed = 0,
    bounds: Annotated[str | None, typer.Option(help="Only these bounds, such as serfling,growth.")] = None,
    fit_size: Annotated[int | None, typer.Option(help="Labels that a hold-out fits on.  [default: half]")] = None,
    uniform: Annotated[bool, typer.Option("--uniform", help="Affirm that named splits are uniform draws.")] = False,
    as_json: AsJson = False,
    learner_options: LearnerOptions,
    pool_options: PoolOptions,
) -> None:
    """Test the bounds against a learner on random splits of a pool."""
    learner = learner_options.build()
    report = bl.check(
        pool_options.load(source),
        learner,
        m=m,
        delta=delta,
        splits=int(splits) if splits.lstrip("-").isdecimal() else splits,
        seed=seed,
        bounds=None if bounds is None else comma_separated(bounds),
        fit_size=fit_size,
        uniform=uniform,
        progress=True,
    )
    emit(report, as_json)
