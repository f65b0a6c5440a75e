"""`compare`: bounds side by side over a sweep, on the same target, the same class and the same total delta."""

import itertools
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from boundlab import bounds as built_in
from boundlab.bounds.statement import Bound
from boundlab.checking.verdicts import exceeds
from boundlab.comparison.curves import EXACT, Curve, against_limit, exact_limit, trace, worst_case
from boundlab.comparison.points import SHARED, WHOLE, is_range, sweep_points
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.text import Printable, printable, rounded_down, rounded_up, table
from boundlab.core.vocabulary import Assumes

if TYPE_CHECKING:
    import pandas as pd

_FOR_ONE_PREDICTOR = ("hoeffding", "serfling", "hoeffding_kl", "bernstein_serfling", "empirical_bernstein_serfling")
_FOR_A_CLASS = ("growth", "hoeffding_kl", "pac_bayes_dstar", "rademacher")
_FOR_A_VC_CLASS = (*_FOR_A_CLASS, "stlc_vc", "inductive_hypergeometric")
_PRINTED_ROWS = 30


@dataclass(frozen=True)
class Crossing:
    """Somewhere between two points of the sweep, `falls` goes below `rises`."""

    falls: str
    rises: str
    after: float
    before: float


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Printable):
    """`comparison["serfling"]` holds that bound at each value of `x`, NaN where it does not apply; so does "exact"."""

    varied: str
    target: str
    points: Mapping[str, Array]
    limit: Curve
    curves: tuple[Curve, ...]

    def __getitem__(self, label: str) -> Array:
        values = {curve.label: curve.values for curve in (self.limit, *self.curves)}
        return values[checks.choice("The curve", label, values)]

    @property
    def x(self) -> Array:
        return self.points[self.varied]

    @property
    def bounds(self) -> tuple[Bound, ...]:
        return tuple(curve.bound for curve in (self.limit, *self.curves))

    @property
    def trivial(self) -> Array:
        """The value from which a bound says nothing."""
        return worst_case(self.points, self.target)

    @cached_property
    def crossings(self) -> tuple[Crossing, ...]:
        """Changes of order between like curves, where both apply and one at least is not vacuous."""
        found = []
        for one, other in itertools.combinations(self.curves, 2):
            above = exceeds(one.values, other.values)
            apart = np.flatnonzero((above | exceeds(other.values, one.values)) & ~(one.vacuous & other.vacuous))
            for i in np.flatnonzero(np.diff(above[apart]) & (one.unlike == other.unlike)):
                labels = (one.label, other.label) if above[apart[i]] else (other.label, one.label)
                found.append(Crossing(*labels, float(self.x[apart[i]]), float(self.x[apart[i + 1]])))
        return tuple(sorted(found, key=lambda crossing: crossing.after))

    def stretches(self, mask: Array) -> list[tuple[float, float]]:
        """The first and the last x of each run of points in the mask."""
        edges = np.flatnonzero(np.diff(np.r_[False, mask, False])).reshape(-1, 2)
        return [(float(self.x[first]), float(self.x[stop - 1])) for first, stop in edges]

    def to_frame(self) -> "pd.DataFrame":
        """A row for each curve and point, the exact limit first."""
        import pandas as pd

        whole = {name: values.astype(int) for name, values in self.points.items() if name in WHOLE}
        points = {self.varied: self.x, **self.points, **whole}
        rows = (
            {"name": curve.label, **points, "value": curve.values, "vacuous": curve.vacuous}
            | {"target": f"{self.target}_risk", "status": curve.bound.status.value}
            | {"marks": "; ".join(curve.caveats + curve.unlike)}
            for curve in (self.limit, *self.curves)
        )
        return pd.concat(map(pd.DataFrame, rows), ignore_index=True)

    def to_dict(self) -> dict[str, Any]:
        def described(curve: Curve) -> dict[str, Any]:
            masks = {"vacuous": curve.vacuous, "gaps": np.isnan(curve.values), "below_exact": curve.below_limit}
            return {
                "name": curve.label,
                "status": curve.bound.status.value,
                "values": [None if np.isnan(value) else value for value in curve.values.tolist()],
                **{name: self.stretches(mask) for name, mask in masks.items()},
                **{name: list(getattr(curve, name)) for name in ("unlike", "caveats", "notes", "needs")},
            }

        return {
            "varied": self.varied,
            "target": f"{self.target}_risk",
            "points": {name: values.tolist() for name, values in self.points.items()},
            "exact": described(self.limit),
            "bounds": [described(curve) for curve in self.curves],
            "crossings": [asdict(crossing) for crossing in self.crossings],
        }

    def __str__(self) -> str:
        points, curves = self.points, (self.limit, *self.curves)
        moving = list(dict.fromkeys([self.varied, *(name for name in ("m", "u") if np.ptp(points[name]))]))
        fixed = [name for name, values in points.items() if name not in moving and not np.ptp(values) and values[0]]
        fixed += ["train_risk"] * (not points["train_risk"].any())
        scope = "a class of G labelings" if points["log_labelings"].any() else "one fixed predictor"
        shown = np.unique(np.linspace(0, len(self.x) - 1, _PRINTED_ROWS).round().astype(int))
        rows = [[*(_number(points[name][i]) for name in moving), *(_cell(c, i) for c in curves)] for i in shown]
        lines = [
            f"Bounds on the {self.target} risk of {scope}",
            printable(", ".join(f"{name} = {_number(points[name][0])}" for name in fixed)),
            "",
            table([*moving, *(printable(curve.marked_label) for curve in curves)], rows),
            "",
        ]
        remarks = [f"{len(shown)} of {len(self.x):,} points are shown."] * (len(shown) < len(self.x))
        remarks += [f"{curve.label}: {said}." for curve in curves if (said := "; ".join(self._remarks(curve)))]
        remarks += self._crossing_remarks()
        return "\n".join(lines + [textwrap.fill(printable(text), 110, subsequent_indent="    ") for text in remarks])

    def _remarks(self, curve: Curve) -> Iterator[str]:
        if curve is self.limit:
            rivals = "union bound over the labelings" if self.points["log_labelings"].any() else "valid bound"
            yield f"for the 0/1 loss, no {rivals} that grows with the training risk is lower"
        if curve.unlike:
            yield f"not on the shared terms ({', '.join(curve.unlike)})"
        yield from curve.notes
        if curve.below_limit.any():
            yield f"BELOW THE EXACT LIMIT {self._where(curve.below_limit)}, so false if it grows with the training risk"
        if np.isnan(curve.values).any():
            yield f"not applicable (n/a) {self._where(np.isnan(curve.values))}, as it needs {' and '.join(curve.needs)}"
        if curve.vacuous.any():
            yield f"vacuous (*) {self._where(curve.vacuous)}"

    def _where(self, mask: Array) -> str:
        spans = [" to ".join(map(_number, dict.fromkeys(ends))) for ends in self.stretches(mask)]
        more = f" and {len(spans) - 3} more stretches" * (len(spans) > 3)
        return "throughout" if mask.all() else f"at {self.varied} = {', '.join(spans[:3])}{more}"

    def _crossing_remarks(self) -> Iterator[str]:
        pairs: dict[frozenset[str], list[Crossing]] = {}
        for crossing in self.crossings:
            pairs.setdefault(frozenset((crossing.falls, crossing.rises)), []).append(crossing)
        for crossings in pairs.values():
            for group in [crossings] if len(crossings) > 2 else [[crossing] for crossing in crossings]:
                last, turns = group[-1], f", changing places {len(group)} times" * (len(group) > 1)
                span = f"between {self.varied} = {_number(group[0].after)} and {_number(last.before)}"
                yield f"Crossing: {last.falls} falls below {last.rises} {span}{turns}."


