"""From errors on held-out rows to a limit on test errors, with delta shared among all that was tried."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from boundlab.bounds.lookup import BoundLike, get
from boundlab.bounds.statement import Bound
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.vocabulary import Assumes, Status, Target

_DOUBT = 1e-9  # a tail this close to its level, relative, counts as above it
_AVAILABLE = ("m", "u", "delta", "train_risk", "losses")


@dataclass(frozen=True)
class Budget:
    """How a certificate spends its failure probability."""

    delta: float
    tried: int
    """The number of models that share it."""
    bound: Bound

    @classmethod
    def of(cls, *, delta: float, tried: int, bound: BoundLike | None, regression: bool = False) -> "Budget":
        """Make a budget, and refuse a bound that cannot certify.

        With `bound=None` it takes the exact bound for the 0/1 loss, or for `regression` one that gains from a low
        variance.
        """
        default = "betting" if regression else "hypergeometric"
        stated = get(default if bound is None else bound)
        advice = f"Leave it out to use the default, {default}."
        if regression and stated.zero_one_only:
            raise InputError(f"{stated.name} is for the 0/1 loss, and a regressor has the squared loss. {advice}")
        if stated.status is not Status.PROVED:
            status = "a rate" if stated.status is Status.RATE else stated.status
            raise InputError(f"A certificate needs a proved bound, and {stated.name} is {status}. {advice}")
        about_one = (stated.assumes, stated.target) == (Assumes.FIXED_PREDICTOR, Target.TEST_RISK)
        if not (about_one and stated.limits_a_split) or stated.lacks(_AVAILABLE):
            raise InputError(
                "A certificate needs an upper bound on the test risk of one fixed predictor, from its held-out "
                f"errors alone, and {stated.name} is not one. {advice}"
            )
        return cls(checks.level("delta", delta), checks.count("tried", tried), stated)

    @property
    def chance(self) -> str:
        """1 - delta, in words that round nothing."""
        return f"{(100 - 100 * Decimal(str(self.delta))).normalize():f}%" if self.delta >= 1e-6 else f"1 - {self.delta}"


def error_limits(budget: Budget, losses: Array, u: int) -> Array:
    """Limits on the test errors of R hold-outs, that all hold together. Each row of `losses` is one hold-out's."""
    holdouts, m = losses.shape
    if holdouts > 1 and budget.bound.exact:
        return ranked_limits(losses.sum(axis=1), m=m, u=u, log_delta=math.log(budget.delta) - math.log(budget.tried))
    return _whole_errors(risk_limits(budget, losses, u), u)


def risk_limits(budget: Budget, losses: Array, u: int) -> Array:
    """Limits on the test risks of R hold-outs, by a union bound. The losses lie in [0, 1], in the order drawn."""
    holdouts, m = losses.shape
    known = {"m": m, "u": u, "delta": budget.delta / (budget.tried * holdouts), "losses": losses}
    known |= {"train_risk": losses.mean(axis=1), "train_variance": np.minimum(losses.var(axis=1), 0.25)}
    return _risks(budget.bound, known)


def member_limits(budget: Budget, errors: Array, lengths: Array, *, m: int, u: int) -> Array:
    """Limits on the test errors of all members of a class together. Over the class, exp(-length) sums to at most 1."""
    known = {"m": m, "u": u, "delta": budget.delta / budget.tried, "train_risk": errors / m, "log_labelings": lengths}
    return _whole_errors(_risks(budget.bound, known), u)


def _risks(bound: Bound, known: Mapping[str, object]) -> Array:
    return np.asarray(np.minimum(bound(**bound.arguments(known)), 1))


def _whole_errors(risks: Array, u: int) -> Array:
    return np.floor(risks * u * (1 + 1e-14)).astype(np.int64)


def ranked_limits(errors: Array, *, m: int, u: int, log_delta: float) -> Array:
    """Limits on the test errors of R identically distributed hold-outs, that all hold with probability 1 - delta.

    Hold-out i = 1..R, with k errors on its m rows, rules out K errors on its m + u rows if

        i F(k) + (R - i) F(k - 1) <= delta,

    where F is the hypergeometric distribution function for K. A plain union bound would have R F(k) on the left.
    docs/certificates.md has the proof.
    """
    from boundlab.bounds.numerics.hypergeometric import log_cdfs

    k = errors.astype(float)
    place = np.arange(1, len(k) + 1)
    drawn, size = np.full_like(k, m), np.full_like(k, m + u)
    with np.errstate(divide="ignore"):
        up_to, after = np.log(place), np.log(len(k) - place)
    possible, ruled_out = np.zeros_like(k), np.full_like(k, u + 1)
    for _ in range(u.bit_length()):
        middle = (possible + ruled_out) // 2
        tail, lower_tail = (log_cdfs(most, drawn, k + middle, size) for most in (k, k - 1))
        kept = np.logaddexp(up_to + tail, after + lower_tail) > log_delta - _DOUBT
        possible = np.where(kept, middle, possible)
        ruled_out = np.where(kept, ruled_out, middle)
    return possible.astype(np.int64)
