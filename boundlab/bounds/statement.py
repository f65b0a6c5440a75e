"""A bound: its formula, with everything that its number may claim."""

import html
import inspect
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from numbers import Real
from typing import Any, Literal

import numpy as np

from boundlab.bounds.algebra import Value
from boundlab.bounds.names import Named, default_label
from boundlab.bounds.quantities import QUANTITIES, origins, quantity, value_of
from boundlab.bounds.sources import Source
from boundlab.bounds.terms import Term
from boundlab.core.arrays import Array, native
from boundlab.core.errors import InputError
from boundlab.core.markup import html_text
from boundlab.core.table import Facts
from boundlab.core.text import Printable
from boundlab.core.vocabulary import Assumes, Status, Subject, Target

_TARGET_SYMBOLS = {
    Target.TEST_RISK: "L_u",
    Target.POOL_RISK: "L_n",
    Target.SUP_GAP: r"\sup_h (L_u - L_m)",
    Target.EXCESS_RISK: r"L_u - \min_h L_u",
    Target.ONE_FEWER: "L_{u+1}",
    Target.POPULATION_RISK: "L",
    Target.FIXED_POINT: "r^*",
    Target.TAIL: r"\Pr(L_m - L_n \geq \varepsilon)",
}
_SUBJECTS = {Subject.PREDICTOR: "one fixed predictor", Subject.CLASS: "a whole class", Subject.LEARNER: "the learner"}


