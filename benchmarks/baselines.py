"""What a careful user would write with SciPy and scikit-learn. Classes are 0, 1, ...; for the SVM, -1 and +1."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse.linalg import splu
from sklearn.svm import SVC, LinearSVC


def _harmonic_system(W: Any, y: Any, train: Any) -> tuple[Any, Any, Any]:
    test = np.delete(np.arange(len(y)), train)
    rows = W[test]
    degrees = rows.sum(axis=1)
    matrix = (sp.diags_array(degrees) if sp.issparse(W) else np.diag(degrees)) - rows[:, test]
    return test, matrix, rows[:, train] @ np.eye(y.max() + 1)[y[train]]


def _scores(y: Any, test: Any, solution: Any) -> Any:
    scores = np.eye(y.max() + 1)[y]
    scores[test] = solution
    return scores


def harmonic_by_factorization(W: Any, y: Any, train: Any) -> Any:
    """Scores from one sparse LU in symmetric mode, or one dense Cholesky."""
    test, matrix, right = _harmonic_system(W, y, train)
    if not sp.issparse(W):
        return _scores(y, test, cho_solve(cho_factor(matrix, check_finite=False), right, check_finite=False))
    return _scores(y, test, splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True}).solve(right))


def conjugate_gradients(matrix: Any, right: Any, tolerance: float) -> Any:
    """All columns at once, on the matrix scaled to a unit diagonal, until the whole residual has shrunk that far."""
    scales = sp.diags_array(matrix.diagonal() ** -0.5)
    scaled, residual = (scales @ matrix @ scales).tocsr(), scales @ right
    solution, direction = np.zeros(right.shape), residual.copy()
    energy = np.einsum("ij,ij->j", residual, residual)
    enough = tolerance**2 * energy.sum()
    while energy.sum() > enough:
        image = scaled @ direction
        length = energy / (np.einsum("ij,ij->j", direction, image) + 1e-300)
        solution += length * direction
        residual -= length * image
        before, energy = energy, np.einsum("ij,ij->j", residual, residual)
        direction = residual + energy / (before + 1e-300) * direction
    return scales @ solution


def harmonic_by_cg(W: Any, y: Any, train: Any, tolerance: float = 1e-6) -> Any:
    """Scores from conjugate gradients. At the default tolerance they prove no label."""
    test, matrix, right = _harmonic_system(W, y, train)
    return _scores(y, test, conjugate_gradients(matrix, right, tolerance))


def spreading_system(W: Any, y: Any, train: Any, alpha: float) -> tuple[Any, Any]:
    """alpha S, and the one-hot labels."""
    scales, seeds = sp.diags_array(W.sum(axis=1) ** -0.5), np.zeros((len(y), y.max() + 1))
    seeds[train, y[train]] = 1
    return (alpha * scales @ W @ scales).tocsr(), seeds


def spreading_iterates(step: Any, seeds: Any) -> Iterator[Any]:
    scores = seeds
    while True:
        scores = step @ scores
        scores += seeds
        yield scores


def svc_loop(K: Any, y: Any, train: Any) -> Any:
    """Working labels of a TSVM with C = C* = 1: scikit-learn's SVC refitted after each round of switches."""
    start = SVC(kernel="precomputed").fit(K[np.ix_(train, train)], y[train]).decision_function(K[:, train])
    return _annealed(start, y, train, lambda *problem: SVC(kernel="precomputed").fit(K, *problem).decision_function(K))


def linear_loop(X: Any, y: Any, train: Any) -> float:
    """The objective that the same loop reaches on features, with LIBLINEAR. That penalizes the offset too."""
    model = LinearSVC(loss="hinge", tol=1e-3, random_state=0)
    start = model.fit(X[train], y[train]).decision_function(X)
    working = _annealed(start, y, train, lambda *problem: model.fit(X, *problem).decision_function(X))
    return float((model.coef_**2).sum() / 2 + np.maximum(0, 1 - working * model.decision_function(X)).sum())


def _annealed(start: Any, y: Any, train: Any, refit: Callable[[Any, Any], Any]) -> Any:
    """The test points' cost doubles from 2^-10, every qualifying pair is switched at once, and the positive share is
    held at the labeled one.
    """
    test = np.delete(np.arange(len(y)), train)
    ranks = np.argsort(np.argsort(-start[test]))
    working, costs = y.copy(), np.ones(len(y))
    working[test] = np.where(ranks < round(np.mean(y[train] > 0) * len(test)), 1, -1)
    for exponent in range(-10, 1):
        costs[test] = 2.0**exponent
        while True:
            slack = np.maximum(0, 1 - working * refit(working, costs))
            worst_first = test[np.argsort(-slack[test])]
            sides = [worst_first[working[worst_first] == sign] for sign in (1, -1)]
            pairs = np.array([side[: min(map(len, sides))] for side in sides])
            switched = pairs[:, (slack[pairs] > 0).all(axis=0) & (slack[pairs].sum(axis=0) > 2.001)]
            if not switched.size:
                break
            working[switched] *= -1
    return working


def hinge_objective(K: Any, labeling: Any) -> float:
    """The SVM objective, at C = 1, of a labeling of all the points."""
    model = SVC(kernel="precomputed", tol=1e-5).fit(K, labeling)
    weights, support = model.dual_coef_[0], model.support_
    hinge = np.maximum(0, 1 - labeling * model.decision_function(K))
    return float(weights @ K[np.ix_(support, support)] @ weights / 2 + hinge.sum())
