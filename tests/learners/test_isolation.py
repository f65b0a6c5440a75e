"""A careless learner gets the numbers of a careful one, or an error. It never changes another's."""

import ctypes

import numpy as np
import pytest
import scipy.sparse as sp

import boundlab as bl

RNG = np.random.default_rng(0)
X, Y = RNG.random((40, 3)), RNG.integers(2, size=40)
KINDS = {
    "features": {"X": X},
    "sparse features": {"X": sp.csr_array(X)},
    "graph": {"graph": X @ X.T},
    "sparse graph": {"graph": sp.csr_array(X @ X.T)},
    "gram": {"gram": X @ X.T},
}


@pytest.fixture(params=KINDS)
def pool(request):
    return bl.Pool(y=Y, **KINDS[request.param])


def points(pool):
    return next(matrix for matrix in (pool.X, pool.graph, pool.gram) if matrix is not None)


def dense(matrix):
    return matrix.toarray() if sp.issparse(matrix) else matrix.copy()


def nearest(X, train, y_train):
    X = dense(X)
    return y_train[((X[:, None] - X[train]) ** 2).sum(axis=2).argmin(axis=1)]


def scramble(matrix):
    if sp.issparse(matrix):
        matrix.indices[:] = 0
    else:
        matrix.flags.writeable = True
        matrix[:, 0] += np.arange(len(matrix))


def errors(pool, learner):
    return bl.simulate(pool, learner, m=8, splits=20).test_errors.tolist()


class Batched:
    def __init__(self, function):
        self.function = function

    def prepare(self, pool):
        return lambda train, y, seeds: [self.function(points(pool), *split) for split in zip(train, y, strict=True)]


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(("out", "returned"), [(np.zeros(40, int), np.ravel), ([0] * 40, lambda out: out)])
def test_a_learner_may_reuse_its_output(batched, out, returned):
    def reusing(X, train, y_train):
        out[:] = nearest(X, train, y_train)
        return returned(out)

    pool, learner = bl.Pool(X, Y), Batched(reusing) if batched else reusing
    assert errors(pool, learner) == errors(pool, nearest)
    ours, right = (bl.certify(pool, each, train=np.arange(40) % 3 > 0, uniform=True) for each in (learner, nearest))
    assert (ours.max_errors, ours.labels.tolist()) == (right.max_errors, right.labels.tolist())


def test_prepare_and_hypothesis_class_change_only_their_own_pools(pool):
    class Careless:
        def prepare(self, pool):
            original = dense(points(pool))
            assert np.array_equal(original, before)
            scramble(points(pool))
            pool.X, pool.n = "mine", 0
            return lambda train, y, seeds: [nearest(original, *split) for split in zip(train, y, strict=True)]

        def hypothesis_class(self, pool):
            assert np.array_equal(dense(points(pool)), before)
            scramble(points(pool))
            return bl.ClusterLabelings(np.arange(40))

    before = dense(points(pool))
    bl.check(pool, Careless(), m=8, splits=5, bounds=["growth", "serfling"])
    assert errors(pool, Careless()) == errors(pool, nearest)
    assert np.array_equal(dense(points(pool)), before)


def test_a_subclass_of_a_built_in_learner_changes_only_its_own_pool():
    class Scrambling(bl.NearestNeighbor):
        def prepare(self, pool):
            scramble(pool.X)
            return super().prepare(pool)

    errors(pool := bl.Pool(X, Y), Scrambling())
    assert np.array_equal(pool.X, X)


def test_a_fit_that_changes_the_prepared_pool_is_stopped(pool):
    def careless(X, train, y_train):
        scramble(X)
        return np.zeros(40, int)

    with pytest.raises(bl.InputError, match="changed the pool's points"):
        errors(pool, Batched(careless))


def test_a_fit_that_rebinds_the_points_is_stopped():
    class Rebinding:
        def prepare(self, pool):
            def label(train, y_train, seeds):
                pool.X = pool.X**2
                return np.zeros((len(train), 40), int)

            return label

    with pytest.raises(bl.InputError, match="changed the pool's points"):
        errors(bl.Pool(X, Y), Rebinding())


def test_a_function_changes_only_its_own_sparse_matrix_and_training_arrays():
    def careless(X, train, y_train):
        labels = nearest(X, train, y_train)
        scramble(X)
        X.data = X.data * 0
        train[:], y_train[:] = 0, 0
        return labels

    pool = bl.Pool(sp.csr_array(X), Y)
    assert errors(pool, careless) == errors(pool, nearest)


def test_a_function_that_writes_past_the_read_only_flag_is_stopped():
    def careless(X, train, y_train):
        X.ctypes.data_as(ctypes.POINTER(ctypes.c_double))[0] += 1  # as torch.from_numpy(X).add_(1) would
        return np.zeros(40, int)

    with pytest.raises(bl.InputError, match="changed the pool's points"):
        errors(bl.Pool(X, Y), careless)


def test_a_pool_keeps_none_of_the_callers_arrays():
    given = {"X": X.copy(), "y": Y.copy(), "graph": X @ X.T, "gram": X @ X.T, "ids": np.arange(40)}
    pool = bl.Pool(**given, splits={"train": (train := np.arange(5))})
    assert not any(np.shares_memory(getattr(pool, name), array) for name, array in given.items())
    assert not np.shares_memory(pool.splits["train"], train)
