"""Upper bounds on the complexities of a class of losses in [0, 1], from the number of its members alone."""

import math

import numpy as np

from boundlab.bounds.subgaussian import serfling_factor
from boundlab.complexity.bernstein import counted_fixed_point


def counted_complexities(log_members: float, *, m: int, u: int) -> dict[str, float]:
    """By Massart's maximal inequality for sub-Gaussian means, and by Bernstein's for the fixed points.

    A mean of p draws has the variance proxy 1 / (4 p), with or without replacement, and rho times that without.
    """
    size = float(np.logaddexp(log_members, 0))  # the zero function joins the class
    return {
        "second_moment": 1.0,
        "variance": 0.25,
        "expected_gap": (m + u) / u * math.sqrt(serfling_factor(m, u) * size / (2 * m)),
        "squared_complexity": math.sqrt(size / (2 * min(m, u))),
        "iid_complexity": math.sqrt(size / (2 * m)),
        "fixed_point": float(counted_fixed_point(log_members=size, draws=min(m, u))),
        "lower_fixed_point": float(counted_fixed_point(log_members=size, draws=m)),
    }
