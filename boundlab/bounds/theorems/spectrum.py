"""r(u, m, Q), and its minimum over Q from what is known of a kernel's spectrum."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boundlab.bounds import sources
from boundlab.bounds.algebra import Value, sqrt
from boundlab.bounds.quantities import PRINTED, quantity
from boundlab.bounds.statement import define
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.vocabulary import Assumes, Status, Target

RECONSTRUCTION = "The definition of r(u,m,Q) is a reconstruction from a summary of the paper, not a quotation."
_EPS = np.finfo(float).eps


def head_and_tail(*, m: Value, u: Value, Q: Value, tail: Value) -> tuple[Value, Value]:
    """The two terms whose sum is r(u, m, Q). `tail` is the sum of the eigenvalues of K/n after the Q-th."""
    return Q * (1 / u + 1 / m), sqrt(tail / u) + sqrt(tail / m)


def least_r(tails: Array, m: Value, u: Value) -> tuple[Array, Array]:
    """The minimum of r over Q = 0, 1, ..., and the first Q that attains it. r has local minima, so all are tried."""
    m, u = np.broadcast_arrays(m, u)
    values = np.empty(m.shape)
    minimizers = np.empty(m.shape, dtype=np.int64)
    every_Q = np.arange(len(tails))
    for index in np.ndindex(m.shape):
        r = np.add(*head_and_tail(m=m[index], u=u[index], Q=every_Q, tail=tails))
        values[index], minimizers[index] = r.min(), r.argmin()
    return values, minimizers


def one_sided_r(tails: Array, m: Value, u: Value) -> tuple[Array, Array]:
    """r_m and r_u, where r_p = min_Q (Q/p + sqrt(tail(Q)/p)) is half the minimum of r(p, p, Q)."""
    return least_r(tails, m, m)[0] / 2, least_r(tails, u, u)[0] / 2


@dataclass(frozen=True, eq=False)
class Spectrum:
    """What is known of the spectrum of K/n: the top eigenvalues, and limits on the sums of the others.

    With tail(Q) the sum of the eigenvalues after the Q largest, ``lower[Q] <= tail(Q) <= upper[Q]``.
    """

    top: Array
    """The top eigenvalues, in falling order."""
    trace: float
    lower: Array
    """The lower limits, from Q = 0 until they reach zero."""
    upper: Array
    """The upper limits, from Q = 0 to the length of `top`."""
    settled: int | None = None
    """How many of `top` are close enough to show as eigenvalues, if not all."""

    @classmethod
    def computed(cls, top: Array, trace: float, *, ceilings: Array | None = None, complete: bool = False) -> "Spectrum":
        """Make a spectrum from estimates that do not exceed the top eigenvalues of K/n, allowing for rounding.

        `ceilings` are upper bounds on all n eigenvalues, in falling order. `complete` says that those after `top` are
        zero.
        """
        kept = _above_noise(top)
        kept = np.r_[kept, np.zeros(len(top) - len(kept))] if complete else kept
        allowance = (8 + math.sqrt(len(top))) * _EPS * abs(trace)
        lower = _tail_sums(kept)
        upper = _tail_sums(kept) + abs(_remainder(trace, kept)) + allowance
        if ceilings is not None:
            lower = np.maximum(np.pad(lower, (0, len(ceilings) - len(kept))), trace - np.r_[0, np.cumsum(ceilings)])
        if complete:
            upper[-1] = 0
        return cls(kept, trace, _ending_at_zero(lower - allowance), upper)

    @classmethod
    def given(cls, eigenvalues: ArrayLike, trace: float | None, n: Value, scaling: str | None = None) -> "Spectrum":
        """Make the spectrum of K/n from a user's eigenvalues: all n of them or the top ones, in any order.

        `trace` is their total over all n, and is required with fewer. `scaling` is "K" or "K/n", the matrix that both
        belong to. Without it they must look like those of K/n.
        """
        values = np.array(quantity("eigenvalues").check("eigenvalues", eigenvalues))
        if np.ptp(n):
            raise InputError(f"m + u must be the size of one pool, got both {np.min(n):.0f} and {np.max(n):.0f}.")
        n = int(np.max(n))
        if len(values) > n:
            raise InputError(f"A pool of m + u = {n:,} points has {n:,} eigenvalues, got {len(values):,}. Check u.")
        if trace is None and len(values) < n:
            raise InputError(
                f"Got {len(values):,} eigenvalues for m + u = {n:,} points, and the missing ones belong to the tail. "
                "Give the trace too (trace=, or --trace): that of K/n is the mean of k(x, x), so 1 for an RBF kernel."
            )
        total = math.fsum(values)
        trace = total if trace is None else checks.nonnegative_number("trace", trace)
        unseen = n - len(values)
        ceiling = max(0.0, values.min()) * (1 + PRINTED)
        if not total * (1 - PRINTED) <= trace <= total * (1 + PRINTED) + unseen * ceiling:
            raise InputError(
                f"With these top eigenvalues the trace must lie between {total:.6g} and {total + unseen * ceiling:.6g}"
                f", got {trace:.6g}. Both must be on one scale: for K/n, divide those of K by n = {n:,}, once."
            )
        divisor = _divisor(scaling, trace, n)
        kept = _above_noise(values) / divisor
        trace = trace / divisor
        ceiling = ceiling / divisor
        rest = _remainder(trace, kept)
        lower = _tail_sums(kept)
        if unseen and rest > 0 and ceiling:  # the tail falls no faster than by the last eigenvalue at each step
            steps = np.arange(1, min(unseen, rest / ceiling, 10**6))
            lower = np.r_[lower + rest, rest - steps * ceiling]
        return cls(kept, trace, _ending_at_zero(lower), _tail_sums(kept) + abs(rest))

    def width(self, m: Value, u: Value) -> float:
        """How well the spectrum pins min_Q r at these sizes: the largest relative gap between its two limits."""
        low, high = least_r(self.lower, m, u)[0], least_r(self.upper, m, u)[0]
        return float(np.max(np.divide(high - low, low, out=np.zeros(low.shape), where=low > 0)))


def _divisor(scaling: str | None, trace: float, n: int) -> int:
    """What turns the given eigenvalues into those of K/n. With k(x, x) near 1, K has a trace near n and K/n near 1."""
    if scaling is not None:
        return n if quantity("scaling").check("scaling", scaling) == "K" else 1
    if trace > max(math.sqrt(n), n / 10):
        raise InputError(
            f"These eigenvalues look like those of K, not of K/n: the trace is {trace:.6g}, and m + u is {n:,}. "
            "Say which they are: scaling='K' (--scaling K) divides them by m + u, and scaling='K/n' (--scaling K/n) "
            "takes them as given."
        )
    if math.isclose(trace * n, 1, rel_tol=1e-3):
        raise InputError(
            f"These eigenvalues look divided by n twice: the trace is 1/{n:,}, and m + u is {n:,}. Multiply them "
            "and the trace by m + u, or pass scaling='K/n' (--scaling K/n) to take them as given."
        )
    return 1


def _above_noise(values: Array) -> Array:
    """In falling order. A negative eigenvalue shows the size of the noise, which is left to cancel in the trace."""
    return np.sort(values[values > -2 * values.min(initial=0)])[::-1]


def _remainder(trace: float, top: Array) -> float:
    return math.fsum(np.r_[trace, -top])


def _tail_sums(top: Array) -> Array:
    return np.r_[np.cumsum(top[::-1])[::-1], 0]


def _ending_at_zero(tails: Array) -> Array:
    return np.r_[tails[tails > 0], 0]


@define(
    assumes=Assumes.KERNEL_BALL,
    status=Status.RATE,
    target=Target.FIXED_POINT,
    hypotheses=("the kernel is positive semidefinite", "the eigenvalues are those of K/n, on the whole pool"),
    sources=(sources.STLC,),
    constants=f"reconstructed. {RECONSTRUCTION} A constant factor on its first term cannot be excluded.",
    display=r"\min_{0 \leq Q \leq n} r(u, m, Q), \quad r(u, m, Q) = Q \left(\frac{1}{u} + \frac{1}{m}\right) + "
    r"\sqrt{\frac{\sum_{q > Q} \lambda_q}{u}} + \sqrt{\frac{\sum_{q > Q} \lambda_q}{m}}",
)
def kernel_fixed_point(
    *, m: Value, u: Value, eigenvalues: Any, trace: float | None = None, scaling: str | None = None
) -> Value:
    """The kernel fixed point min_Q r(u,m,Q) of STLC's Theorem V.2: a complexity, not a bound on a risk.

    With tail(Q) the sum of the eigenvalues of K/n after the Q largest,

        r(u,m,Q) = Q (1/u + 1/m) + sqrt(tail(Q) / u) + sqrt(tail(Q) / m).

    This definition is a reconstruction. Fewer than m + u eigenvalues need the trace of K/n. `stlc_kernel` and
    `stlc_kernel_rate` turn the result into an excess risk; `bl.kernel_fixed_point` and `boundlab spectrum`
    compute it from a pool. Eigenvalues that look like those of K are refused until `scaling` says "K" or "K/n".

    >>> round(kernel_fixed_point(m=20, u=80, eigenvalues=[0.5, 0.25, 0.125, 0.0625, 0.0625], trace=1), 6)
    0.292705
    """
    return least_r(Spectrum.given(eigenvalues, trace, m + u, scaling).upper, m, u)[0]
