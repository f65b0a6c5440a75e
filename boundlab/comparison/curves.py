"""One bound over a sweep, put on the terms that all share, and marked where it cannot be."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from boundlab.bounds import adapting
from boundlab.bounds.custom import values_where_claimed
from boundlab.bounds.quantities import QUANTITIES, quantity
from boundlab.bounds.statement import Bound
from boundlab.bounds.targets import CONVERTIBLE, converted, exceeds, is_vacuous, risk_named, trivial_value
from boundlab.bounds.theorems.exact import error_count, hypergeometric
from boundlab.complexity.counted import counted_complexities, counted_excess_complexities
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.text import rounded_down
from boundlab.core.vocabulary import Assumes, Status, Target

EXACT = "exact"
_LEAST_DELTA = 1e-300
_DOUBT = 1e-9  # a probability this close to delta, relative, decides nothing
_MOST_OUTCOMES = 100_000
_SEARCHED = 16  # points of a sweep, and twice as many counts of errors at each


@dataclass(frozen=True, kw_only=True, eq=False)
class Curve:
    """One bound over the sweep of a `Comparison`.

    Two curves are alike, and so can cross or be ranked, only if they have the same `unlike`.
    """

    label: str
    bound: Bound
    values: Array
    """Its value at each point, and NaN where it does not apply."""
    vacuous: Array
    below_limit: Array
    """Where a bound for one predictor claims more than the exact one."""
    unlike: tuple[str, ...] = ()
    """How it departs from the shared terms. Empty for a curve that can be set beside the exact limit."""
    caveats: tuple[str, ...] = ()
    """A word or two each, like `unlike`, but no bar to a comparison."""
    notes: tuple[str, ...] = ()
    """How it was put on the shared terms."""
    needs: tuple[str, ...] = ()
    """The conditions that fail in its gaps."""
    given: tuple[str, ...] = ()
    """The numbers that it was given and the exact limit was not, such as `kl`."""
    rounded_down: Array | None = None
    """If it rounds a number of errors up somewhere: its values with that number rounded down."""
    counterexample: str | None = None
    """For an unproved bound for one predictor: a pool of the sweep's sizes on which it fails, if one was found."""

    @property
    def marked_label(self) -> str:
        """The label with its caveats, for a terminal."""
        return self.label if self.label == EXACT else self.bound.marked(*self.caveats, *self.unlike)

    @property
    def paper_label(self) -> str:
        """The same for a figure or a paper's table, where a built-in bound has its display name."""
        if self.label == EXACT:
            return "Exact limit" + "".join(f" ({caveat})" for caveat in self.caveats)
        return self.bound.marked(*self.caveats, *self.unlike, paper=True)

    def is_above(self, other: "Curve") -> Array:
        """Where it is higher than another curve, and not just because it alone rounds its errors up."""
        if self.rounded_down is None or other.rounded_down is not None:
            return exceeds(self.values, other.values)
        return exceeds(self.rounded_down, other.values)


def exact_limit(points: Mapping[str, Array], target: str) -> Curve:
    """Between whole counts of errors it takes the lower, so that it stays a floor for every bound."""
    whole = _with_errors_rounded_down(points)
    values = hypergeometric(**hypergeometric.pick(whole or points) | {"target": target})
    return Curve(
        label=EXACT,
        bound=hypergeometric,
        values=values,
        vacuous=is_vacuous(values, risk_named(target), points),
        below_limit=np.zeros(len(values), dtype=bool),
        notes=("the number of errors, m * train_risk, is rounded down",) if whole else (),
    )


def _with_errors_rounded_down(points: Mapping[str, Array]) -> dict[str, Array] | None:
    """The points with a whole number of training errors at each. None if they have that already."""
    m, risk = points["m"], points["train_risk"]
    errors = m - error_count(m, 1 - risk)
    return {**points, "train_risk": errors / m} if (errors < error_count(m, risk)).any() else None


