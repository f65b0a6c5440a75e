"""One bound over a sweep, put on the terms that all share, and marked where it cannot be."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from boundlab.bounds.custom import values_where_claimed
from boundlab.bounds.exact import error_count, hypergeometric
from boundlab.bounds.rademacher_bounds import finite_class_complexity
from boundlab.bounds.statement import Bound, Condition
from boundlab.checking.verdicts import exceeds
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.vocabulary import Assumes, Status, Target

EXACT = "exact"
_ORDERS, _MAX_ORDERED = 32, 10**5
_RISKS = {Target.TEST_RISK: "test", Target.POOL_RISK: "pool", Target.SUP_GAP: "test"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Curve:
    """A bound at each point of a sweep, NaN where it says nothing.

    Two curves are alike, and so can cross or be ranked, only if they have the same `unlike`: the ways in which
    they depart from the shared terms. It is empty for a curve that can be set beside the exact limit.
    """

    label: str
    bound: Bound
    values: Array
    vacuous: Array
    below_limit: Array
    unlike: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()  # a word or two each, like `unlike`, but no bar to a comparison
    notes: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()  # what fails in its gaps

    @property
    def marked_label(self) -> str:
        marks = [
            *([] if self.bound.status is Status.PROVED else [self.bound.status.value]),
            *self.caveats,
            *self.unlike,
        ]
        return f"{self.label} ({', '.join(marks)})" if marks else self.label


def exact_limit(points: Mapping[str, Array], target: str) -> Curve:
    """Between whole counts of errors it takes the lower, so that it stays a floor for every bound."""
    m, risk = points["m"], points["train_risk"]
    errors = m - error_count(m, 1 - risk)
    values = hypergeometric(**hypergeometric.pick(points) | {"train_risk": errors / m, "target": target})
    notes = ["m train_risk is not always whole, and is rounded down"] * bool((errors < error_count(m, risk)).any())
    return Curve(
        label=EXACT,
        bound=hypergeometric,
        values=values,
        vacuous=~exceeds(worst_case(points, target), values),
        below_limit=np.zeros(len(m), dtype=bool),
        notes=tuple(notes),
    )


def trace(label: str, bound: Bound, given: Mapping[str, Any], points: Mapping[str, Array], target: str) -> Curve:
    """`given` holds the caller's further arguments for this bound; `points` holds the shared ones."""
    m, u, risk, log_labelings = (points[name] for name in ("m", "u", "train_risk", "log_labelings"))
    derived = {
        "kl": log_labelings,
        "complexity": finite_class_complexity(m=m, u=u, log_labelings=log_labelings),
        "train_variance": risk * (1 - risk),
    }
    inputs = {**derived, **points, **given, "target": target}
    unlike = [f"given {name}" for name, value in given.items() if name != "constant" and not isinstance(value, str)]
    caveats, notes, gaps = [], [], []

    if "constant" in given and not np.ptp(constant := checks.positive("constant", given["constant"])):
        caveats.append(f"constant = {constant.flat[0]:g}")
    if log_labelings.any():
        meanings = {"kl": "KL = ln G: a point mass, against the uniform prior", "complexity": "complexity from ln G"}
        notes += [text for name, text in meanings.items() if name in bound.parameters and name not in given]
        if bound.assumes is Assumes.FIXED_PREDICTOR and "log_labelings" not in bound.parameters:
            if "delta" in bound.parameters:
                inputs["delta"] = np.exp(np.log(points["delta"]) - log_labelings)
                notes.append("it is for one predictor, so it gets delta / G")
                gaps.append(("delta / G >= 1e-300", inputs["delta"] < 1e-300))
            else:
                unlike.append("one predictor")
    if bound.assumes is Assumes.REALIZABLE_CLASS:
        caveats.append("realizable")
        gaps.append(("train_risk = 0", risk > 0))
    if "losses" in bound.missing(inputs) and "losses" in bound.argument_checks:
        bound = _over_orders(bound)
        caveats.append(f"mean of {_ORDERS} orders")
    if missing := bound.missing(inputs):
        option = missing[0].replace("_", "-") if missing[0] in ("vc_dim", "constant") else f"set {missing[0]}=VALUE"
        why = " A rate has no published constant, and none is assumed." * ("constant" in missing)
        raise InputError(f"{label} needs {', '.join(missing)}.{why} Pass {missing[0]}=, or --{option}.")

    wanted = ~np.any([np.zeros(len(m), dtype=bool), *(mask for _, mask in gaps)], axis=0)
    values, needs = np.full(len(m), np.nan), [text for text, mask in gaps if mask.any()]
    if wanted.any():
        chosen = {name: value[wanted] if _per_point(value) else value for name, value in bound.pick(inputs).items()}
        holds = bound.applies(**chosen)
        values[wanted] = np.where(holds, values_where_claimed(bound, chosen), np.nan)
        needs += [] if holds.all() else [condition.text for condition in bound.conditions]

    if "target" not in bound.parameters:
        values = _carried(values, bound.target, points, target)
    unlike += _other_claims(bound)
    worst = worst_case(points, target) if bound.target in _RISKS else 1.0
    return Curve(
        label=label,
        bound=bound,
        values=values,
        vacuous=~exceeds(worst, values) & ~np.isnan(values) & (bound.side == "upper"),
        below_limit=np.zeros(len(m), dtype=bool),
        unlike=tuple(unlike),
        caveats=tuple(caveats),
        notes=tuple(notes),
        needs=tuple(needs),
    )


