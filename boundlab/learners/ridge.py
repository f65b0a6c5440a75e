"""Kernel ridge regression, and its solver for a batch of splits with several target columns."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from boundlab.core import checks
from boundlab.core.arrays import Array, Matrix, dense, native, slices
from boundlab.core.errors import InputError
from boundlab.learners.left_out import LeftOut, of_ridge
from boundlab.learners.pool_fit import FitByFunction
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
    kernel: KernelLike | None = None
    ridge: float = 1.0

    def __post_init__(self) -> None:
        checks.positive_number("ridge", self.ridge)

    def resolved(self, pool: Pool) -> Self:
        return replace(self, kernel=natural_kernel(pool, self.kernel))

    def left_out(self, pool: Pool) -> LeftOut:
        return of_ridge(self._solver(pool).gram, float(self.ridge))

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
        return FitByFunction(pool.n, partial(_regress, self._solver(pool)), regression=True)

    def baseline(self) -> Learner:
        """The fit depends on the labeled points alone, so it is its own supervised baseline."""
        return self


class RidgeSolution(NamedTuple):
    """The fits on B splits, to each of several columns of targets."""

    predictions: Array  # (B, columns, n)
    norms: Array  # (B, columns), in the RKHS
    weights: Array  # (B, columns, size): what was solved for, a weight for each feature or for each labeled point
    diagonal: Array  # (B, size), of the systems


class RidgeSolver:
    """Ridge regression on subsets of a pool: in d features if the kernel has fewer than m, else in the m points."""

    def __init__(self, pool: Pool, kernel: Kernel, ridge: float) -> None:
        self.pool, self.kernel, self.ridge = pool, kernel, ridge
        self.features: Matrix | None = native(kernel.feature_map(pool))

    def weighs_features(self, m: int) -> bool:
        """Whether its system has an unknown for each feature, and not for each labeled point."""
        return self.features is not None and self.features.shape[1] <= m

    def forms_gram(self, m: int) -> bool:
        return self.features is None or (not self.weighs_features(m) and self.pool.n <= checks.MAX_DENSE_POINTS)

    def solve(self, train: Array, targets: Array) -> RidgeSolution:
        """Fit (B, columns, m) targets on (B, m) rows."""
        return (self._by_gram if self.forms_gram(train.shape[1]) else self._by_features)(train, targets)

    @cached_property
    def gram(self) -> Array:
        return np.ascontiguousarray(native(self.kernel.gram(self.pool)))

    def _by_features(self, train: Array, targets: Array) -> RidgeSolution:
        F = sp.csr_array(self.features) if sp.issparse(self.features) else np.asarray(self.features)
        (count, columns, m), width = targets.shape, F.shape[1]
        solved = np.empty((count, columns, min(m, width)))
        diagonal = np.empty((count, min(m, width)))
        weights = solved if self.weighs_features(m) else np.empty((count, columns, width))
        for some in slices(count, _ENTRIES // (m * width)):
            rows = dense(F[train[some].ravel()]).reshape(-1, m, width)
            if self.weighs_features(m):
                solved[some], diagonal[some] = self._ridge_solve(rows.mT @ rows, targets[some] @ rows)
            else:
                solved[some], diagonal[some] = self._ridge_solve(rows @ rows.mT, targets[some])
                weights[some] = solved[some] @ rows
        predictions = np.ascontiguousarray(weights.reshape(-1, width) @ F.T).reshape(count, columns, -1)
        return RidgeSolution(predictions, np.linalg.norm(weights, axis=2), solved, diagonal)

    def _by_gram(self, train: Array, targets: Array) -> RidgeSolution:
        from boundlab.learners.linear_algebra import combine_rows, principal_blocks

        K, (count, columns, m), n = self.gram, targets.shape, self.pool.n
        dual, diagonal = np.empty(targets.shape), np.empty(train.shape)
        for some in slices(count, _ENTRIES // (m * m)):
            dual[some], diagonal[some] = self._ridge_solve(principal_blocks(K, train[some]), targets[some])
        if columns * n < _COPY_COST * m and count >= _FEW_SPLITS:
            spread = np.zeros((count, columns, n))
            np.put_along_axis(spread, train[:, None], dual, axis=2)
            predictions = (spread.reshape(-1, n) @ K).reshape(spread.shape)
        else:
            predictions = combine_rows(K, train, dual)
        fitted = np.take_along_axis(predictions, train[:, None], axis=2)
        return RidgeSolution(predictions, np.sqrt(np.maximum(0, np.vecdot(dual, fitted))), dual, diagonal)

    def _ridge_solve(self, blocks: Array, sides: Array) -> tuple[Array, Array]:
        """Each (columns, size) right side times the inverse of its symmetric block plus ridge I, and those diagonals.

        The blocks are used up.
        """
        from scipy.linalg import lapack

        size = blocks.shape[1]
        blocks[:, np.arange(size), np.arange(size)] += self.ridge
        diagonals = blocks.diagonal(axis1=1, axis2=2).copy()
        traces = diagonals.sum(axis=1)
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
        return solutions, diagonals


def _regress(solver: RidgeSolver, batch: Batch) -> Predictions:
    found = solver.solve(batch.train, batch.y[:, None].astype(float))
    return Predictions(found.predictions[:, 0], columns={"rkhs_norm": found.norms[:, 0]})


def _condition(block: Array) -> float:
    """An estimate of the condition number at a unit diagonal, which is what the error of Cholesky's method follows."""
    from scipy.linalg import lapack

    scales = np.sqrt(abs(block.diagonal()))
    balanced = block / scales / scales[:, None]
    factor, failed = lapack.dpotrf(balanced)
    inverse = 0.0 if failed else lapack.dpocon(factor, np.linalg.norm(balanced, 1))[0]
    return 1 / inverse if inverse else np.inf