def trace(bound: Bound, given: Mapping[str, Any], points: Mapping[str, Array], target: str, limit: Array) -> Curve:
    """`given` holds the caller's further arguments for this bound; `points` holds the shared ones."""
    curve = _traced(bound, given, points, target, limit)
    if not (curve.bound.counts_errors and (whole := _with_errors_rounded_down(points))):
        return curve
    notes = (*curve.notes, "the number of errors, m * train_risk, is rounded up")
    return replace(curve, rounded_down=_traced(bound, given, whole, target, limit).values, notes=notes)


def _traced(bound: Bound, given: Mapping[str, Any], points: Mapping[str, Array], target: str, limit: Array) -> Curve:
    label, count = bound.key, len(points["m"])
    given = {**given, **bound.fixed}
    known = {**points, **given, "target": target}
    for term in bound.terms:
        if term.of_sizes_alone and term.name not in given:
            sizes = zip(points["m"], points["u"], strict=True)
            known[term.name] = np.array([term({"m": int(m), "u": int(u)}) for m, u in sizes])
    constants = {name: quantity(name).check(name, value) for name, value in given.items() if quantity(name).unpublished}
    # A setting that only the user's own bound knows, such as a tuning parameter, departs from nothing that is shared.
    shared = {name: value for name, value in given.items() if name in QUANTITIES or name not in bound.fixed}
    own_numbers = tuple(name for name, value in shared.items() if name not in constants and not isinstance(value, str))
    unlike = [f"given {name}" for name in own_numbers]
    caveats = [f"{name} = {value.flat[0]:g}" for name, value in constants.items() if not np.ptp(value)]
    notes, gaps = [], []

    if points["log_labelings"].any():
        notes += [note for name in bound.parameters if name not in known and (note := quantity(name).note)]
        if counted := _from_the_count(bound, known):
            known |= counted
            notes.append(f"{', '.join(counted)} from ln G, for losses in [0, 1]")
        if adapting.ignores_the_class(bound):
            if (delta := adapting.delta_for_each(bound, points)) is None:
                unlike.append("one predictor")
            else:
                known["delta"] = delta
                notes.append("it is for one predictor, so each of the G labelings gets delta / G")
                gaps.append((f"delta / G >= {_LEAST_DELTA}", delta < _LEAST_DELTA))
    elif "log_growth" in given:  # it describes the class, which is then not the one predictor of the other curves
        del known["log_labelings"]
    if bound.assumes is Assumes.REALIZABLE_CLASS:
        caveats.append("realizable")
        gaps.append(("train_risk = 0", points["train_risk"] > 0))
    if bound.needs_order and bound.lacks(known):
        bound = adapting.over_orders(bound)
        caveats.append(f"mean of {adapting.ORDERS} orders")
    _require_arguments(label, bound, known)

    wanted = ~np.any([np.zeros(count, dtype=bool), *(mask for _, mask in gaps)], axis=0)
    values = np.full(count, np.nan)
    needs = [text for text, mask in gaps if mask.any()]
    if wanted.any():
        chosen = {name: value[wanted] if _per_point(value) else value for name, value in bound.arguments(known).items()}
        holds = bound.applies(**chosen)
        values[wanted] = np.where(holds, values_where_claimed(bound, chosen), np.nan)
        needs += [] if holds.all() else [condition.text for condition in bound.conditions]

    shown = risk_named(target) if bound.target in CONVERTIBLE else bound.target
    if not bound.takes_target:
        values = converted(values, bound.target, shown, points)
    if bound.target not in CONVERTIBLE:
        unlike.append(bound.target.words)
    unlike += bound.other_claims
    has_a_floor = bound.assumes is Assumes.FIXED_PREDICTOR and not (unlike or caveats)  # a mean over orders has none
    for_one = has_a_floor and not points["log_labelings"].any()
    return Curve(
        label=label,
        bound=bound,
        values=values,
        vacuous=is_vacuous(values, shown, known) & (bound.side == "upper"),
        below_limit=exceeds(limit, values) & has_a_floor,
        unlike=tuple(unlike),
        caveats=tuple(caveats),
        notes=tuple(notes),
        needs=tuple(needs),
        given=own_numbers,
        counterexample=_counterexample(bound, known) if for_one and bound.status is Status.CONJECTURED else None,
    )


