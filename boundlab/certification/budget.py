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
    """How a certificate spends its failure probability.

    Attributes
    ----------
    delta : float
        The probability that the certificate is false.
    tried : int
        The number of models that share it.
    bound : Bound
        The proved bound that spends it.
    """

    delta: float
    tried: int
    bound: Bound

    @classmethod
    def of(cls, *, delta: float, tried: int, bound: BoundLike | None, regression: bool = False) -> "Budget":
        """Make a budget, and refuse a bound that cannot certify.

        Parameters
        ----------
        delta : float
            The probability that the certificate is false.
        tried : int
            The number of models that share it.
        bound : str, Bound or None
            With None, the exact bound for the 0/1 loss, or for a regressor one that gains from a low variance.
        regression : bool, optional
            Whether the loss is a regressor's.

        Returns
        -------
        Budget
            The budget.
        """
        stated = get(("betting" if regression else "hypergeometric") if bound is None else bound)
        advice = "Leave it out for betting." if regression else "Leave it out for hypergeometric, which is exact."
        if regression and stated.zero_one_only:
            raise InputError(f"{stated.name} is for the 0/1 loss, and a regressor has the squared loss. {advice}")
        if stated.status is not Status.PROVED:
            raise InputError(f"A certificate needs a proved bound, and {stated.name} is {stated.status}. {advice}")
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

    def spending(self, holdouts: int) -> str:
        """Say how delta is shared.

        Parameters
        ----------
        holdouts : int
            The number of hold-outs of each candidate.

        Returns
        -------
        str
            The line that a certificate prints.
        """
        counts = {"candidates tried": self.tried, "hold-outs": holdouts}
        shares = [f"{count:,} {what}" for what, count in counts.items() if count > 1]
        share = self.delta / (self.tried * holdouts)
        each = f"{share:.3g} each on average" if holdouts > 1 else f"{share:.3g} each"
        spent = f"shared by {' x '.join(shares)}, {each}" if shares else "all on one predictor"
        return f"delta = {self.delta:g}, {spent} ({self.bound.name})"

    def most_test_errors(self, losses: Array, u: int) -> Array:
        """Limit the test errors of R hold-outs of one learner, all together.

        Parameters
        ----------
        losses : ndarray of shape (R, m)
            The 0/1 losses on the held-out rows, in the order drawn.
        u : int
            The number of test rows.

        Returns
        -------
        ndarray of shape (R,)
            The limit for each hold-out.
        """
        holdouts, m = losses.shape
        errors = losses.sum(axis=1)
        if holdouts > 1 and self.bound.exact:
            return ranked_limits(errors, m=m, u=u, log_delta=math.log(self.delta) - math.log(self.tried))
        return _whole_errors(self.most_test_risk(losses, u), u)

    def most_test_risk(self, losses: Array, u: int) -> Array:
        """Limit the test risks of R hold-outs of one learner, all together by a union bound.

        Parameters
        ----------
        losses : ndarray of shape (R, m)
            Any losses in [0, 1] on the held-out rows, in the order drawn.
        u : int
            The number of test rows.

        Returns
        -------
        ndarray of shape (R,)
            The limit for each hold-out.
        """
        holdouts, m = losses.shape
        known = {"m": m, "u": u, "delta": self.delta / (self.tried * holdouts), "losses": losses}
        known |= {"train_risk": losses.mean(axis=1), "train_variance": np.minimum(losses.var(axis=1), 0.25)}
        return self._risks(known)

    def most_errors_of_members(self, errors: Array, lengths: Array, *, m: int, u: int) -> Array:
        """Limit the test errors of all the members of a class together.

        Parameters
        ----------
        errors : ndarray
            Each member's training errors.
        lengths : ndarray
            Each member's length. Over the class, exp(-length) must sum to at most 1.
        m, u : int
            The numbers of labeled and of test rows.

        Returns
        -------
        ndarray
            The limit for each member.
        """
        known = {"m": m, "u": u, "delta": self.delta / self.tried, "train_risk": errors / m, "log_labelings": lengths}
        return _whole_errors(self._risks(known), u)

    def _risks(self, known: Mapping[str, object]) -> Array:
        return np.asarray(np.minimum(self.bound(**self.bound.arguments(known)), 1))


def _whole_errors(risks: Array, u: int) -> Array:
    return np.floor(risks * u * (1 + 1e-14)).astype(np.int64)


def ranked_limits(errors: Array, *, m: int, u: int, log_delta: float) -> Array:
    """Limits on the test errors of R identically distributed hold-outs, that all hold with probability 1 - delta.

    Hold-out i = 1..R, with k errors on its m rows, rules out K errors on its m + u rows if

        i F(k) + (R - i) F(k - 1) <= delta,

    where F is the hypergeometric distribution function for K. A plain union bound would have R F(k) on the left.
    docs/certificates.md has the proof.

    >>> ranked_limits(np.array([6, 6, 6, 6]), m=60, u=120, log_delta=math.log(0.05)).tolist()
    [27, 28, 29, 29]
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
        possible, ruled_out = np.where(kept, middle, possible), np.where(kept, ruled_out, middle)
    return possible.astype(np.int64)
