"""Kernel ridge regression, and its solver for a batch of splits with several target columns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy.sparse as sp

from boundlab.core import checks
from boundlab.core.arrays import Array, Matrix, dense, native, slices
from boundlab.core.errors import InputError
from boundlab.learners.pool_fit import PoolFit
from boundlab.learners.protocol import Batch, Fit, Learner, Predictions
from boundlab.pools.graph_kernels import natural_kernel
from boundlab.pools.kernels import Kernel, KernelLike
from boundlab.pools.pool import Pool

_ENTRIES = 1 << 18  # numbers in the work arrays of the splits that are solved together
_WORST_CONDITION = 1e12  # beyond it, fewer than four digits of a solution are sure
_COPY_COST = 25  # multiplications in a matrix product that take as long as copying one entry
_FEW_SPLITS = 4  # a product with all of K is bound by memory, unless it serves several splits


@dataclass(frozen=True)
class RidgeLearner(Learner):
    """The settings that ridge regression and classification by it share."""

    kernel: KernelLike | None = None
    ridge: float = 1.0

    def __post_init__(self) -> None:
        checks.positive_number("ridge", self.ridge)

    def resolved(self, pool: Pool) -> Self:
        return replace(self, kernel=natural_kernel(pool, self.kernel))

    def _solver(self, pool: Pool) -> "RidgeSolver":
        return RidgeSolver(pool, natural_kernel(pool, self.kernel), float(self.ridge))


@dataclass(frozen=True)
class KernelRidge(RidgeLearner):
    r"""Kernel ridge regression.

    It minimizes the sum of squared training errors plus `ridge` times the squared RKHS norm.

    Parameters
    ----------
    kernel : Kernel or callable, optional
        By default the pool's Gram matrix, else diffusion on its graph, else `RBF`.
    ridge : float, optional
        Added to the diagonal of K, as `alpha` is in scikit-learn's KernelRidge. It is not multiplied by m.

    Notes
    -----
    With T the training rows, the predictions are :math:`K_{\cdot T} (K_{TT} + \mathrm{ridge} \cdot I)^{-1} y`. There is
    no intercept, so center the targets. A run has the column `rkhs_norm`.

    Examples
    --------
    >>> import boundlab as bl
    >>> pool = bl.Pool([[1.0], [2.0], [3.0]], [2.0, 4.0, None])
    >>> bl.predict(pool, bl.KernelRidge(bl.Linear(), ridge=5)).labels.round(6).tolist()
    [1.0, 2.0, 3.0]
    """

    regression = True
    thread_safe = True

    def prepare(self, pool: Pool) -> Fit:
        return _RidgeFit(self._solver(pool))

    def baseline(self) -> Learner:
        """The fit depends on the labeled points alone, so it is its own supervised baseline."""
        return self


class RidgeSolver:
    """Ridge regression on subsets of a pool: in d features if the kernel has fewer than m, else in the m points."""

    def __init__(self, pool: Pool, kernel: Kernel, ridge: float) -> None:
        self.pool, self.kernel, self.ridge = pool, kernel, ridge
        self.features: Matrix | None = native(kernel.feature_map(pool))

    def solve(self, train: Array, targets: Array) -> tuple[Array, Array]:
        """(B, columns, n) predictions and (B, columns) RKHS norms, from (B, m) rows and (B, columns, m) targets."""
        m = train.shape[1]
        width = np.inf if self.features is None else self.features.shape[1]
        if width <= m or (self.features is not None and self.pool.n > checks.MAX_DENSE_POINTS):
            return self._in_features(train, targets)
        return self._in_points(train, targets)

    @cached_property
    def _gram(self) -> Array:
        return np.ascontiguousarray(native(self.kernel.gram(self.pool)))

    def _in_features(self, train: Array, targets: Array) -> tuple[Array, Array]:
        F = sp.csr_array(self.features) if sp.issparse(self.features) else np.asarray(self.features)
        (count, columns, m), width = targets.shape, F.shape[1]
        weights = np.empty((count, columns, width))
        for some in slices(count, _ENTRIES // (m * width)):
            rows = dense(F[train[some].ravel()]).reshape(-1, m, width)
            if width <= m:
                weights[some] = self._ridge_solve(rows.mT @ rows, targets[some] @ rows)
            else:
                weights[some] = self._ridge_solve(rows @ rows.mT, targets[some]) @ rows
        predictions = np.ascontiguousarray(weights.reshape(-1, width) @ F.T)
        return predictions.reshape(count, columns, -1), np.linalg.norm(weights, axis=2)

    def _in_points(self, train: Array, targets: Array) -> tuple[Array, Array]:
        from boundlab.learners.rows import combine_rows, principal_blocks

        K, (count, columns, m), n = self._gram, targets.shape, self.pool.n
        dual = np.empty(targets.shape)
        for some in slices(count, _ENTRIES // (m * m)):
            dual[some] = self._ridge_solve(principal_blocks(K, train[some]), targets[some])
        if columns * n < _COPY_COST * m and count >= _FEW_SPLITS:
            spread = np.zeros((count, columns, n))
            np.put_along_axis(spread, train[:, None], dual, axis=2)
            predictions = (spread.reshape(-1, n) @ K).reshape(spread.shape)
        else:
            predictions = combine_rows(K, train, dual)
        fitted = np.take_along_axis(predictions, train[:, None], axis=2)
        return predictions, np.sqrt(np.maximum(0, np.vecdot(dual, fitted)))

    def _ridge_solve(self, blocks: Array, sides: Array) -> Array:
        """Each (columns, size) right side times the inverse of its symmetric block plus ridge I. Blocks are used up."""
        from scipy.linalg import lapack

        size = blocks.shape[1]
        blocks[:, np.arange(size), np.arange(size)] += self.ridge
        traces = np.trace(blocks, axis1=1, axis2=2)
        solutions = np.empty(sides.shape)
        for i, block in enumerate(blocks):
            swamped = traces[i] > _WORST_CONDITION * self.ridge and _condition(block) > _WORST_CONDITION
            _, solution, failed = lapack.dposv(block.T, sides[i].T, lower=True, overwrite_a=True)
            if swamped or failed:
                raise InputError(
                    f"ridge = {self.ridge:g} is lost in the rounding of {self.kernel!r}, whose trace on the labeled "
                    f"rows is {traces[i]:.3g}. Give a larger ridge, or standardize the features."
                )
            solutions[i] = solution.T
        return solutions


@dataclass(frozen=True)
class _RidgeFit(PoolFit):
    solver: RidgeSolver

    regression = True

    def _n_rows(self) -> int:
        return self.solver.pool.n

    def _solve(self, batch: Batch) -> Predictions:
        predictions, norms = self.solver.solve(batch.train, batch.y[:, None].astype(float))
        return Predictions(predictions[:, 0], columns={"rkhs_norm": norms[:, 0]})


def _condition(block: Array) -> float:
    """An estimate of the condition number at a unit diagonal, which is what the error of Cholesky's method follows."""
    from scipy.linalg import lapack

    scales = np.sqrt(abs(block.diagonal()))
    balanced = block / scales / scales[:, None]
    factor, failed = lapack.dpotrf(balanced)
    inverse = 0.0 if failed else lapack.dpocon(factor, np.linalg.norm(balanced, 1))[0]
    return 1 / inverse if inverse else np.inf
