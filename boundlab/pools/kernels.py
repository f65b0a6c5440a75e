"""Kernels: what turns a pool into a Gram matrix."""

import inspect
import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement
from typing import Any, TypeAlias, TypeGuard

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike

from boundlab.core import checks
from boundlab.core.arrays import Array, Matrix, dense, native, slices
from boundlab.core.errors import InputError
from boundlab.pools import matrices
from boundlab.pools.distances import squared_distances
from boundlab.pools.matrices import squared_norms, with_unit_rows
from boundlab.pools.pool import Pool

_LARGEST = 1e140  # sums of squared entries must stay finite
_MAX_EXPLICIT_FEATURES = 3000
_MAX_MONOMIALS, _MAX_MONOMIAL_ENTRIES = 300, 10**8
_THIN = 12  # with so few features, forming K costs passes over memory and not arithmetic
_BLOCK = 1 << 18  # entries of K made at once, so that each pass over them stays in the cache
FAINT = 1e-110  # a row of K that lies under this may have lost to underflow the entries that matter most

Blocks: TypeAlias = Callable[[Array, Array], Array]  # from the numbers of some rows and columns to that block


class Kernel(ABC):
    """The base of all kernels: a positive semidefinite similarity between the points of a pool.

    A subclass must define `gram`. The other methods are shortcuts that it may offer.
    """

    def resolved(self, pool: Pool) -> "Kernel":
        """This kernel, with its defaults filled in from the pool's points. Labels play no part."""
        return self

    @abstractmethod
    def gram(self, pool: Pool) -> Array:
        """The dense (n, n) matrix K."""

    def mean_diagonal(self, pool: Pool) -> float:
        """The pool's mean of k(x, x), which is the trace of K/n."""
        return float(dense(self.gram(pool)).diagonal().mean())

    def feature_map(self, pool: Pool) -> Matrix | None:
        """An (n, d) matrix F with ``K = F @ F.T`` and d < n, dense or sparse; None if there is none at hand."""
        return None

    def eigenvalues(self, pool: Pool) -> Array | None:
        """Eigenvalues of K, all the others being exactly zero; None if they cannot be had without forming K."""
        F = native(self.feature_map(pool))
        return None if F is None else np.linalg.eigvalsh(dense(F.T @ F))

    def scaled_rows(self, pool: Pool) -> Blocks | None:
        """If K's entries can underflow: a function from rows and columns to that block, each row up to a factor > 0."""
        return None

    def term_sizes(self, pool: Pool) -> Blocks | None:
        """If K's entries are sums that can cancel: a function from rows and columns to that block, with no term < 0."""
        return None


