"""The transductive SVM and its supervised baseline."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from boundlab.core import checks
from boundlab.core.arrays import ROUNDING, Matrix, native
from boundlab.hypotheses.halfspaces import HalfSpaces
from boundlab.hypotheses.protocol import HypothesisClass
from boundlab.learners.protocol import Fit, Learner
from boundlab.pools.kernels import FeatureKernel, KernelLike, Linear, kernel_for
from boundlab.pools.pool import Pool

_MAX_LINEAR_GRAM = 5000  # points; a larger pool with the linear kernel is fitted on its features
_FORMULA_ROUNDING = 1e-10  # in a Gram matrix that is computed here. One that is given may be in single precision.


@dataclass(frozen=True)
class SVM(Learner):
    r"""The soft-margin SVM, fitted on the labeled rows alone.

    With more than two classes it is one against the rest. Scores are the outputs f.

    Parameters
    ----------
    kernel : Kernel or callable, optional
        By default the pool's own Gram matrix, else `Linear`.
    C : float, optional
        The weight of the hinge loss.

    Notes
    -----
    With :math:`f(x) = \langle w, \phi(x) \rangle + b`, it minimizes

    .. math::

        \frac{1}{2} \lVert w \rVert^2 + C \sum_{i \in \text{train}} \max(0, 1 - y_i f(x_i)).

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.predict(bl.Pool([[0.0], [1.0], [4.0], [5.0]], ["a", None, None, "b"]), bl.SVM()).labels.tolist()
    ['a', 'a', 'b', 'b']
    """

    kernel: KernelLike | None = None
    _: KW_ONLY
    C: float = 1.0

    reports_margins = True
    thread_safe = True

    def __post_init__(self) -> None:
        checks.positive_number("C", self.C)

    def resolved(self, pool: Pool) -> Self:
        return replace(self, kernel=kernel_for(pool, self.kernel, Linear()))

    def prepare(self, pool: Pool) -> Fit:
        return self._fit(pool)

    def hypothesis_class(self, pool: Pool) -> HypothesisClass | None:
        linear = isinstance(self.resolved(pool).kernel, Linear)
        return HalfSpaces(pool.features("A linear kernel")) if linear else None

    def baseline(self) -> Learner:
        from boundlab.learners.neighbor import NearestNeighbor

        return NearestNeighbor()

    def _fit(self, pool: Pool, **transduction: Any) -> Fit:
        from boundlab.learners.svm.features import features_of
        from boundlab.learners.svm.fit import MachineFit, MarginSpace

        kernel = kernel_for(pool, self.kernel, Linear())
        if isinstance(kernel, Linear):
            pool = Pool(_centered(pool.features("A linear kernel")))
        if isinstance(kernel, Linear) and pool.n > _MAX_LINEAR_GRAM:
            X = pool.features("A linear kernel")
            diagonal, center = kernel.checked_diagonal(X), X.mean(axis=0)
            K, features, mean, norm = np.empty((0, 0)), features_of(X), center @ center, diagonal.sum()
        else:
            K, features = np.ascontiguousarray(native(kernel.gram(pool))), None
            diagonal, mean, norm = K.diagonal().copy(), K.mean(), np.linalg.norm(K)
        rounding = _FORMULA_ROUNDING if isinstance(kernel, FeatureKernel) else ROUNDING
        margin_space = MarginSpace.of(diagonal, mean, rounding * float(norm))
        return MachineFit(K, features, diagonal, margin_space, float(self.C), **transduction)


@dataclass(frozen=True, kw_only=True)
class TSVM(SVM):
    r"""The transductive SVM, which also keeps its margin clear of the test rows.

    Parameters
    ----------
    kernel, C : optional
        As in `SVM`.
    C_star : float, optional
        The weight of the hinge loss on the test rows.
    positive_fraction : float, "labeled" or None, optional
        The share of test rows whose working label is the second class: "labeled" for its share of the training labels,
        a number (for two classes only), or None for no constraint.
    exact : bool, optional
        Search for the global optimum, with up to 20 test rows. Otherwise the optimum is a local one, found by annealing
        and label switching.

    Notes
    -----
    With :math:`f(x) = \langle w, \phi(x) \rangle + b`, it minimizes over w, b and the working labels :math:`y_j^*` of
    the test rows

    .. math::

        \frac{1}{2} \lVert w \rVert^2 + C \sum_{i \in \text{train}} \max(0, 1 - y_i f(x_i))
        + C^* \sum_{j \in \text{test}} \max(0, 1 - y_j^* f(x_j)).

    The output is the sign of f on every row, and not the working labels.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.predict(bl.Pool([[0.0], [1.0], [4.0], [5.0]], ["a", None, None, "b"]), bl.TSVM()).labels.tolist()
    ['a', 'a', 'b', 'b']
    """

    C_star: float = 1.0
    positive_fraction: float | str | None = "labeled"
    exact: bool = False

    thread_safe = True

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.nonnegative_number("C_star", self.C_star)
        if isinstance(self.positive_fraction, str):
            checks.choice("positive_fraction, unless it is a number or None,", self.positive_fraction, ["labeled"])
        elif self.positive_fraction is not None:
            checks.single("positive_fraction", checks.shares("positive_fraction", self.positive_fraction))

    def prepare(self, pool: Pool) -> Fit:
        return self._fit(pool, C_star=float(self.C_star), positive_fraction=self.positive_fraction, exact=self.exact)

    def baseline(self) -> Learner:
        return SVM(self.kernel, C=self.C)


def _centered(X: Matrix) -> Matrix:
    """The offset b absorbs a shift, and far fewer digits cancel. Of sparse columns, only the full ones need it."""
    if not sp.issparse(X):
        return X - X.mean(axis=0)
    shifts = np.where(np.bincount(X.indices, minlength=X.shape[1]) == X.shape[0], X.mean(axis=0), 0)
    return sp.csr_array((X.data - shifts[X.indices], X.indices, X.indptr), shape=X.shape)
