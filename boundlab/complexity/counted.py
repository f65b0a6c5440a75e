"""Upper bounds on the complexities of a class of losses in [0, 1], from the number of its members alone."""

import numpy as np
from numpy.typing import ArrayLike

from boundlab.bounds.algebra import Value
from boundlab.bounds.theorems.subgaussian import serfling_factor
from boundlab.core import checks
from boundlab.core.arrays import Array


def counted_complexities(log_members: Value, *, m: Value, u: Value) -> dict[str, Value]:
    """By Massart's maximal inequality for sub-Gaussian means, and by Bernstein's for the fixed points.

    A mean of p draws has the variance proxy 1 / (4 p), with or without replacement, and rho times that without.
    """
    size = np.logaddexp(log_members, 0)  # the zero function joins the class
    return {
        "second_moment": 1.0,
        "variance": 0.25,
        "expected_gap": (m + u) / u * np.sqrt(serfling_factor(m, u) * size / (2 * m)),
        "squared_complexity": np.sqrt(size / (2 * np.minimum(m, u))),
        "iid_complexity": np.sqrt(size / (2 * m)),
        "fixed_point": counted_fixed_point(log_members=size, draws=np.minimum(m, u)),
        "lower_fixed_point": counted_fixed_point(log_members=size, draws=m),
    }


def counted_excess_complexities(log_members: Value, *, m: Value, u: Value, bernstein: Value) -> dict[str, Value]:
    """For the bounds on an excess risk. Their `fixed_point` is that of the differences of two members."""
    return {
        "bernstein": bernstein,
        "fixed_point": counted_fixed_point(log_members=2 * log_members, draws=np.minimum(m, u)),
        "excess_fixed_point": counted_fixed_point(log_members=log_members, draws=np.minimum(m, u)),
        "train_fixed_point": counted_fixed_point(log_members=log_members, draws=m, scale=bernstein),
        "test_fixed_point": counted_fixed_point(log_members=log_members, draws=u, scale=bernstein),
    }


def counted_fixed_point(*, log_members: ArrayLike, draws: ArrayLike, scale: ArrayLike = 1.0) -> Array:
    r"""Bound the fixed point of a local complexity by the number of functions alone.

    It holds for `scale` times any local complexity of this many functions into [-1, 1], or of their squares.

    Parameters
    ----------
    log_members : float or array_like
        The natural logarithm of the number of functions. Count the zero function among them.
    draws : int or array_like
        The size of the sample. For all of STLC's complexities at once, pass min(m, u).
    scale : float or array_like, optional
        A positive factor on the complexity.

    Returns
    -------
    float or ndarray
        The fixed point. The arguments broadcast.

    Notes
    -----
    Let t be ``log_members / draws``. By Bernstein's maximal inequality, with or without replacement,
    :math:`\sqrt{2 r t} + 2 t / 3` is a sub-root majorant. The result is the r that solves

    .. math::

        r = \mathrm{scale} \cdot \left(\sqrt{2 r t} + 2 t / 3\right).

    Examples
    --------
    >>> import boundlab as bl
    >>> round(float(bl.counted_fixed_point(log_members=10.6, draws=1000)), 4)
    0.0339
    """
    t = checks.nonnegative("log_members", log_members) / checks.counts("draws", draws)
    scale = checks.positive("scale", scale)
    slope, floor = scale * np.sqrt(2 * t), scale * 2 * t / 3
    return (slope + np.sqrt(slope**2 + 4 * floor)) ** 2 / 4