def _number(value: Any) -> str:
    return f"{value:,.0f}" if value == round(value) else f"{value:.4g}"


def _cell(curve: Curve, point: int) -> str:
    value = curve.values[point]
    if not np.isfinite(value):
        return "n/a" if np.isnan(value) else f"{value}{'*' * bool(curve.vacuous[point])}"
    text = rounded_up(value) if curve.bound.side == "upper" else rounded_down(value)
    return text + "*" * bool(curve.vacuous[point])


def compare(
    bounds: Iterable[Any] | Mapping[str, Any] | None = None,
    *,
    also: Iterable[Any] | Mapping[str, Any] = (),
    m: Any = None,
    u: Any = None,
    n: Any = None,
    share: Any = None,
    delta: Any = 0.05,
    train_risk: Any = None,
    vc_dim: Any = None,
    log_labelings: Any = None,
    target: str = "test",
    **further: Any,
) -> Comparison:
    """Set bounds beside each other and the exact limit. The one argument that is a list or a range is swept.

    A bound is a name, a formula, a Bound, or any of these paired with its own arguments, as in
    ("pac_bayes", {"divergence": "dstar"}). A dict gives them labels. `also` puts more in front of `bounds`, or of the
    default ones. A range is text, "FIRST:LAST[:POINTS]".

    Two of m, u, n and share = m / n fix the sizes; by default m is swept at share = 0.1. With vc_dim or
    log_labelings, every bound pays for that class. train_risk defaults to 0.05, or to 0 if a bound needs a
    realizable class. Further keywords, such as `constant`, go to the bounds that take them.

    >>> result = compare(["serfling", "bernstein_serfling"], m=[100, 200, 400, 1000], u=1000)
    >>> result.crossings
    (Crossing(falls='bernstein_serfling', rises='serfling', after=200.0, before=400.0),)
    """
    checks.choice("target", target, ("test", "pool"))
    shared = dict(zip(SHARED, (m, u, n, share, delta, train_risk, vc_dim, log_labelings), strict=True))
    entries = _entries([*_labeled(also), *_labeled(_default_bounds(shared) if bounds is None else bounds)])
    for name in further:
        if not any(name in bound.parameters for bound, _ in entries.values()):
            raise InputError(f"None of these bounds takes {name}. `boundlab show NAME` lists a bound's arguments.")
    if train_risk is None:
        realizable = any(bound.assumes is Assumes.REALIZABLE_CLASS for bound, _ in entries.values())
        shared["train_risk"] = 0 if realizable else 0.05
    if not is_range(delta):
        checks.levels("delta", delta)
    numeric = {name: value for name, value in further.items() if is_range(value) or not isinstance(value, str)}
    varied, points = sweep_points(shared | numeric)
    further = {name: points.get(name, value) for name, value in further.items() if value is not None}
    limit = exact_limit(points, target)
    curves = (trace(label, bound, bound.pick(further) | own, points, target) for label, (bound, own) in entries.items())
    return Comparison(varied, target, points, limit, tuple(against_limit(curve, limit) for curve in curves))


