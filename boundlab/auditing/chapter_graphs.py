"""The chapter on graphs: Sections 61.4 and 61.7 in general, and then on the 200 points and 4 seeds of its demo."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from boundlab.auditing.findings import Outcome, checked, loose, vanishes
from boundlab.core.arrays import Array
from boundlab.hypotheses.halfspaces import HalfSpaces
from boundlab.learners.graph.learners import Harmonic, Spreading
from boundlab.learners.graph.propagation import Trace, propagate
from boundlab.learners.neighbor import NearestNeighbor
from boundlab.learners.prediction import Prediction, predict
from boundlab.learners.protocol import Learner
from boundlab.pools.builtin import BUILT_IN
from boundlab.pools.graphs import components_of, graph_for
from boundlab.pools.kernels import RBF
from boundlab.pools.pool import Pool

_GRAPHS, _POINTS, _SEEDS = 10, 12, 4
_ALPHA = 0.8
_TOLERANCE = 1e-10
_HALF = sympy.Rational(1, 2)
_TEST = np.s_[_SEEDS:]
_DEMO_GRAPH = RBF(sigma=0.3)
_moons = BUILT_IN["two-moons"]
_IN_DEGREE_NORM = {
    "correction": "It holds in the norm sqrt(sum_i D_ii e_i^2), in which P_uu is self-adjoint.",
    "corrected": {"norm": "degree"},
}


@dataclass(frozen=True)
class _Problem:
    """A random connected graph whose first points are labeled."""

    W: Array

    @property
    def pool(self) -> Pool:
        return Pool(graph=self.W, y=[i % 2 if i < _SEEDS else None for i in range(_POINTS)])

    @property
    def Y(self) -> Array:
        return np.r_[np.eye(2)[np.arange(_SEEDS) % 2], np.zeros((_POINTS - _SEEDS, 2))]

    def normalized(self, left: float, right: float = 0) -> Array:
        degrees = self.W.sum(axis=1)
        return np.asarray(self.W / np.outer(degrees**left, degrees**right))

    def scores(self, learner: Harmonic | Spreading) -> Array:
        return np.asarray(predict(self.pool, learner).scores)

    def spread(self, alpha: float) -> Array:
        return (1 - alpha) * np.linalg.solve(np.eye(_POINTS) - alpha * self.normalized(0.5, 0.5), self.Y)

    def iterate(self, sweeps: int) -> Array:
        return propagate(self.pool, Spreading(alpha=_ALPHA), tolerance=1e-300, max_sweeps=sweeps).scores


def _problems() -> Iterator[_Problem]:
    rng = np.random.default_rng(0)
    for _ in range(_GRAPHS):
        upper = np.triu(rng.random((_POINTS, _POINTS)) ** 6, 1)
        yield _Problem(upper + upper.T)


def _agree(differences: Any, what: str, tolerance: float = _TOLERANCE) -> Outcome:
    largest = max(float(np.abs(difference).max()) for difference in differences)
    return largest <= tolerance, f"{what}, on {_GRAPHS} random graphs: they differ by at most {largest:.1e}."


def _shares(scores: Array) -> Array:
    return np.asarray(scores / scores.sum(axis=1, keepdims=True))


def _general_graph(n: int) -> tuple[Any, Any]:
    """W and D of the complete graph on n points, with a positive symbol for each weight."""
    W = sympy.Matrix(n, n, lambda i, j: sympy.Symbol(f"w{min(i, j)}{max(i, j)}", positive=True) if i != j else 0)
    return W, sympy.diag(*(sum(W.row(i)) for i in range(n)))


def _energy(W: Any, f: Any, weight: Any = _HALF) -> Any:
    return weight * sum(W[i, j] * (f[i] - f[j]) ** 2 for i, j in itertools.product(range(len(f)), repeat=2))


@checked("61.4.3", "symbolic")
def energy(weight: Any = _HALF) -> Outcome:
    """The energy (1/2) sum W_ij (f_i - f_j)^2 is f'Lf with L = D - W, so L is semidefinite."""
    (W, D), f = _general_graph(5), sympy.Matrix(sympy.symbols("f:5"))
    return vanishes(_energy(W, f, weight) - f.dot((D - W) @ f), "The two sides, for any weights on 5 points")


@checked("Eq. 61.3", "symbolic")
def harmonic_closed_form(sign: int = -1) -> Outcome:
    """The energy is least at f_u = -inv(L_uu) L_ul y, which is inv(I - P_uu) P_ul y."""
    (W, D), f = _general_graph(4), sympy.Matrix(sympy.symbols("f:4"))
    L, P = D - W, D.inv() @ W
    solution = sign * L[2:, 2:].inv() @ L[2:, :2] @ f[:2, :]
    slope = sympy.Matrix([_energy(W, f)]).jacobian(f[2:]).subs(dict(zip(f[2:], solution, strict=True)))
    fixed_point = solution - P[2:, :2] @ f[:2, :] - P[2:, 2:] @ solution
    return vanishes([*slope, *fixed_point], "The gradient and the fixed-point equation, for any weights on 4 points")