@dataclass(frozen=True)
class Condition:
    """A hypothesis on a bound's arguments, such as ``"u >= m"``."""

    text: str
    test: Callable[..., Any]
    """Its parameters name the arguments that it needs. It returns a mask of where the hypothesis holds."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The arguments that it needs."""
        return tuple(inspect.signature(self.test).parameters)

    def holds(self, arguments: Mapping[str, Any]) -> Array:
        """The mask of where the hypothesis holds, given the bound's arguments by name."""
        return np.asarray(self.test(**{name: arguments[name] for name in self.names}))


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Bound(Named, Printable):
    """A claim about a random split: a formula, with everything that its number may claim.

    Call it with keyword arguments; it broadcasts over arrays. The built-in bounds are attributes of `bl.bounds`, and
    `bound` and `formula_bound` make your own.

    Examples
    --------
    >>> import boundlab as bl
    >>> round(bl.bounds.serfling(m=100, u=400, delta=0.05, train_risk=0.0), 3)
    0.137
    >>> bl.bounds.serfling.status
    'proved'
    """

    name: str
    formula: Callable[..., Value]
    """The vectorized function. Its docstring is the statement."""
    assumes: Assumes
    """The kind of predictor that it covers."""
    status: Status
    hypotheses: tuple[str, ...] = ()
    conditions: tuple[Condition, ...] = ()
    """The assumptions on its arguments. A call that breaks one is refused."""
    sources: tuple[Source, ...] = ()
    constants: str = "published"
    """Where its constants come from."""
    target: Target = Target.TEST_RISK
    """What it limits."""
    side: Literal["upper", "lower"] = "upper"
    """Whether it is an "upper" or a "lower" bound."""
    sense: Literal["probability", "expectation"] = "probability"
    """Whether it holds with high "probability" or in "expectation"."""
    limits: tuple[float, float] | None = None
    """For a claim in expectation: a range, known in advance, that holds its value on every split."""
    inferred: bool = False
    """Whether `assumes` was read off its arguments, since the user did not state it."""
    zero_one_only: bool = False
    display: str | None = None
    """Its LaTeX. None if the formula is written with `algebra`, and so gives the LaTeX itself."""
    symbols: Mapping[str, str] = field(default_factory=dict)
    """The LaTeX of arguments, where it differs from their usual symbols."""
    builtin: bool = False
    label: str = ""
    """What figures and LaTeX print: the user's label, or else a built-in's display name, or else `name`."""
    labeled: bool = False
    fixed: Mapping[str, Value] = field(default_factory=dict)
    terms: tuple[Term, ...] = ()
    """The arguments that functions of the user's compute."""
    settings: str = field(init=False)
    """The plain values of `fixed` as text, as in ":divergence=dstar"."""
    exact: bool = False
    """Whether it inverts the hypergeometric tail itself."""
    counts_errors: bool = False
    """Whether it takes m * train_risk as a number of errors, and so rounds that up."""
    tail_form: "Bound | None" = None
    """What `tail` gives, if it has a tail form."""

    def __post_init__(self) -> None:
        plain = {name: value for name, value in self.fixed.items() if isinstance(value, str | Real)}
        vars(self).update(settings="".join(f":{name}={value}" for name, value in plain.items()))
        if not self.labeled:
            vars(self).update(label=default_label(self.name, self.settings, builtin=self.builtin))
        # help(), doctest and editors then show the formula's own documentation.
        vars(self).update(__doc__=self.formula.__doc__, __wrapped__=self.formula, __module__=self.formula.__module__)

    def __call__(self, *positional: Value, **given: Value) -> Value:
        if positional:
            raise TypeError(f"{self.name} takes keywords only, so that m and u cannot be swapped: {self.usage}.")
        arguments = self._checked(given)
        for condition in self.conditions:
            if not condition.holds(arguments).all():
                raise InputError(f"{self.name} needs {condition.text}, and says nothing otherwise.")
        values = np.asarray(self.formula(**arguments), dtype=float)
        if np.isnan(values).any():
            raise InputError(f"{self.name} gave NaN. Look for a root or a logarithm of a negative number, or 0/0.")
        return values if values.ndim else float(values)

    def applies(self, **given: Value) -> Array:
        """The mask of where the conditions hold for the arguments of a call. It broadcasts against the result."""
        arguments = self._checked(given)
        return np.asarray(np.all(np.broadcast_arrays(True, *(c.holds(arguments) for c in self.conditions)), axis=0))

    def at_each(self, arguments: Mapping[str, Value]) -> Array:
        """Compute the bound at many points, of which few are distinct. The arguments are as in a call."""
        if self.needs_order:
            return np.asarray(self(**arguments))
        return at_distinct_points(
            lambda few: self(**few), arguments, np.broadcast_shapes(*map(np.shape, arguments.values()))
        )

    def pick(self, available: Mapping[str, Any]) -> dict[str, Any]:
        """Keep the inputs that are its arguments, except any that it was paired with."""
        return {name: available[name] for name in self.parameters if name in available and name not in self.fixed}

    def arguments(self, known: Mapping[str, Value]) -> dict[str, Value]:
        """Work out the arguments to call it with: those that are known, and those that follow from them."""
        return {name: value_of(name, known) for name in self._supplied(known)}

    def lacks(self, offered: Collection[str]) -> list[str]:
        """List the required arguments that neither are offered nor follow from those that are."""
        supplied = self._supplied(offered)
        return [name for name in self.required if name not in supplied]

    def draws_on(self, offered: Collection[str]) -> set[str]:
        """Name the offered quantities from which its arguments come."""
        return {origin for origin_set in self._supplied(offered).values() for origin in origin_set}

    def _supplied(self, offered: Collection[str]) -> dict[str, set[str]]:
        wanted = [name for name in self.parameters if name not in self.fixed]
        return {
            name: origins(name, offered) or set() for name in wanted if name in offered or self.derives(name, offered)
        }

    def derives(self, name: str, offered: Collection[str]) -> bool:
        """Whether an argument follows from the offered quantities. A term never does, nor one that defaults to None."""
        has_its_own_way = self.parameters[name].default is None or any(term.name == name for term in self.terms)
        return not has_its_own_way and origins(name, offered) is not None

    def overrides(self, offered: Collection[str]) -> bool:
        """Whether it was paired with an argument that the offered quantities would have given."""
        return any(origins(name, offered) is not None for name in self.fixed)

    @property
    def needs_constant(self) -> bool:
        """Whether it requires a constant that nobody has published, as a rate does."""
        return any(quantity(name).unpublished for name in self.required)

    @property
    def needs_order(self) -> bool:
        """Whether it takes the losses one by one, in the order drawn. A user's bound is given single numbers only."""
        return self.builtin and any(quantity(name).ordered for name in self.parameters)

    @property
    def takes_target(self) -> bool:
        """Whether it has the argument `target`, which chooses between the test risk and the pool risk."""
        return "target" in self.parameters

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        """Its arguments by name. One that it was paired with has that value as its default."""
        declared = inspect.signature(self.formula).parameters
        named = {name: p for name, p in declared.items() if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
        return {name: p.replace(default=self.fixed.get(name, p.default)) for name, p in named.items()}

    @cached_property
    def required(self) -> tuple[str, ...]:
        """The names of its arguments that have no default."""
        return tuple(name for name, p in self.parameters.items() if p.default is p.empty)

    @property
    def reading(self) -> str | None:
        """How a user's claim was read where it left that open, and how to state it otherwise."""
        read, other = [], []
        if self.inferred:
            read.append(f"about {_SUBJECTS[self.assumes.subject]}")
            instead = Assumes.FINITE_CLASS if self.assumes is Assumes.LEARNER else Assumes.LEARNER
            other.append(f'assumes="{instead}" (--assumes)')
        if not self.builtin and self.sense == "probability" and not {"delta", "eps"} & self.parameters.keys():
            read.append("holding with probability 1 - delta, though it has no delta")
            other.append('sense="expectation" (--sense)')
        return (
            f"as {' and as '.join(read)}. If you mean otherwise, state for example {' or '.join(other)}"
            if read
            else None
        )

    @property
    def usage(self) -> str:
        """How to call it, with every argument and default."""
        shown = (f"{name}={'' if p.default is p.empty else repr(p.default)}" for name, p in self.parameters.items())
        return f"{self.name}({', '.join(shown)})"

    @property
    def tail(self) -> "Bound":
        """The same inequality as a bound on P(training mean - pool mean >= eps)."""
        if self.tail_form is None:
            raise InputError(f"{self.name} has no tail form; only the inequalities for one fixed predictor do.")
        return self.tail_form

    @property
    def statement(self) -> str:
        """The claim in words: the formula's docstring, without its example."""
        return inspect.cleandoc(self.formula.__doc__ or "").split(">>>")[0].strip()

    @property
    def summary(self) -> str:
        """The first line of `statement`."""
        return self.statement.partition("\n")[0]

    def expression(self, **fixed: Value) -> Value:
        """Give the formula in SymPy, or None if it has no closed form.

        Its symbols are positive, and named as the arguments. A keyword puts a value in place of one.
        """
        import sympy

        if self.display is not None:
            return None
        options = {name: p.default for name, p in self.parameters.items() if isinstance(p.default, str)}
        return self.formula(**{name: sympy.Symbol(name, positive=True) for name in self.parameters} | options | fixed)

    @property
    def latex(self) -> str:
        """The inequality in LaTeX, for a document that loads amsmath and amssymb. It is empty for a user's bound."""
        from boundlab.bounds.typesetting import as_written

        if self.display is not None:
            return self.display
        left = _TARGET_SYMBOLS[self.target]
        left = rf"\mathbb{{E}}\, {left}" if self.sense == "expectation" else left
        relation = r"\leq" if self.side == "upper" else r"\geq"
        symbols = {name: entry.symbol for name, entry in QUANTITIES.items() if entry.symbol} | dict(self.symbols)
        one_predictor = self.pick({"log_labelings": 0} if self.assumes is Assumes.FIXED_PREDICTOR else {})
        return as_written(f"{left} {relation}", partial(self.expression, **one_predictor), symbols)

    def to_dict(self) -> dict[str, Any]:
        """Give the statement, status, assumptions, sources and LaTeX as plain data."""
        loss = ["the 0/1 loss"] if self.zero_one_only else []
        return {
            "name": self.name,
            "label": self.label,
            "statement": self.statement,
            "status": self.status.value,
            "target": self.target.value,
            "side": self.side,
            "sense": self.sense,
            "assumes": self.assumes.value,
            "hypotheses": [*self.hypotheses, *loss, *(condition.text for condition in self.conditions)],
            "constants": self.constants,
            "sources": [str(source) for source in self.sources],
            "usage": self.usage,
            "latex": self.latex,
            "tail_latex": self.tail_form and self.tail_form.latex,
        }

    def __str__(self) -> str:
        formulas = {"LaTeX": self.latex, "Tail": self.tail_form and self.tail_form.latex}
        unbroken = [f"{key:<11}{text}" for key, text in formulas.items() if text]  # so that they can be copied
        return "\n".join([f"{self.name}: {self.statement}", "", self._facts().text(), *unbroken])

    def _repr_latex_(self) -> str | None:
        return f"$\\displaystyle {self.latex}$" if self.latex else None

    def _repr_html_(self) -> str:
        """A notebook prefers this to the LaTeX alone, and typesets the formula in it."""
        formula = f"<p>$${html.escape(self.latex)}$$</p>" if self.latex else ""
        return (
            f"<p><strong>{html_text(self.name)}</strong> {html_text(self.summary)}</p>{formula}{self._facts().html()}"
        )

    def _facts(self) -> Facts:
        facts = self.to_dict()
        prose = {
            "Status": facts["status"],
            "Claim": f"{self.side} bound on the {self.target.words}, in {self.sense}",
            "Assumes": "; ".join([facts["assumes"], *facts["hypotheses"]]),
            "Constants": self.constants,
            "Source": " ".join(facts["sources"]),
            "Call": self.usage,
        }
        return Facts((key, text) for key, text in prose.items() if text)

    def _checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        if unknown := [name for name in given if name not in self.parameters]:
            raise InputError(f"{self.name} takes no {', '.join(unknown)}. The call is {self.usage}.")
        if missing := [name for name in self.required if name not in given]:
            raise InputError(f"{self.name} needs {', '.join(missing)}. The call is {self.usage}.")
        arguments = {name: native(given.get(name, p.default)) for name, p in self.parameters.items()}
        for name, value in arguments.items():
            left_out = value is None and self.parameters[name].default is None
            if not left_out and (self.builtin or quantity(name).reserved):
                arguments[name] = quantity(name).check(name, value)
        arrays = {name: value for name, value in arguments.items() if isinstance(value, np.ndarray)}
        shapes = {name: value.shape for name, value in arrays.items() if not quantity(name).sequence}
        try:
            np.broadcast_shapes(*shapes.values())
        except ValueError:
            lengths = ", ".join(f"{name} has shape {shape}" for name, shape in shapes.items() if shape)
            raise InputError(f"The arguments of {self.name} have mismatched lengths: {lengths}.") from None
        return arguments


def at_distinct_points(
    compute: Callable[[dict[str, Any]], Value], arguments: Mapping[str, Value], shape: tuple[int, ...]
) -> Array:
    """`compute(arguments)` in this shape, with each distinct point computed once. Risks and lengths repeat a lot."""
    varying = {name: np.broadcast_to(value, shape).ravel() for name, value in arguments.items() if np.ndim(value)}
    if not varying:
        return np.broadcast_to(compute(dict(arguments)), shape)
    point_of = np.zeros(math.prod(shape), np.int64)
    for values in varying.values():
        distinct, codes = np.unique(values, return_inverse=True)
        points, point_of = np.unique(point_of * len(distinct) + codes, return_inverse=True)
    examples = np.empty(len(points), np.int64)
    examples[point_of] = np.arange(len(point_of))
    values = compute({**arguments, **{name: values[examples] for name, values in varying.items()}})
    return np.asarray(np.broadcast_to(values, len(points))[point_of].reshape(shape))


def define(**claim: Any) -> Callable[[Callable[..., Value]], Bound]:
    """Turn a vectorized formula into a Bound. The keywords are Bound's fields, and the status defaults to proved."""
    claim.setdefault("status", Status.PROVED)
    name = claim.pop("name", None)
    return lambda formula: Bound(name=name or formula.__name__, formula=formula, builtin=True, **claim)
