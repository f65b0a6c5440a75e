"""From a count of violations to a verdict."""

from collections.abc import Iterable

import numpy as np

from boundlab.bounds.targets import ROUNDING
from boundlab.core.arrays import Array
from boundlab.core.vocabulary import Word

CONFIDENCE = 0.999  # of a whole report


class Verdict(Word):
    """What the splits of one pool say about a bound. A member equals its text.

    Attributes
    ----------
    VIOLATED
        The interval on its violation rate lies above delta.
    VACUOUS
        It says nothing on any split.
    HOLDS
        The interval on its violation rate ends at delta or below.
    NOT_REFUTED
        A search of a class found too few violations, which proves nothing.
    INCONCLUSIVE
        The interval contains delta. More splits may decide.
    NOT_APPLICABLE
        No route leads from the bound to this learner and pool.
    NONE
        "no verdict": it is a rate or a complexity, or the splits are not known to be uniform.
    """

    VIOLATED = "violated"
    VACUOUS = "vacuous"
    HOLDS = "holds"
    NOT_REFUTED = "not refuted"
    INCONCLUSIVE = "inconclusive"
    NOT_APPLICABLE = "not applicable"
    NONE = "no verdict"


STANDING = (Verdict.HOLDS, Verdict.INCONCLUSIVE, Verdict.NOT_REFUTED)  # judged, and neither violated nor vacuous

_FROM_THE_WORST = (
    *(Verdict.VIOLATED, Verdict.INCONCLUSIVE, Verdict.NOT_REFUTED, Verdict.NONE),
    *(Verdict.VACUOUS, Verdict.HOLDS, Verdict.NOT_APPLICABLE),
)


def worst_of(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=_FROM_THE_WORST.index)


def clopper_pearson(violations: int, splits: int, *, miss: float) -> tuple[float, float]:
    """The two-sided interval that misses the true rate with probability at most `miss`.

    >>> round(clopper_pearson(0, 59, miss=0.1)[1], 4)
    0.0495
    """
    from scipy.special import betainccinv, betaincinv

    low = betaincinv(violations, splits - violations + 1, miss / 2) if violations else 0
    high = betainccinv(violations + 1, splits - violations, miss / 2) if violations < splits else 1
    return float(low), float(high)


def verdict(interval: tuple[float, float], *, delta: float, always_trivial: bool, searched: bool = False) -> Verdict:
    """With `searched`, the violations are only those that a search found, so few of them prove nothing."""
    if interval[0] > delta:
        return Verdict.VIOLATED
    if always_trivial:
        return Verdict.VACUOUS
    if searched:
        return Verdict.NOT_REFUTED
    return Verdict.HOLDS if interval[1] <= delta else Verdict.INCONCLUSIVE


def upper_quantile(values: Array, delta: float) -> float:
    """The least value that at most a share delta of the values exceed: the best constant bound."""
    allowed = min(int(len(values) * delta * (1 + ROUNDING)), len(values) - 1)
    return float(np.partition(values, -1 - allowed)[-1 - allowed])


def quantile_name(*deltas: float) -> str:
    return f"{100 * (1 - deltas[0]):g}% quantile" if len(set(deltas)) == 1 else "1 - δ quantile"
