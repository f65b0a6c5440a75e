"""Counts of subsets, and of the two-class labelings of n points, as natural logarithms."""

import functools
import math

import numpy as np
from numpy.typing import ArrayLike

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError

_MAX_TERMS = 10**7


def log_comb(n: float | Array, k: float | Array) -> Array:
    from scipy.special import gammaln

    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))


def log_sauer(*, n: ArrayLike, vc_dim: ArrayLike) -> Array:
    r"""Compute the logarithm of Sauer's bound on the number of labelings of n points.

    Parameters
    ----------
    n : int or array_like
        The number of points.
    vc_dim : int or array_like
        The VC dimension d of the class.

    Returns
    -------
    float or ndarray
        The value :math:`\ln \sum_{i \leq d} \binom{n}{i}`. The arguments broadcast.

    Examples
    --------
    >>> import math
    >>> import boundlab as bl
    >>> round(math.exp(bl.log_sauer(n=10, vc_dim=2)))
    56
    """
    return _log_binomial_sum(checks.counts("n", n), checks.counts("vc_dim", vc_dim, least=0))[()]


def log_cover(*, n: ArrayLike, dimension: ArrayLike) -> Array:
    r"""Compute the logarithm of Cover's count of the labelings of n points by affine half-spaces.

    The count is exact for points in general position, and an upper bound for any others.

    Parameters
    ----------
    n : int or array_like
        The number of points.
    dimension : int or array_like
        The dimension p of the space.

    Returns
    -------
    float or ndarray
        The value :math:`\ln \left(2 \sum_{i \leq p} \binom{n - 1}{i}\right)`. The arguments broadcast.

    Examples
    --------
    >>> import math
    >>> import boundlab as bl
    >>> round(math.exp(bl.log_cover(n=200, dimension=2)))
    39802
    """
    return math.log(2) + _log_binomial_sum(checks.counts("n", n) - 1, checks.counts("dimension", dimension, least=0))


@np.vectorize
@functools.lru_cache(maxsize=4096)
def _log_binomial_sum(n: float, top: float) -> float:
    if top >= n:
        return n * math.log(2)
    if top > _MAX_TERMS:
        raise InputError(f"The dimension must be at most {_MAX_TERMS:,}, got {top:.15g}.")
    i = np.arange(top)
    return float(np.logaddexp.reduce(np.cumsum(np.log((n - i) / (i + 1))), initial=0.0))
