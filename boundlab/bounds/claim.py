"""A bound as a claim to be refuted: in the one shape that the searches need, or at given sizes with no search."""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from boundlab.bounds import custom
from boundlab.bounds.custom import formula_bound, values_where_claimed
from boundlab.bounds.formula import VARIABLES, Formula, is_name, parse, side_conditions
from boundlab.bounds.lookup import get
from boundlab.bounds.numbering import is_number
from boundlab.bounds.quantities import value_of
from boundlab.bounds.statement import Bound, at_distinct_points
from boundlab.bounds.targets import risk_named
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.vocabulary import Assumes, Status, Target

_ABOUT_CLASSES = (Assumes.FINITE_CLASS, Assumes.REALIZABLE_CLASS, Assumes.POSTERIOR)
_OF_AN_OUTCOME = {"eps", "train_risk", "train_variance", "pool_risk", "pool_variance"}
_SEARCHED = {"m", "u", "n", "delta", "log_labelings", "vc_dim", *_OF_AN_OUTCOME}
_TWO_DIGIT_LEVELS = np.array([float(f"{digits}e-{power}") for power in range(2, 12) for digits in range(99, 9, -1)])


class Inexpressible(InputError):
    """The bound is about something that the searches do not enumerate."""


@dataclass(frozen=True)
class Claim:
    """An upper bound on a tail probability or on a risk. `formula` is None if it can be evaluated in floats only."""

    bound: Bound
    formula: Formula | None
    target: Target
    delta: float | None  # None: a tail claim, or a risk claim at every delta

    @property
    def about_tail(self) -> bool:
        return self.target is Target.TAIL

    @property
    def about_classes(self) -> bool:
        return self.bound.assumes in _ABOUT_CLASSES

    @cached_property
    def draws_on(self) -> set[str]:
        """The quantities that a search must supply, for the claim and its conditions."""
        return self.bound.draws_on(_offered(self.bound))

    @property
    def has_class_terms(self) -> bool:
        return any(term.of_a_class for term in self.bound.terms)

    @property
    def covers_single_members(self) -> bool:
        """Whether any one predictor may stand for the class. A term would notice that it does not fit the pool."""
        return not (self.has_class_terms and self.bound.assumes is Assumes.REALIZABLE_CLASS)

    @cached_property
    def varies_with_train_risk_alone(self) -> bool:
        """Whether, at fixed sizes, level and class, nothing else of an outcome enters."""
        return self.draws_on & _OF_AN_OUTCOME == {"train_risk"}

    def variables(self, known: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments that a typed formula can hold. They are derived without rounding, so fractions stay exact."""
        return {
            name: value_of(name, known)
            for name in self.bound.parameters
            if name in VARIABLES and name not in self.bound.fixed
        }

    def arguments(self, known: Mapping[str, Any]) -> dict[str, Any]:
        """Those, and any other that it requires, in floats."""
        return self.variables(known) | {name: value_of(name, known) for name in self._further}

    @cached_property
    def _further(self) -> list[str]:
        names = [*self.bound.required, *(term.name for term in self.bound.terms)]
        return [name for name in names if name not in VARIABLES]

    @cached_property
    def least_vc_dim(self) -> int:
        """A class lies inside one of any larger dimension, so theorems that start at 2 still speak of it."""
        return 2 if self._has_condition_on("vc_dim") else 1

    @property
    def least_members(self) -> int:
        """A predictor that errs shares a realizable class with one that does not."""
        return 2 if self.bound.assumes is Assumes.REALIZABLE_CLASS else 1

    def admits(self, m: Array, u: Array) -> Array:
        """Whether the conditions on the sizes alone hold."""
        return self._holds({"m": m, "u": u, "n": m + u}) & np.ones(len(m), bool)

    def largest(self, name: str, m: int, u: int) -> float:
        """Where the side conditions end the search over delta or eps."""
        if not self._has_condition_on(name):
            return 1.0
        allowed = self._holds({"m": m, "u": u, "n": m + u, name: _TWO_DIGIT_LEVELS})
        first = int(np.argmax(allowed))
        return float(_TWO_DIGIT_LEVELS[first]) if first else 1.0

    def values(self, inputs: Mapping[str, Any]) -> Array:
        """The claimed bound in floats; infinity where a condition fails."""
        if self.formula is None:
            options = {"target": self.target.removesuffix("_risk")}
            compute = partial(values_where_claimed, self.bound)
            arguments = {**inputs, **options}
            if not self.has_class_terms:
                return np.asarray(compute(arguments))
            return at_distinct_points(compute, arguments, np.broadcast_shapes(*map(np.shape, arguments.values())))
        values = np.asarray(self.formula(**inputs))
        if self.bound.conditions:
            values = np.where(self._holds(inputs), values, np.inf)
        if np.isnan(values.min()):
            first = np.argmax(np.isnan(values))
            given = {name: inputs[name] for name in self.formula.names}
            where = ", ".join(f"{k}={np.broadcast_to(v, values.shape).flat[first]:.9g}" for k, v in given.items())
            raise InputError(
                f"{self.bound.name} is NaN at {where or 'every size'}. Look for a root or a logarithm of a negative "
                'number, or 0/0, and exclude it by a side condition such as "m >= 2" or "delta <= 0.5".'
            )
        return values

    def _has_condition_on(self, name: str) -> bool:
        return any(name in condition.names for condition in self.bound.conditions)

    def _holds(self, inputs: Mapping[str, Any]) -> Array:
        holds: Any = np.True_
        for condition in self.bound.conditions:
            if all(name in inputs for name in condition.names):
                holds = holds & condition.holds(inputs)
        return np.asarray(holds)


def read_claim(
    stated: Bound,
    *,
    delta: float | None,
    where: Iterable[str],
    form: str | None,
    target: str | None,
    zero_one_only: bool,
) -> Claim:
    """An upper bound in probability, with the options of `refute`."""
    as_risk = delta is not None or target is not None or stated.assumes in _ABOUT_CLASSES
    if form is None:
        form = "risk" if stated.target is not Target.TAIL and (as_risk or stated.tail_form is None) else "tail"
    if checks.choice("form", form, ("tail", "risk")) == "tail" and stated.target is not Target.TAIL:
        stated = replace(stated.tail, assumes=stated.assumes)
    if stated.target is Target.TAIL and (as_risk or form == "risk"):
        raise InputError("A tail claim is about one predictor, and takes no delta or target. Use the risk form.")
    if stated.tail_form and stated.tail_form.name == stated.name:  # a user's tail, taken as a risk claim
        stated = replace(stated, name=f"the risk bound that {stated.name} implies")
    _require_expressible(stated)
    if delta is None and not {"eps", "delta", "train_risk"} & stated.parameters.keys():
        raise InputError(f"{stated.name} must mention eps, for a tail claim, or delta or train_risk, for a risk claim.")

    quantity = _target(stated, target)
    formula = _closed_form(stated, quantity)
    realizable = ["train_risk == 0"] if stated.assumes is Assumes.REALIZABLE_CLASS else []
    stated = custom.under_conditions(stated, side_conditions([*where, *realizable]))
    zero_one_only = zero_one_only or stated.zero_one_only or any(term.of_a_class for term in stated.terms)
    return Claim(replace(stated, zero_one_only=zero_one_only), formula, quantity, delta)


def as_bound(claim: Any, target: str) -> Bound:
    if isinstance(claim, Bound):
        return claim
    if callable(claim):
        return custom.bound(assumes=None, target=target)(claim)
    if is_number(claim) or (isinstance(claim, str) and is_name(claim)):
        return get(claim)
    return formula_bound(claim, target=target)


def _offered(stated: Bound) -> set[str]:
    return _SEARCHED | {term.name for term in stated.terms}


def _require_expressible(stated: Bound) -> None:
    unknown = stated.lacks(_offered(stated))
    of_a_pool = [term.name for term in stated.terms if not term.of_the_class_alone]
    obstacles = {
        f"it is about the {stated.target.words}": (
            stated.target not in (Target.TEST_RISK, Target.POOL_RISK, Target.TAIL)
        ),
        "it is a rate, whose constant is unknown (`calibrate` measures one)": stated.status is Status.RATE,
        f"it assumes the setting {stated.assumes.value!r}": (
            stated.assumes not in (Assumes.FIXED_PREDICTOR, *_ABOUT_CLASSES)
        ),
        f"its term {', '.join(of_a_pool)} depends on more than the class and the sizes": bool(of_a_pool),
        f"it needs {', '.join(unknown)}": bool(unknown),
    }
    for reason, present in obstacles.items():
        if present:
            raise Inexpressible(
                f"refute cannot express {stated.name}: {reason}. It searches upper bounds on a tail, a test risk "
                f"or a pool risk, in {', '.join(VARIABLES)}, and in terms of your own that depend only on the class "
                "and the sizes (terms= in bl.bound). To test other bounds on a pool, use check."
            )


def _target(stated: Bound, target: str | None) -> Target:
    if target is None:
        return stated.target
    wanted = risk_named(target)
    if wanted is not stated.target and not stated.takes_target:
        raise InputError(f"{stated.name} bounds the {stated.target.words}; leave out target={target!r}.")
    return wanted


def _closed_form(stated: Bound, target: Target) -> Formula | None:
    if stated.fixed:
        return None
    if isinstance(typed := inspect.unwrap(stated.formula), Formula):
        return typed
    defaults = {name: p.default for name, p in stated.parameters.items() if name not in VARIABLES}
    if inspect.Parameter.empty in defaults.values():  # an argument that is derived in floats
        return None
    defaults |= stated.pick({"log_labelings": 0} if stated.assumes is Assumes.FIXED_PREDICTOR else {})
    expression = stated.expression(**defaults | stated.pick({"target": target.removesuffix("_risk")}))
    if expression is None:
        return None
    import sympy

    if expression.has(sympy.Float):  # a rounded constant: intervals around it would prove nothing
        return None
    try:
        return parse(str(expression))
    except InputError:
        return None