@checked("Eq. 61.3", "sampled")
def propagation_limit(max_sweeps: int = 100_000) -> Outcome:
    """Label propagation, which resets the labeled points after each sweep, converges to the solution of Eq. 61.3. On a
    connected graph rho(P_uu) < 1.
    """
    runs = [(p, propagate(p.pool, Harmonic(), tolerance=1e-14, max_sweeps=max_sweeps)) for p in _problems()]
    agreed, evidence = _agree(
        (run.scores - p.scores(Harmonic()) for p, run in runs), "The iteration and the learner Harmonic"
    )
    rho = max(run.rho for _, run in runs)
    return agreed and rho < 1, f"{evidence} The largest rho is {rho:.3f}."


@checked("61.4.3", "exact")
def invertibility(quantifier: Any = all) -> Outcome:
    """L_uu is invertible exactly when every connected component has a labeled point."""
    wrong, cases = 0, 0
    for edges in itertools.product((0.0, 1.0), repeat=6):
        W = np.zeros((4, 4))
        W[np.triu_indices(4, 1)] = edges
        W += W.T
        L, component = np.diag(W.sum(axis=1)) - W, components_of(W > 0)
        for m in (1, 2, 3):  # up to renumbering, the first m points are any m
            invertible = sympy.Matrix(L[m:, m:].astype(int)).det() != 0
            wrong += invertible != quantifier(c in component[:m] for c in component)
            cases += 1
    return not wrong, f"Of {cases} labeled graphs on 4 points, {wrong} disagree."


@checked("61.4.3", "sampled")
def mean_value(degree_power: float = 1) -> Outcome:
    """Each unlabeled harmonic score is the weighted mean of its neighbors' scores."""
    solved = ((p.normalized(degree_power), p.scores(Harmonic())) for p in _problems())
    return _agree(((P @ F - F)[_TEST] for P, F in solved), "Harmonic's scores and those means")


@checked("61.4.3", "sampled")
def random_walk(seed_class: int = 1) -> Outcome:
    """A harmonic score is the chance that a random walk meets a labeled point of that class first."""
    walks, rng, problem = 4000, np.random.default_rng(1), next(_problems())
    steps = problem.normalized(1).cumsum(axis=1)
    at = np.arange(_SEEDS, _POINTS).repeat(walks)
    while (moving := at >= _SEEDS).any():
        at[moving] = (steps[at[moving], :-1] < rng.random(moving.sum())[:, None]).sum(axis=1)
    seen = (at % 2 == seed_class).reshape(-1, walks).mean(axis=1)
    score = problem.scores(Harmonic())[_TEST, 1]
    errors = np.abs(seen - score) / np.sqrt(score * (1 - score) / walks)
    return (
        errors.max() < 4,
        f"Of {walks:,} walks from each of {len(seen)} points, the shares that do are within {errors.max():.1f} "
        "standard errors of the scores.",
    )


@checked("Eq. 61.4", "symbolic")
def normalized_energy(weight: Any = _HALF) -> Outcome:
    """The smoothness term of label spreading is f'(I - S)f, with S = D^-1/2 W D^-1/2."""
    (W, D), g = _general_graph(4), sympy.Matrix(sympy.symbols("g:4"))
    root = D.applyfunc(sympy.sqrt)
    f, S = root @ g, root.inv() @ W @ root.inv()  # g_i is f_i / sqrt(D_ii)
    return vanishes(
        sympy.expand(_energy(W, g, weight) - f.dot(f - S @ f)), "The two sides, for any weights on 4 points"
    )


@checked("Eq. 61.4", "symbolic")
def spreading_closed_form(share_of_mu: Any = _HALF) -> Outcome:
    """Label spreading's objective is least at (1 - alpha) inv(I - alpha S) y, with alpha = 1 / (1 + mu/2)."""
    s, f, y, mu = sympy.symbols("s f y mu")
    (best,) = sympy.solve(sympy.diff((1 - s) * f**2 + mu / 2 * (f - y) ** 2, f), f)
    alpha = 1 / (1 + share_of_mu * mu)
    return vanishes(best - (1 - alpha) * y / (1 - alpha * s), "Along an eigenvector of S with any eigenvalue s")


@checked("61.4.6", "sampled")
def shared_spectrum(power: float = 0.5) -> Outcome:
    """S has the eigenvalues of P, and they lie in [-1, 1]."""
    spectra = [
        (np.linalg.eigvalsh(p.normalized(power, power)), np.linalg.eigvals(p.normalized(1))) for p in _problems()
    ]
    return _agree(
        (S - np.sort(P.real).clip(-1, 1) for S, P in spectra), "The eigenvalues of S, and those of P clipped to [-1, 1]"
    )


