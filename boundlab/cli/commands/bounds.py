"""The commands about the bounds themselves: list, show, bound, compare, refute, audit and spectrum."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import boundlab as bl
from boundlab.cli.learner_options import KernelOptions, LearnerOptions
from boundlab.cli.options import (
    ClaimOptions,
    Delta,
    Labeled,
    Seed,
    Unlabeled,
    comma_separated,
    numbers_or_word,
    size_option,
)
from boundlab.cli.output import AsJson, FigureOptions, InFull, PaperOptions, emit, emit_json, remark
from boundlab.cli.pool_options import PoolOptions
from boundlab.cli.user_files import bound_named, told_apart, with_settings

_NAME_HELP = "A name from `boundlab list`, a number in the sources such as 61.1 or V.1, or file.py:name."


def list_(as_json: AsJson = False) -> None:
    """List the bounds."""
    bounds = bl.bounds.catalog().values()
    header = ["name", "status", "target", "assumes", "summary"]
    rows = [[getattr(bound, column) for column in header] for bound in bounds]
    if as_json:
        emit_json([dict(zip(header, row, strict=True)) for row in rows])
    else:
        typer.echo(bl.Table([bl.Column(title) for title in header], rows))


def show(words: Annotated[list[str], typer.Argument(metavar="NAME", help=_NAME_HELP)], as_json: AsJson = False) -> None:
    """Show a bound's statement, hypotheses, status, source and LaTeX.

    For a number in the sources, such as 61.3 or Theorem V.1, also show the functions and commands that run it.
    """
    name = " ".join(words)
    if bl.bounds.is_number(name):
        item = bl.bounds.numbered(name)
        stated = bl.bounds.get(name) if item.bounds else None
        if as_json:
            emit_json((stated.to_dict() if stated else {}) | {"numbered": item.to_dict()})
        else:
            typer.echo(f"{stated}\n\n{item}" if stated else str(item))
    elif len(words) > 1:
        raise bl.InputError(f"show takes one bound, got {len(words)} words: {name}. Put a formula in quotes.")
    else:
        emit(bl.bounds.get(bound_named(name)), as_json)


def bound(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help=_NAME_HELP)],
    m: Labeled = None,
    u: Unlabeled = None,
    n: Annotated[int | None, size_option("The size of the pool, m + u, in place of one of those.", "--n")] = None,
    delta: Annotated[float | None, "The failure probability.  [default: 0.05]"] = None,
    train_risk: Annotated[float | None, "The mean loss on the labeled points."] = None,
    eps: Annotated[float | None, "Give the tail probability at this deviation."] = None,
    as_json: AsJson = False,
) -> None:
    """Compute one bound. Any other argument that `show` lists is an option too, as in --target pool.

    So is a quantity from which an argument follows: --vc-dim 3 gives log_labelings.
    """
    common = {"delta": delta, "m": m, "u": u, "n": n, "train_risk": train_risk, "eps": eps}
    arguments = {key: value for key, value in common.items() if value is not None} | _further_arguments(context.args)
    emit(bl.bounds.evaluate(bound_named(name), **arguments), as_json)


def _further_arguments(words: list[str]) -> dict[str, Any]:
    parts = [part for word in words for part in word.split("=", 1)]
    names, values = parts[::2], parts[1::2]
    if len(names) != len(values) or not all(name.startswith("--") for name in names):
        raise bl.InputError(f"Expected options of the form --name value, got: {' '.join(words)}")
    return {name[2:].replace("-", "_"): numbers_or_word(value) for name, value in zip(names, values, strict=True)}


def _values(meaning: str, *names: str) -> Any:
    return typer.Option(*names, help=meaning, metavar="VALUES")


def compare(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="BOUND",
            help="Names from `boundlab list`, numbers such as 61.1, file.py:name, or pac_bayes:divergence=dstar.",
        ),
    ] = None,
    *,
    formula: Annotated[list[str] | None, "Your own bound, written as for `refute`. May repeat."] = None,
    m: Annotated[str | None, _values("The number of labeled points.", "--m")] = None,
    u: Annotated[str | None, _values("The number of test points.", "--u")] = None,
    n: Annotated[str | None, _values("The size of the pool.", "--n")] = None,
    share: Annotated[str | None, _values("The labeled share, m / n.  [default: 0.1]")] = None,
    m_over_u: Annotated[str | None, _values("In place of --share, the ratio m / u, such as 0.001:1000.")] = None,
    delta: Annotated[str, _values("The total failure probability of each bound.")] = "0.05",
    train_risk: Annotated[str | None, _values("The training risk.  [default: 0.05; 0 for realizable bounds]")] = None,
    vc_dim: Annotated[str | None, _values("Make every bound pay for a class of this VC dimension.")] = None,
    log_labelings: Annotated[str | None, _values("Make every bound pay for a class of G labelings. Give ln G.")] = None,
    constant: Annotated[str | None, _values("The constant to assume in bounds whose status is rate.")] = None,
    further: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUES", help="Any other argument, such as kl=5.")
    ] = None,
    target: Annotated[str, "The risk to bound: test or pool."] = "test",
    everything: InFull = False,
    as_json: AsJson = False,
    paper_options: PaperOptions,
) -> None:
    """Set bounds beside each other and the exact limit.

    The one option with several values is swept, by default m. Give a list, 100,200,500, or a range, FIRST:LAST or
    FIRST:LAST:POINTS. A range is geometric if LAST is more than 20 times a positive FIRST, and else even.
    """

    texts = {"m": m, "u": u, "n": n, "share": share, "delta": delta, "train_risk": train_risk, "vc_dim": vc_dim}
    texts |= {"log_labelings": log_labelings, "constant": constant, "m_over_u": m_over_u}
    arguments = {name: _parsed(name, text) for name, text in texts.items() if text is not None}
    arguments = {"target": target} | arguments | _settings(further or [])
    specs = [with_settings(item) for name in names or [] for item in comma_separated(name)]
    bounds = told_apart([bound_named(name) for name, _ in specs], [name for name, _ in specs])
    chosen: list[Any] = [(bound, _settings(own)) for bound, (_, own) in zip(bounds, specs, strict=True)]
    result = bl.compare(chosen or None, also=map(bl.formula_bound, formula or []), **arguments)
    emit(result, as_json, everything)
    paper_options.write(result)


def _settings(items: list[str]) -> dict[str, Any]:
    settings = {}
    for item in items:
        name, _, text = item.partition("=")
        if not text or name in ("bounds", "also"):
            raise bl.InputError(f"A bound's argument is written NAME=VALUE, such as kl=5; got {item!r}.")
        name = name.replace("-", "_")
        settings[name] = text if text.isalpha() else _parsed(name, text)
    return settings


def _parsed(name: str, text: str) -> Any:
    """A number or a list of them. `compare` reads a range itself."""
    if ":" in text:
        return text
    numbers = [numbers_or_word(part) for part in comma_separated(text)]
    if not numbers or not all(isinstance(number, float) and math.isfinite(number) for number in numbers):
        raise bl.InputError(f"{name} must be a number, a list such as 1,2,5 or a range such as 1:5; got {text!r}.")
    if len(numbers) > 1:
        return numbers
    return int(numbers[0]) if numbers[0].is_integer() else numbers[0]


@dataclass(frozen=True)
class SearchOptions(ClaimOptions):
    delta: Annotated[float | None, "The failure probability.  [default: try every delta]"] = None
    where: Annotated[list[str] | None, 'A side condition such as "u >= m". May repeat.'] = None
    max_n: Annotated[int | None, size_option("Search every 0/1 pool up to this size.  [default: 100]")] = None
    n: Annotated[int | None, size_option("Search pools of this size only.", "--n")] = None
    m: Annotated[int | None, size_option("Search this number of labeled points only.", "--m")] = None
    form: Annotated[str | None, "tail or risk, for a bound that has both forms."] = None
    target: Annotated[str | None, "The risk to bound: test, pool or 'one fewer'.  [default: test]"] = None
    zero_one_only: Annotated[bool, "Try no real-valued losses."] = False
    sparse_n: Annotated[int | None, size_option("Try some larger 0/1 pools, up to this size.  [default: 1e6]")] = None
    small_n: Annotated[int, "Try real-valued losses, and classes, up to this pool size."] = 8
    keep: Annotated[int, "The most counterexamples to list for each kind of pool."] = 100
    seed: Seed = 0


def refute(
    claim: Annotated[
        str, typer.Argument(help='A formula such as "exp(-2*m*eps^2)", a name from `boundlab list`, or file.py:name.')
    ],
    search: SearchOptions,
    learner: Annotated[str | None, "The classifier that the claim is about: a name, or file.py:name."] = None,
    everything: InFull = False,
    as_json: AsJson = False,
) -> None:
    """Search for a counterexample to a claimed bound. Exits with 1 if it finds one.

    A formula in m, u, n and eps bounds the probability that the training mean exceeds the pool mean by eps or
    more. A formula in m, u, n, delta and train_risk bounds the test risk.
    """
    options: dict[str, Any] = asdict(search) | {"where": search.where or ()}
    options["learner"] = None if learner is None else LearnerOptions(learner=learner).build()
    result = bl.refute(bound_named(claim), **options, progress=True)
    emit(result, as_json, everything)
    raise typer.Exit(int(result.refuted))


def audit(
    source: Annotated[str | None, typer.Argument(help="The source to check: chapter or stlc.  [default: both]")] = None,
    claim: Annotated[list[str] | None, "Only the claim of this name. May repeat."] = None,
    as_json: AsJson = False,
) -> None:
    """Check the claims of the two sources.

    They are chapter 61 of Advanced Data Analysis, and a summary of the STLC paper (arXiv:2609.28459).
    """
    emit(bl.audit(source, claims=claim or None, progress=True), as_json)


def spectrum(
    source: Annotated[
        str | None, typer.Argument(metavar="POOL", help="A built-in pool, or a file of features or a Gram matrix.")
    ] = None,
    *,
    m: Annotated[str, "The numbers of labeled points, such as 10,20,50."],
    u: Annotated[str | None, "With eigenvalues: the number of test points for each m."] = None,
    eigenvalues: Annotated[Path | None, "A file of eigenvalues of K/n, in place of a pool."] = None,
    trace: Annotated[float | None, "The trace of K/n, if only the top eigenvalues are given."] = None,
    scaling: Annotated[
        str | None, "K or K/n: which the Gram matrix is, or the eigenvalues and trace belong to."
    ] = None,
    radius: Annotated[float | None, "With --target-range: also bound the excess risk over this RKHS ball."] = None,
    target_range: Annotated[
        str | None, typer.Option(metavar="LOW,HIGH", help="What every target is known to lie in, such as -1,1.")
    ] = None,
    delta: Delta = 0.05,
    splits: Annotated[int, "The sampled splits over which the excess risk bound is averaged."] = 200,
    seed: Seed = 0,
    everything: InFull = False,
    as_json: AsJson = False,
    kernel_options: KernelOptions,
    figure_options: FigureOptions,
    pool_options: PoolOptions,
) -> None:
    """Compute the kernel fixed point min_Q r(u,m,Q). It comes from the spectrum of K/n."""
    kernel = kernel_options.similarity()
    undecided = eigenvalues is None and pool_options.kind is None
    for_lists = {"decimal": pool_options.decimal, "encoding": pool_options.encoding, "sheet": pool_options.sheet}
    if source is not None and undecided and bl.holds_eigenvalues(source, **for_lists):
        eigenvalues, source = Path(source), None
    values = None
    if eigenvalues is not None:
        reading = pool_options.only(*for_lists, others_are_for=f"a pool, and {eigenvalues.name} holds eigenvalues")
        values = bl.load_eigenvalues(eigenvalues, **reading)
        remark(f"Read {len(values):,} eigenvalues from {eigenvalues.name}")
    pool = None if source is None else pool_options.load(source, square="gram", needs_labels=False)
    found = bl.kernel_fixed_point(
        pool,
        kernel,
        m=numbers_or_word(m),
        u=u and numbers_or_word(u),
        eigenvalues=values,
        trace=trace,
        scaling=scaling,
        radius=radius,
        target_range=None if target_range is None else comma_separated(target_range),
        delta=delta,
        splits=splits,
        seed=seed,
    )
    emit(found, as_json, everything)
    figure_options.write(found)
