"""`boundlab refute` and `audit`."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

import typer

import boundlab as bl
from boundlab.cli.learner_options import LearnerOptions
from boundlab.cli.options import ClaimOptions, Seed, size_option
from boundlab.cli.output import AsJson, InFull, emit
from boundlab.cli.user_files import bound_named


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
