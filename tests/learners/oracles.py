"""The graph learners' definitions in high precision, written apart from the library."""

from decimal import Context, Decimal

import mpmath as mp
import numpy as np


def rbf_weights(X, sigma):
    """In decimal arithmetic, which is several times faster than mpmath on 200 points."""
    points = np.vectorize(Decimal)(X)
    exponents = -((points[:, None] - points) ** 2).sum(axis=2) / (2 * Decimal(sigma) ** 2)
    # Thirty digits of each weight are enough; it is the elimination that cancels.
    return np.vectorize(Context(prec=30).exp)(exponents) * (1 - np.eye(len(X), dtype=int))


def solve(rows):
    """Plain Gaussian elimination on an augmented matrix. The system is symmetric, so its upper triangle will do."""
    size = len(rows)
    for k in range(size):
        for i in range(k + 1, size):
            if rows[k][i]:
                factor = rows[k][i] / rows[k][k]
                rows[i][i:] = [a - factor * b for a, b in zip(rows[i][i:], rows[k][i:], strict=True)]
    solution = [None] * size
    for k in reversed(range(size)):
        solution[k] = [
            (rows[k][size + c] - sum(rows[k][j] * solution[j][c] for j in range(k + 1, size))) / rows[k][k]
            for c in range(len(rows[k]) - size)
        ]
    return solution


def harmonic(W, train, y_train, classes):
    """Scores for every row, in the arithmetic of W's entries; mpmath's if they are floats."""
    W = W if W.dtype == object else np.vectorize(mp.mpf)(W)
    test = [i for i in range(len(W)) if i not in train]
    rows = [
        [sum(W[i]) if i == j else -W[i, j] for j in test]
        + [sum(W[i, s] * (y == c) for s, y in zip(train, y_train, strict=True)) for c in classes]
        for i in test
    ]
    scores = {s: [int(y == c) for c in classes] for s, y in zip(train, y_train, strict=True)}
    scores |= dict(zip(test, solve(rows), strict=True))
    return [scores[i] for i in range(len(W))]


def spreading(W, train, y_train, classes, alpha):
    n, roots, given = len(W), [mp.sqrt(mp.fsum(row)) for row in W], dict(zip(train, y_train, strict=True))
    return solve(
        [
            [int(i == j) - mp.mpf(alpha) * W[i][j] / (roots[i] * roots[j]) for j in range(n)]
            + [mp.mpf(int(given.get(i) == c)) for c in classes]
            for i in range(n)
        ]
    )


def shares(scores):
    return np.array([[float(score / sum(row)) for score in row] for row in scores])


def labels(shares):
    """The first class within 1e-9 of the best."""
    return (shares >= shares.max(axis=1, keepdims=True) * (1 - 1e-9)).argmax(axis=1)