@checked("61.4.6", "sampled")
def spreading_contraction(rate: float = _ALPHA) -> Outcome:
    """Each sweep of label spreading shrinks the Euclidean error by a factor alpha or better."""
    errors = [[np.linalg.norm(p.iterate(t) - p.spread(_ALPHA)) for t in (1, 2, 20, 21)] for p in _problems()]
    slowest = max(max(e[1] / e[0], e[3] / e[2]) for e in errors)
    return (
        slowest <= rate + _TOLERANCE,
        f"At alpha = {_ALPHA}, on {_GRAPHS} random graphs, the worst factor is {slowest:.4f}.",
    )


@checked("61.4.6", "sampled")
def neumann_series(first_term: int = 0) -> Outcome:
    """After t sweeps of label spreading, F is (alpha S)^t F_0 + (1 - alpha) sum_{k<t} (alpha S)^k Y, which tends to the
    closed form.
    """

    def differences(p: _Problem) -> Iterator[Array]:
        hops = [np.linalg.matrix_power(_ALPHA * p.normalized(0.5, 0.5), k) @ p.Y for k in range(150)]
        yield hops[5] + (1 - _ALPHA) * sum(hops[first_term:5]) - p.iterate(5)
        limit = (1 - _ALPHA) * np.sum(hops[first_term:], axis=0)
        yield from (limit - p.spread(_ALPHA), _shares(limit) - p.scores(Spreading(alpha=_ALPHA)))

    return _agree(
        (d for p in _problems() for d in differences(p)), "The series, the iteration and the learner Spreading"
    )


@checked("61.4.6", "symbolic")
def small_alpha_clamps(limit: Any = 0) -> Outcome:
    """As alpha tends to 0, the labeled rows of label spreading are clamped to their labels."""
    alpha, s = sympy.symbols("alpha s")
    return vanishes(
        sympy.limit((1 - alpha) / (1 - alpha * s), alpha, limit) - 1,
        "The limit of the scores against Y, along any eigenvector",
    )


@checked(
    "61.4.6",
    "sampled",
    correction="The unlabeled rows tend to 0, in the proportions of S Y: a vote of the labeled neighbors alone.",
    corrected={"one_hop": True},
)
def small_alpha_is_harmonic(one_hop: bool = False) -> Outcome:
    """As alpha tends to 0, label spreading recovers hard clamping, read here as the predictions of label
    propagation.
    """
    ours = np.array([p.scores(Spreading(alpha=1e-12))[_TEST] for p in _problems()])
    claimed = [_shares(p.normalized(0.5, 0.5) @ p.Y) if one_hop else p.scores(Harmonic()) for p in _problems()]
    limit = np.array(claimed)[:, _TEST]
    agreed, evidence = _agree(ours - limit, "Spreading's scores at alpha = 1e-12 and the claimed limit", 1e-6)
    return agreed, f"{evidence} {np.sum(ours.argmax(2) != limit.argmax(2))} of {ours[..., 0].size} labels differ."


@checked("61.7", "sampled")
def unreached_rows(link: float = 0) -> Outcome:
    """Points with no path to a labeled point keep scores of zero."""
    W = np.diag([1, 1, link, 1], 1)
    stranded = propagate(Pool(graph=W + W.T, y=[0, None, 1, None, None]), Harmonic()).scores[3:].max()
    return stranded == 0, f"On a path cut in two, the largest score beyond the cut is {stranded:g}."


@checked("61.7.1", "sampled")
def class_mass_scores(masses: tuple[float, float] = (0.7, 0.3)) -> Outcome:
    """Class-mass normalization rescales each class's unlabeled scores to its given share q_c."""
    solved = [(p.scores(Harmonic())[_TEST], p.scores(Harmonic(class_mass=(0.7, 0.3)))[_TEST]) for p in _problems()]
    return _agree(
        (_shares(F * masses / F.sum(axis=0)) - ours for F, ours in solved), "That rule and the learner Harmonic"
    )


sweep_counts = loose(
    "61.7",
    "The numbers of sweeps and the running times have the orders that the chapter states.",
    "They have no constants. The contraction rates behind them are checked.",
)
practical_advice = loose(
    "61.7",
    "Class-mass normalization usually helps, and the bandwidth trades bias against variance.",
    "No family of data sets is named. `sweep` measures both on yours.",
)


def _demo_fit(learner: Learner) -> Prediction:
    return predict(_moons(), learner, train="chapter")


def _demo_loop(max_sweeps: int = 1000) -> Trace:
    return propagate(_moons(), Harmonic(_DEMO_GRAPH), train="chapter", tolerance=1e-9, max_sweeps=max_sweeps)


