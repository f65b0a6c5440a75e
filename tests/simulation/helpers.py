"""Learners and comparisons that several test modules, and their subprocesses, share."""

import numpy as np

import boundlab as bl

POOL = bl.moons(60, noise=0.4)


def nearest(X, train, y_train):
    return y_train[((X[:, None] - X[train]) ** 2).sum(axis=2).argmin(axis=1)]


def noisy(X, train, y_train, seed):
    return np.where(np.random.default_rng(seed).random(len(X)) < 0.2, y_train[0], nearest(X, train, y_train))


def same(first, second):
    names = list(first.columns)
    return names == list(second.columns) and all(np.array_equal(first.columns[k], second.columns[k]) for k in names)
