"""`boundlab check`."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

import boundlab as bl
from boundlab.cli.learner_options import LearnerOptions
from boundlab.cli.options import ClaimOptions, FitSize, Uniform, comma_separated, whole
from boundlab.cli.output import AsJson
from boundlab.cli.output_files import BibPath, FigureOptions, TablePath, ViewOptions, write_bibliography, write_table
from boundlab.cli.pool_options import PoolOptions, PoolSources
from boundlab.cli.run_options import DesignOptions, RunOptions, Splits, Vary, parameter_grid
from boundlab.cli.user_files import bounds_listed


def check(
    sources: PoolSources,
    *,
    m: Annotated[str | None, typer.Option("--m", help="The number of labeled points, or several: 50,100.")] = None,
    design_options: DesignOptions,
    vary: Vary = None,
    delta: Annotated[str, typer.Option(help="The failure probability, or several: 0.01,0.05.")] = "0.05",
    bounds: Annotated[str | None, typer.Option(help="Only these bounds, such as serfling,mine.py:ours.")] = None,
    claim_options: ClaimOptions,
    limits: Annotated[
        str | None, typer.Option(metavar="LOW,HIGH", help="A range that holds every value of a formula in expectation.")
    ] = None,
    reference: Annotated[
        str | None,
        typer.Option(help="The reference class of a bound, such as stumps.  [default: a cluster tree]"),
    ] = None,
    fit_size: FitSize = None,
    uniform: Uniform = False,
    deep: Annotated[
        bool, typer.Option("--deep", help="Spend fits on splitting, for lower limits at a delta too small to count.")
    ] = False,
    splits: Splits = "10000",
    run_options: RunOptions,
    view_options: ViewOptions,
    as_json: AsJson = False,
    figure_options: FigureOptions,
    table: TablePath = None,
    bib: BibPath = None,
    learner_options: LearnerOptions,
    pool_options: PoolOptions,
) -> None:
    """Test the bounds against a learner on random splits.

    Several pools, --vary, or a list for --learner, --m, --per-class or --delta make a study of all their combinations.
    """
    learners = learner_options.build_each(comma_separated(learner_options.learner))
    sizes, deltas = [None] if m is None else _listed(m, whole, "--m"), _listed(delta, _number, "--delta")
    designs: list[Any] = design_options.designs() or [None]
    grid = parameter_grid(vary)
    study = bool(grid) or max(map(len, (sources, learners, sizes, deltas, designs))) > 1
    view_options.check(study=study, axes=["m", "per_class", "m/u", "delta", "ln(1/delta)", *grid, "pool", "learner"])

    def given(values: list[Any]) -> Any:
        return values if len(values) > 1 else values[0]

    result = bl.check(
        pool_options.load_each(sources) if study else pool_options.load(sources[0]),
        learners if study else given(list(learners.values())),
        m=given(sizes),
        design=given(designs),
        grid=grid,
        delta=given(deltas),
        bounds=_bounds(bounds, claim_options, limits),
        reference=reference,
        fit_size=fit_size,
        uniform=uniform,
        deep=deep,
        **run_options.keywords(splits),
    )
    result = view_options.show(result, as_json, figure_options)
    write_table(result, table)
    write_bibliography(result, bib)


def _bounds(listed: str | None, claim_options: ClaimOptions, limits: str | None) -> list[Any] | None:
    """The options describe the typed formulas. Any other bound has stated its own claim."""
    is_formula = bl.bounds.is_formula
    claim: dict[str, Any] = {name: value for name, value in vars(claim_options).items() if value is not None}
    claim |= {} if limits is None else {"limits": _listed(limits, _number, "--limits")}
    bounds = None if listed is None else bounds_listed(listed)
    if claim and not any(map(is_formula, bounds or [])):
        raise bl.InputError(f"--{min(claim)} describes a typed formula in --bounds, and there is none.")
    return bounds and [bl.formula_bound(each, **claim) if is_formula(each) else each for each in bounds]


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
