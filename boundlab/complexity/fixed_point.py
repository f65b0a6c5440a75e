"""The kernel fixed point min_Q r(u, m, Q), from a pool or from eigenvalues."""

import copy
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boundlab.bounds.quantities import quantity
from boundlab.bounds.theorems.spectrum import RECONSTRUCTION, Spectrum, head_and_tail, least_r, one_sided_r
from boundlab.complexity.ball_noise import ExcessBound, excess_bound
from boundlab.complexity.spectra import WIDE, pool_spectrum
from boundlab.core import checks
from boundlab.core.arrays import Array, native
from boundlab.core.errors import InputError
from boundlab.core.lazy import pd
from boundlab.core.result import Abridged
from boundlab.core.table import Column, Table
from boundlab.core.text import Rounding, rounded_up
from boundlab.pools.graph_kernels import natural_kernel
from boundlab.pools.kernels import FunctionKernel, GivenGram, Kernel, KernelLike
from boundlab.pools.loading import PoolLike, as_pool, holds_eigenvalues, load_eigenvalues
from boundlab.pools.matrices import is_unit_trace
from boundlab.pools.pool import Pool

_AS_GIVEN, _DIVIDED = "as given", "the given ones over m + u"
_PER_SIZE = ("m", "u", "value", "Q", "lower")
_OUTWARD = 1e-14  # rounding in r itself
_NO_MODEL_CHOICE = (
    "min_Q r alone must not choose a bandwidth: it ignores the approximation error, and so favors the widest kernel. "
    "So does any bound on the excess risk. Compare held-out errors."
)


