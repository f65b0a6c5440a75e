"""The graph learners' definitions in high precision, written apart from the library."""

import mpmath as mp
import numpy as np


def rbf_weights(X, sigma):
    points = [[mp.mpf(float(value)) for value in row] for row in np.reshape(X, (len(X), -1))]
    return [
        [
            mp.exp(-mp.fsum((a - b) ** 2 for a, b in zip(p, q, strict=True)) / (2 * mp.mpf(sigma) ** 2)) * (p is not q)
            for q in points
        ]
        for p in points
    ]


def solve(rows):
    """Plain Gaussian elimination on an augmented matrix."""
    size = len(rows)
    for k in range(size):
        for i in range(k + 1, size):
            if rows[i][k]:
                factor = rows[i][k] / rows[k][k]
                rows[i][k:] = [a - factor * b for a, b in zip(rows[i][k:], rows[k][k:], strict=True)]
    solution = [None] * size
    for k in reversed(range(size)):
        solution[k] = [
            (rows[k][size + c] - mp.fsum(rows[k][j] * solution[j][c] for j in range(k + 1, size))) / rows[k][k]
            for c in range(len(rows[k]) - size)
        ]
    return solution


def harmonic(W, train, y_train, classes):
    """Scores for every row."""
    test = [i for i in range(len(W)) if i not in train]
    rows = [
        [mp.fsum(W[i]) if i == j else -mp.mpf(W[i][j]) for j in test]
        + [mp.fsum(W[i][s] for s, y in zip(train, y_train, strict=True) if y == c) for c in classes]
        for i in test
    ]
    scores = {s: [mp.mpf(int(y == c)) for c in classes] for s, y in zip(train, y_train, strict=True)}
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
    return np.array([[float(score / mp.fsum(row)) for score in row] for row in scores])


def labels(shares):
    """The first class within 1e-9 of the best."""
    return (shares >= shares.max(axis=1, keepdims=True) * (1 - 1e-9)).argmax(axis=1)
