"""A bound's own terms: functions that name what they need, and give one number."""

import inspect
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from boundlab.core.arrays import native
from boundlab.core.errors import InputError, Unavailable

_SIZES = frozenset({"m", "u", "n"})
_OF_A_SPLIT = frozenset({"train", "y_train", "test", "scores"})
_INPUTS = ("pool", "hypotheses", "classes", "m", "u", "n", "train", "y_train", "test", "scores", "largest_swap")
STABILITY = "beta"

# What the test itself sets or measures. No term, and no column of a learner, stands in for these.
MEASURED = frozenset({*_SIZES, "delta", "eps", "target", "constant", "train_risk", "pool_risk", "losses"})


@dataclass(frozen=True)
class Term:
    """An argument of a bound that the user's own function computes. `bound` makes these from its `terms`."""

    name: str
    function: Callable[..., float]
    needs: frozenset[str]
    """The names of that function's inputs."""

    @property
    def of_sizes_alone(self) -> bool:
        """Whether the sizes are all that it may need."""
        return self.needs <= _SIZES

    @property
    def of_the_class_alone(self) -> bool:
        """Whether the class and the sizes are all that it may need."""
        return self.needs <= {*_SIZES, "hypotheses"}

    @property
    def of_a_class(self) -> bool:
        """Whether it needs a hypothesis class."""
        return "hypotheses" in self.needs

    @property
    def of_a_split(self) -> bool:
        """Whether it must be computed for each split."""
        return bool(self.needs & _OF_A_SPLIT)

    @property
    def of_a_fit(self) -> bool:
        """Whether it needs the learner's scores."""
        return "scores" in self.needs

    @property
    def of_swaps(self) -> bool:
        """Whether it needs what swaps do to the learner's losses."""
        return "largest_swap" in self.needs

    def __call__(self, inputs: Mapping[str, Any]) -> float:
        """Its value. `inputs` holds m, u and whatever else it needs."""
        given = {**inputs, "n": inputs["m"] + inputs["u"]}
        where = f"at m = {given['m']}, u = {given['u']}" + (
            f", on the {given['hypotheses']}" if self.of_a_class else ""
        )
        try:
            value = native(self.function(**{name: given[name] for name in self.needs}))
        except Unavailable as error:
            raise Unavailable(f"its term {self.name} cannot be computed: {error}") from None
        except Exception as error:
            raise InputError(f"The term {self.name} failed {where}: {type(error).__name__}: {error}") from error
        shape = getattr(value, "shape", (len(value),) if isinstance(value, list | tuple) else ())
        if shape or np.asarray(value).dtype.kind in "USc" or not hasattr(value, "__float__"):
            found = f"values of shape {tuple(shape)}" if shape else f"{value!r:.60}"
            raise InputError(f"The term {self.name} must return one real number, and gave {found} {where}.")
        if math.isnan(value):
            raise InputError(
                f"The term {self.name} gave NaN {where}. Look for a root or a logarithm of a negative number, or 0/0."
            )
        return float(value)


def swap_stability(*, largest_swap: float) -> float:
    """Measure a learner's stability, as the term ``terms={"beta": bl.swap_stability}`` of a claim about a learner.

    It reads test labels, so it serves `check` and `refute` alone. It is exact where all splits are enumerated.
    Otherwise it is the largest that a search finds: a bound that grows with it can then hold, and cannot be violated.

    Parameters
    ----------
    largest_swap : float
        What `check` or `refute` measured.

    Returns
    -------
    float
        The most that one swap of a training and a test row changes the loss at any row, for losses in [0, 1].

    Examples
    --------
    >>> import boundlab as bl
    >>> mine = bl.bound(assumes="learner", terms={"beta": bl.swap_stability})(lambda delta, beta: beta)
    >>> bl.check(bl.moons(8), bl.NearestNeighbor(), m=2, splits="all", bounds=mine).rows[0].mean_bound
    1.0
    """
    return largest_swap


def declared_terms(
    given: Mapping[str, Callable[..., float]], owner: str, arguments: Collection[str]
) -> tuple[Term, ...]:
    """The terms of the bound `owner`, which takes these arguments."""
    if not isinstance(given, Mapping):
        raise InputError(f'terms maps arguments to functions, as in terms={{"phi": phi}}; got {given!r:.60}.')
    for name in given:
        if name in MEASURED:
            raise InputError(f"{name} is set or measured by each test, and cannot be a term. Give yours another name.")
        if name not in arguments:
            raise InputError(f"The term {name} is no argument of {owner}, which takes {', '.join(arguments)}.")
    return tuple(_term(name, function) for name, function in given.items())


def _term(name: str, function: Callable[..., float]) -> Term:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        raise InputError(f"The term {name} must be a function of keywords, got {function!r:.60}.") from None
    named = [p for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    if unknown := [p.name for p in named if p.default is p.empty and p.name not in _INPUTS]:
        raise InputError(
            f"The term {name} asks for {', '.join(unknown)}. A term may take {', '.join(_INPUTS)}, "
            "and never sees a test label."
        )
    return Term(name, function, frozenset(p.name for p in named if p.name in _INPUTS))
