"""What `compare` found: curves over a sweep, where they cross, and their tables."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from boundlab.bounds.numbering import name_among
from boundlab.bounds.quantities import quantity
from boundlab.bounds.statement import Bound
from boundlab.bounds.targets import risk_named, trivial_value
from boundlab.comparison.curves import Curve
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.lazy import pd
from boundlab.core.result import Abridged
from boundlab.core.table import Cell, Column, Table, with_least_in_bold

_BRIEF_ROWS, _PRINTED_ROWS = 12, 30
_MOST_COLUMNS = 6  # of numbers that fit across a page beside a bound's name


@dataclass(frozen=True)
class Crossing:
    """A change of order of two curves, somewhere between two points of a sweep."""

    falls: str
    """The label of the curve that goes below the other."""
    rises: str
    after: float
    """It happens between this point and `before`."""
    before: float


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Abridged):
    """What `compare` found.

    ``comparison["serfling"]`` holds that bound at each value of `x`, and NaN where it does not apply.
    ``comparison["exact"]`` holds the exact limit.
    """

    varied: str
    target: str
    """The risk that the bounds are put on. One of "test", "pool"."""
    points: Mapping[str, Array]
    """The shared quantities, such as `m` and `delta`, at each point of the sweep."""
    limit: Curve
    curves: tuple[Curve, ...]

    def __getitem__(self, label: str) -> Array:
        values = {curve.label: curve.values for curve in (self.limit, *self.curves)}
        return values[checks.choice("The curve", name_among(label, values), values)]

    @property
    def x(self) -> Array:
        """The values of the swept quantity."""
        return self.points[self.varied]

    @property
    def bounds(self) -> tuple[Bound, ...]:
        """The bound of each curve, the exact limit first."""
        return tuple(curve.bound for curve in (self.limit, *self.curves))

    @property
    def trivial(self) -> Array:
        """The value from which a bound says nothing."""
        return np.broadcast_to(trivial_value(risk_named(self.target), self.points), self.x.shape)

    @cached_property
    def crossings(self) -> tuple[Crossing, ...]:
        """Changes of order between like curves, where both apply and one at least is not vacuous."""
        found = []
        for one, other in itertools.combinations(self.curves, 2):
            above = one.is_above(other)
            apart = np.flatnonzero((above | other.is_above(one)) & ~(one.vacuous & other.vacuous))
            for i in np.flatnonzero(np.diff(above[apart]) & (one.unlike == other.unlike)):
                labels = (one.label, other.label) if above[apart[i]] else (other.label, one.label)
                found.append(Crossing(*labels, float(self.x[apart[i]]), float(self.x[apart[i + 1]])))
        return tuple(sorted(found, key=lambda crossing: crossing.after))

    def _stretches(self, mask: Array) -> list[tuple[float, float]]:
        """The first and the last x of each unbroken run of points in a mask."""
        edges = np.flatnonzero(np.diff(np.r_[False, mask, False])).reshape(-1, 2)
        return [(float(self.x[first]), float(self.x[stop - 1])) for first, stop in edges]

    def to_frame(self) -> "pd.DataFrame":
        """A row for each curve and point, the exact limit first."""
        whole = {name: values.astype(int) for name, values in self.points.items() if quantity(name).whole}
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
                **{name: self._stretches(mask) for name, mask in masks.items()},
                **{name: list(getattr(curve, name)) for name in ("unlike", "caveats", "notes", "needs")},
                "counterexample": curve.counterexample,
            }

        return {
            "varied": self.varied,
            "target": f"{self.target}_risk",
            "points": {name: values.tolist() for name, values in self.points.items()},
            "exact": described(self.limit),
            "bounds": [described(curve) for curve in self.curves],
            "crossings": [asdict(crossing) for crossing in self.crossings],
        }

    def to_table(self) -> Table:
        """A column for each point of a short sweep, and a row for each point of a long one. The exact limit is last."""
        curves = (*self.curves, self.limit)
        contests = [True if curve is not self.limit and _ranked(curve) else None for curve in curves]
        labels = [curve.paper_label for curve in curves]
        xs = [f"{x:.8g}" for x in self.x]
        by_point = [with_least_in_bold([_cell(curve, i, "†") for curve in curves], contests) for i in range(len(xs))]
        if len(xs) > _MOST_COLUMNS:
            rows = [[Cell(x, numeric=True), *cells] for x, cells in zip(xs, by_point, strict=True)]
            return Table([Column(title) for title in (self.varied, *labels)], [*rows, *self._footnotes()])
        titles = ["Bound", f"{self.varied} = {xs[0]}", *xs[1:]]
        return Table([Column(title) for title in titles], [*zip(labels, *by_point, strict=True), *self._footnotes()])

    def _footnotes(self) -> Iterator[str]:
        if any(curve.below_limit.any() for curve in self.curves):
            yield "† Below the exact limit."
        for curve in self.curves:
            if curve.counterexample and not curve.below_limit.any():
                yield curve.paper_label + " is false at another training risk."
        if any(curve.rounded_down is not None for curve in self.curves):
            yield "Error counts are rounded up, but down for the exact limit."

    def parts(self) -> Sequence[str | Table]:
        points, curves = self.points, (self.limit, *self.curves)
        moving = list(dict.fromkeys([self.varied, *(name for name in ("m", "u") if np.ptp(points[name]))]))
        fixed = [name for name, values in points.items() if name not in moving and not np.ptp(values) and values[0]]
        if not points["train_risk"].any():
            fixed.append("train_risk")
        # A bound that was given a number of its own, such as a KL, may cover more than the exact limit does.
        scope = "" if self._given else f" of {self._scope}"
        count = _BRIEF_ROWS if self.brief else _PRINTED_ROWS
        shown = np.unique(np.linspace(0, len(self.x) - 1, count).round().astype(int))
        titles = [*moving, *(curve.marked_label for curve in curves)]
        rows = [[*(_number(points[name][i]) for name in moving), *(_cell(c, i) for c in curves)] for i in shown]
        if len(rows) == 1:
            (name, value), *others = zip(titles, rows[0], strict=True)
            titles = ["bound", f"{name} = {value}"]
            rows = [list(pair) for pair in others]
        remarks = [f"{len(shown)} of {len(self.x):,} points are shown."] if len(shown) < len(self.x) else []
        remarks += [f"{curve.label}: {said}." for curve in curves if (said := "; ".join(self._remarks(curve)))]
        more = "--all, or .in_full(), shows more points, the crossings, and how each bound was set up."
        return [
            *self._findings(),
            "",
            f"Bounds on the {self.target} risk{scope}",
            ", ".join(f"{name} = {_number(points[name][0])}" for name in fixed),
            Table([Column(title) for title in titles], rows),
            "",
            *remarks,
            *([more] if self.brief else self._crossing_remarks()),
        ]

    def _findings(self) -> Iterator[str]:
        """The bounds that are false, and where each of the others is the tightest."""
        for curve in self.curves:
            if curve.below_limit.any():
                where = self._where(curve.below_limit)
                yield f"{curve.label} is BELOW THE EXACT LIMIT {where}, so false if it grows with the training risk."
            elif curve.counterexample:
                yield f"{curve.label} is FALSE at another training risk: {curve.counterexample}."
        rivals = list(filter(_ranked, self.curves))
        telling = [np.where(curve.vacuous, np.inf, np.nan_to_num(curve.values, nan=np.inf)) for curve in rivals]
        best = np.argmin([np.full(len(self.x), np.finfo(float).max), *telling], axis=0) - 1
        leads = [f"{rivals[place].label} {self._where(best == place)}" for place in dict.fromkeys(best) if place >= 0]
        none = "No bound can be ranked: each is vacuous, false, or on terms of its own."
        yield f"The tightest bound is {'; '.join(leads)}." if leads else none

    @property
    def _scope(self) -> str:
        return "a class of G labelings" if self.points["log_labelings"].any() else "one fixed predictor"

    @property
    def _given(self) -> list[str]:
        return list(dict.fromkeys(name for curve in self.curves for name in curve.given))

    def _remarks(self, curve: Curve) -> Iterator[str]:
        if curve is self.limit:
            if self._given:
                yield f"it is for {self._scope}, and takes no account of {' or '.join(self._given)}"
            rivals = "union bound over the labelings" if self.points["log_labelings"].any() else "valid bound"
            yield f"for the 0/1 loss, no {rivals} that grows with the training risk is lower"
        if curve.unlike:
            yield f"not comparable with the exact limit ({', '.join(curve.unlike)})"
        yield from () if self.brief else curve.notes
        if np.isnan(curve.values).any():
            yield f"not applicable (n/a) {self._where(np.isnan(curve.values))}, as it needs {' and '.join(curve.needs)}"
        if curve.vacuous.any():
            yield f"vacuous (*) {self._where(curve.vacuous)}"

    def _where(self, mask: Array) -> str:
        spans = [" to ".join(map(_number, dict.fromkeys(ends))) for ends in self._stretches(mask)]
        more = f" and {len(spans) - 3} more ranges" if len(spans) > 3 else ""
        return "throughout" if mask.all() and len(mask) > 1 else f"at {self.varied} = {', '.join(spans[:3])}{more}"

    def _crossing_remarks(self) -> Iterator[str]:
        pairs: dict[frozenset[str], list[Crossing]] = {}
        for crossing in self.crossings:
            pairs.setdefault(frozenset((crossing.falls, crossing.rises)), []).append(crossing)
        for crossings in pairs.values():
            for group in [crossings] if len(crossings) > 2 else [[crossing] for crossing in crossings]:
                last, turns = group[-1], f", changing places {len(group)} times" if len(group) > 1 else ""
                span = f"between {self.varied} = {_number(group[0].after)} and {_number(last.before)}"
                yield f"Crossing: {last.falls} falls below {last.rises} {span}{turns}."


def _number(value: Any) -> str:
    return f"{value:,.0f}" if value == round(value) else f"{value:.4g}"


def _cell(curve: Curve, point: int, if_below: str = "") -> Cell:
    value = None if np.isnan(curve.values[point]) else float(curve.values[point])
    note = if_below if curve.below_limit[point] else ""
    vacuous = bool(curve.vacuous[point])
    return Cell(value, vacuous=vacuous, note=note, rounding=curve.bound.rounding, numeric=True)


def _ranked(curve: Curve) -> bool:
    """Whether it competes for the best entry: an upper bound on the shared terms that may be true."""
    credible = curve.bound.may_be_best and not (curve.below_limit.any() or curve.counterexample)
    return credible and curve.bound.side == "upper" and not (curve.caveats or curve.unlike)