def against_limit(curve: Curve, limit: Curve) -> Curve:
    """Mark where a bound for one predictor claims more than the exact one. A mean over orders proves nothing."""
    if curve.unlike or curve.caveats or curve.bound.assumes is not Assumes.FIXED_PREDICTOR:
        return curve
    return replace(curve, below_limit=exceeds(limit.values, curve.values))


def _per_point(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim > 0


def worst_case(points: Mapping[str, Array], target: str) -> Array:
    """Every test point is wrong."""
    return _carried(np.ones(len(points["m"])), Target.TEST_RISK, points, target)


def _carried(values: Array, stated: Target, points: Mapping[str, Array], target: str) -> Array:
    """From a bound's own target to the shared one, by n L_n = m L_m + u L_u. Any other quantity stays as it is."""
    m, u, risk = points["m"], points["u"], points["train_risk"]
    values = risk + values if stated is Target.SUP_GAP else values
    if _RISKS.get(stated, target) == target:
        return values
    return np.asarray((m * risk + u * values) / (m + u) if target == "pool" else values + m / u * (values - risk))


def _other_claims(bound: Bound) -> list[str]:
    claims = {
        bound.target.replace("_", " "): bound.target not in _RISKS,
        "lower bound": bound.side == "lower",
        "in expectation": bound.sense == "expectation",
    }
    return [text for text, differs in claims.items() if differs]


def _over_orders(bound: Bound) -> Bound:
    """A bound on a sequence of losses as one on the training risk: its mean over random orders of 0/1 losses."""

    def at_point(m: float, u: float, delta: float, train_risk: float, target: str) -> float:
        ordered = np.tile(np.arange(m) < error_count(np.asarray(m), np.asarray(train_risk)), (_ORDERS, 1))
        losses = np.random.default_rng(0).permuted(ordered, axis=1)
        return float(np.mean(bound(**bound.pick({"losses": losses, "u": u, "delta": delta, "target": target}))))

    def mean(*, m: Array, u: Array, delta: Array, train_risk: Array, target: str) -> Array:
        return np.asarray(np.vectorize(at_point, otypes=[float], excluded={4})(m, u, delta, train_risk, target))

    affordable = Condition(f"m <= {_MAX_ORDERED:,}, as its orders are sampled", lambda m: m <= _MAX_ORDERED)
    return replace(bound, formula=mean, conditions=(affordable,))