@dataclass(frozen=True, repr=False, eq=False)
class FixedPoint(Abridged):
    """A bracket on min_Q r(u, m, Q), as `kernel_fixed_point` returns it.

    The sizes, the limits and `Q` are arrays if m was one.
    """

    m: int | Array
    u: int | Array
    value: float | Array
    """The upper limit on the minimum."""
    lower: float | Array
    Q: int | Array
    """A Q at which r(u, m, Q) is at most `value`."""
    spectrum: Spectrum
    """What is known of the eigenvalues of K/n."""
    subject: str
    method: str
    excess_bound: ExcessBound | None = None
    """The excess risk bound, if a radius and a range of targets were given."""
    scaling_note: str = ""
    """For a user's own Gram matrix, whether it was taken as K or as K/n."""

    @property
    def eigenvalues(self) -> Array:
        """The top eigenvalues of K/n. Of those found by iteration, only the ones that have settled."""
        return self.spectrum.top[: self.spectrum.settled]

    @property
    def trace(self) -> float:
        """The trace of K/n."""
        return self.spectrum.trace

    @property
    def wide(self) -> bool:
        """Whether `value` may be more than 1% above the truth."""
        return bool(np.any(self.value > self.lower * (1 + WIDE)))

    @property
    def one_sided(self) -> tuple[float | Array, float | Array]:
        """Upper bounds on r_m and r_u, which `tbk_kernel_rate` takes for a kernel with k(x, x) <= 1."""
        return one_sided_r(self.spectrum.upper, self.m, self.u)

    def curve(self) -> "pd.DataFrame":
        """A row for each m and Q: the Q-th eigenvalue, the sum of those after it, and r = head + tail."""
        m, u = np.reshape(self.m, (-1, 1)), np.reshape(self.u, (-1, 1))
        sums = self.spectrum.upper[: 1 + max(len(self.eigenvalues), 2 * np.max(self.Q), 10)]
        Q = np.arange(len(sums))
        eigenvalues = np.r_[np.nan, self.eigenvalues, np.full(len(sums), np.nan)][: len(sums)]
        head, tail = head_and_tail(m=m, u=u, Q=Q, tail=sums)
        columns = {"m": m, "u": u, "Q": Q, "eigenvalue": eigenvalues, "tail_sum": sums}
        columns |= {"head": head, "tail": tail, "r": head + tail}
        if self.excess_bound:
            columns["excess_bound"] = np.reshape(self.excess_bound.mean, (-1, 1))
        return pd.DataFrame({name: np.broadcast_to(values, head.shape).ravel() for name, values in columns.items()})

    def to_frame(self) -> "pd.DataFrame":
        """What the figure shows: the curve over Q for one m, and a row for each m in a sweep."""
        return pd.DataFrame(self._per_size()) if np.size(self.m) > 1 else self.curve()

    def to_dict(self) -> dict[str, Any]:
        return {
            "subject": self.subject,
            **{name: np.asarray(getattr(self, name)).tolist() for name in _PER_SIZE},
            **({"excess_bound": self.excess_bound.to_dict()} if self.excess_bound else {}),
            "wide": self.wide,
            "method": self.method,
            "scaling": "K/n",
            **({"scaling_note": self.scaling_note} if self.scaling_note else {}),
            "trace": self.trace,
            "eigenvalues": self.eigenvalues.tolist(),
            "definition": RECONSTRUCTION,
            "caution": _NO_MODEL_CHOICE,
        }

    def to_table(self) -> Table:
        upper_bounds = dict.fromkeys(("value", "tail_sum", "head", "tail", "r", "excess_bound"), Rounding.UP)
        return Table.of_frame(self.to_frame(), upper_bounds | {"lower": Rounding.DOWN})

    def parts(self) -> Sequence[str | Table]:
        columns = [Column("m", spec=","), Column("u", spec=","), Column("min_Q r(u,m,Q)", Rounding.UP, ".6g")]
        columns += [Column("at Q"), Column("at least", Rounding.DOWN, ".6g")]
        if self.excess_bound:
            columns.append(Column("excess risk bound", Rounding.UP, ".4g"))
        sizes = Table(columns, list(zip(*self._per_size().values(), strict=True)))
        values = " to ".join(dict.fromkeys(map(rounded_up, np.ravel(self.value)[[0, -1]])))
        parts: list[str | Table] = [f"The kernel fixed point min_Q r is {values} for {self.subject}.", sizes]
        parts += ["It is a rate, not a certificate, and it alone must not choose a bandwidth."]
        parts += [self.scaling_note] if self.scaling_note else []
        if self.wide:
            advice = "Give more eigenvalues" if self.method in (_AS_GIVEN, _DIVIDED) else self._why_wide()
            parts.append(
                f"The bracket is wide: the value is a valid upper bound, but may be "
                f"{np.max(self.value / self.lower):.3g} times the truth. {advice} to narrow it."
            )
        parts += [str(self.excess_bound)] if self.excess_bound else []
        if self.brief:
            return [*parts, "--all, or .in_full(), shows the eigenvalues and the definition of r, a reconstruction."]
        top = ", ".join([*(f"{value:.4g}" for value in self.eigenvalues[:5]), *["..."] * (len(self.eigenvalues) > 5)])
        spectrum = f"Eigenvalues of K/n, not of K ({self.method}): {top or 'none to show'}; trace {self.trace:.6g}."
        definition = "r(u,m,Q) = Q (1/u + 1/m) + sqrt(tail(Q)/u) + sqrt(tail(Q)/m)."
        return [*parts, spectrum, definition, RECONSTRUCTION, _NO_MODEL_CHOICE]

    def _why_wide(self) -> str:
        if self.spectrum.upper[-1] < 1e-10 * self.trace:
            return "Rounding hides the tail of so large a kernel; rescale the features"
        return "The spectrum falls too slowly for a low-rank factor; use a wider kernel or fewer points"

    def _per_size(self) -> dict[str, Array]:
        columns = {name: np.ravel(getattr(self, name)) for name in _PER_SIZE}
        return columns | ({"excess_bound": np.ravel(self.excess_bound.mean)} if self.excess_bound else {})


