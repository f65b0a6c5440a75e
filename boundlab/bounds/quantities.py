"""The one table of the arguments that bounds take: each one's check, symbol, and derivation from the others.

A command says what it knows, by these names. The table supplies whatever follows from that.
"""

import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from boundlab.bounds.algebra import Value, sqrt
from boundlab.core import checks
from boundlab.core.arrays import Array, native
from boundlab.core.counting import log_sauer
from boundlab.core.errors import InputError

DIVERGENCES = ("kl", "dstar", "squared", "variation", "triangular")
PRINTED = 1e-5  # what numbers in single precision, or printed to six digits, may be off by in a sum


@dataclass(frozen=True)
class Quantity:
    check: Callable[[str, Any], Any]
    symbol: str | None = None
    derive: Callable[..., Value] | None = None  # its parameters name the quantities that it follows from
    note: str = ""  # what to tell a reader when it was derived for a class
    title: str = ""  # for the axis of a figure
    whole: bool = False
    sequence: bool = False  # one value is a list, which takes no part in broadcasting
    ordered: bool = False  # it depends on the order in which the labeled points were drawn
    unpublished: bool = False  # the constant of a rate
    reserved: bool = False  # the name has this meaning in a user's bound too, and is checked there

    @functools.cached_property
    def sources(self) -> tuple[str, ...]:
        return tuple(inspect.signature(self.derive).parameters) if self.derive else ()


def _variances(name: str, value: Any) -> Array:
    values = checks.nonnegative(name, value)
    advice = "That is the most for losses in [0, 1]. The divisor is the number of points, as in numpy.var."
    return checks.require(name, values, values <= 0.25 + 1e-12, "be at most 0.25", advice)


def _loss_sequences(name: str, value: Any) -> Array:
    losses = value if getattr(value, "dtype", None) == np.bool_ else checks.shares(name, value)
    if not np.ndim(losses) or not np.shape(losses)[-1]:
        raise InputError(f"{name} must list the loss on each labeled point, in the order drawn; got {value!r:.60}.")
    return np.asarray(losses)


def _disagreements(name: str, value: Any) -> Array:
    values = checks.shares(name, value)
    return checks.require(name, values, values <= 0.5, "be at most 0.5", "Two classes allow no more.")


def _eigenvalues(name: str, given: Any) -> list[float]:
    if np.iscomplexobj(native(given)):
        raise InputError(f"{name} must be real, got complex numbers. For a symmetric matrix use eigvalsh.")
    values = np.atleast_1d(np.squeeze(checks.numbers(name, given)))
    if values.ndim != 1 or not len(values):
        raise InputError(f"{name} must be a list of numbers, got shape {values.shape}. For a matrix use Pool(gram=K).")
    checks.require(name, values, np.isfinite(values), "be finite")
    if np.linalg.norm(np.minimum(values, 0)) > PRINTED * values.max():
        raise InputError(
            f"The kernel is not positive semidefinite: it has the eigenvalue {values.min():.6g}, which is more than "
            "rounding. The fixed point is defined for positive semidefinite kernels only."
        )
    return list(values.tolist())


def _growth_function(name: str, value: Any) -> Any:
    if not callable(value):
        raise InputError(f"{name} must be a function of a number of points, got {value!r:.60}. Or give log_labelings.")
    return value


def _finite_class_complexity(m: Value, u: Value, log_labelings: Value) -> Value:
    """An upper bound on the transductive Rademacher complexity of G loss vectors in [0, 1]^n.

    Massart's lemma on the losses less 1/2, given which signs are not zero; then Jensen's inequality on their number.
    """
    return sqrt((1 / m + 1 / u) * log_labelings)


_count = partial(Quantity, checks.counts, whole=True)
_share = partial(Quantity, checks.shares)
_nonnegative = partial(Quantity, checks.nonnegative)
_positive = partial(Quantity, checks.positive)