def _from_the_count(bound: Bound, known: Mapping[str, Any]) -> dict[str, Any]:
    """The complexities that it lacks, as `check` bounds them for a class too large to list."""
    size, m, u, found = known["log_labelings"], known["m"], known["u"], {}
    if np.any(trivial_value(Target.TEST_RISK, known) != 1):  # the losses have another range
        return {}
    if bound.assumes in (Assumes.FINITE_CLASS, Assumes.REALIZABLE_CLASS, Assumes.BOUNDED_CLASS):
        found = counted_complexities(size, m=m, u=u)
    elif bound.assumes is Assumes.BERNSTEIN_CLASS and "bernstein" in known:
        found = counted_excess_complexities(size, m=m, u=u, bernstein=known["bernstein"])
    return {name: found[name] for name in bound.lacks(known) if name in found}


def _counterexample(bound: Bound, known: Mapping[str, Any]) -> str | None:
    """A bound may be false at the sweep's sizes, and yet lie above the exact limit at its training risk."""
    for point in np.unique(np.linspace(0, len(known["m"]) - 1, _SEARCHED).astype(int)):
        here = {name: value[point] if _per_point(value) else value for name, value in known.items() if name != "target"}
        if found := _failing_pool(bound, here):
            return found
    return None


def _failing_pool(bound: Bound, known: Mapping[str, Any]) -> str | None:
    """A clause that describes a pool of 0/1 losses on which a bound for one predictor fails too often.

    One is sought if the bound is below the exact one at some of a few counts of training errors. `known` has a single
    value for each of the bound's arguments but the training risk.
    """
    m, u, delta = int(known["m"]), int(known["u"]), float(known["delta"])
    if min(m, u) > _MOST_OUTCOMES:
        return None
    errors = np.unique(np.r_[np.linspace(0, m, _SEARCHED), np.geomspace(1, m, _SEARCHED)].round())
    limit = hypergeometric(m=m, u=u, delta=delta, train_risk=errors / m)
    try:
        claimed = _claimed(bound, known, errors)
        if not exceeds(limit, claimed).any():
            return None
        # The most errors that the exact bound allows where this one claims the least.
        worst = np.argmax(limit - claimed)
        wrong = round(errors[worst] + u * limit[worst])
        probability = _failure_probability(bound, known, wrong)
    except InputError:  # the user's function is not defined at some count of errors
        return None
    if probability <= delta * (1 + _DOUBT):
        return None
    return (
        f"with m = {m} and u = {u}, a predictor that errs on {wrong:,} of the points makes it fail with probability "
        f"{rounded_down(probability)}, above delta = {delta:g}"
    )


def _claimed(bound: Bound, known: Mapping[str, Any], errors: Array) -> Array:
    known = {**known, "train_risk": errors / known["m"]}
    values = np.broadcast_to(values_where_claimed(bound, bound.arguments(known)), errors.shape)
    return np.asarray(converted(values, bound.target, Target.TEST_RISK, known))


def _failure_probability(bound: Bound, known: Mapping[str, Any], wrong: int) -> float:
    from scipy.stats import hypergeom

    m, u = int(known["m"]), int(known["u"])
    drawn = np.arange(max(0, wrong - u), min(m, wrong) + 1)
    failing = drawn[exceeds((wrong - drawn) / u, _claimed(bound, known, drawn))]
    return float(hypergeom.pmf(failing, m + u, wrong, m).sum())


def _per_point(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim > 0


def _require_arguments(label: str, bound: Bound, known: Mapping[str, Any]) -> None:
    if missing := bound.lacks(known):
        first = missing[0]
        option = first.replace("_", "-") if quantity(first).reserved else f"set {first}=VALUE"
        unpublished = any(quantity(name).unpublished for name in missing)
        why = " A rate has no published constant, and none is assumed." if unpublished else ""
        raise InputError(f"{label} needs {', '.join(missing)}.{why} Pass {first}=, or --{option}.")
