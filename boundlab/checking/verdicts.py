"""From the evidence on a claim to a verdict."""

from collections.abc import Iterable
from typing import NamedTuple

from boundlab.core.vocabulary import Word

CONFIDENCE = 0.999  # of a whole report


class Verdict(Word):
    """What the splits of one pool say about a bound. A member equals its text."""

    VIOLATED = "violated"
    """The interval on its violation rate lies above delta or, in expectation, the truth's mean is beyond its own."""
    VACUOUS = "vacuous"
    """It says nothing on any split."""
    HOLDS = "holds"
    """The interval on its violation rate ends at delta or below or, in expectation, its mean limits the truth's."""
    NOT_REFUTED = "not refuted"
    """A search of a class found too few violations, which proves nothing."""
    INCONCLUSIVE = "inconclusive"
    """The interval does not decide. More splits may."""
    NOT_APPLICABLE = "not applicable"
    """No route leads from the bound to this learner and pool."""
    NONE = "no verdict"
    """It is a rate or a complexity, the splits are not known to be uniform, or as the row's reason says."""


class Method(Word):
    """How a row's interval was found. A member equals its text."""

    COUNTED = "counted"
    """From the violations on sampled splits, by Clopper and Pearson."""
    ENUMERATED = "enumerated"
    """From the violations on all the splits that there are. The interval is one point."""
    CONDITIONED = "conditioned"
    """From the exact chance of failing, given each hold-out fit."""
    UNION = "union"
    """From splits that were drawn among those on which some member of a listed class fails."""
    SPLITTING = "splitting"
    """The lower end is from splits that were pushed toward failure, with ``deep=True``. The upper end is counted."""
    MEAN = "mean"
    """For a claim in expectation: from the truth less the bound on sampled splits, and a range for that."""


class Evidence(NamedTuple):
    interval: tuple[float, float]
    method: Method
    searched: bool = False  # the failures are only those that a search found, so few of them prove nothing


STANDING = (Verdict.HOLDS, Verdict.INCONCLUSIVE, Verdict.NOT_REFUTED)  # judged, and neither violated nor vacuous

_FROM_THE_WORST = (
    *(Verdict.VIOLATED, Verdict.INCONCLUSIVE, Verdict.NOT_REFUTED, Verdict.NONE),
    *(Verdict.VACUOUS, Verdict.HOLDS, Verdict.NOT_APPLICABLE),
)


def worst_of(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=_FROM_THE_WORST.index)


def miss_for_each(intervals: int) -> float:
    """How often each of so many intervals may miss, if they are to hold together."""
    return (1 - CONFIDENCE) / max(1, intervals)


def counted_evidence(violations: int, splits: int, *, exact: bool, miss: float) -> Evidence:
    """Unless the splits are all there are, Clopper and Pearson's interval, which misses with probability `miss`."""
    from scipy.special import betainccinv, betaincinv

    if exact:
        return Evidence((violations / splits, violations / splits), Method.ENUMERATED)
    low = betaincinv(violations, splits - violations + 1, miss / 2) if violations else 0
    high = betainccinv(violations + 1, splits - violations, miss / 2) if violations < splits else 1
    return Evidence((float(low), float(high)), Method.COUNTED)


def verdict(evidence: Evidence, *, allowed: float, always_trivial: bool) -> Verdict:
    """The claim is that the quantity which the evidence encloses is at most `allowed`."""
    if evidence.interval[0] > allowed:
        return Verdict.VIOLATED
    if always_trivial:
        return Verdict.VACUOUS
    if evidence.searched:
        return Verdict.NOT_REFUTED
    return Verdict.HOLDS if evidence.interval[1] <= allowed else Verdict.INCONCLUSIVE
