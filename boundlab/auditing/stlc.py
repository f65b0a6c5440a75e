"""The summary of STLC. Its displayed equations are missing, so a check that needs one says what it reconstructs."""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from boundlab import bounds
from boundlab.auditing.findings import Outcome, checked, loose, nonnegative, vanishes
from boundlab.bounds.theorems.stlc import localization_constants
from boundlab.complexity.fixed_point import kernel_fixed_point
from boundlab.complexity.local import local_complexity
from boundlab.core.arrays import Array
from boundlab.hypotheses.finite import FiniteClass
from boundlab.pools.graphs import components_of
from boundlab.pools.kernels import RBF
from boundlab.pools.pool import Pool
from boundlab.refutation.screening import subsets

# The summary lays out the proof in four steps, which it calls key designs.
_SWAPS = "proof step 1 (swap concentration)"
_PEELING = "proof step 2 (peeling)"
_SURROGATE = "proof step 3 (surrogate localization)"
_SPECIAL_CASES = "proof step 4 (VC classes and kernels)"

_SMALL_SIZES = [(n, u) for n in range(2, 8) for u in range(1, n)]
_CLASSES, _N = 12, 8
_SHELL_RATIO = 4
t = sympy.Symbol("t", nonnegative=True)
r = sympy.Symbol("r", positive=True)


def _johnson_graph(n: int, u: int) -> Array:
    """Test sets are adjacent if one swap turns one into the other."""
    return np.asarray(subsets(n, u) @ subsets(n, u).T == u - 1)


def _classes() -> Iterator[tuple[Array, int]]:
    """Five random losses in [0, 1] on a few points, with a number of labeled points."""
    rng = np.random.default_rng(0)
    return ((rng.random((5, _N)) ** rng.integers(1, 5), int(rng.integers(2, _N - 1))) for _ in range(_CLASSES))


@checked(_SWAPS, "exact")
def swap_stationarity(extra_weight_on_one_split: int = 0) -> Outcome:
    """A random walk that swaps one labeled and one test point at each step has the uniform law on splits as its
    stationary law.
    """
    wrong = 0
    for n, u in _SMALL_SIZES:
        swaps = _johnson_graph(n, u)
        weights = 1 + extra_weight_on_one_split * (np.arange(len(swaps)) == 0)
        stationary = np.array_equal(weights @ swaps, u * (n - u) * weights)  # each swap has chance 1 / (m u)
        wrong += not stationary or len(set(components_of(swaps))) > 1
    return (
        not wrong,
        f"It is the only stationary law on {len(_SMALL_SIZES) - wrong} of the {len(_SMALL_SIZES)} pairs of "
        "sizes (n, u) up to n = 7.",
    )


@checked(_SWAPS, "sampled")
def log_sobolev(constant: float = 2) -> Outcome:
    """The walk that swaps one labeled and one test point has a modified log-Sobolev inequality. No constant is given,
    so Bobkov's is used: for a function F of the split, with the value F' after a swap,
    (n + 2) Ent(e^F) <= 2 E[e^F sum over swaps of (F - F')_+^2].
    """
    rng, largest, tried = np.random.default_rng(0), 0.0, 0
    for n, u in _SMALL_SIZES:
        swaps, members = _johnson_graph(n, u), subsets(n, u)
        suprema = (rng.normal(size=(20, 3, n)) @ members.T).max(axis=1)
        shapes = np.r_[rng.normal(size=(20, len(swaps))), suprema, members.T, -members.T, np.eye(len(swaps))[:1]]
        F = np.concatenate([scale * shapes[np.ptp(shapes, axis=1) > 0] for scale in (0.01, 0.3, 1, 3)])
        tilt = np.exp(F) / np.exp(F).mean(axis=1, keepdims=True)
        drops = ((F[:, :, None] - F[:, None, :]).clip(0) ** 2 * swaps).sum(axis=2)
        ratios = (n + 2) * (tilt * np.log(tilt)).mean(axis=1) / (constant * (tilt * drops).mean(axis=1))
        largest, tried = max(largest, ratios.max()), tried + len(F)
    return largest <= 1, (
        f"Over {tried:,} functions of the splits of up to 7 points, the left side is at most {largest:.3f} times "
        "the right."
    )


