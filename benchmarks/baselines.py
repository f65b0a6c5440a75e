"""What a careful user would write with SciPy and scikit-learn. Classes are 0, 1, ...; for the SVM, -1 and +1."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse.linalg import cg, splu
from sklearn.svm import SVC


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


def harmonic_by_cg(W: Any, y: Any, train: Any) -> Any:
    """Scores from Jacobi-preconditioned conjugate gradients; the last class is 1 minus the others."""
    test, matrix, right = _harmonic_system(W, y, train)
    jacobi = sp.diags_array(1 / matrix.diagonal())
    solved = np.column_stack([cg(matrix, column, rtol=1e-8, M=jacobi)[0] for column in right.T[:-1]])
    return _scores(y, test, np.c_[solved, 1 - solved.sum(axis=1)])


def svc_loop(K: Any, y: Any, train: Any) -> Any:
    """Working labels of a TSVM with C = C* = 1: scikit-learn's SVC refitted after each round of switches.

    The test points' cost doubles from 2^-10, every qualifying pair is switched at once, and the positive share is
    held at the labeled one.
    """
    test = np.delete(np.arange(len(y)), train)
    start = SVC(kernel="precomputed").fit(K[np.ix_(train, train)], y[train]).decision_function(K[np.ix_(test, train)])
    ranks = np.argsort(np.argsort(-start))
    working, costs = y.copy(), np.ones(len(y))
    working[test] = np.where(ranks < round(np.mean(y[train] > 0) * len(test)), 1, -1)
    for exponent in range(-10, 1):
        costs[test] = 2.0**exponent
        while True:
            slack = np.maximum(0, 1 - working * SVC(kernel="precomputed").fit(K, working, costs).decision_function(K))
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
