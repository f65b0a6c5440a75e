"""The chapter's claims, tried on the 200 points and 4 seeds of its own demo."""

import numpy as np

from boundlab.auditing.findings import Outcome, checked
from boundlab.core.arrays import Array
from boundlab.hypotheses.halfspaces import HalfSpaces
from boundlab.learners.graph.learners import Harmonic
from boundlab.learners.graph.propagation import Trace, propagate
from boundlab.learners.neighbor import NearestNeighbor
from boundlab.learners.prediction import Prediction, predict
from boundlab.learners.protocol import Learner
from boundlab.pools.builtin import BUILT_IN
from boundlab.pools.graphs import graph_for
from boundlab.pools.kernels import RBF

_GRAPH = RBF(sigma=0.3)
_moons = BUILT_IN["two-moons"]
_IN_DEGREE_NORM = {
    "correction": "It holds in the norm sqrt(sum_i D_ii e_i^2), in which P_uu is self-adjoint.",
    "corrected": {"norm": "degree"},
}


def _fit(learner: Learner) -> Prediction:
    return predict(_moons(), learner, train="chapter")


def _loop(max_sweeps: int = 1000) -> Trace:
    return propagate(_moons(), Harmonic(_GRAPH), train="chapter", tolerance=1e-9, max_sweeps=max_sweeps)


def _contraction(norm: str) -> Outcome:
    """The error against rho^t times the first error: on the demo's own run, and for one sweep from the worst start."""
    fit, rho = _fit(Harmonic(_GRAPH)), _loop(max_sweeps=1).rho
    W = np.asarray(graph_for(fit.pool, _GRAPH).weights)[fit.test]
    degrees = W.sum(axis=1)
    P, scale = W[:, fit.test] / degrees[:, None], np.sqrt(degrees) if norm == "degree" else np.ones(len(W))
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


@checked(
    "61.4.4",
    "sampled",
    "After t sweeps of label propagation, the error is at most rho(P_uu)^t times the first. No norm is named; this "
    "check takes the Euclidean norm.",
    **_IN_DEGREE_NORM,
)
def euclidean_contraction(norm: str = "Euclidean") -> Outcome:
    return _contraction(norm)


@checked(
    "61.4.4",
    "sampled",
    "After t sweeps of label propagation, the error is at most rho(P_uu)^t times the first. This check takes the "
    "maximum norm, which the demo's stopping rule uses.",
    **_IN_DEGREE_NORM,
)
def maximum_contraction(norm: str = "maximum") -> Outcome:
    return _contraction(norm)


@checked(
    "61.6",
    "sampled",
    "No straight line separates the demo's two moons.",
    decisive=True,
    correction="They are linearly separable: the recipe moves the second arc away from the first, not into it.",
    corrected={"separable": True},
)
def moons_not_separable(separable: bool = False) -> Outcome:
    pool = _moons()
    found = HalfSpaces(pool.X).realizes(pool)
    return found == separable, f"{'A' if found else 'No'} half-plane labels all {pool.n} points correctly."


@checked("Table 61.1", "sampled", "The test accuracy is 1.000 for propagation and 0.939 for 1-NN.", decisive=True)
def demo_accuracies(printed: tuple[str, str] = ("1.000", "0.939")) -> Outcome:
    found = tuple(f"{1 - (_fit(learner).test_risk or 0):.3f}" for learner in (Harmonic(_GRAPH), NearestNeighbor()))
    return found == printed, f"Harmonic scores {found[0]} and NearestNeighbor {found[1]}."


@checked("61.6", "sampled", "The demo's last scores are 1.93e-06 from the closed form.", decisive=True)
def demo_distance(printed: str = "1.93e-06") -> Outcome:
    found = f"{np.abs(_loop().scores - _fit(Harmonic(_GRAPH)).scores).max():.2e}"
    return found == printed, f"After 1000 sweeps the largest difference is {found}."


@checked(
    "61.6",
    "sampled",
    "The demo's loop meets its tolerance of 1e-09 in 1000 sweeps.",
    decisive=True,
    correction="1000 is the loop's cap. It meets the tolerance at sweep 1244.",
    corrected={"sweeps": 1244},
)
def demo_convergence(sweeps: int = 1000) -> Outcome:
    run = _loop(max_sweeps=5000)
    step = run.steps[min(sweeps, run.sweeps) - 1]
    return run.sweeps == sweeps, f"The step is {step:.1e} at sweep {sweeps}, and first under 1e-09 at {run.sweeps}."


@checked(
    "61.7.1",
    "sampled",
    "After class-mass normalization, the predicted class frequencies are the given shares q.",
    correction="It matches the mass of the scores. The frequencies of their largest entries may not move at all.",
)
def class_mass_frequencies(share: float = 0.9) -> Outcome:
    fit = _fit(Harmonic(_GRAPH, class_mass=(share, 1 - share)))
    first = int(np.sum(fit.labels[fit.test] == fit.classes[0]))
    return (
        abs(first - share * len(fit.test)) <= 1,
        f"With q = ({share:g}, {1 - share:g}) the demo predicts {first} and {len(fit.test) - first} points.",
    )