@checked(_SWAPS, "exact")
def auxiliary_process(multiple: Fraction = Fraction(1)) -> Outcome:
    """The auxiliary process sup_h (L_u(h^2) - T_n(h)) is at least -r when every T_n(h) <= r."""
    least = min(  # one function is the worst class, as more only raise the supremum
        (Fraction(sum(squares[:u]), u) - Fraction(sum(squares), 4)) / Fraction(sum(squares), 4)
        for squares in itertools.product((0, 1, 4), repeat=4)
        for u in (1, 2, 3)
        if any(squares)
    )
    return least >= -multiple, f"Over all functions on 4 points with values 0, 1 or 2, it is at least {least} times r."


@checked("Theorem IV.1", "sampled")
def concentration(share_of_deviation: float = 1) -> Outcome:
    """The largest gap L_u(h) - L_m(h) in a class stays near its mean, as reconstructed in `stlc_concentration`."""
    largest = 0.0
    for losses, m in _classes():
        local = local_complexity(FiniteClass(losses=losses), m=m, splits="all")
        train = subsets(_N, m).T
        gaps = np.sort((losses @ ((1 - train) / (_N - m) - train / m)).max(axis=0))[:0:-1]
        terms = {name: getattr(local, name) for name in ("second_moment", "squared_complexity")}
        levels = np.arange(1, len(gaps) + 1) / (len(gaps) + 1)
        allowed = share_of_deviation * bounds.stlc_concentration(m=m, u=_N - m, delta=levels, expected_gap=0, **terms)
        largest = max(largest, ((gaps - local.expected_gap) / allowed).max())
    return largest <= 1, (
        f"On all splits of {_CLASSES} random classes, at every level, the deviation is at most {largest:.3f} "
        "times the allowed one. So these sizes do not test the constants."
    )


@checked(_PEELING, "symbolic")
def rescaling(multiple: Any = 1) -> Outcome:
    """Rescaling h by r / w(h), where w(h) >= max(r, T_n(h)), leaves a second moment of at most r."""
    w = r * (1 + t)
    room = sympy.factor(multiple * r - (r / w) ** 2 * w)
    return nonnegative(room), f"With w = r (1 + t) for t >= 0, the second moment is below r by at least {room}."


def _peeling_sums(ratio: int) -> list[Any]:
    """Shell j is scaled by ratio^-j, or by its square, and a sub-root function grows by at most ratio^(j/2)."""
    j = sympy.Symbol("j", integer=True, nonnegative=True)
    return [sympy.summation((sympy.sqrt(ratio) / ratio**power) ** j, (j, 0, sympy.oo)) for power in (1, 2)]


@checked(_PEELING, "symbolic")
def peeling_sums(ratio: int = _SHELL_RATIO) -> Outcome:
    """Cutting a class into shells whose radii grow by a factor 4 (peeling) multiplies its complexity by at most 2, and
    that of its squares by at most 8/7.
    """
    linear, squared = _peeling_sums(ratio)
    return (linear, squared) == (2, sympy.Rational(8, 7)), f"The two geometric series sum to {linear} and {squared}."


@checked("Theorem IV.2", "symbolic")
def localization(squared_c_0: int = 219) -> Outcome:
    """The theorem's constants are d_0 = 4 + 4 c_0 / 7, c_1 = 8 K_0 d_0^2 and c_2 = 1752 K_0 + 32 H_0 + sqrt(219)."""
    (linear, squared), c_0 = _peeling_sums(_SHELL_RATIO), sympy.sqrt(squared_c_0)
    K_0, H_0 = sympy.symbols("K_0 H_0", positive=True)
    d_0 = 2 * linear + c_0 / 2 * squared
    # If r / (4 K_0) = (a + b) sqrt(r) + c, then r / (4 K_0) <= 8 K_0 (a^2 + b^2) + 2 c.
    c_1, c_2 = 8 * K_0 * d_0**2, 8 * K_0 * c_0**2 + 2 * (16 * H_0 + c_0 / 2)
    printed = [d_0 - (4 + 4 * c_0 / 7), c_2 - (1752 * K_0 + 32 * H_0 + sympy.sqrt(219))]
    agreed, evidence = vanishes(
        printed, "These against the constants that peeling gives from the reconstructed Theorem IV.1"
    )
    shipped = np.allclose([float(c.subs({K_0: 2, H_0: 1})) for c in (c_1, c_2)], localization_constants(K_0=2, H_0=1))
    return agreed and shipped, f"{evidence} That theorem was fitted to these constants, so this shows consistency only."


