"""`compare`: bounds side by side over a sweep, on the same target, the same class and the same total delta."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from boundlab.bounds.lookup import SHARED, BoundsLike, resolve
from boundlab.comparison.comparison import Comparison
from boundlab.comparison.curves import EXACT, against_limit, exact_limit, trace
from boundlab.comparison.points import is_range, sweep_points
from boundlab.core import checks
from boundlab.core.errors import InputError
from boundlab.core.vocabulary import Assumes

Swept: TypeAlias = ArrayLike | str | None  # a number, a list of them, or a range "FIRST:LAST[:POINTS]"

_FOR_ONE_PREDICTOR = ("hoeffding", "serfling", "hoeffding_kl", "bernstein_serfling", "empirical_bernstein_serfling")
_FOR_A_CLASS = ("growth", "hoeffding_kl", "pac_bayes_dstar", "rademacher")
_FOR_A_VC_CLASS = (*_FOR_A_CLASS, "stlc_vc", "inductive_hypergeometric")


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
    curves = tuple(against_limit(trace(bound, bound.pick(further), points, target), limit) for bound in chosen)
    if any(curve.given for curve in curves) and not points["log_labelings"].any():
        limit = replace(limit, caveats=("one predictor",))  # a bound that was given a KL, say, covers more
    return Comparison(varied, target, points, limit, curves)


def _default_bounds(terms: Mapping[str, Any]) -> tuple[str, ...]:
    if terms.get("vc_dim") is not None:
        return _FOR_A_VC_CLASS
    return _FOR_ONE_PREDICTOR if terms.get("log_labelings") is None else _FOR_A_CLASS
