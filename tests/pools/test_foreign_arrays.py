"""Tensors, Arrow tables and complex numbers give what NumPy's real arrays give, wherever an array is taken."""

from dataclasses import dataclass
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import boundlab as bl
from tests.pools.tensors import SparseTensor, Tensor

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(30, 2)).round(1), np.arange(30) % 2
POOL, K, SCORES = bl.Pool(X, Y), X @ X.T + np.eye(30), RNG.random((30, 2))
SEEN, HIDDEN = np.arange(11), np.where(np.arange(30) < 11, Y, -1)
NEAREST = bl.NearestNeighbor()


def described(pool):
    return str(pool), pool.X.tolist(), pool.y.tolist(), {name: rows.tolist() for name, rows in pool.splits.items()}


def errors(learner, pool=POOL):
    return bl.simulate(pool, learner, m=10, splits=3).test_risk.tolist()


def batched(answer):
    return SimpleNamespace(prepare=lambda pool: lambda train, y, seeds: answer(len(train)))


def own_kernel(a):
    @dataclass(frozen=True)
    class Own(bl.Kernel):
        def gram(self, pool):
            return a(K)

    return Own()


def own_learner(a):
    class OwnFit(bl.Fit):
        def solve(self, batch):
            return bl.Predictions(a(np.tile(X[:, 0] > 0, (len(batch), 1)).astype(np.int32)))

    class Own(bl.Learner):
        def prepare(self, pool):
            return OwnFit()

    return Own()


def with_a_term(a):
    @bl.bound(assumes="fixed predictor", terms={"slack": lambda *, m: a(np.float64(0.5))})
    def mine(*, train_risk, slack):
        return train_risk + slack

    return bl.check(POOL, NEAREST, m=10, splits=3, bounds=mine).to_frame().to_csv()


# Each passes its arrays through `a`.
CALLS = {
    "pool": lambda a: described(bl.Pool(a(X), a(Y), splits={"some": a(Y > 0)})),
    "ids": lambda a: bl.Pool(X, ids=a(3 * np.arange(30))).ids.tolist(),
    "graph": lambda a: bl.Pool(graph=a(abs(K))).graph.tolist(),
    "gram": lambda a: bl.Pool(gram=a(K)).gram.tolist(),
    "lists": lambda a: described(bl.Pool([a(row) for row in X], [a(label) for label in Y])),
    "load": lambda a: described(bl.load(a(X), labels=a(HIDDEN), unlabeled=-1)),
    "dict": lambda a: described(bl.load({"x": a(X), "y": a(HIDDEN), "idx_train": a(SEEN)}, unlabeled=-1)),
    "labels by node": lambda a: described(bl.load(X, labels={a(row): a(Y[row]) for row in SEEN})),
    "cells": lambda a: described(bl.load(pd.DataFrame({"a": X[:, 0], "y": np.fromiter(map(a, Y), object)}))),
    "subset": lambda a: described(POOL.subset(a(SEEN))),
    "held out": lambda a: str(bl.certify(bl.HeldOut(a(SCORES), a(HIDDEN), held_out=a(SEEN), test=a(HIDDEN < 0)))),
    "reference": lambda a: bl.HeldOut(Y, Y, held_out=SEEN, test=[20], reference=a(SCORES)).reference.tolist(),
    "classes": lambda a: bl.HeldOut(SCORES, Y, held_out=SEEN, test=[20], score_classes=a([1, 0])).predictions.tolist(),
    "model": lambda a: bl.certify(POOL, NEAREST, train=a(SEEN[:4]), held_out=a(SEEN[4:]), model=a(Y)).max_errors,
    "splits": lambda a: bl.simulate(POOL, NEAREST, splits=a([SEEN, SEEN + 3])).test_risk.tolist(),
    "sizes": lambda a: bl.sweep(POOL, NEAREST, m=a([5, 9]), splits=3).to_csv(),
    "grid": lambda a: bl.sweep(POOL, bl.KernelRidge(bl.RBF()), m=9, splits=3, grid={"sigma": a([1.0, 2.0])}).to_csv(),
    "bandwidth": lambda a: bl.RBF(a(np.float64(0.5))).gram(POOL).tolist(),
    "kernel of matrices": lambda a: errors(bl.KernelRidge(lambda A, B: a(A @ B.T))),
    "kernel of rows": lambda a: errors(bl.KernelRidge(lambda x, z: a(np.dot(x, z)))),
    "own kernel": lambda a: (
        errors(bl.KernelRidge(own_kernel(a))),
        str(bl.kernel_fixed_point(POOL, own_kernel(a), m=9)),
    ),
    "function": lambda a: errors(lambda points, train, y: a(points[:, 0] > 0)),
    "batch": lambda a: errors(batched(lambda count: a([X[:, 0] > 0] * count))),
    "list of answers": lambda a: errors(batched(lambda count: [a(X[:, 0] > 0)] * count)),
    "own learner": lambda a: errors(own_learner(a)),
    "fit": lambda a: NEAREST.prepare(POOL)(a([SEEN]), a([Y[SEEN]]), a([0])).tolist(),
    "labelings": lambda a: (
        bl.supremum(bl.FiniteClass(a([Y, 1 - Y, X[:, 0] > 0])), POOL, m=9, splits=3).to_frame().to_csv()
    ),
    "losses": lambda a: bl.bernstein_constant(bl.FiniteClass(losses=a(SCORES.T))),
    "thresholds": lambda a: str(bl.FiniteClass.thresholds(a(X[:, 0]))),
    "clusters": lambda a: bl.ClusterLabelings(a(Y + 5)).assignment.tolist(),
    "eigenvalues": lambda a: bl.kernel_fixed_point(eigenvalues=a([0.5, 0.25, 0.125, 0.125]), m=a(2), u=2).value,
    "bound": lambda a: bl.bounds.serfling(m=a([10, 20]), u=90, delta=0.1, train_risk=a([0.1, 0.2])).tolist(),
    "term": with_a_term,
}


