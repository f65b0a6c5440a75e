"""What `check` found: a row for each bound."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from boundlab.checking.verdicts import CONFIDENCE, Verdict
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.text import Printable, printable, rounded_down, rounded_up, table
from boundlab.simulation.run import Run

if TYPE_CHECKING:
    import pandas as pd

# Keyed by (route, predictor, target); and by the bound's name as well, where it has values of its own.
Measured = dict[tuple[Any, ...], Array]

_WIDTH = 110
_WHOLE_CLASS = ("supremum", "worst member")


@dataclass(frozen=True, kw_only=True)
class Row:
    """One bound against one predictor. A row that is not applicable has a reason and no figures."""

    name: str
    status: str
    target: str
    verdict: Verdict
    reason: str | None = None
    route: str | None = None
    predictor: str | None = None
    violations: int = 0
    splits: int = 0
    interval: tuple[float, float] | None = None  # on the violation rate
    exact: bool = False
    mean_bound: float | None = None  # over the splits that it covers, and not clipped
    quantile: float | None = None  # the measured 1 - delta quantile of the target
    margin: float | None = None  # for the member nearest to failing: the delta quantile of bound less risk
    covered_share: float | None = None  # of splits on which the hypotheses hold
    trivial_share: float | None = None  # of splits on which the bound says nothing


@dataclass(frozen=True, repr=False, eq=False)
class Report(Printable):
    """`report["serfling"]` is that bound's first row. `run` is the fit on all m labels; `runs` has every run."""

    delta: float
    rows: tuple[Row, ...]
    run: Run
    runs: dict[str, Run] = field(default_factory=dict)
    measured: Measured = field(default_factory=dict)
    omitted: tuple[str, ...] = ()  # the tests that were too large to make

    def __getitem__(self, name: str) -> Row:
        checks.choice("The bound", name, dict.fromkeys(row.name for row in self.rows))
        return next(row for row in self.rows if row.name == name)

    def tested_against(self, row: Row) -> Array:
        """The values that a row's bound was compared with, ascending."""
        key = row.route, row.predictor, row.target
        return self.measured.get((*key, row.name), self.measured[key])

    @property
    def mean_test_risk(self) -> float:
        return float(self.run.test_risk.mean())

    @property
    def flagged(self) -> dict[str, int]:
        """How many splits had a tie, an unreached point, or a class with no label."""
        names = [name for name in ("ties", "unreached", "missing_classes") if name in self.run.columns]
        return {name: int((self.run.columns[name] > 0).sum()) for name in names}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.to_dict()["bounds"])

    def to_dict(self) -> dict[str, Any]:
        return self.run.settings | {
            "delta": self.delta,
            "mean_train_risk": float(self.run.train_risk.mean()),
            "mean_test_risk": self.mean_test_risk,
            "splits_with": self.flagged,
            "bounds": [asdict(row) | {"verdict": row.verdict.value} for row in self.rows],
            "omitted": list(self.omitted),
        }

    def __str__(self) -> str:
        run, splits = self.run, self.run.splits
        kinds = {"sampled": f"sampled with seed {splits.seed}", "all": "all there are", "given": "as given"}
        lines = [
            printable(f"{run.learner_name} on {run.pool_name}"),
            f"m = {splits.m}, u = {splits.u}, delta = {self.delta:g}, {splits.count:,} splits ({kinds[splits.kind]})",
            f"Fit on all {splits.m} labels: mean test risk {self.mean_test_risk:.4f}, "
            f"mean training risk {run.train_risk.mean():.4f}",
        ]
        if flagged := [f"{name.replace('_', ' ')} {count:,}" for name, count in self.flagged.items() if count]:
            lines.append(f"Splits with flags, all kept in the count: {', '.join(flagged)}")

        tested = [row for row in self.rows if row.route]
        quantile = f"{100 * (1 - self.delta):g}% quantile"
        own = (row for row in tested if row.route not in _WHOLE_CLASS)
        for (route, predictor, target), rows in _grouped(own, "route", "predictor", "target").items():
            lines += ["", _wrapped(f"By {route}: {target.replace('_', ' ')} of {predictor}"), *_block(rows, quantile)]
        if whole := [row for row in tested if row.route in _WHOLE_CLASS]:
            members = str(whole[0].predictor).split(" among ", 1)[-1]
            lines += ["", _wrapped(f"By supremum and worst member: all of {members}"), *_class_block(whole, quantile)]
        for why in self.omitted:
            lines += ["", _wrapped(f"Left out: {why}.")]
        for (verdict,), rows in _grouped((row for row in self.rows if not row.route), "verdict").items():
            lines += ["", verdict.capitalize()]
            for (reason,), same in _grouped(rows, "reason").items():
                lines.append(_wrapped(f"- {', '.join(row.name for row in same)}: {reason}"))
        if any(row.interval and not row.exact for row in tested):
            lines += ["", f"Verdicts speak of this pool alone. The intervals hold together at {CONFIDENCE:.1%}."]
        return "\n".join(lines)


