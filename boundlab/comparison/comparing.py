"""`compare`: bounds side by side over a sweep, on the same target, the same class and the same total delta."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from boundlab.bounds.lookup import SHARED, BoundsLike, resolve
from boundlab.bounds.quantities import origins, quantity, value_of
from boundlab.comparison.comparison import Comparison
from boundlab.comparison.curves import EXACT, exact_limit, trace
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.vocabulary import Assumes

Swept: TypeAlias = ArrayLike | str | None  # a number, a list of them, or a range "FIRST:LAST[:POINTS]"

_FOR_ONE_PREDICTOR = ("hoeffding", "serfling", "hoeffding_kl", "bernstein_serfling", "empirical_bernstein_serfling")
_FOR_A_CLASS = ("growth", "hoeffding_kl", "pac_bayes_dstar", "rademacher")
_FOR_A_VC_CLASS = (*_FOR_A_CLASS, "stlc_vc", "inductive_hypergeometric")
_MAX_POINTS, _RANGE_POINTS = 10_000, 25
_SIZES = ("m", "u", "n", "share")
_DEFAULT_SWEEP = np.outer(10.0 ** np.arange(1, 5), [2, 4, 10]).ravel()  # 5% of each is a whole number of errors
_DEFAULT_M, _DEFAULT_SHARE = 1000.0, 0.1


def compare(
    bounds: BoundsLike | None = None,
    *,
    also: BoundsLike = (),
    m: Swept = None,
    u: Swept = None,
    n: Swept = None,
    share: Swept = None,
    m_over_u: Swept = None,
    delta: Swept = 0.05,
    train_risk: Swept = None,
    vc_dim: Swept = None,
    log_labelings: Swept = None,
    target: str = "test",
    **further: Swept,
) -> Comparison:
    r"""Set bounds beside each other and the exact limit, over a sweep of one quantity.

    The one argument that is a list or a range is swept. A range is text, "FIRST:LAST[:POINTS]". Two of `m`, `u`, `n`
    and `share` fix the sizes. By default `m` is swept at ``share=0.1``.

    Parameters
    ----------
    bounds : BoundsLike, optional
        Names, formulas or `Bound` objects, each perhaps paired with its own arguments, as in
        ``("pac_bayes", {"divergence": "dstar"})``. A dict gives them labels. By default a few that suit one predictor,
        or the class that `vc_dim` or `log_labelings` describes.
    also : BoundsLike, optional
        More bounds, put in front of `bounds` or of the default ones.
    m, u, n : int, array_like or str, optional
        The numbers of labeled points, of test points and of both.
    share : float, array_like or str, optional
        The labeled share, m / n.
    m_over_u : float, array_like or str, optional
        In place of `share`, the ratio m / u. A figure draws it on a logarithmic axis that is symmetric about 1.
    delta : float, array_like or str, optional
        The probability with which a bound may fail.
    train_risk : float, array_like or str, optional
        The training risk. By default 0.05, or 0 if a bound needs a realizable class.
    vc_dim : int, array_like or str, optional
        The VC dimension of a class, which every bound then pays for.
    log_labelings : float, array_like or str, optional
        The natural logarithm of the number G of labelings in a class, which every bound then pays for.
    target : {"test", "pool"}, optional
        The risk that the bounds are put on.
    **further : float, array_like or str
        Other arguments, such as `constant`. They go to the bounds that take them.

    Returns
    -------
    Comparison
        A curve for each bound, the exact limit, and where the curves cross.

    Notes
    -----
    The exact limit inverts the hypergeometric tail. For one predictor and the 0/1 loss, no valid bound that grows with
    the training risk is lower. For a class, a bound for one predictor gets :math:`\delta / G`.

    Examples
    --------
    >>> import boundlab as bl
    >>> result = bl.compare(["serfling", "bernstein_serfling"], m=[100, 200, 400, 1000], u=1000)
    >>> result.crossings
    (Crossing(falls='bernstein_serfling', rises='serfling', after=200.0, before=400.0),)
    """
    checks.choice("target", target, ("test", "pool"))
    shared = dict(zip(SHARED, (m, u, n, share, delta, train_risk, vc_dim, log_labelings), strict=True))
    chosen = resolve([*resolve(also), *resolve(_default_bounds(shared) if bounds is None else bounds)])
    if not chosen:
        raise InputError("There is no bound to compare. Name some, or leave `bounds` out for the default ones.")
    if any(bound.key == EXACT for bound in chosen):
        raise InputError(f"Two curves are called {EXACT!r}: the exact limit is always shown. Give yours another label.")
    for name in further:
        if not any(name in bound.parameters for bound in chosen):
            raise InputError(f"None of these bounds takes {name}. `boundlab show NAME` lists a bound's arguments.")
    if train_risk is None:
        realizable = any(bound.assumes is Assumes.REALIZABLE_CLASS for bound in chosen)
        shared["train_risk"] = 0 if realizable else 0.05
    if not is_range(delta):
        checks.levels("delta", delta)
    numeric = {name: value for name, value in further.items() if is_range(value) or not isinstance(value, str)}
    varied, points = sweep_points(shared | {"m_over_u": m_over_u} | numeric)
    further = {name: points.get(name, value) for name, value in further.items() if value is not None}
    limit = exact_limit(points, target)
    curves = tuple(trace(bound, bound.pick(further), points, target, limit.values) for bound in chosen)
    if any(curve.given for curve in curves) and not points["log_labelings"].any():
        limit = replace(limit, caveats=("one predictor",))  # a bound that was given a KL, say, covers more
    return Comparison(varied, target, points, limit, curves)


def _default_bounds(terms: Mapping[str, Any]) -> tuple[str, ...]:
    if terms.get("vc_dim") is not None:
        return _FOR_A_VC_CLASS
    return _FOR_ONE_PREDICTOR if terms.get("log_labelings") is None else _FOR_A_CLASS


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
