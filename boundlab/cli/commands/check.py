"""`boundlab check`."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

import boundlab as bl
from boundlab.cli.learner_options import LearnerOptions
from boundlab.cli.options import FitSize, Uniform, comma_separated, refuse_unused, whole, with_option_groups
from boundlab.cli.output import AsJson, Everything, Route, emit
from boundlab.cli.output_files import BibPath, FigureOptions, TablePath, write_bibliography, write_table
from boundlab.cli.pool_options import PoolOptions, PoolSources
from boundlab.cli.run_options import DesignOptions, RunOptions, Splits
from boundlab.cli.user_files import bounds_listed

app = typer.Typer()


@app.command()
@with_option_groups
def check(
    sources: PoolSources,
    *,
    m: Annotated[str | None, typer.Option("--m", help="The number of labeled points, or several: 50,100.")] = None,
    design_options: DesignOptions,
    delta: Annotated[str, typer.Option(help="The failure probability, or several: 0.01,0.05.")] = "0.05",
    bounds: Annotated[str | None, typer.Option(help="Only these bounds, such as serfling,mine.py:ours.")] = None,
    reference: Annotated[
        str | None,
        typer.Option(help="The reference class of a bound, such as stumps.  [default: a cluster tree]"),
    ] = None,
    fit_size: FitSize = None,
    uniform: Uniform = False,
    splits: Splits = "10000",
    run_options: RunOptions,
    route: Route = None,
    everything: Everything = False,
    as_json: AsJson = False,
    figure_options: FigureOptions,
    table: TablePath = None,
    bib: BibPath = None,
    learner_options: LearnerOptions,
    pool_options: PoolOptions,
) -> None:
    """Test the bounds against a learner on random splits.

    Several pools, or a list for --learner, --m, --per-class or --delta, make a study of all their combinations.
    """
    from boundlab.core.checks import choice

    learners = learner_options.build_each(comma_separated(learner_options.learner))
    sizes, deltas = [None] if m is None else _listed(m, whole, "--m"), _listed(delta, _number, "--delta")
    designs: list[Any] = design_options.designs() or [None]
    if route is not None:
        choice("--route", route, [str(each) for each in bl.Route if not each.tests_whole_class])
    study = max(map(len, (sources, learners, sizes, deltas, designs))) > 1
    if not study:
        refuse_unused({"route": route}, "a study, over several pools, learners, m or delta")

    def given(values: list[Any]) -> Any:
        return values if len(values) > 1 else values[0]

    result = bl.check(
        pool_options.load_each(sources) if study else pool_options.load(sources[0]),
        learners if study else given(list(learners.values())),
        m=given(sizes),
        design=given(designs),
        delta=given(deltas),
        bounds=None if bounds is None else bounds_listed(bounds),
        reference=reference,
        fit_size=fit_size,
        uniform=uniform,
        **run_options.keywords(splits),
    )
    result = result.showing(route=route) if isinstance(result, bl.Study) else result
    emit(result.in_full() if everything else result, as_json)
    figure_options.write(result)
    write_table(result, table)
    write_bibliography(result, bib)


def _listed(text: str, parse: Callable[[str], Any], option: str) -> list[Any]:
    try:
        return [parse(item) for item in comma_separated(text) or [text]]
    except typer.BadParameter as error:
        raise typer.BadParameter(error.message, param_hint=f"'{option}'") from None


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise typer.BadParameter(f"expected a number, such as 0.05; got {text!r}.") from None
