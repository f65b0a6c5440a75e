"""What `refute` found."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from fractions import Fraction
from typing import Any

from boundlab.core.lazy import pd
from boundlab.core.result import Abridged, Verbatim
from boundlab.core.table import Column, Facts, Table
from boundlab.core.text import Printable, counted, rounded_down, rounded_up

EXHAUSTIVE, SPARSE, REAL_VALUED, CLASSES = "zero_one", "sparse_zero_one", "real_valued", "classes"
SMALL_GRAPHS = "small_graphs"
_ROUNDING_ROOM = 1e-7  # a repair is computed in floats, and errs toward the weaker claim by this much
_ROWS_SHOWN = 12


@dataclass(frozen=True, repr=False, kw_only=True)
class Counterexample(Printable):
    """A pool on which a claim fails: the event has `probability`, exactly, and the claim allows only `claimed`.

    For a claim in expectation those two are the exact mean of the truth, and the mean of the bound.
    """

    n: int
    m: int
    ones: int | None = None
    """For a 0/1 pool, how many of its losses are 1."""
    losses: tuple[tuple[Fraction, ...], ...] | None = None
    """For any other pool, a row of losses for each predictor."""
    eps: Fraction | None = None
    """The deviation at which a tail claim fails."""
    delta: float | None
    probability: Fraction
    claimed: float
    """The most that the claim allows."""
    terms: Mapping[str, float] = field(default_factory=dict, hash=False)
    labels: tuple[int, ...] | None = None
    """The true labels, of a small graph or if a term saw the labelings of a class."""
    predictor: str | None = None
    """The learner and the small graph, or the small class."""
    script: str = field(default="", compare=False)
    """Python code that confirms it without boundlab."""

    @property
    def ratio(self) -> float:
        """The true probability over the claimed one. Of two means, the larger over the other."""
        lesser, larger = sorted([float(self.probability), self.claimed])
        return larger / lesser if lesser > 0 else float("inf")

    @property
    def labelings(self) -> tuple[tuple[int, ...], ...] | None:
        """The class that a term saw: a row for each predictor."""
        if self.labels is None or self.losses is None:
            return None
        return tuple(
            tuple(int(loss) ^ label for loss, label in zip(row, self.labels, strict=True)) for row in self.losses
        )

    @property
    def pool(self) -> str:
        """The pool in words."""
        if self.predictor:
            return f"{self.predictor}, labeled {''.join(map(str, self.labels or ()))}"
        if self.losses is None:
            return f"{counted(self.ones or 0, 'error')} in the pool"
        if len(self.losses) == 1:
            return "losses " + " ".join(f"{float(loss):g}" for loss in self.losses[0])
        members = "class " + " ".join("".join(map(str, row)) for row in self.labelings or self.losses)
        return members if self.labels is None else f"{members} against the labels {''.join(map(str, self.labels))}"

    @property
    def level(self) -> str:
        """The eps or the delta at which the claim fails, as text."""
        if self.eps is None and self.delta is None:
            return "in expectation"
        return f"eps = {self.eps}" if self.delta is None else f"delta = {self.delta}"

    def to_dict(self) -> dict[str, Any]:
        """Give it as plain data, with eps and the probability both as floats and as exact fractions in text."""
        seen: dict[str, Any] = (
            {"terms": dict(self.terms), "labelings": self.labelings, "labels": self.labels} if self.terms else {}
        )
        seen |= {"predictor": self.predictor, "labels": self.labels} if self.predictor else {}
        return {
            "n": self.n,
            "m": self.m,
            "ones": self.ones,
            "losses": self.losses and [[float(loss) for loss in row] for row in self.losses],
            "eps": None if self.eps is None else float(self.eps),
            "eps_exact": None if self.eps is None else str(self.eps),
            "delta": self.delta,
            "probability": float(self.probability),
            "probability_exact": str(self.probability),
            "claimed": self.claimed,
        } | seen

    def __str__(self) -> str:
        exact = f"{self.probability} = " if 1 < self.probability.denominator < 10**9 else ""
        digits = _telling_digits(self, 4)
        beyond = ">" if self.probability > self.claimed else "<"
        sides = f"{exact}{float(self.probability):.{digits}g} {beyond} {self.claimed:.{digits}g}"
        what = "mean" if self.eps is None and self.delta is None else "probability"
        terms = "".join(f", {name} = {value:.4g}" for name, value in self.terms.items())
        return f"n = {self.n}, m = {self.m}, {self.pool}{terms}, {self.level}: {what} {sides}"


@dataclass(frozen=True)
class Approach:
    """Where a claim came nearest to failing. At a ratio of 1 it is tight."""

    ratio: float
    """The true over the allowed probability or, if delta was searched, the needed over the claimed slack."""
    n: int
    m: int
    ones: int | None
    """For a 0/1 pool, how many of its losses are 1."""


@dataclass(frozen=True, kw_only=True)
class Search:
    """What `refute` found in one family of pools."""

    family: str
    """The family. One of "zero_one", "sparse_zero_one", "real_valued", "classes", "small_graphs"."""
    description: str
    pools: int
    flagged: int
    """How many fail in floats. Only the listed ones and the worst were confirmed."""
    unsettled: int = 0
    """The suspects left unexamined, after many others had come to nothing."""
    counterexamples: tuple[Counterexample, ...]
    worst: Counterexample | None
    """The pool on which the claim fails by the largest ratio."""
    closest: Approach | None = None
    """Where the claim came nearest to failing, without clearly doing so."""
    constant: float | None = None
    """The least multiplier of the tail, or of the slack, with which these pools hold. Small graphs have none."""
    exponent: float | None = None
    """The largest power of a claimed tail that holds on these pools."""


@dataclass(frozen=True, repr=False, kw_only=True)
class Refutation(Abridged):
    """What `refute` found. Finding no counterexample proves nothing beyond the pools searched."""

    claim: str
    formula: str | None
    """Its closed form. None if it could be evaluated in floats only."""
    target: str
    """What it limits. One of "tail_probability", "test_risk", "pool_risk", "risk_with_one_label_fewer"."""
    sense: str = "probability"
    """Either "probability" or "expectation"."""
    side: str = "upper"
    """Either "upper" or "lower"."""
    reading: str | None = None
    """How the claim was read where the user left that open."""
    conditions: tuple[str, ...]
    delta: float | None
    """The one level that was tested, if one was given."""
    max_n: int
    """The largest size in the exhaustive search of 0/1 pools."""
    searches: tuple[Search, ...]

    @property
    def form(self) -> str:
        """The form that was tested: "tail" or "risk"."""
        return "tail" if self.target == "tail_probability" else "risk"

    @property
    def refuted(self) -> bool:
        """Whether any family has a counterexample."""
        return any(search.counterexamples for search in self.searches)

    @property
    def counterexamples(self) -> tuple[Counterexample, ...]:
        """The 0/1 pools, in order of n, m and ones, or the small graphs."""
        return self._listed(EXHAUSTIVE, SPARSE, SMALL_GRAPHS)

    @property
    def real_valued_counterexamples(self) -> tuple[Counterexample, ...]:
        """The listed pools with losses between 0 and 1."""
        return self._listed(REAL_VALUED)

    @property
    def class_counterexamples(self) -> tuple[Counterexample, ...]:
        """The listed classes of several predictors."""
        return self._listed(CLASSES)

    @property
    def smallest(self) -> Counterexample | None:
        """The smallest counterexample of the first family that has one: 0/1 pools, real-valued pools, then classes."""
        return next((search.counterexamples[0] for search in self.searches if search.counterexamples), None)

    @property
    def worst(self) -> Counterexample | None:
        """The counterexample with the largest ratio, in the first family that has one."""
        return next((search.worst for search in self.searches if search.worst), None)

    @property
    def script(self) -> str | None:
        """Python code that confirms the smallest counterexample without boundlab, if there is one."""
        return self.smallest.script if self.smallest else None

    @property
    def closest(self) -> Approach | None:
        """How near an unrefuted claim came to failing, in the first family searched."""
        return None if self.refuted else self.searches[0].closest

    @property
    def repair_constant(self) -> float | None:
        """The least multiplier of the tail, or of the slack, with which every pool searched holds. May be infinite."""
        constants = [search.constant for search in self.searches if search.constant is not None]
        return max(constants) * (1 + _ROUNDING_ROOM) if constants else None

    @property
    def repair_exponent(self) -> float | None:
        """The largest power of a claimed tail that holds on every pool searched: the factor for its exponent."""
        if self.form != "tail":
            return None
        return min(search.exponent for search in self.searches if search.exponent is not None) * (1 - _ROUNDING_ROOM)

    @property
    def confirmation(self) -> str:
        """The arithmetic in which counterexamples were confirmed, in words."""
        claim = "floats, and exceeded by more than 1e-9" if self.formula is None else "fractions and intervals"
        return f"splits were counted exactly; the claim was evaluated in {claim}"

    def _listed(self, *families: str) -> tuple[Counterexample, ...]:
        return tuple(found for search in self.searches if search.family in families for found in search.counterexamples)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each listed counterexample, of every family."""
        return pd.DataFrame([{"family": s.family} | c.to_dict() for s in self.searches for c in s.counterexamples])

    def to_dict(self) -> dict[str, Any]:
        named = {"smallest": self.smallest, "worst": self.worst}
        lists = ("counterexamples", "real_valued_counterexamples", "class_counterexamples")
        counts = ("family", "description", "pools", "flagged", "unsettled")
        return {
            **{
                name: getattr(self, name)
                for name in ("claim", "formula", "form", "target", "conditions", "delta", "max_n", "refuted")
            },
            **{name: [found.to_dict() for found in getattr(self, name)] for name in lists},
            **{name: found and found.to_dict() | {"script": found.script} for name, found in named.items()},
            **{name: getattr(self, name) for name in ("repair_constant", "repair_exponent", "confirmation", "script")},
            **{name: getattr(self, name) for name in ("sense", "side", "reading")},
            "closest": self.closest and asdict(self.closest),
            "searched": [
                {name: getattr(search, name) for name in counts}
                | {"closest": search.closest and asdict(search.closest)}
                for search in self.searches
            ],
        }

    def parts(self) -> Sequence[str | Table]:
        is_complete = self.searches[0].family in (EXHAUSTIVE, SMALL_GRAPHS)
        reach = f"up to n = {self.max_n}" if is_complete else "on the few pools searched"
        verdict = "refuted: the claim is false" if self.refuted else f"not refuted {reach}, which is no proof"
        facts = [("Verdict", verdict), ("Claim", self._claim_text())]
        facts += [("Read", self.reading)] if self.reading else []
        if self.refuted:
            facts.append(("Smallest", str(self.smallest)))
            facts += [] if self.repair_constant is None else [("Repair", self._repair_text())]
        elif self.closest:
            facts.append(("Closest", self._closest_text(self.closest)))
            if room := self._room_text():
                facts.append(("Room", f"on the pools searched, it still holds with {room}"))
        if self.brief:
            more = "more counterexamples, a script that confirms one, and " * self.refuted
            return [Facts(facts), f"--all, or .in_full(), shows {more}what was searched."]

        if self.refuted:
            ranked = " (ranked by the slack that it needs)" if self.form != "tail" and self.delta is None else ""
            facts += [] if self.repair_constant is None else [("Worst", f"{self.worst}{ranked}")]
            facts.append(("Confirmed", self.confirmation))
        facts += [("" if place else "Searched", _coverage(search)) for place, search in enumerate(self.searches)]
        parts: list[str | Table] = [Facts(facts)]
        for search in self.searches:
            if search.counterexamples:
                parts += ["", *_listing(search)]
        if self.refuted:
            parts += ["", Verbatim(f"# This confirms the smallest counterexample without boundlab.\n{self.script}")]
        return parts

    def _claim_text(self) -> str:
        if self.form == "tail":
            claim = f"P(training mean - pool mean >= eps) <= {self.formula or self.claim}"
        elif self.sense == "expectation":
            claim = f"E {self.target} {'<=' if self.side == 'upper' else '>='} E {self.claim}"
        else:
            every = "five deltas from 0.01 to 0.5" if self.searches[0].family == SMALL_GRAPHS else "every delta"
            level = every if self.delta is None else f"delta = {self.delta}"
            beyond = ">" if self.side == "upper" else "<"
            claim = f"P({self.target} {beyond} {self.formula or self.claim}) <= delta, for {level}"
        name = f"{self.claim}: " if self.formula not in (None, self.claim) else ""
        return name + claim + (f", where {' and '.join(self.conditions)}" if self.conditions else "")

    def _repair_text(self) -> str:
        part = "the tail" if self.form == "tail" else "the slack (the bound less train_risk)"
        if self.repair_constant == float("inf"):
            return f"no multiple of {part}, up to 1e308, holds on the pools searched"
        text = f"on the pools searched, multiply {part} by {rounded_up(self.repair_constant or 0, 4)}"
        return text + (f", or its exponent by {rounded_down(self.repair_exponent, 4)}" if self.repair_exponent else "")

    def _closest_text(self, closest: Approach) -> str:
        pool = "" if closest.ones is None else f", {counted(closest.ones, 'error')} in the pool"
        place, share = f"n = {closest.n}, m = {closest.m}{pool}", f"{100 * max(0, closest.ratio):.4g}%"
        if self.form == "tail":
            return f"{place}: the true tail is {share} of the claimed one"
        if self.delta is None:
            return f"{place}: it needs {share} of its slack (the bound less train_risk)"
        return f"{place}: it fails with a probability that is {share} of delta"

    def _room_text(self) -> str | None:
        if self.repair_exponent and self.repair_exponent < float("inf"):
            return f"its exponent multiplied by {rounded_down(self.repair_exponent, 4)}"
        if self.delta is not None and self.repair_constant is not None:
            factor = rounded_up(self.repair_constant / (1 + _ROUNDING_ROOM), 4)
            return f"the slack (the bound less train_risk) multiplied by {factor}"
        return None


def _telling_digits(found: Counterexample, least: int) -> int:
    """Enough digits to show that the probability is above the claimed one."""
    return next(d for d in (least, 8, 17) if d == 17 or f"{float(found.probability):.{d}g}" != f"{found.claimed:.{d}g}")


def _coverage(search: Search) -> str:
    text = f"{search.description}: {search.pools:,} tried"
    if search.flagged:
        text += f", {search.flagged:,} failing in floating point"
    if search.unsettled:
        text += f", {search.unsettled:,} close to failing and not checked exactly"
    return text


def _listing(search: Search) -> list[str | Table]:
    shown = search.counterexamples[:_ROWS_SHOWN]
    spec = f".{max(_telling_digits(found, 6) for found in shown)}g"
    found = "mean" if shown[0].eps is None and shown[0].delta is None else "probability"
    columns = [Column(title, spec=spec) for title in ("n", "m", "pool", "fails at", found, "allowed")]
    table = Table(columns, [(c.n, c.m, c.pool, c.level, float(c.probability), float(c.claimed)) for c in shown])
    more = len(search.counterexamples) - len(shown)
    return [table, f"and {more} more, which --json and to_frame() list"] if more else [table]