def _default_bounds(terms: Mapping[str, Any]) -> tuple[str, ...]:
    if terms.get("vc_dim") is not None:
        return _FOR_A_VC_CLASS
    return _FOR_ONE_PREDICTOR if terms.get("log_labelings") is None else _FOR_A_CLASS


def _labeled(bounds: Any) -> Iterable[tuple[Any, Any]]:
    listed = bounds if isinstance(bounds, Iterable) and not isinstance(bounds, str) else [bounds]
    return listed.items() if isinstance(listed, Mapping) else ((None, item) for item in listed)


def _entries(labeled: Iterable[tuple[Any, Any]]) -> dict[str, tuple[Bound, dict[str, Any]]]:
    """By label, each bound with its own arguments."""
    entries = {}
    for label, item in labeled:
        paired = isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[1], Mapping)
        bound, own = built_in.get(item[0] if paired else item), dict(item[1]) if paired else {}
        for name, value in own.items():
            if name in (*SHARED, "target"):
                raise InputError(f"{name} is the same for every bound. Give it to compare, not to {bound.name} alone.")
            checks.choice(f"An argument of {bound.name}", name, bound.parameters)
            own[name] = value.tolist() if isinstance(value, np.ndarray) else value  # it is no column of the sweep
        settings = [f"{name}={value}" for name, value in own.items() if not np.ndim(value)]
        label = ":".join([bound.name, *settings]) if label is None else str(label)
        if label in entries or label == EXACT:
            raise InputError(f"Two curves are called {label!r}. Drop one, or name them in a dict: {{label: bound}}.")
        entries[label] = bound, own
    if not entries:
        raise InputError("There is no bound to compare. Name some, or leave `bounds` out for the default ones.")
    return entries