@checked(_SURROGATE, "symbolic")
def surrogate(factor: Any = 2) -> Outcome:
    """The surrogate for the second moment of a difference of two losses is at least its T_n,
    since (a - b)^2 <= 2 a^2 + 2 b^2.
    """
    a, b = sympy.symbols("a b", real=True)
    room = sympy.factor(factor * (a**2 + b**2) - (a - b) ** 2)
    return nonnegative(room), f"The right side exceeds the left by {room}."


@checked("Theorem IV.4", "symbolic")
def three_events(events: int = 3) -> Outcome:
    """At x = ln(3 / delta), the three failure probabilities of exp(-x) add up to delta."""
    delta = sympy.Symbol("delta", positive=True)
    return vanishes(events * sympy.exp(-sympy.log(3 / delta)) - delta, "Their sum against delta")


@checked(_SPECIAL_CASES, "exact", decisive=True)
def binary_loss(labels: tuple[int, int] = (0, 1)) -> Outcome:
    """For binary predictions and labels, the squared loss h has h^2 = h."""
    losses = {(prediction - label) ** 2 for prediction in labels for label in labels}
    return all(h**2 == h for h in losses), f"With labels {labels} the loss takes the values {sorted(losses)}."


@checked(_SPECIAL_CASES, "symbolic")
def vc_fixed_point(order: Any = 1) -> Outcome:
    """The bound C sqrt(a r) + C a on the local complexity at radius r has a fixed point of order a, where
    a = d ln(m e / d) / m for the VC dimension d.
    """
    a, C, root = sympy.symbols("a C root", positive=True)
    solutions = sympy.solve(C * sympy.sqrt(a) * root + C * a - root**2, root)
    multiples = [sympy.simplify(solution**2 / a**order) for solution in solutions]
    return bool(multiples) and not any(m.has(a) for m in multiples), f"The fixed point divided by a is {multiples[-1]}."


@checked(_SPECIAL_CASES, "sampled")
def head_and_tail(share: float = 1) -> Outcome:
    """On p sampled points, a kernel ball of radius mu has a local complexity of at most
    sqrt(r Q / p) + mu sqrt(tail(Q) / p).
    """
    rng, largest, mixes = np.random.default_rng(0), 0.0, np.linspace(0, 1, 101)[:, None]
    for sigma, p, radius in itertools.product((0.3, 1, 3), (1, 2, 4, 6), (0.001, 0.03, 1)):
        values, vectors = np.linalg.eigh(RBF(sigma).gram(Pool(rng.normal(size=(_N, 2)))) / _N)
        values = values.clip(1e-300)
        deviations = (subsets(_N, p) / p - 1 / _N) @ vectors * np.sqrt(_N * values)
        # The unit ball and the ellipsoid T_n <= r meet inside every mix of the two, and the best mix is tight.
        complexity = np.sqrt((deviations**2 @ (1 / (mixes + (1 - mixes) * values / radius)).T).min(axis=1)).mean()
        tails = np.r_[values.cumsum()[::-1], 0]
        largest = max(
            largest, complexity / (share * (np.sqrt(radius * np.arange(_N + 1) / p) + np.sqrt(tails / p)).min())
        )
    return largest <= 1, f"On all splits of 36 random Gaussian-kernel pools, it reaches {largest:.3f} of the bound."