def _grouped(rows: Iterable[Row], *fields: str) -> dict[tuple[Any, ...], list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(getattr(row, name) for name in fields)].append(row)
    return groups


def _block(rows: list[Row], quantile: str) -> list[str]:
    """A crowd of vacuous bounds shares a line."""
    rows = sorted(rows, key=_rank)
    crowds = [crowd for crowd in _grouped(filter(_dull, rows), "quantile").values() if len(crowd) > 2]
    listed = [row for row in rows if not any(row in crowd for crowd in crowds)]
    return _table(map(_cells, listed), quantile) + [
        _wrapped(f"vacuous, against a {quantile} of {crowd[0].quantile:.3g}: {_means(crowd)}") for crowd in crowds
    ]


def _class_block(rows: list[Row], quantile: str) -> list[str]:
    """One table for the tests of a whole class, in which each row says what it was compared with."""

    def cells(row: Row) -> list[str]:
        *counts, mean, truth, notes = _cells(row)
        about = row.target.replace("_", " ")
        if row.margin is not None:  # the member differs by split, and its mean bound cannot be set beside a quantile
            mean, truth, about = "-", "-", f"nearest member: margin {rounded_down(row.margin, 2)}"
        elif row.route == "worst member":
            about = f"{about} of the worst {'ERM' if 'worst ERM' in str(row.predictor) else 'member'}"
        return [*counts, mean, truth, "; ".join(filter(None, [about, notes]))]

    rows = sorted(rows, key=lambda row: (row.verdict != Verdict.VIOLATED, row.route, row.margin is None, _rank(row)))
    dull = sorted(filter(_dull, rows), key=_rank)
    lines = _table((cells(row) for row in rows if not _dull(row)), quantile)
    return [*lines, _wrapped(f"vacuous: {_means(dull)}")] if dull else lines


def _rank(row: Row) -> tuple[bool, bool, float]:
    """Violated bounds first, then from the tightest."""
    return row.verdict != Verdict.VIOLATED, row.mean_bound is None, row.mean_bound or 0


def _dull(row: Row) -> bool:
    return row.verdict == Verdict.VACUOUS and bool(row.mean_bound) and not _notes(row)


def _means(rows: list[Row]) -> str:
    return ", ".join(f"{row.name}={rounded_up(row.mean_bound or 0)}" for row in rows)


def _table(cells: Iterable[list[str]], quantile: str) -> list[str]:
    header, rows = ["bound", "verdict", "violations", "rate within", "mean bound", quantile, "note"], list(cells)
    return [table(header, rows)] if rows else []


def _wrapped(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def _notes(row: Row) -> str:
    notes = [] if row.status == "proved" else [f"status: {row.status}"]
    if row.covered_share is not None and row.covered_share < 1:
        notes.append(f"covers {math.floor(1000 * row.covered_share) / 10:g}% of splits")
    if row.trivial_share and row.verdict != Verdict.VACUOUS:
        notes.append(f"trivial on {100 * row.trivial_share:.3g}%")
    return "; ".join(filter(None, [*notes, row.reason]))


def _cells(row: Row) -> list[str]:
    if row.interval is None:
        rate = "-"
    else:
        rate = f"{row.interval[0]:.4f} exactly" if row.exact else "[{:.4f}, {:.4f}]".format(*row.interval)
    return [
        row.name,
        row.verdict,
        f"{row.violations:,} / {row.splits:,}",
        rate,
        "-" if row.mean_bound is None else rounded_up(row.mean_bound),
        f"{row.quantile:.3g}",
        _notes(row),
    ]
