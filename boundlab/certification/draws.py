"""Which rows a certificate fits on, and which it scores on."""

import hashlib
from dataclasses import dataclass

import numpy as np

from boundlab.certification.budget import Budget
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.learners.prediction import training_rows
from boundlab.pools.pool import Pool, RowsLike
from boundlab.simulation.designs import Design, Sampled
from boundlab.simulation.splits import Splits, make_splits

MAX_HOLDOUTS = 256
WAY_OUT = (
    "To fit on other rows, score on a uniform draw from the rest: --held-out 500 (held_out=500), or "
    "--per-class 20 --held-out 500 (design=PerClass(20, held_out=500))."
)


@dataclass(frozen=True, kw_only=True)
class HoldOuts:
    """One or several ways to cut the `labeled` rows in two. The `test` rows are certified."""

    labeled: Array
    test: Array
    fitted_on: Array  # (hold-outs, rows)
    held_out: Array  # the same, each in a random order
    seeds: Array  # for the learner, one for each hold-out
    refit_seed: int  # and for its fit on all the labels
    seed: int  # the user's
    fixed: bool = False  # the fitted rows were chosen in any way, and only the held-out rows need be uniform
    drawn_here: bool = False  # so they are known to be

    def __len__(self) -> int:
        return len(self.fitted_on)

    def describe(self, kept: int) -> str:
        among = "" if self.fixed else f" of the {len(self.labeled):,}"
        which = f", hold-out {kept + 1} of {len(self)}" if len(self) > 1 else ""
        return f"{self.fitted_on.shape[1]:,}{among} labels{which} (seed {self.seed})"


def key_of(rows: Array, seed: int) -> int:
    """The seed of a certificate's own draws. Without the rows in it, all who keep the default would share a pattern."""
    return int.from_bytes(hashlib.sha256(f"{seed}:".encode() + rows.astype("<i8").tobytes()).digest())


def random_orders(rows: Array, count: int, seed: int) -> tuple[Array, Array]:
    """`count` uniform orderings of the rows, every second one the reverse of the last, and a seed for each fit."""
    draws = Splits(n=len(rows), m=len(rows), count=count, seed=key_of(rows, seed), design=Sampled())
    forward = rows[draws.take(0, (count + 1) // 2)]
    return np.stack([forward, forward[:, ::-1]], axis=1).reshape(-1, len(rows))[:count], draws.seeds(0, count)


def random_holdouts(
    n: int, rows: Array, budget: Budget, seed: int, fit_size: int | None = None, holdouts: int | None = None
) -> HoldOuts:
    """Cuts of uniformly drawn rows. The sizes alone decide the defaults."""
    m, test = len(rows), np.delete(np.arange(n), rows)
    if m < 2:
        raise InputError("A certificate needs two labels or more, one to fit on and one to hold out; got 1.")
    fit_size = m // 2 if fit_size is None else checks.count("fit_size", fit_size)
    if fit_size >= m:
        raise InputError(f"fit_size must leave one of the {m:,} labels or more to hold out, got {fit_size:,}.")
    if holdouts is None:
        # Choosing among hold-outs tames the noise of the held-out rows, but is paid for on that of the test rows too.
        holdouts = (16 if 3 * len(test) >= m else 2) if budget.bound.exact else 1
    if (holdouts := checks.count("holdouts", holdouts)) > MAX_HOLDOUTS:
        raise InputError(f"holdouts must be at most {MAX_HOLDOUTS}, got {holdouts:,}. Little is gained beyond 16.")
    orders, seeds = random_orders(rows, holdouts, seed)
    fitted_on, held_out = np.hsplit(orders, [fit_size])
    return HoldOuts(
        labeled=rows, test=test, fitted_on=fitted_on, held_out=held_out, seeds=seeds, refit_seed=seed, seed=seed
    )


def holdout_by_design(pool: Pool, design: Design, seed: int) -> HoldOuts:
    splits = make_splits(pool, m=None, splits=1, seed=seed, design=design)
    if not (design.held_out and splits.uniform_from(splits.m - design.held_out)):
        raise InputError(f"{design!r} holds no uniform rows out, and a certificate needs some. {WAY_OUT}")
    fitted_on, held_out = np.split(splits.take(0, 1)[0], [-design.held_out])
    return _fixed(pool.n, fitted_on, held_out, splits.seeds(0, 1), seed, drawn_here=True)


def holdout_of_size(pool: Pool, train: RowsLike | None, count: int, seed: int) -> HoldOuts:
    fitted_on = training_rows(pool, train)
    rest = np.delete(np.arange(pool.n), fitted_on)
    if len(pool.labeled) < pool.n:
        raise InputError(
            "Drawing the held-out rows needs every label. Label a uniform sample of the rows that are not fitted "
            "on, and give those rows, or the name of their split, as --held-out (held_out=)."
        )
    if count >= len(rest):
        raise InputError(f"held_out must leave one of the other {len(rest):,} rows to certify, got {count:,}.")
    # The fitted rows enter the key, since they may have been drawn with this same seed.
    key = int(np.random.SeedSequence([seed, *np.sort(fitted_on).tolist()]).generate_state(1, np.uint64)[0])
    splits = Splits(design=Sampled(), n=len(rest), m=count, count=1, seed=key)
    return _fixed(pool.n, fitted_on, rest[splits.take(0, 1)[0]], splits.seeds(0, 1), seed, drawn_here=True)


def holdout_of_rows(pool: Pool, train: RowsLike | None, given: RowsLike, seed: int) -> HoldOuts:
    held_out = pool.rows("held_out", given)
    if held_out.ndim != 1 or not len(held_out):
        raise InputError(f"held_out must be one set of rows, and not empty; got shape {held_out.shape}.")
    if len(unlabeled := np.setdiff1d(held_out, pool.labeled)):
        raise InputError(f"held_out must hold labeled rows only, and row {unlabeled[0]} has no label.")
    if train is None and len(pool.labeled) < pool.n:
        train = np.setdiff1d(pool.labeled, held_out)
    fitted_on = training_rows(pool, train)
    if len(shared := np.intersect1d(held_out, fitted_on)):
        raise InputError(f"held_out must share no row with train, and both have row {shared[0]}.")
    if len(fitted_on) + len(held_out) == pool.n:
        raise InputError(f"train and held_out take all {pool.n:,} rows, so none is left to certify.")
    return _fixed(pool.n, fitted_on, held_out, np.array([seed]), seed, drawn_here=False)


def _fixed(n: int, fitted_on: Array, held_out: Array, seeds: Array, seed: int, *, drawn_here: bool) -> HoldOuts:
    labeled = np.r_[fitted_on, held_out]
    return HoldOuts(
        labeled=labeled,
        test=np.delete(np.arange(n), labeled),
        fitted_on=fitted_on[None],
        held_out=random_orders(np.sort(held_out), 1, seed)[0],
        seeds=seeds,
        refit_seed=int(seeds[0]),
        seed=seed,
        fixed=True,
        drawn_here=drawn_here,
    )