class FeatureKernel(Kernel):
    """A kernel that is a formula in two feature vectors, so that any block of K can be had by itself."""

    @abstractmethod
    def between(self, A: Matrix, B: Matrix) -> Array:
        """The kernel of each row of `A` with each row of `B`."""

    @abstractmethod
    def diagonal(self, X: Matrix) -> Array:
        """The value k(x, x) for each row of `X`."""

    def checked_diagonal(self, X: Matrix) -> Array:
        """The diagonal, unless it overflows or all underflows. It bounds every entry, so no other can overflow."""
        with np.errstate(over="ignore"):
            diagonal = self.diagonal(X)
        if not diagonal.max() < _LARGEST:
            raise InputError(
                f"{self!r} must stay below {_LARGEST:g}, and reaches {diagonal.max():.3g}. Rescale the features."
            )
        if diagonal.max() < _LARGEST**-2 and matrices.largest_magnitude(X):
            raise InputError(f"{self!r} underflows: it stays below {_LARGEST**-2:g}. Rescale the features.")
        return diagonal

    def mean_diagonal(self, pool: Pool) -> float:
        return float(self.checked_diagonal(pool.features(repr(self))).mean())

    def gram(self, pool: Pool) -> Array:
        X = pool.features(repr(self))
        checks.fits_densely(pool.n, repr(self), "Use a graph learner with KNN, or a subset of the pool.")
        kernel = self.resolved(pool)
        assert isinstance(kernel, FeatureKernel)
        kernel.checked_diagonal(X)
        if X.shape[1] > _THIN or sp.issparse(X):
            return kernel.between(X, X)
        K = np.empty((pool.n, pool.n))
        for rows in slices(pool.n, _BLOCK // pool.n):
            strip = kernel.between(X[rows], X[rows.start :])
            K[rows, rows.start :], K[rows.start :, rows] = strip, strip.T
        return K


class ProductKernel(FeatureKernel):
    def term_sizes(self, pool: Pool) -> Blocks | None:
        X = pool.features(repr(self))
        return None if X.min() >= 0 else lambda rows, columns: self.between(abs(X[rows]), abs(X[columns]))


@dataclass(frozen=True)
class GivenGram(Kernel):
    def gram(self, pool: Pool) -> Array:
        assert pool.gram is not None
        return pool.gram


@dataclass(frozen=True)
class Linear(ProductKernel):
    r"""The linear kernel, :math:`k(x, z) = x \cdot z`.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.Linear().gram(bl.Pool([[1.0], [2.0]])).tolist()
    [[1.0, 2.0], [2.0, 4.0]]
    """

    def between(self, A: Matrix, B: Matrix) -> Array:
        return dense(A @ B.T)

    def diagonal(self, X: Matrix) -> Array:
        return squared_norms(X)

    def feature_map(self, pool: Pool) -> Matrix | None:
        X = pool.features(repr(self))
        self.checked_diagonal(X)
        return X if X.shape[1] < min(pool.n, _MAX_EXPLICIT_FEATURES) else None


@dataclass(frozen=True)
class Cosine(ProductKernel):
    r"""The cosine kernel, :math:`k(x, z) = x \cdot z / (\lVert x \rVert \lVert z \rVert)`, and 0 for a zero vector.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.Cosine().gram(bl.Pool([[1.0, 0.0], [3.0, 4.0]])).tolist()
    [[1.0, 0.6], [0.6, 1.0]]
    """

    def between(self, A: Matrix, B: Matrix) -> Array:
        lengths = np.outer(np.sqrt(squared_norms(A)), np.sqrt(squared_norms(B)))
        return dense(A @ B.T) / np.where(lengths > 0, lengths, 1)

    def diagonal(self, X: Matrix) -> Array:
        return (squared_norms(X) > 0).astype(float)

    def feature_map(self, pool: Pool) -> Matrix | None:
        pool.features(repr(self))  # so that a refusal names this kernel
        X = Linear().feature_map(pool)
        return None if X is None else with_unit_rows(X)


@dataclass(frozen=True)
class Polynomial(ProductKernel):
    r"""The polynomial kernel, :math:`k(x, z) = (x \cdot z + c)^d`.

    Parameters
    ----------
    degree : int, optional
        The power d, at least 1.
    offset : float, optional
        The constant c, at least 0.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.Polynomial(degree=2).gram(bl.Pool([[1.0], [2.0]])).tolist()
    [[4.0, 9.0], [9.0, 25.0]]
    """

    degree: int = 2
    offset: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "degree", checks.count("degree", self.degree))
        checks.nonnegative_number("offset", self.offset)

    def between(self, A: Matrix, B: Matrix) -> Array:
        return (dense(A @ B.T) + self.offset) ** self.degree

    def diagonal(self, X: Matrix) -> Array:
        return (squared_norms(X) + self.offset) ** self.degree

    def feature_map(self, pool: Pool) -> Matrix | None:
        """The monomials of the features and sqrt(offset), each times the root of its multinomial coefficient."""
        X = pool.features(repr(self))
        self.checked_diagonal(X)
        width = math.comb(X.shape[1] + self.degree, self.degree)
        if width >= min(pool.n, _MAX_MONOMIALS) or width * pool.n > _MAX_MONOMIAL_ENTRIES:
            return None
        columns = np.vstack([dense(X).T, np.full(pool.n, math.sqrt(self.offset))])
        F = np.empty((width, pool.n))
        for row, factors in zip(F, combinations_with_replacement(range(len(columns)), self.degree), strict=True):
            orderings = math.factorial(self.degree) // math.prod(map(math.factorial, Counter(factors).values()))
            row[:] = math.sqrt(orderings) * columns[list(factors)].prod(axis=0)
        return F.T