def _contraction(norm: str) -> Outcome:
    """The error against rho^t times the first error: on the demo's own run, and for one sweep from the worst start."""
    fit, rho = _demo_fit(Harmonic(_DEMO_GRAPH)), _demo_loop(max_sweeps=1).rho
    W = np.asarray(graph_for(fit.pool, _DEMO_GRAPH).weights)[fit.test]
    degrees = W.sum(axis=1)
    P = W[:, fit.test] / degrees[:, None]
    scale = np.sqrt(degrees) if norm == "degree" else np.ones(len(W))
    order = np.inf if norm == "maximum" else 2
    error: Array = -np.asarray(fit.scores)[fit.test, 0]
    sizes = []
    for sweep in range(1000):
        sizes.append(np.linalg.norm(scale * error, order) / rho**sweep)
        error = P @ error
    one_sweep = np.linalg.norm(scale[:, None] * P / scale, order)
    ratios = {"One sweep from the worst start": one_sweep / rho, "The demo's own run": max(sizes) / sizes[0]}
    broken = [f"{run} reaches {ratio:.3f} times the claim." for run, ratio in ratios.items() if ratio > 1 + 1e-9]
    outcome = " ".join(broken) or "Neither the worst start nor the demo's own run exceeds the claim."
    return not broken, f"On the demo rho = {rho:.5f}, and the {norm} norm of P_uu is {one_sweep:.5f}. {outcome}"


@checked("61.4.4", "sampled", **_IN_DEGREE_NORM)
def euclidean_contraction(norm: str = "Euclidean") -> Outcome:
    """After t sweeps of label propagation, the error is at most rho(P_uu)^t times the first. No norm is named; this
    check takes the Euclidean norm.
    """
    return _contraction(norm)


@checked("61.4.4", "sampled", **_IN_DEGREE_NORM)
def maximum_contraction(norm: str = "maximum") -> Outcome:
    """After t sweeps of label propagation, the error is at most rho(P_uu)^t times the first. This check takes the
    maximum norm, which the demo's stopping rule uses.
    """
    return _contraction(norm)


@checked(
    "61.6",
    "sampled",
    decisive=True,
    correction="They are linearly separable: the recipe moves the second arc away from the first, not into it.",
    corrected={"separable": True},
)
def moons_not_separable(separable: bool = False) -> Outcome:
    """No straight line separates the demo's two moons."""
    pool = _moons()
    found = HalfSpaces(pool.X).realizes(pool)
    return found == separable, f"{'A' if found else 'No'} half-plane labels all {pool.n} points correctly."


@checked("Table 61.1", "sampled", decisive=True)
def demo_accuracies(printed: tuple[str, str] = ("1.000", "0.939")) -> Outcome:
    """The test accuracy is 1.000 for propagation and 0.939 for 1-NN."""
    found = tuple(
        f"{1 - (_demo_fit(learner).test_risk or 0):.3f}" for learner in (Harmonic(_DEMO_GRAPH), NearestNeighbor())
    )
    return found == printed, f"Harmonic scores {found[0]} and NearestNeighbor {found[1]}."


@checked("61.6", "sampled", decisive=True)
def demo_distance(printed: str = "1.93e-06") -> Outcome:
    """The demo's last scores are 1.93e-06 from the closed form."""
    found = f"{np.abs(_demo_loop().scores - _demo_fit(Harmonic(_DEMO_GRAPH)).scores).max():.2e}"
    return found == printed, f"After 1000 sweeps the largest difference is {found}."


@checked(
    "61.6",
    "sampled",
    decisive=True,
    correction="1000 is the loop's cap. It meets the tolerance at sweep 1244.",
    corrected={"sweeps": 1244},
)
def demo_convergence(sweeps: int = 1000) -> Outcome:
    """The demo's loop meets its tolerance of 1e-09 in 1000 sweeps."""
    run = _demo_loop(max_sweeps=5000)
    step = run.steps[min(sweeps, run.sweeps) - 1]
    return run.sweeps == sweeps, f"The step is {step:.1e} at sweep {sweeps}, and first under 1e-09 at {run.sweeps}."


@checked(
    "61.7.1",
    "sampled",
    correction="It matches the mass of the scores. The frequencies of their largest entries may not move at all.",
)
def class_mass_frequencies(share: float = 0.9) -> Outcome:
    """After class-mass normalization, the predicted class frequencies are the given shares q."""
    fit = _demo_fit(Harmonic(_DEMO_GRAPH, class_mass=(share, 1 - share)))
    first = int(np.sum(fit.labels[fit.test] == fit.classes[0]))
    return (
        abs(first - share * len(fit.test)) <= 1,
        f"With q = ({share:g}, {1 - share:g}) the demo predicts {first} and {len(fit.test) - first} points.",
    )