def kernel_fixed_point(
    pool: PoolLike | None = None,
    kernel: KernelLike | None = None,
    *,
    m: ArrayLike,
    u: ArrayLike | None = None,
    eigenvalues: ArrayLike | None = None,
    trace: float | None = None,
    scaling: str | None = None,
    radius: float | None = None,
    target_range: ArrayLike | None = None,
    delta: float = 0.05,
    splits: int = 200,
    seed: int = 0,
) -> FixedPoint:
    r"""Bracket the kernel fixed point min_Q r(u, m, Q), from a pool or from eigenvalues.

    Parameters
    ----------
    pool : Pool, str or path, optional
        The points. Give this or `eigenvalues`. In a file, a symmetric matrix is a Gram matrix, and a single list of
        numbers is the eigenvalues.
    kernel : Kernel or callable, optional
        By default the pool's Gram matrix, else diffusion on its graph, else `RBF`.
    m : int or array_like
        The number of labeled points. An array shares one spectrum.
    u : int or array_like, optional
        The number of test points. It is required with `eigenvalues`. A pool's size fixes it.
    eigenvalues : array_like, optional
        The eigenvalues of K/n in any order: all m + u of them, or the top ones.
    trace : float, optional
        The trace of K/n. It is required with fewer than m + u eigenvalues.
    scaling : {"K", "K/n"}, optional
        Which of the two was given. By default a Gram matrix is K, and `eigenvalues` and `trace` are those of K/n.
        A matrix with trace 1, or eigenvalues that look like those of K, are refused until this says which they are.
    radius : float, optional
        The radius of the ball of `KernelERM`. With a pool and `target_range`, the result also has `excess_bound`: the
        mean of `stlc_kernel_sharper` over sampled splits, which bounds the excess risk without reading a label.
    target_range : (float, float), optional
        The least and the largest target, for the excess risk bound.
    delta, splits, seed : optional
        For that bound: the probability with which it may fail, how many splits it is averaged over, and their seed.

    Returns
    -------
    FixedPoint
        An upper and a lower limit on the minimum, and the Q that attains the upper.

    Notes
    -----
    With the eigenvalues :math:`\lambda_1 \geq \lambda_2 \geq \dots` of K/n,

    .. math::

        r(u, m, Q) = Q \left(\frac{1}{u} + \frac{1}{m}\right)
        + \sqrt{\frac{\sum_{q > Q} \lambda_q}{u}} + \sqrt{\frac{\sum_{q > Q} \lambda_q}{m}}.

    This definition is a reconstruction from a summary of the paper: see `bl.bounds.kernel_fixed_point`. It is a rate,
    not a certificate. Neither it nor the excess risk bound sees the approximation error, so neither may choose a
    bandwidth alone.

    Examples
    --------
    >>> import boundlab as bl
    >>> found = bl.kernel_fixed_point(eigenvalues=[0.5, 0.25, 0.125, 0.0625, 0.0625], trace=1, m=20, u=80)
    >>> round(found.value, 6), found.Q
    (0.292705, 2)
    """
    if (pool is None) == (eigenvalues is None):
        raise InputError("Give either a pool or eigenvalues: the fixed point needs exactly one spectrum.")
    if (radius is None) != (target_range is None):
        raise InputError(
            "The excess risk bound needs both a radius and a range of the targets, such as radius=1 and "
            "target_range=(-1, 1), or --radius 1 --target-range -1,1."
        )
    if isinstance(pool, str | os.PathLike) and holds_eigenvalues(pool):
        eigenvalues, pool = load_eigenvalues(pool), None
    excess, scaling_note = None, ""
    if pool is None:
        if radius is not None:
            raise InputError("The excess risk bound needs the kernel's eigenvectors too: give a pool, not eigenvalues.")
        if u is None or kernel is not None:
            raise InputError("With eigenvalues, give u, the number of test points (u=, or --u), and no kernel.")
        assert eigenvalues is not None
        m, u = _sizes(m, u)
        spectrum = Spectrum.given(eigenvalues, trace, m + u, scaling)
        subject, method = "the given eigenvalues", _DIVIDED if scaling == "K" else _AS_GIVEN
    else:
        pool = as_pool(pool, square="gram")
        m, u = _sizes_in(pool, m, u)
        if trace is not None:
            raise InputError("A trace goes with eigenvalues. A pool's own trace is computed: leave it out.")
        kernel = natural_kernel(pool, kernel)
        subject = f"the Gram matrix of {pool.name}" if isinstance(kernel, GivenGram) else f"{kernel!r} on {pool.name}"
        pool, kernel, scaling_note = _on_the_scale_of_K(pool, kernel, scaling)
        if radius is not None and target_range is not None:
            excess = excess_bound(
                pool, kernel, m, radius=radius, target_range=target_range, delta=delta, splits=splits, seed=seed
            )
        spectrum, method = pool_spectrum(pool, kernel, m, u)
    value, Q = least_r(spectrum.upper, m, u)
    lower = np.minimum(value, least_r(spectrum.lower, m, u)[0])
    found: tuple[Any, ...] = (m.astype(np.int64), u.astype(np.int64), value * (1 + _OUTWARD), lower * (1 - _OUTWARD), Q)
    m, u, value, lower, Q = (array if m.ndim else array.item() for array in found)
    return FixedPoint(m, u, value, lower, Q, spectrum, subject, method, excess, scaling_note)


