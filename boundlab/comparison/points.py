"""The points of a comparison: sizes, level, training risk and class, with one of them swept."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from boundlab.bounds.lookup import SHARED
from boundlab.bounds.quantities import origins, quantity, value_of
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError

_MAX_POINTS, _RANGE_POINTS = 10_000, 25
_SIZES = ("m", "u", "n", "share")
_DEFAULT_SWEEP = np.outer(10.0 ** np.arange(1, 5), [2, 4, 10]).ravel()  # 5% of each is a whole number of errors
_DEFAULT_M, _DEFAULT_SHARE = 1000.0, 0.1


def sweep_points(given: Mapping[str, Any]) -> tuple[str, dict[str, Array]]:
    """The name of what varies, and each quantity at each point. The sweep is sorted, and repeats are dropped."""
    given = {name: _spread(name, value) if is_range(value) else value for name, value in given.items()}
    terms = {name: _checked(name, value) for name, value in given.items() if value is not None}
    swept = [name for name, values in terms.items() if values.ndim]
    if len(swept) > 1:
        raise InputError(f"Only one quantity can be swept, got several values for {' and '.join(swept)}.")
    for name in swept:
        if quantity(name).sequence:
            raise InputError(f"{name} is one list, not a sweep. Pair it with its bound: (bound, {{{name!r}: [...]}}).")
        if terms[name].ndim > 1 or not 1 <= terms[name].size <= _MAX_POINTS:
            raise InputError(f"A sweep lists 1 to {_MAX_POINTS:,} values; {name} has shape {terms[name].shape}.")
        terms[name] = np.unique(terms[name])

    sizes = {name: terms[name] for name in _SIZES if name in terms}
    if "m_over_u" in terms:
        if "share" in terms:
            raise InputError("m_over_u and share = m / n say the same. Leave one out.")
        sizes["share"] = terms["m_over_u"] / (1 + terms["m_over_u"])
    if len(sizes) > 2:
        raise InputError(f"Two of m, u, n and share = m / n fix the others; got {', '.join(sizes)}. Leave one out.")
    if "m" not in sizes and len(sizes) < 2:
        if not swept:
            sizes["m"] = _DEFAULT_SWEEP[np.maximum(sizes.get("n", np.inf), _DEFAULT_SWEEP[1]) > _DEFAULT_SWEEP]
        elif set(sizes) <= {"share"}:
            sizes["m"] = np.asarray(_DEFAULT_M)
    if len(sizes) < 2:
        sizes["share"] = np.asarray(_DEFAULT_SHARE)
    m, u = _split_sizes(**sizes)
    terms = {"m": m, "u": u, "n": m + u} | terms
    terms["log_labelings"] = value_of("log_labelings", terms) if origins("log_labelings", terms) else np.zeros(1)
    columns = np.broadcast_arrays(*map(np.atleast_1d, terms.values()))
    return swept[0] if swept else "m", dict(zip(terms, columns, strict=True))


def _checked(name: str, value: Any) -> Array:
    """A bound's own arguments are checked when it is called."""
    if name == "share":
        return checks.levels(name, value)
    if name == "m_over_u":
        return checks.positive(name, value)
    if name == "n":
        return checks.counts(name, value, least=2)
    return quantity(name).check(name, value) if name in SHARED else checks.numbers(name, value)


def is_range(value: Any) -> bool:
    return isinstance(value, str) and ":" in value


def _spread(name: str, text: str) -> Array:
    """FIRST:LAST or FIRST:LAST:POINTS, spaced geometrically if the ends are far apart."""
    try:
        numbers = [float(part) for part in text.split(":")]
    except ValueError:
        numbers = []
    if not 2 <= len(numbers) <= 3 or not np.isfinite(numbers).all():
        raise InputError(f"{name} must be a number, a list or a range such as 1:5 or 1:5:9; got {text!r}.")
    (first, last), count = sorted(numbers[:2]), checks.count("The number of points", [*numbers, _RANGE_POINTS][2], 2)
    if count > _MAX_POINTS:
        raise InputError(f"A range has at most {_MAX_POINTS:,} points, got {count:,}.")
    values = (np.geomspace if last > 20 * first > 0 else np.linspace)(first, last, count)
    return values.round() if quantity(name).whole else values


def _split_sizes(m: Any = None, u: Any = None, n: Any = None, share: Any = None) -> tuple[Array, Array]:
    if share is not None and m is None:
        m = np.maximum(1, np.round(u * share / (1 - share)) if n is None else np.minimum(np.round(n * share), n - 1))
    elif share is not None:
        u = np.maximum(1, np.round(m * (1 - share) / share))
    if m is None or u is None:
        name, part = ("u", u) if m is None else ("m", m)
        checks.require(name, part, part < n, "be less than n", "A split needs a labeled point and a test point.")
        m, u = (n - u, u) if m is None else (m, n - m)
    return m, u