@checked(_SPECIAL_CASES, "sampled")
def second_fixed_point(upper: float = 2) -> Outcome:
    """The fixed point r* of the excess losses lies between r_um and 2 r_um. The summary does not say how their bound
    psi* is built; psi*(r) = psi(2 r) is used, since an excess loss at radius r is a difference of losses at radius 2 r.
    """
    ratios, majorizes = [], True
    for losses, m in _classes():
        pairs, excess = (
            local_complexity(FiniteClass(losses=losses), m=m, of=of, splits="all") for of in ("differences", "excess")
        )
        majorizes &= bool(np.all(excess.envelope <= pairs.majorant(2 * excess.radii * (1 + 1e-12)) + 1e-12))
        second = 1.0
        for _ in range(100):  # iterating a sub-root function halves the error of the logarithm
            second = float(pairs.majorant(2 * second))
        ratios.append(second / pairs.fixed_point)
    return majorizes and min(ratios) >= 1 - 1e-9 and max(ratios) <= upper + 1e-9, (
        f"On all splits of {_CLASSES} random classes, psi* {'bounds' if majorizes else 'does not bound'} their "
        f"local complexity, and r* / r_um lies in [{min(ratios):.3f}, {max(ratios):.3f}]."
    )


@checked(_SPECIAL_CASES, "symbolic")
def second_fixed_point_of_kernels(upper: Any = 2) -> Outcome:
    """The fixed point r* lies between r_um and 2 r_um for every psi(r) = a sqrt(r) + b, the kernel theorem's form."""
    a = 1 / (1 + t)  # in units of r_um, a + b = 1
    below, above = (a * sympy.sqrt(2 * end) + 1 - a - end for end in (sympy.S.One, sympy.S(upper)))
    return nonnegative(below) and nonnegative(-above), (
        f"With r_um = 1 and a = 1 / (1 + t) for t >= 0, psi*(r) - r is {sympy.factor(below)} at r = 1, and "
        f"{sympy.factor(above)} at r = {upper}."
    )


@checked("Appendix D", "sampled")
def zero_head(share: float = 1) -> Outcome:
    """Taking Q = 0 gives min_Q r(u,m,Q) <= sqrt(tr(K/n)) (1/sqrt(u) + 1/sqrt(m)), with r(u,m,Q) as reconstructed in
    `kernel_fixed_point`.
    """
    rng, ratios, m = np.random.default_rng(0), [], np.array([2, 10, 50, 98])
    for decay in np.linspace(0, 3, 10):
        eigenvalues = np.sort(rng.random(100))[::-1] * np.arange(1, 101.0) ** -decay / 10
        least = kernel_fixed_point(eigenvalues=eigenvalues, scaling="K/n", m=m, u=100 - m).value
        ratios.extend(least / (share * np.sqrt(eigenvalues.sum()) * (m**-0.5 + (100 - m) ** -0.5)))
    span = f"{min(ratios):.3f} to {max(ratios):.3f}"
    return max(ratios) <= 1 + 1e-9, f"On {len(ratios)} spectra and sizes, the left side is {span} times the right."


entropy_closure = loose(
    _SWAPS,
    "A two-parameter entropy argument removes the extra logarithm from the confidence term.",
    "The differential inequality is not given, and c_0 is never defined.",
)
excess_risk_theorem = loose(
    "Theorem IV.4",
    "The excess risk of ERM is at most c_1 r_um + 4 B c_Delta r* / K_0 + c_3 x / N.",
    "c_Delta and c_3 have no values. `stlc_excess` has derived ones.",
)
vc_theorem = loose(
    "Theorem V.1",
    "If a class of VC dimension d has a member with no errors, the test risk of ERM is at most "
    "c_0'' d ln(m e / d) / m + c_1' x / m.",
    "Neither constant has a value. `stlc_vc` has derived ones, and `stlc_vc_sharper` proves 1 / ln 2 for x / m.",
)
minimax_comparison = loose(
    "Theorem V.1",
    "The theorem's bound is within a logarithm of the minimax lower bound (d - 1) / (16 m).",
    "The lower bound is cited from another paper, is in expectation, and is compared in order only.",
)
kernel_theorem = loose(
    "Theorem V.2",
    "The excess risk in a kernel ball is at most c_5 (min_Q r(u,m,Q) + x / N), with B_K = max(1, L^2 B').",
    "c_5 has no value, and the definitions of r(u,m,Q) and of B' are missing.",
)
