"""A user's own bound, from a function or from a typed formula."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from boundlab.bounds.formula import Formula, keywords, parse, side_conditions
from boundlab.bounds.statement import Bound, Condition
from boundlab.bounds.targets import RISKS
from boundlab.bounds.terms import STABILITY, declared_terms, swap_stability
from boundlab.bounds.theorems.subgaussian import on_target
from boundlab.core import checks
from boundlab.core.errors import InputError
from boundlab.core.markup import as_text
from boundlab.core.vocabulary import Assumes, Status, Target

CLASS_SIZES = frozenset({"log_labelings", "kl", "vc_dim"})
_TARGETS = {**RISKS, "gap": Target.SUP_GAP, "excess": Target.EXCESS_RISK, "one fewer": Target.ONE_FEWER}
_SIZES = ("m", "u", "n", "vc_dim")
_BISECTIONS = 50


def bound(
    *,
    assumes: str | None,
    target: str = "test",
    sense: str = "probability",
    side: str = "upper",
    limits: tuple[float, float] | None = None,
    where: str | Iterable[str] = (),
    name: str | None = None,
    zero_one_only: bool = False,
    terms: Mapping[str, Callable[..., float]] | None = None,
) -> Callable[[Callable[..., float]], Bound]:
    r"""Declare a function as a conjectured bound.

    The function takes keywords such as `m`, `u`, `n`, `delta` and `train_risk`. It is called with plain numbers, one
    set at a time, so it may use `math` and `if`.

    Parameters
    ----------
    assumes : str or None
        What the bound covers: a value of `Assumes`, such as "fixed predictor", "finite class" or "learner". With None
        it is about the learner if it requires `loo_risk` or has the term `swap_stability`, about a class if it requires
        `log_labelings`, `kl` or `vc_dim` or has a term that needs a class, and otherwise about one predictor.
    target : {"test", "pool", "gap", "excess", "one fewer"}, optional
        What it limits: the test risk, the pool risk, the largest gap between test and training risk in a class, the
        excess risk, or the learner's test risk with m - 1 labels.
    sense : {"probability", "expectation"}, optional
        Whether it holds with probability 1 - delta, or for the means over the splits.
    side : {"upper", "lower"}, optional
        From which side it limits. A two-sided claim is two claims.
    limits : (float, float), optional
        For a claim in expectation that varies with the split: a range, known in advance, that holds its every value.
    where : str or iterable of str, optional
        Side conditions, such as ``"u >= m"``. The bound says nothing where one fails.
    name : str, optional
        Its name, and its label in figures and tables. By default the function's name.
    zero_one_only : bool, optional
        Whether it is claimed for the 0/1 loss only.
    terms : mapping of str to callable, optional
        Functions that compute further arguments, one number each. Each names what it needs: `pool` (without labels),
        `hypotheses` (a `ClassView`), `classes`, `m`, `u`, `n`; or, split by split, `train`, `y_train`, `test` and
        `scores`. An argument may also be a column that the learner reports.

    Returns
    -------
    callable
        A decorator that turns the function into a `Bound`, which broadcasts over arrays.

    Notes
    -----
    A function of `eps` bounds the tail :math:`\Pr(L_m - L_n \geq \varepsilon)` of the training mean less the pool mean.
    It becomes the `.tail` of the risk bound that it implies. A function that requires a `constant` is a rate, which
    `calibrate` measures.

    Examples
    --------
    >>> import boundlab as bl
    >>> @bl.bound(assumes="fixed predictor")
    ... def mine(*, m, train_risk):
    ...     return train_risk + m**-0.5
    >>> mine(m=[4, 100], train_risk=0.1).tolist()
    [0.6, 0.2]
    """

    def declare(function: Callable[..., float]) -> Bound:
        typed = isinstance(function, Formula)  # which broadcasts by itself
        title = name or str(getattr(function, "text" if typed else "__name__", type(function).__name__))

        @functools.wraps(function)
        def formula(**arguments: Any) -> Any:
            return _point_by_point(function, title, arguments)

        conditions = side_conditions(where)
        stated = Bound(
            name=title,
            formula=function if typed else formula,
            assumes=Assumes.FIXED_PREDICTOR,
            status=Status.CONJECTURED,
            target=_TARGETS[checks.choice("target", target, _TARGETS)],
            limits=None if limits is None else _checked_limits(limits),
            constants="the user's",
            zero_one_only=zero_one_only,
            display="",
        )
        if not stated.parameters and inspect.signature(stated.formula).parameters:
            raise InputError(
                f"{title} must name its arguments, as in def mine(*, m, delta, train_risk); got * or ** only."
            )
        if stated.needs_constant:
            stated = replace(stated, status=Status.RATE)
        stated = _on_a_risk(restated(stated, sense=sense, side=side), conditions, target)
        implied = {STABILITY: swap_stability} if typed and STABILITY in stated.parameters else {}
        stated = _covering(stated, assumes, terms or implied)
        return with_label(stated, name) if name else stated

    return declare


def _covering(stated: Bound, assumes: str | None, given: Mapping[str, Callable[..., float]]) -> Bound:
    """The claim with its terms, and with what it is about. With `assumes=None` its arguments say that."""
    terms = declared_terms(given, stated.name, stated.parameters)
    of_a_class = [term.name for term in terms if term.of_a_class]
    left_out = "loo_risk" in stated.required and "loo_risk" not in given
    if assumes is not None:
        covers = Assumes(checks.choice("assumes", assumes, Assumes))
    elif left_out or stated.target is Target.ONE_FEWER or any(term.of_swaps for term in terms):
        covers = Assumes.LEARNER
    elif of_a_class or CLASS_SIZES.intersection(stated.required):
        covers = Assumes.FINITE_CLASS
    else:
        covers = Assumes.FIXED_PREDICTOR
    if of_a_class and covers is Assumes.FIXED_PREDICTOR:
        raise InputError(
            f"The term {of_a_class[0]} needs a class, and {stated.name} is for one fixed predictor. "
            'Declare assumes="finite class".'
        )
    tail = stated.tail_form and replace(stated.tail_form, assumes=covers, terms=terms)
    return replace(stated, assumes=covers, inferred=assumes is None, terms=terms, tail_form=tail)


def formula_bound(
    text: str,
    *,
    assumes: str | None = None,
    target: str = "test",
    sense: str = "probability",
    side: str = "upper",
    limits: tuple[float, float] | None = None,
    where: str | Iterable[str] = (),
    name: str | None = None,
    zero_one_only: bool = False,
) -> Bound:
    r"""Read a typed formula as a conjectured bound, for `refute`, `check` and `compare`.

    Parameters
    ----------
    text : str
        A formula in quantities such as `m`, `u`, `n`, `delta` and `train_risk`. `beta` is `swap_stability`. A formula
        in `eps` bounds a tail, as in `bound`.
    assumes, target, sense, side, limits, where, name, zero_one_only : optional
        As in `bound`. The name defaults to the formula itself, and what it assumes is read off its quantities.

    Returns
    -------
    Bound
        The bound, which broadcasts over arrays.

    Examples
    --------
    >>> import boundlab as bl
    >>> round(bl.formula_bound("train_risk + n/u*sqrt(ln(1/delta)/(2*m))")(m=100, u=400, delta=0.05, train_risk=0), 3)
    0.153
    >>> round(bl.formula_bound("exp(-2*m*eps^2)")(m=100, u=400, delta=0.05, train_risk=0), 3)
    0.153
    """
    options: dict[str, Any] = {"target": target, "sense": sense, "side": side, "limits": limits, "where": where}
    return bound(assumes=assumes, name=name, zero_one_only=zero_one_only, **options)(parse(text))


def with_label(stated: Bound, label: object) -> Bound:
    if not str(label).strip():
        raise InputError(f"The label of {stated.name} is blank. Give it one, or list the bound without a label.")
    return replace(stated, label=as_text(label), labeled=True)


def _point_by_point(function: Callable[..., float], title: str, arguments: dict[str, Any]) -> Any:
    shape = np.broadcast_shapes(*map(np.shape, arguments.values()))
    varying = {key: np.broadcast_to(value, shape).ravel() for key, value in arguments.items() if np.ndim(value)}
    point = {
        key: value.item() if hasattr(value, "item") else value for key, value in arguments.items() if key not in varying
    }
    point |= {size: int(point[size]) for size in _SIZES if size in point}
    columns = [list(map(int, v.tolist())) if key in _SIZES else v.tolist() for key, v in varying.items()]
    results = []
    try:
        with np.errstate(all="ignore"):
            for row in zip(*columns, strict=True) if columns else [()]:
                point.update(zip(varying, row, strict=True))
                results.append(float(function(**point)))
    except (ArithmeticError, ValueError, TypeError) as error:
        where = ", ".join(f"{key}={point[key]}" for key in arguments)
        raise InputError(f"{title} failed at {where}: {error}") from error
    return np.reshape(results, shape)


def _on_a_risk(stated: Bound, conditions: tuple[Condition, ...], target: str) -> Bound:
    """The claim under its conditions. One in eps becomes the tail form of the risk bound that it implies."""
    if "eps" not in stated.parameters:
        return under_conditions(stated, conditions)
    tail = under_conditions(replace(stated, target=Target.TAIL), conditions)
    on_sizes = tuple(c for c in conditions if set(c.names) <= set(_SIZES))
    risk = _inverted(tail, checks.choice("The target of a tail claim", target, ("test", "pool")))
    return under_conditions(replace(stated, formula=risk, tail_form=tail), on_sizes)


def _checked_limits(limits: Any) -> tuple[float, float]:
    try:
        low, high = map(float, limits)
    except (TypeError, ValueError):
        low = high = np.nan
    if not low <= high:
        raise InputError(f"limits must be two numbers, the lower first, as in (0, 1); got {limits!r}.")
    return low, high


def restated(stated: Bound, *, assumes: str | None = None, sense: str | None = None, side: str | None = None) -> Bound:
    """The same formula as another claim. None leaves that part as it is."""
    changes: dict[str, Any] = {
        "assumes": Assumes(checks.choice("assumes", assumes or stated.assumes, Assumes)),
        "sense": checks.choice("sense", sense or stated.sense, ("probability", "expectation")),
        "side": checks.choice("side", side or stated.side, ("upper", "lower")),
    }
    stated = replace(stated, **changes, inferred=stated.inferred and assumes is None)
    if "eps" in stated.parameters and not stated.limits_a_split:
        raise InputError(f"A claim in eps is an upper bound on a probability. State {stated.name} as one on a risk.")
    if stated.sense == "expectation" and "delta" in stated.required:
        raise InputError(f"A claim in expectation has no delta, and {stated.name} needs one.")
    return stated


def under_conditions(stated: Bound, conditions: tuple[Condition, ...]) -> Bound:
    """The bound with more side conditions. It also takes the arguments that only they mention."""
    stated = replace(stated, conditions=stated.conditions + conditions)
    extra = [name for condition in conditions for name in condition.names if name not in stated.parameters]
    foreign = ("delta", "train_risk", "train_variance") if stated.target is Target.TAIL else ("eps",)
    if mixed := [name for name in (*stated.parameters, *extra) if name in foreign]:
        raise InputError(
            "A claim is about a tail, in eps, or about a risk, in delta and train_risk; "
            f"{stated.name} cannot also depend on {mixed[0]}."
        )
    if not extra:
        return stated

    @functools.wraps(stated.formula, updated=())
    def widened(**arguments: Any) -> Any:
        shape = np.broadcast_shapes(*map(np.shape, arguments.values()))
        return np.broadcast_to(stated.formula(**stated.pick(arguments)), shape).copy()

    declared = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in stated.parameters.values()]
    vars(widened)["__signature__"] = inspect.Signature([*declared, *keywords(extra)])
    return replace(stated, formula=widened)


def _inverted(tail: Bound, target: str) -> Callable[..., Any]:
    """The risk bound that a tail bound implies, applied to one minus the loss."""

    def risk(*, m: Any, u: Any, delta: Any, train_risk: Any, **others: Any) -> Any:
        """The training risk plus the least deviation at which the claimed tail is at most delta."""
        given = {"m": m, "u": u, "n": m + u} | others
        given |= {name: 1 - given[name] for name in ("pool_risk",) if name in given}
        low, high = np.zeros(1), np.ones(1)  # no deviation exceeds 1
        for _ in range(_BISECTIONS):
            eps = (low + high) / 2
            within = values_where_claimed(tail, given | {"eps": eps}) <= delta
            low, high = np.where(within, low, eps), np.where(within, eps, high)
        shape = np.broadcast_shapes(*map(np.shape, (m, u, delta, train_risk, *others.values())))
        return (train_risk + on_target(high, m=m, u=u, target=target)).reshape(shape)

    others = [name for name in tail.required if name not in ("eps", "n")]
    vars(risk)["__signature__"] = inspect.Signature(keywords(["m", "u", "delta", "train_risk", *others]))
    return risk


def values_where_claimed(stated: Bound, available: dict[str, Any]) -> Any:
    """The bound where its conditions hold, and infinity where it says nothing. It is evaluated only at the former."""
    given = stated.pick(available)
    holds = stated.applies(**given) if stated.conditions else np.True_
    if holds.all():
        return stated(**given)
    holds = np.broadcast_to(holds, np.broadcast_shapes(*map(np.shape, given.values())))
    values = np.full(holds.shape, np.inf)
    if holds.any():
        values[holds] = stated(
            **{k: np.broadcast_to(v, holds.shape)[holds] if np.ndim(v) else v for k, v in given.items()}
        )
    return values