@dataclass(frozen=True)
class RBF(FeatureKernel):
    r"""The Gaussian kernel, which also serves as a dense graph.

    Parameters
    ----------
    sigma : float, optional
        The bandwidth. Without it, a kernel takes :math:`2 \sigma^2` to be the total variance of the features. A graph
        must be more local, and takes a third of the median distance to the tenth neighbor.

    Notes
    -----
    .. math::

        k(x, z) = \exp\left(-\frac{\lVert x - z \rVert^2}{2 \sigma^2}\right)

    As a graph, its diagonal is zero. The matrix is formed for at most 20,000 points.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.RBF(sigma=1).gram(bl.Pool([[0.0], [1.0]])).round(3).tolist()
    [[1.0, 0.607], [0.607, 1.0]]
    """

    sigma: float | None = None

    def __post_init__(self) -> None:
        if self.sigma is not None:
            object.__setattr__(self, "sigma", native(self.sigma))
            sigma = checks.positive("sigma", self.sigma)
            fits = (sigma > 1e-150) & (sigma < 1e150)
            checks.single("sigma", checks.require("sigma", sigma, fits, "have a square that fits in a float"))

    def resolved(self, pool: Pool) -> "RBF":
        if self.sigma is not None:
            return self
        X = pool.features("RBF")
        variance = squared_norms(X).mean() - np.sum(X.mean(axis=0) ** 2) if sp.issparse(X) else X.var(axis=0).sum()
        return RBF(float(np.sqrt(variance / 2)) if variance > 0 else 1.0)

    def exponents(self, A: Matrix, B: Matrix) -> Array:
        """Like `between`, but ln k, which keeps the weights that underflow."""
        assert self.sigma is not None
        result = squared_distances(A, B)
        result /= -2 * self.sigma**2
        return result

    def between(self, A: Matrix, B: Matrix) -> Array:
        result = self.exponents(A, B)
        return np.exp(result, out=result)

    def diagonal(self, X: Matrix) -> Array:
        return np.ones(X.shape[0])

    def scaled_rows(self, pool: Pool) -> Blocks:
        X, kernel = pool.features("RBF"), self.resolved(pool)

        def block(rows: Array, columns: Array) -> Array:
            exponents = kernel.exponents(X[rows], X[columns])
            return np.exp(exponents - exponents.max(axis=1, keepdims=True))

        return block


@dataclass(frozen=True, repr=False, eq=False)
class FunctionKernel(Kernel):
    """A user's function of two matrices of rows, or of two rows. Its whole matrix is formed, so as to check it."""

    function: Callable[..., ArrayLike]

    def between(self, A: Matrix, B: Matrix) -> Array:
        """The function is handed copies."""
        function = self.function
        if not _takes_matrices(function, B):
            right = _rows(B)
            return np.array([dense([function(x.copy(), z.copy()) for z in right]).ravel() for x in _rows(A)])
        # A Gaussian process's WhiteKernel is zero between two matrices, even if they are the same.
        alone = A is B and _accepts_one_argument(function)
        values = dense(function(A.copy()) if alone else function(A.copy(), B.copy()))
        if values.shape != (wanted := (A.shape[0], B.shape[0])):
            raise InputError(f"The kernel {self!r} must give a matrix of shape {wanted}, got {values.shape}.")
        return values

    def unchecked(self, pool: Pool) -> Array:
        """Its values on the pool. As the weights of a graph, they need not be positive semidefinite."""
        X = pool.features(f"The kernel {self!r}")
        checks.fits_densely(pool.n, f"The kernel {self!r}", "Use a built-in kernel, or a subset of the pool.")
        return self.between(X, X)

    def gram(self, pool: Pool) -> Array:
        values = self.unchecked(pool)
        try:
            return matrices.gram(values)
        except InputError as defect:
            raise InputError(f"{self!r} is not a kernel on this pool. {defect}") from None

    def __repr__(self) -> str:
        return _function_name(self.function)