def _sizes(m: Any, u: Any) -> tuple[Array, Array]:
    m, u = checks.counts("m", m), checks.counts("u", u)
    if not m.size or not u.size or (m.ndim and u.ndim and m.shape != u.shape):
        raise InputError(f"m and u must each be a size, or equally many sizes; got {m.size} and {u.size} of them.")
    m, u = np.broadcast_arrays(m, u)
    return m, u


def _sizes_in(pool: Pool, m: Any, u: Any) -> tuple[Array, Array]:
    for size in checks.numbers("m", m).flat:
        checks.labeled_size(size, pool.n)
    m, u = _sizes(m, pool.n - checks.counts("m", m) if u is None else u)
    checks.require("m + u", m + u, m + u == pool.n, f"be the pool's size, {pool.n}", "Leave u out.")
    return m, u


def _on_the_scale_of_K(pool: Pool, kernel: Kernel, scaling: str | None) -> tuple[Pool, Kernel, str]:
    """A pool and a kernel that give K itself, and a sentence on how a user's matrix was read.

    Only a trace of 1 is refused. A small diagonal proves nothing: heat kernels have one, as do linear kernels of small
    features.
    """
    if not isinstance(kernel, GivenGram | FunctionKernel):
        if scaling is not None:
            raise InputError(f"A scaling goes with eigenvalues or a Gram matrix. {kernel!r} gives K: leave it out.")
        return pool, kernel, ""
    if scaling is not None:
        quantity("scaling").check("scaling", scaling)
    matrix = native(kernel.gram(pool))
    n, trace = pool.gram_as_given if matrix is pool.gram and pool.gram_as_given else (pool.n, matrix.trace())
    if scaling is None and is_unit_trace(trace):
        raise InputError(
            f"This Gram matrix looks like K/n, not K: its trace is {trace:.4g}, and a kernel with k(x, x) = 1 has the "
            f"trace n = {n:,}. Dividing it by n again would make the fixed point far too small. Say which it is: "
            "--scaling K/n (scaling='K/n') if it was divided by n, or --scaling K (scaling='K') if it was not."
        )
    with_K = copy.copy(pool)
    if scaling == "K/n":
        with_K.gram = matrix * n
        return with_K, GivenGram(), f"The matrix was taken as K/n, already divided by n = {n:,}."
    with_K.gram = matrix
    way_out = "" if scaling else " If you had divided it already, pass --scaling K/n (scaling='K/n')."
    return with_K, GivenGram(), f"The matrix was taken as K, and divided by n = {pool.n:,}.{way_out}"
