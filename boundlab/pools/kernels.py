"""Kernels: what turns a pool into a Gram matrix."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from boundlab.core import checks
from boundlab.core.arrays import Array, Matrix
from boundlab.core.errors import InputError
from boundlab.pools.distances import squared_distances, squared_norms
from boundlab.pools.matrices import dense
from boundlab.pools.pool import Pool


class Kernel(ABC):
    """A positive semidefinite similarity between the points of a pool."""

    def resolved(self, pool: Pool) -> "Kernel":
        """This kernel with its defaults filled in from the pool's points. Labels play no part."""
        return self

    @abstractmethod
    def gram(self, pool: Pool) -> Array:
        """The dense n x n matrix K."""


class FeatureKernel(Kernel):
    """A kernel that is a formula in two feature vectors, so that any block of K can be had by itself."""

    @abstractmethod
    def between(self, A: Matrix, B: Matrix) -> Array: ...

    @abstractmethod
    def diagonal(self, X: Matrix) -> Array: ...

    def gram(self, pool: Pool) -> Array:
        X = pool.features(repr(self))
        checks.fits_densely(pool.n, repr(self), "Use a graph learner with KNN, or a subset of the pool.")
        kernel = self.resolved(pool)
        assert isinstance(kernel, FeatureKernel)
        return kernel.between(X, X)


@dataclass(frozen=True)
class GivenGram(Kernel):
    """The pool's own Gram matrix."""

    def gram(self, pool: Pool) -> Array:
        assert pool.gram is not None
        return pool.gram


@dataclass(frozen=True)
class Linear(FeatureKernel):
    """k(x, z) = x.z"""

    def between(self, A: Matrix, B: Matrix) -> Array:
        return dense(A @ B.T)

    def diagonal(self, X: Matrix) -> Array:
        return squared_norms(X)


@dataclass(frozen=True)
class Cosine(FeatureKernel):
    """k(x, z) = x.z / (|x| |z|), and 0 for a zero vector."""

    def between(self, A: Matrix, B: Matrix) -> Array:
        lengths = np.sqrt(np.outer(squared_norms(A), squared_norms(B)))
        return np.asarray(dense(A @ B.T) / np.where(lengths > 0, lengths, 1))

    def diagonal(self, X: Matrix) -> Array:
        return (squared_norms(X) > 0).astype(float)


@dataclass(frozen=True)
class Polynomial(FeatureKernel):
    """k(x, z) = (x.z + offset)^degree"""

    degree: int = 2
    offset: float = 1.0

    def __post_init__(self) -> None:
        checks.count("degree", self.degree)
        checks.nonnegative("offset", self.offset)

    def between(self, A: Matrix, B: Matrix) -> Array:
        return (dense(A @ B.T) + self.offset) ** self.degree

    def diagonal(self, X: Matrix) -> Array:
        return (squared_norms(X) + self.offset) ** self.degree


@dataclass(frozen=True)
class RBF(FeatureKernel):
    """k(x, z) = exp(-|x - z|^2 / (2 sigma^2)). As a graph, its diagonal is zero.

    Without sigma, a kernel takes 2 sigma^2 = the total variance of the features. A graph must be more local, and
    takes a third of the median distance to the tenth neighbor.
    """

    sigma: float | None = None

    def __post_init__(self) -> None:
        if self.sigma is not None:
            checks.single("sigma", checks.positive("sigma", self.sigma))

    def resolved(self, pool: Pool) -> "RBF":
        if self.sigma is not None:
            return self
        X = pool.features("RBF")
        variance = squared_norms(X).mean() - np.sum(X.mean(axis=0) ** 2) if sp.issparse(X) else X.var(axis=0).sum()
        return RBF(float(np.sqrt(variance / 2)) if variance > 0 else 1.0)

    def exponents(self, A: Matrix, B: Matrix) -> Array:
        """ln k, which keeps the weights that underflow."""
        assert self.sigma is not None
        result = squared_distances(A, B)
        result /= -2 * self.sigma**2
        return result

    def between(self, A: Matrix, B: Matrix) -> Array:
        result = self.exponents(A, B)
        return np.asarray(np.exp(result, out=result))

    def diagonal(self, X: Matrix) -> Array:
        return np.ones(X.shape[0])


def kernel_for(pool: Pool, kernel: Kernel | None, default: Kernel) -> Kernel:
    """The kernel asked for, else the pool's own Gram matrix, else the default; with its defaults filled in."""
    if kernel is None:
        kernel = default if pool.gram is None else GivenGram()
    if not isinstance(kernel, Kernel):
        raise InputError(f"Expected a kernel such as RBF(sigma=0.3) or Linear(), got {kernel!r}.")
    return kernel.resolved(pool)