QUANTITIES: Mapping[str, Quantity] = {
    # The split and the level
    "m": _count(derive=lambda losses: np.shape(losses)[-1], title="Labeled points $m$", reserved=True),
    "u": _count(title="Test points $u$", reserved=True),
    "n": _count(derive=lambda m, u: m + u, title="Pool size $n$", reserved=True),
    "delta": Quantity(checks.levels, r"\delta", title=r"Failure probability $\delta$", reserved=True),
    "eps": _positive(r"\varepsilon", reserved=True),
    "target": Quantity(partial(checks.choice, options=("test", "pool")), reserved=True),
    "constant": _positive("c", unpublished=True, reserved=True),
    # One predictor. The variances follow from the risks for the 0/1 loss, and are at most that for any other.
    "train_risk": _share("L_m", lambda losses: np.mean(losses, axis=-1), title="Training risk", reserved=True),
    "pool_risk": _share(),
    "loo_risk": _share(r"L_{\mathrm{loo}}", reserved=True),
    "beta": _share(r"\beta"),
    "train_variance": Quantity(_variances, r"\hat\sigma^2", lambda train_risk: train_risk * (1 - train_risk)),
    "pool_variance": Quantity(_variances, r"\sigma^2", lambda pool_risk: pool_risk * (1 - pool_risk)),
    "surrogate": _nonnegative(r"\tilde{T}_n", lambda pool_risk: pool_risk),
    "losses": Quantity(_loss_sequences, sequence=True, ordered=True),
    "ones": Quantity(partial(checks.counts, least=0)),
    "planned_risk": _share(),
    "ghost_size": _count(),
    # The size of a class
    "vc_dim": _count("d", title="VC dimension", reserved=True),
    "log_labelings": _nonnegative(
        r"\ln G",
        lambda m, u, vc_dim: log_sauer(n=m + u, vc_dim=vc_dim),
        title=r"Class size $\ln G$",
        reserved=True,
    ),
    "log_growth": Quantity(_growth_function),
    "complexity": _nonnegative(r"\mathfrak{R}", _finite_class_complexity, note="complexity from ln G"),
    "compression_size": _count("s"),
    "classes": _count("C"),
    "clusters": _count("t"),
    "partitions": _count("c"),
    # A posterior, which is by default a point mass on one member of the class
    "kl": _nonnegative(
        r"\mathrm{KL}",
        lambda log_labelings: log_labelings,
        note="KL = ln G: a point mass, against the uniform prior",
        reserved=True,
    ),
    "disagreement": Quantity(_disagreements, derive=lambda: 0),
    "divergence": Quantity(partial(checks.choice, options=DIVERGENCES)),
    # The complexities of a class on a labeled pool
    "expected_gap": _nonnegative(r"\mathbb{E} g"),
    "second_moment": _nonnegative("r"),
    "variance": _nonnegative(r"\sigma^2"),
    "squared_complexity": _nonnegative(r"R_N^+(\mathcal{H}^2)"),
    "iid_complexity": _nonnegative("E_m"),
    "fixed_point": _nonnegative("r_{u,m}"),
    "lower_fixed_point": _nonnegative("r_m^-"),
    "excess_fixed_point": _nonnegative(r"r^\ast"),
    "train_fixed_point": _nonnegative("r_m"),
    "test_fixed_point": _nonnegative("r_u"),
    "bernstein": _positive("B"),
    "K_0": _positive("K_0"),
    # The largest loss
    "H_0": _positive("H_0"),
    "L_0": _positive("L_0"),
    # Scores and kernels
    "ramp_risk": _share(r"L_m^\gamma"),
    "margin": _positive(r"\gamma"),
    "margins_tried": _count("J"),
    "trace": _nonnegative(r"\mathrm{tr}(K/n)"),
    "frobenius": _nonnegative(r"\|U\|_F"),
    "radius": _positive(r"\mu"),
    "lipschitz": _positive("L"),
    "localization": _positive("B'"),
    "eigenvalues": Quantity(_eigenvalues, sequence=True),
    "scaling": Quantity(partial(checks.choice, options=("K", "K/n"))),
    # Least squares over a ball
    "ridge": _positive("l"),
    "pool_ridge": _nonnegative(r"l^\ast"),
    "fit_ridge": _nonnegative(r"\hat l"),
    "train_distortion": _positive("k_m"),
    "test_distortion": _positive("k_u"),
    "curvature": _nonnegative("c"),
    "noise_trace": _nonnegative(),
    "noise_top": _nonnegative(),
    "noise_max": _nonnegative(),
    "noise_frobenius": _nonnegative(),
    "noise_fourth": _nonnegative(),
}
_UNLISTED = Quantity(lambda name, value: value)


def quantity(name: str) -> Quantity:
    """The table's entry. A name that it does not list is a bound's own, and is left alone."""
    return QUANTITIES.get(name, _UNLISTED)


def origins(name: str, offered: Collection[str]) -> set[str] | None:
    """Those of the offered quantities that give this one; None if they do not."""
    if name in offered:
        return {name}
    if quantity(name).derive is None:
        return None
    parts = [origins(source, offered) for source in quantity(name).sources]
    return None if None in parts else {origin for part in parts if part for origin in part}


def value_of(name: str, known: Mapping[str, Value]) -> Value:
    if name in known:
        return known[name]
    entry = quantity(name)
    if entry.derive is None:
        raise KeyError(name)
    return entry.derive(**{source: value_of(source, known) for source in entry.sources})
