"""`boundlab graph`."""

from typing import Annotated

import typer

import boundlab as bl
from boundlab.cli.learner_options import LearnerOptions
from boundlab.cli.options import Labeled, Train, refuse_unused
from boundlab.cli.output import AsJson, emit_json
from boundlab.cli.pool_options import PoolOptions, PoolSource


def graph(
    source: PoolSource,
    *,
    m: Labeled = None,
    max_sweeps: Annotated[int | None, "Also run the learner's iteration, up to this many sweeps."] = None,
    train: Train = None,
    as_json: AsJson = False,
    learner_options: LearnerOptions,
    pool_options: PoolOptions,
) -> None:
    """Diagnose a learner's graph.

    Shows its components, the rows that no label reaches, and how fast labels spread.
    """
    if max_sweeps is None:
        refuse_unused({"train": train}, "the iteration. Add --max-sweeps, or leave it out")
    learner = learner_options.build()
    if not hasattr(learner, "graph"):
        raise bl.InputError(f"The {learner_options.learner} learner has no graph.")
    pool = pool_options.load(source, needs_labels=max_sweeps is not None)
    results: dict[str, bl.Connectivity | bl.Trace] = {"connectivity": bl.connectivity(pool, learner.graph, m=m)}
    if max_sweeps is not None:
        results["iteration"] = bl.propagate(pool, learner, train=train, max_sweeps=max_sweeps)
    if as_json:
        emit_json({name: result.to_dict() for name, result in results.items()})
    else:
        typer.echo("\n".join(map(str, results.values())))