KernelLike: TypeAlias = Kernel | Callable[..., ArrayLike]


def without_cancelled(sums: Array, sizes: Array) -> Array:
    """Zero in place of each sum that is only the rounding of its terms, whose absolute values add up to `sizes`."""
    return np.where(abs(sums) <= 4 * np.finfo(float).eps * sizes, 0, sums)


def is_kernel_function(given: object) -> TypeGuard[Callable[..., ArrayLike]]:
    """A class, such as RBF without its parentheses, is callable too."""
    return callable(given) and not isinstance(given, Kernel | type)


def kernel_for(pool: Pool, kernel: KernelLike | None, default: Kernel) -> Kernel:
    """The kernel asked for, else the pool's own Gram matrix, else the default; with its defaults filled in."""
    if kernel is None:
        kernel = default if pool.gram is None else GivenGram()
    if is_kernel_function(kernel):
        kernel = FunctionKernel(kernel)
    if not isinstance(kernel, Kernel):
        raise InputError(
            f"Expected a kernel such as RBF(sigma=0.3), or a function, got {kernel!r:.60}. A graph becomes a kernel "
            "through Diffusion(graph), or --kernel diffusion; a ready matrix goes into the pool: Pool(gram=K)."
        )
    return kernel.resolved(pool)


def _function_name(function: Callable[..., Any]) -> str:
    """Its name and settings, without a memory address."""
    if isinstance(function, partial):
        settings = ", ".join(f"{name}={value!r:.40}" for name, value in function.keywords.items())
        return f"{_function_name(function.func)}({settings})"
    plain = type(function).__name__ if type(function).__repr__ is object.__repr__ else repr(function)
    return getattr(function, "__name__", plain)


def _takes_matrices(function: Callable[..., Any], X: Matrix) -> bool:
    """Try it on a few rows. Their numbers differ from each other and from X's width, so no shape fits by chance."""
    sizes = (4, 5) if X.shape[1] in (2, 3) else (2, 3)
    A, B = (X[np.arange(size) % X.shape[0]] for size in sizes)
    if (on_matrices := _outcome(function, A, B)) == sizes:
        return True
    if (on_rows := _outcome(function, _rows(A)[0], _rows(B)[1])) in ((), (1,), (1, 1)):
        return False
    first, second = (f"has shape {each}" if isinstance(each, tuple) else each for each in (on_matrices, on_rows))
    raise InputError(
        f"The kernel {_function_name(function)} must give a matrix of shape {sizes} for matrices of {sizes[0]} and "
        f"{sizes[1]} rows, or a number for two rows. The first {first}, and the second {second}."
    )


def _outcome(function: Callable[..., Any], first: Matrix, second: Matrix) -> tuple[int, ...] | str:
    """The shape of its value, or how it failed."""
    try:
        return dense(function(first.copy(), second.copy())).shape
    except Exception as error:  # a function of the other convention may fail in any way
        return f"raises {type(error).__name__} ({error!s:.150})"


def _rows(X: Matrix) -> list[Matrix]:
    return [X[[i]] for i in range(X.shape[0])] if sp.issparse(X) else list(X)


def _accepts_one_argument(function: Callable[..., Any]) -> bool:
    try:
        second = list(inspect.signature(function).parameters.values())[1]
    except (ValueError, IndexError):  # compiled, or it takes *arguments
        return False
    return second.default is None
