"""The commands that run learners on many splits, or read such a run: check, calibrate, sweep, report and replay."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import boundlab as bl
from boundlab.cli.learner_options import LearnerOptions, parsed
from boundlab.cli.options import (
    ClaimOptions,
    Delta,
    FitSize,
    Seed,
    Uniform,
    comma_separated,
    count_or_name,
    refuse_unused,
    size_option,
)
from boundlab.cli.output import AsJson, FigureOptions, PaperOptions, TablePath, ViewOptions, emit, write_table
from boundlab.cli.pool_options import PoolOptions, PoolSource, PoolSources
from boundlab.cli.user_files import bound_named, told_apart

StoredFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A folder that --out made.")]
Splits = Annotated[str, "How many splits to draw, 'all', or the name of one of the pool's splits."]
Vary = Annotated[list[str] | None, "A parameter of the learner and its values, such as sigma=0.1,0.3. May repeat."]
Jobs = Annotated[int | None, "How many workers; -1 is one for each core.  [default: -1; 1 for your own learner]"]


def parameter_grid(options: list[str] | None) -> dict[str, list[Any]]:
    grid = {}
    for option in options or []:
        name, _, values = option.partition("=")
        name = "k" if name == "knn" else name.replace("-", "_")
        if not values or name in grid:
            raise bl.InputError(
                f"--vary names each parameter once, with its values, as in sigma=0.1,0.3; got {option!r}."
            )
        grid[name] = _values(values)
    return grid


def _values(text: str) -> list[Any]:
    values = map(parsed, comma_separated(text) or [text])
    return [int(value) if isinstance(value, float) and value.is_integer() else value for value in values]


def _numbers(option: str, text: str) -> list[Any]:
    values = _values(text)
    if not all(isinstance(value, int | float) for value in values):
        raise bl.InputError(f"{option} must be a number, or several with commas between them; got {text!r}.")
    return values


@dataclass(frozen=True)
class RunOptions:
    seed: Seed = 0
    jobs: Jobs = None
    out: Annotated[Path | None, "Store the run in this folder, or resume the one there."] = None

    def keywords(self, splits: str) -> dict[str, Any]:
        return asdict(self) | {"splits": count_or_name(splits), "progress": True}


@dataclass(frozen=True)
class DesignOptions:
    per_class: Annotated[
        str | None, typer.Option(metavar="N", help="In place of --m, label this many rows of each class.")
    ] = None
    held_out: Annotated[
        int | None, size_option("With --per-class: score on this many more rows, drawn uniformly from the rest.")
    ] = None

    def designs(self) -> "list[bl.PerClass]":
        """One for each number of --per-class."""
        if self.per_class is None:
            refuse_unused({"held_out": self.held_out}, "--per-class. With --m, --fit-size says how many are fitted on")
            return []
        sizes = _numbers("--per-class", self.per_class)
        return [bl.PerClass(size, held_out=self.held_out or 0) for size in sizes]


def check(
    sources: PoolSources,
    *,
    m: Annotated[str | None, "The number of labeled points, or several: 50,100."] = None,
    design_options: DesignOptions,
    vary: Vary = None,
    delta: Annotated[str, "The failure probability, or several: 0.01,0.05."] = "0.05",
    bounds: Annotated[str | None, "Only these bounds, such as serfling,mine.py:ours."] = None,
    claim_options: ClaimOptions,
    limits: Annotated[
        str | None, typer.Option(metavar="LOW,HIGH", help="A range that holds every value of a formula in expectation.")
    ] = None,
    reference: Annotated[
        str | None, "The reference class of a bound, such as stumps.  [default: a cluster tree]"
    ] = None,
    fit_size: FitSize = None,
    uniform: Uniform = False,
    deep: Annotated[bool, "Spend fits on splitting, for lower limits at a delta too small to count."] = False,
    splits: Splits = "10000",
    run_options: RunOptions,
    view_options: ViewOptions,
    as_json: AsJson = False,
    paper_options: PaperOptions,
    learner_options: LearnerOptions,
    pool_options: PoolOptions,
) -> None:
    """Test the bounds against a learner on random splits.

    Several pools, --vary, or a list for --learner, --m, --per-class or --delta make a study of all their combinations.
    """
    learners = learner_options.build_each(comma_separated(learner_options.learner))
    sizes = [None] if m is None else _numbers("--m", m)
    deltas = _numbers("--delta", delta)
    designs: list[Any] = design_options.designs() or [None]
    grid = parameter_grid(vary)
    study = bool(grid) or max(map(len, (sources, learners, sizes, deltas, designs))) > 1
    axes = ["m", "per_class", "m/u", "delta", "ln(1/delta)", *grid, "pool", "learner"]
    view_options.check(study=study, draws_a_report=bool(paper_options.figure), axes=axes)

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
    view_options.show(result, as_json, paper_options)


def _bounds(listed: str | None, claim_options: ClaimOptions, limits: str | None) -> list[Any] | None:
    """The options describe the typed formulas. Any other bound has stated its own claim."""
    is_formula = bl.bounds.is_formula
    claim: dict[str, Any] = {name: value for name, value in vars(claim_options).items() if value is not None}
    claim |= {} if limits is None else {"limits": _numbers("--limits", limits)}
    names = comma_separated(listed or "")
    bounds = None if listed is None else told_apart([bound_named(name) for name in names], names)
    if claim and not any(map(is_formula, bounds or [])):
        raise bl.InputError(f"--{min(claim)} describes a typed formula in --bounds, and there is none.")
    return bounds and [bl.formula_bound(each, **claim) if is_formula(each) else each for each in bounds]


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
        m=_numbers("--m", m),
        delta=delta,
        splits=count_or_name(splits),
        seed=seed,
        jobs=jobs,
        progress=True,
    )
    emit(found, as_json)
    figure_options.write(found)
    write_table(found, table)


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
        m=None if m is None else _numbers("--m", m),
        design=design_options.designs(),
        grid=grid,
        baseline=baseline,
        **run_options.keywords(splits),
    )
    summary = bl.summarize(found)
    emit(summary, as_json)
    figure_options.write(summary)
    write_table(found if rows else summary, table)


def report(
    folder: StoredFolder,
    *,
    view_options: ViewOptions,
    as_json: AsJson = False,
    paper_options: PaperOptions,
) -> None:
    """Print, draw and tabulate a stored run. It needs no pool, and simulates nothing."""
    stored = bl.load_run(folder)
    draws_a_report = isinstance(stored, bl.Report) and bool(paper_options.figure)
    view_options.check(study=isinstance(stored, bl.Study), draws_a_report=draws_a_report)
    result = stored if isinstance(stored, bl.Result) else bl.summarize(stored)
    view_options.show(result, as_json, paper_options)


def replay(
    folder: StoredFolder,
    source: PoolSource,
    *,
    split: Annotated[int, "Which split, counted from 0."],
    holdout: Annotated[bool, "Replay the hold-out fit, not the fit on all labels."] = False,
    as_json: AsJson = False,
    learner_options: LearnerOptions,
    pool_options: PoolOptions,
) -> None:
    """Fit one split of a stored run again. Name the pool and the learner as when it was made."""
    learner = learner_options.build()
    emit(bl.replay(folder, pool_options.load(source), learner, split=split, holdout=holdout), as_json)