@pytest.mark.filterwarnings("ignore:This certificate may be false")
@pytest.mark.parametrize("name", CALLS)
def test_a_tensor_gives_what_its_array_gives(name):
    assert CALLS[name](lambda values: Tensor(values, "torch.bfloat16")) == CALLS[name](lambda each: np.array(each)[()])


def test_the_marker_of_unlabeled_rows_is_found_in_a_tensor():
    pool = bl.load({"x": Tensor(X), "y": Tensor(HIDDEN)}, unlabeled=-1)
    assert pool.classes.tolist() == [0, 1] and pool.labeled.tolist() == SEEN.tolist()


def test_a_sparse_tensor_stays_sparse():
    features = sp.eye_array(50_000, 60_000)
    for pool in (bl.Pool(SparseTensor(features)), bl.load({"x": SparseTensor(features)})):
        assert pool.X.shape == features.shape and not (pool.X - features).nnz


def test_an_arrow_table_keeps_its_column_names():
    pa = pytest.importorskip("pyarrow")
    table = pa.table(
        {"id": [7, 3, 5], "price": [Decimal("0.10"), Decimal("2.50"), Decimal("1.25")], "label": [1, 0, 1]}
    )
    pool = bl.load(table)
    assert (pool.X.tolist(), pool.y.tolist(), pool.ids.tolist()) == ([[0.1], [2.5], [1.25]], [1, 0, 1], [7, 3, 5])
    assert bl.Pool(table.select(["price"]), pa.array(["a", None, "b"])).y.tolist() == ["a", None, "b"]
    scores = pa.table({"dog": [0.9, 0.2, 0.6], "cat": [0.1, 0.8, 0.4]})
    assert bl.HeldOut(scores, ["dog", "cat", None], held_out=[0, 1]).predictions.tolist() == ["dog", "cat", "dog"]


@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist, sp.csr_array, pd.DataFrame, Tensor])
def test_imaginary_parts_are_dropped_only_if_they_are_rounding(form):
    assert bl.Pool(gram=form(K + 1e-15j)).gram.tolist() == K.tolist()
    assert bl.load(form(K + 1e-15j), kind="gram").gram.tolist() == K.tolist()
    with pytest.raises(bl.InputError, match=r"must be real.*up to 0\.01"):
        bl.Pool(gram=form(K + 0.01j))


def test_complex_eigenvalues_and_arguments(tmp_path):
    spectrum = np.array([0.5, 0.25, 0.125, 0.125])
    np.save(tmp_path / "spectrum.npy", spectrum + 1e-17j)
    assert bl.load_eigenvalues(tmp_path / "spectrum.npy").tolist() == spectrum.tolist()
    real, rounded = (bl.kernel_fixed_point(eigenvalues=each, m=2, u=2).value for each in (spectrum, spectrum + 1e-17j))
    assert real == rounded
    with pytest.raises(bl.InputError, match="train_risk must be real"):
        bl.bounds.serfling(m=10, u=90, delta=0.1, train_risk=np.array([0.1 + 0.1j]))
