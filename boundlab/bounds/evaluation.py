"""One bound at one point, with what the number may claim."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from boundlab.bounds.algebra import Value
from boundlab.bounds.lookup import BoundLike, get
from boundlab.bounds.quantities import quantity
from boundlab.bounds.statement import Bound
from boundlab.bounds.targets import is_vacuous, risk_named
from boundlab.core import checks
from boundlab.core.errors import InputError
from boundlab.core.result import Result
from boundlab.core.table import Cell, Column, Table
from boundlab.core.text import printable, rounded
from boundlab.core.vocabulary import Status, Target

_WHY_NO_GUARANTEE = {
    Status.CONJECTURED: "the statement has no proof",
    Status.REFUTED: "the statement is known to be false",
    Status.RATE: "the true constant of a rate is unknown",
}


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Result):
    """One bound at one point, as `bl.bounds.evaluate` returns it."""

    name: str
    bound: Bound
    """The bound, or its tail form if `eps` was given."""
    arguments: Mapping[str, Value]
    value: float
    """The bound's value, not clipped."""

    @property
    def target(self) -> Target:
        """What the value limits."""
        return risk_named(self.arguments["target"]) if "target" in self.arguments else self.bound.target

    @property
    def vacuous(self) -> bool:
        """Whether it is an upper bound that says nothing."""
        return self.bound.side == "upper" and bool(is_vacuous(self.value, self.target, self.arguments))

    def to_dict(self) -> dict[str, Any]:
        facts = {"name": self.name, "value": self.value, "target": self.target, "status": self.bound.status}
        return facts | {"arguments": dict(self.arguments)}

    def to_table(self) -> Table:
        columns = [Column("name"), Column("status"), Column("target"), Column("value", self.bound.rounding)]
        return Table(columns, [[self.name, self.bound.status, self.target, Cell(self.value, vacuous=self.vacuous)]])

    def parts(self) -> Sequence[str | Table]:
        return [str(self), self.to_table()]

    def __str__(self) -> str:
        bound = self.bound
        subject = f"expected {self.target.words}" if bound.sense == "expectation" else self.target.words
        relation = "<=" if bound.side == "upper" else ">="
        wording = "with probability at least 1 -" if bound.status is Status.PROVED else "at delta ="
        level = f" {wording} {self.arguments['delta']:g}" if "delta" in self.arguments else ""
        notes = f"{bound.name}; status: {bound.status}" + ("; vacuous" if self.vacuous else "")
        value = rounded(self.value, ".6g", bound.rounding)
        line = printable(f"{subject} {relation} {value}{level} ({notes})")
        if bound.status is Status.PROVED or self.target is Target.FIXED_POINT:  # a complexity claims nothing
            return line
        return f"{line}\nThis is no guarantee: {_WHY_NO_GUARANTEE[bound.status]}."


def evaluate(bound: BoundLike, /, **known: Value) -> Evaluation:
    """Compute one bound at one point.

    Parameters
    ----------
    bound : str or Bound
        A name from the catalog, a number in the sources such as "61.1", a typed formula, or a `Bound`.
    **known : float or str
        Its arguments, or quantities from which they follow. Any two of `m`, `u` and `n` give the third. `delta`
        defaults to 0.05. With `eps`, the bound's tail form is computed.

    Returns
    -------
    Evaluation
        The value, with what it may claim.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.bounds.evaluate("growth", m=100, u=400, train_risk=0, vc_dim=3)
    test risk <= 0.3... with probability at least 1 - 0.05 (growth; status: proved)
    """
    stated = get(bound)
    name = stated.name
    if "eps" in known and stated.target is not Target.TAIL:
        stated = stated.tail
    known = stated.pick({"delta": 0.05}) | _with_sizes(stated, known)
    if lacking := stated.lacks(known):
        raise InputError(f"{name} needs {_wanted(stated, lacking, known)}. The call is {stated.usage}.")
    used = stated.draws_on(known)
    unused = {key: value for key, value in known.items() if key not in used}  # the call names them in its error
    for key in used - stated.parameters.keys():
        quantity(key).check(key, known[key])
    value = stated(**stated.arguments(known) | unused)
    if np.ndim(value):
        raise InputError("This computes one number. For several values of an argument use `compare`.")
    return Evaluation(name, stated, known, value)


def _with_sizes(stated: Bound, known: Mapping[str, Value]) -> dict[str, Value]:
    """The known quantities, with m and u in place of the pool's size n, unless the bound itself takes n."""
    sizes = {name: checks.counts(name, known[name]) for name in ("m", "u", "n") if name in known}
    if "n" not in sizes or len(sizes) < 2:
        return dict(known)
    n, given = sizes["n"], "m" if "m" in sizes else "u"
    other, rest = "u" if given == "m" else "m", n - sizes[given]
    checks.require(given, sizes[given], rest > 0, "be less than n", "The pool has n = m + u points.")
    if other in sizes:
        checks.require("n", n, rest == sizes[other], "be m + u", "Leave one of the three out.")
    complete = {other: rest.astype(int).tolist(), **known}
    used = stated.draws_on(complete)
    if other not in used and other not in known:  # n is then left for the call to take or refuse
        return dict(known)
    return {name: value for name, value in complete.items() if name in used or name not in ("n", given)}


def _wanted(stated: Bound, lacking: list[str], known: Mapping[str, Value]) -> str:
    """What is still to be given. An argument that follows once the others are there is left out."""
    wanted = []
    for name in lacking:
        others = {*known, *lacking} - {name}
        if not stated.derives(name, others):
            # Suggest only a single number that would do in its place, as vc_dim does for log_labelings.
            instead = [key for key in quantity(name).sources if key not in others and not quantity(key).sequence]
            suggest = len(instead) == 1 and stated.derives(name, {*others, *instead})
            wanted.append(f"{name} (or {instead[0]})" if suggest else name)
    return ", ".join(wanted)
