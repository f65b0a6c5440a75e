"""The local complexities of a class on a pool, their majorant and its fixed point, and the Bernstein constant."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boundlab.complexity.suprema import splits_of
from boundlab.core import checks
from boundlab.core.arrays import Array, slices
from boundlab.core.errors import InputError
from boundlab.core.lazy import pd
from boundlab.core.result import Result
from boundlab.core.table import Column, Table
from boundlab.core.text import Rounding
from boundlab.hypotheses.finite import ClassLike, list_members
from boundlab.hypotheses.losses import Errors, Losses, Values
from boundlab.hypotheses.protocol import in_parts
from boundlab.pools.loading import PoolLike, as_pool
from boundlab.simulation.splits import Splits

_MAX_HELD = 50_000_000  # entries of a table of excess losses or of differences
_FUNCTIONS = {"losses": "losses", "excess": "excess losses", "differences": "loss differences"}  # by `of`
_DERIVED = ("fixed_point", "lower_fixed_point", "expected_gap", "second_moment", "squared_complexity")
_BATCH = 1024


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LocalComplexity(Result):
    """The local complexities of a class, as `local_complexity` returns them.

    They are those of H(r), the zero function and the functions whose surrogate is at most r. The keys of `estimates`
    and `upper` are "R_m^+", "R_m^-", "R_u^+", "R_u^-", and the same after "squared ".
    """

    subject: str
    m: int
    u: int
    draws: int
    """The number of splits."""
    delta: float
    """The probability that `upper` fails at some radius. With all splits it is 0."""
    radii: Array
    """Each radius at which H(r) grows, ascending."""
    estimates: Mapping[str, Array]
    """The estimate of each complexity, at each radius."""
    upper: Mapping[str, Array]
    """Upper limits on them. Every derived number comes from these."""

    @property
    def exact(self) -> bool:
        """Whether all splits were used, so that nothing is estimated."""
        return self.delta == 0

    @property
    def expected_gap(self) -> float:
        """E max(0, sup (L_u - L_m)) over the whole class, since the zero function is added to it."""
        return float(self.upper["R_u^+"][-1] + self.upper["R_m^-"][-1])

    @property
    def second_moment(self) -> float:
        """The largest surrogate, which is at least every T_n(h)."""
        return float(self.radii[-1])

    @property
    def squared_complexity(self) -> float:
        """R_N^+ of the squares of the whole class."""
        return float(self.upper["squared R_u^+" if self.u <= self.m else "squared R_m^+"][-1])

    @property
    def envelope(self) -> Array:
        """The largest of the eight complexities, at each radius."""
        return np.asarray(np.max(list(self.upper.values()), axis=0))

    def majorant(self, r: ArrayLike) -> Array:
        """The least sub-root function above the envelope, at the radii r.

        It is the maximum over j of ``envelope[j] * min(1, sqrt(r / radii[j]))``.
        """
        r, values = checks.nonnegative("r", r), self.envelope
        passed = np.searchsorted(self.radii, r, side="right")
        slopes = np.divide(values, np.sqrt(self.radii), out=np.zeros_like(values), where=self.radii > 0)
        ahead = np.r_[np.maximum.accumulate(slopes[::-1])[::-1], 0]
        return np.maximum(np.r_[0, values][passed], ahead[passed] * np.sqrt(r))[()]

    @property
    def fixed_point(self) -> float:
        """The fixed point of the majorant, which STLC calls :math:`r_{u,m}`."""
        return max(map(self.fixed_point_of, self.upper))

    @property
    def lower_fixed_point(self) -> float:
        """The fixed point for R_m^- alone."""
        return self.fixed_point_of("R_m^-")

    def fixed_point_of(self, name: str, *, scale: float = 1.0) -> float:
        """The fixed point of the least sub-root majorant of ``scale * upper[name]``, for a positive scale."""
        values = checks.positive("scale", scale) * self.upper[checks.choice("name", name, self.upper)]
        crossing = np.divide(values**2, self.radii, out=values.copy(), where=values < self.radii)
        return float(crossing.max())

    def to_frame(self) -> "pd.DataFrame":
        limits = {f"{name} upper": values for name, values in self.upper.items()}
        return pd.DataFrame({"radius": self.radii, **self.estimates, **limits, "majorant": self.majorant(self.radii)})

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("subject", "m", "u", "draws", "exact", "delta", *_DERIVED)}

    def to_table(self) -> Table:
        limits = [*(f"{name} upper" for name in self.upper), "majorant"]
        return Table.of_frame(self.to_frame(), dict.fromkeys(limits, Rounding.UP))

    def parts(self) -> Sequence[str | Table]:
        sampled = f"upper limits from {self.draws:,} draws; they spend {self.delta:g} of a bound's delta"
        how = f"exact, over all {self.draws:,} splits" if self.exact else sampled
        columns = [Column("quantity"), Column("value", Rounding.UP, ".4g")]
        rows = [[name, getattr(self, name)] for name in _DERIVED]
        return [self.subject, f"m = {self.m}, u = {self.u}: {how}", Table(columns, rows)]


def local_complexity(
    hypotheses: ClassLike,
    pool: PoolLike | None = None,
    *,
    m: int,
    of: str = "losses",
    surrogate: Callable[[Array], Any] | None = None,
    splits: int | str = 4000,
    delta: float = 0.005,
    seed: int = 0,
) -> LocalComplexity:
    r"""Compute the local complexities of a class and of its squares, and their fixed point.

    Parameters
    ----------
    hypotheses : HypothesisClass or str
        As in `supremum`.
    pool : Pool, str or path, optional
        As in `supremum`.
    m : int
        The number of labeled points.
    of : {"losses", "excess", "differences"}, optional
        The functions: the members' losses, their excess losses over the pool minimizer, or the differences of two
        losses. Losses must lie in [0, 1].
    surrogate : callable, optional
        Maps the (functions, n) values to a number for each function, at least its mean square. By default it follows
        `of`: see Notes.
    splits : int or "all", optional
        How many splits to sample. With "all" the result is exact.
    delta : float, optional
        The probability that a sampled upper limit is too low. Take it off the delta of the bound that uses the result.
    seed : int, optional
        Fixes the splits. They are independent of those that `simulate` draws with the same seed.

    Returns
    -------
    LocalComplexity
        The complexities at each radius, their least sub-root majorant and its fixed point.

    Notes
    -----
    Let :math:`H(r)` hold the zero function and the functions whose surrogate is at most r. For p = m and p = u,

    .. math::

        R_p^{\pm}(r) = \mathbb{E} \sup_{h \in H(r)} \pm \left(L_p(h) - L_n(h)\right).

    The default surrogate is the mean square :math:`T_n(h)` for losses, :math:`B L_n(g)` for an excess loss :math:`g`,
    and :math:`2 B (L_n(g_1) + L_n(g_2))` for a difference, where B is the `bernstein_constant`. Except for 0/1 losses
    with the default surrogate, the functions are held as a table of at most 5e7 entries.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.local_complexity(bl.FiniteClass(losses=[[1, 0, 0, 0]]), m=2, splits="all").fixed_point
    0.0625
    """
    of, delta = checks.choice("of", of, _FUNCTIONS), checks.level("delta", delta)
    pool = None if pool is None else as_pool(pool)
    members = list_members(hypotheses, pool)
    losses = members.losses(pool)
    if isinstance(losses, Values):
        advice = "The bounds take that range by default (H_0 = 1): divide the losses by the largest."
        checks.require("A loss", losses.matrix, losses.matrix <= 1, "be at most 1", advice)
    splits = checks.choice("splits", splits, ["all"]) if isinstance(splits, str) else checks.count("splits", splits, 2)
    drawn = splits_of(losses, pool, m=m, splits=splits, seed=independent_seed(checks.count("seed", seed, least=0)))
    functions, radii = _functions(losses, of, surrogate)
    return localized(functions, radii, drawn, delta=delta, subject=f"The {_FUNCTIONS[of]} of {members}")


def localized(functions: Losses, surrogate: Array, splits: Splits, *, delta: float, subject: str) -> LocalComplexity:
    if isinstance(functions, Values):
        found = [_nested_suprema(f, surrogate, splits, delta / 2) for f in (functions, Values(functions.matrix**2))]
    else:  # a 0/1 loss is its own square
        found = [_nested_suprema(functions, surrogate, splits, delta)] * 2
    estimates: dict[str, Array] = {}
    upper: dict[str, Array] = {}
    ratio = splits.m / splits.u  # L_u - L_n = (m / u) (L_n - L_m)
    for prefix, pair in zip(("", "squared "), found, strict=True):
        for named, (plus, minus) in zip((estimates, upper), pair, strict=True):
            four = {"R_m^+": plus, "R_m^-": minus, "R_u^+": ratio * minus, "R_u^-": ratio * plus}
            named |= {prefix + name: values for name, values in four.items()}
    return LocalComplexity(
        subject=subject,
        m=splits.m,
        u=splits.u,
        draws=splits.count,
        delta=0.0 if splits.exhaustive else delta,
        radii=np.unique(surrogate),
        estimates=estimates,
        upper=upper,
    )


def _functions(losses: Losses, of: str, surrogate: Callable[[Array], Any] | None) -> tuple[Losses, Array]:
    if of == "losses" and surrogate is None and isinstance(losses, Errors):
        return losses, losses.totals / losses.n
    count = len(losses) ** (2 if of == "differences" else 1)
    if count * losses.n > _MAX_HELD:
        raise InputError(
            f"{count:,} functions on {losses.n:,} points exceed the limit of {_MAX_HELD:,} entries. Use a smaller "
            "class; bl.counted_fixed_point bounds the fixed points of a large one by its size."
        )
    values = losses.rows(np.arange(len(losses)))
    if of != "losses":
        values -= _pool_minimizer(losses)
    means = values.mean(axis=1)
    if of == "differences":
        values = (values[:, None] - values).reshape(count, -1)
        means = 2 * (means[:, None] + means).ravel()
    second_moments = np.einsum("ij,ij->i", values, values) / losses.n
    if surrogate is not None:
        radii = checks.nonnegative("The surrogate", surrogate(values.copy()))
        if radii.shape != (count,):
            raise InputError(f"The surrogate must give a number for each of {count:,} rows, got shape {radii.shape}.")
        checks.require("The surrogate", radii, radii >= second_moments * (1 - 1e-12), "be at least the mean square")
        return Values(values), radii
    if of == "losses":
        return Values(values), second_moments
    if math.isinf(bernstein := least_bernstein(losses)):
        raise InputError(
            "Two pool minimizers have different losses, so no Bernstein constant exists and the excess-risk "
            "theorems do not apply. Pass a surrogate of your own, or use of='losses'."
        )
    return Values(values), bernstein * means


def bernstein_constant(hypotheses: ClassLike, pool: PoolLike | None = None) -> float:
    r"""Compute the Bernstein constant of the excess losses of a class.

    Parameters
    ----------
    hypotheses : HypothesisClass or str
        As in `supremum`.
    pool : Pool, str or path, optional
        As in `supremum`.

    Returns
    -------
    float
        The constant B. It is infinite if two pool minimizers have different losses.

    Notes
    -----
    Let :math:`g` be a member's loss less that of a pool minimizer, :math:`L_n(g)` its mean over the pool and
    :math:`T_n(g)` its mean square. B is the least number with

    .. math::

        T_n(g) \leq B \, L_n(g) \quad \text{for every } g.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.bernstein_constant(bl.FiniteClass(losses=[[1, 0, 0], [0, 1, 1]]))
    3.0
    """
    pool = None if pool is None else as_pool(pool)
    return least_bernstein(list_members(hypotheses, pool).losses(pool))


def least_bernstein(losses: Losses) -> float:
    squares, sums = _excess_sums(losses)
    squares, sums = squares[squares > 0], sums[squares > 0]
    # A sum that is positive by rounding alone is a tie with the minimizer.
    if np.any(sums <= losses.n * np.finfo(float).eps * np.sqrt(losses.n * squares)):
        return math.inf
    return float(np.max(squares / sums, initial=0))


def _pool_minimizer(losses: Losses) -> Array:
    return np.asarray(losses.rows(np.array([losses.totals.argmin()]))[0])


def _excess_sums(losses: Losses) -> tuple[Array, Array]:
    if isinstance(losses, Errors) and losses.members.n_labels == 2:  # g^2 is 1 where the two labelings differ
        best = losses.members.labelings(np.array([losses.totals.argmin()]))[0]
        return Errors(losses.members, best).totals.astype(float), losses.totals - losses.totals.min()
    best = _pool_minimizer(losses)
    excesses = (rows - best for rows in losses.chunks())
    squares, sums = np.hstack([(np.einsum("ij,ij->i", g, g), g.sum(axis=1)) for g in excesses])
    return squares, sums


def independent_seed(seed: int) -> int:
    """A seed whose draws are unrelated to the splits that `seed` itself gives."""
    return int(np.random.SeedSequence(seed, spawn_key=(1,)).generate_state(1, np.uint64)[0])


def _nested_suprema(functions: Losses, surrogate: Array, splits: Splits, miss: float) -> tuple[Array, Array]:
    """R_m^+ and R_m^- of {surrogate <= r} and the zero function, for each distinct r: the means, and upper limits.

    Both have shape (2, radii). If the splits are sampled, all the limits hold together but for probability `miss`.
    """
    keys, groups = np.unique(np.c_[surrogate, functions.totals / functions.n], axis=0, return_inverse=True)
    groups, means = groups.ravel(), keys[:, 1]
    last = np.flatnonzero(np.r_[np.diff(keys[:, 0]) > 0, True])

    def suprema(least: Array, most: Array) -> Array:
        deviations = np.stack([most / splits.m - means, means - least / splits.m], axis=-2)
        return np.asarray(np.maximum(0, np.maximum.accumulate(deviations, axis=-1)[..., last]))

    batches = (splits.take(some.start, some.stop) for some in slices(splits.count, _BATCH))
    samples = (suprema(*functions.extremes(part, groups)) for batch in batches for part in in_parts(batch, len(keys)))
    mean, variance = _moments(samples)
    if splits.exhaustive:
        return mean, mean
    least, most = np.full(len(keys), np.inf), np.full(len(keys), -np.inf)
    lows, highs = functions.sum_range(splits.m)
    np.minimum.at(least, groups, lows)
    np.maximum.at(most, groups, highs)
    upper = _upper_limit(mean, variance, suprema(least, most), splits.count, miss / mean.size)
    # The truth grows with the radius, so a limit also holds for every smaller one.
    return mean, np.minimum.accumulate(upper[:, ::-1], axis=1)[:, ::-1]


def iid_complexity(losses: Losses, *, m: int, draws: int, seed: int, miss: float) -> float:
    """An upper limit on E sup (L_n - L_m) for m draws with replacement, which fails with probability `miss`."""
    totals, groups = np.unique(losses.totals, return_inverse=True)
    generator, means = np.random.default_rng(independent_seed(seed)), totals / losses.n

    def samples() -> Iterator[Array]:
        for start in range(0, draws, _BATCH):
            for part in in_parts(generator.integers(losses.n, size=(min(_BATCH, draws - start), m)), len(totals)):
                yield np.maximum(0, (means - losses.extremes(part, groups, repeats=True)[0] / m).max(axis=1))

    return float(_upper_limit(*_moments(samples()), means[-1], draws, miss))


def _moments(batches: Iterable[Array]) -> tuple[Array, Array]:
    count, total, squares = 0, np.zeros(()), np.zeros(())
    for batch in batches:
        count += len(batch)
        total = total + batch.sum(axis=0)
        squares = squares + (batch**2).sum(axis=0)
    return total / count, np.maximum(0, squares - total**2 / count) / max(1, count - 1)


def _upper_limit(mean: Array, variance: Array, top: Array, draws: int, miss: float) -> Array:
    """Maurer and Pontil's empirical Bernstein bound, for values in [0, top]."""
    x = math.log(2 / miss)
    return np.asarray(np.minimum(top, mean + np.sqrt(2 * variance * x / draws) + 7 * top * x / (3 * max(1, draws - 1))))
