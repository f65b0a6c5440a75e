"""What the two sources number, where boundlab has each item, and how "Eq. (61.3)" or "thm v.1" is read.

docs/sources.md is written from ITEMS.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from boundlab.bounds.sources import CHAPTER, STLC, Source
from boundlab.core.errors import InputError
from boundlab.core.result import Result, Verbatim
from boundlab.core.table import Facts, Table

_SPELLINGS = {
    "Eq.": ("equation", "eqn", "eq"),
    "Theorem": ("theorem", "thm"),
    "Table": ("table", "tab"),
    "Figure": ("figure", "fig"),
    "Section": ("section", "sec", "§"),
    "Appendix": ("appendix", "app"),
    # The sources number none of these. They are read so that the error can say so.
    "Lemma": ("lemma",),
    "Corollary": ("corollary", "cor"),
    "Proposition": ("proposition", "prop"),
    "Definition": ("definition", "def"),
}
_KINDS = {spelling: kind for kind, spellings in _SPELLINGS.items() for spelling in spellings}
_NUMBER = r"(?:\d+|[ivx]+|[a-z])(?:\.\d+)+"
_WITH_KIND = re.compile(rf"(?:stlc )?(?P<kind>{'|'.join(_KINDS)})\.? ?\(?(?P<number>{_NUMBER}|\d+)\)?")
# A decimal up to 1.0 stays a formula: a constant bound on a risk.
_BARE = re.compile(rf"(?:stlc )?\(?(?!0|1\.0+\b)(?P<number>{_NUMBER})\)?")


@dataclass(frozen=True, kw_only=True, repr=False)
class NumberedItem(Result):
    """A numbered equation, theorem or other item of a source, and where boundlab has it. See `numbered`."""

    kind: str
    """What the source calls it, such as ``"Eq."`` or ``"Theorem"``."""
    number: str
    source: Source
    subject: str
    note: str
    """How boundlab's version relates to the source's."""
    bounds: tuple[str, ...] = ()
    """Its forms in the catalog, if it is a bound. The number stands for the first."""
    functions: tuple[str, ...] = ()
    """Other public names that compute it or its terms."""
    commands: tuple[str, ...]
    findings: tuple[str, ...] = ()
    """The findings of `audit` that concern it."""
    tests: tuple[str, ...] = ()
    """Tests of it in the repository, as pytest names them under ``tests/``."""
    figures: tuple[str, ...] = ()
    """The scripts in the repository's ``experiments/`` that draw it."""

    @property
    def title(self) -> str:
        """Its kind and number, such as ``"Eq. 61.1"``."""
        return f"{self.kind} {self.number}"

    @property
    def python(self) -> tuple[str, ...]:
        """Its bounds and functions, as one types them after ``import boundlab as bl``."""
        return (*(f"bl.bounds.{name}" for name in self.bounds), *(f"bl.{name}" for name in self.functions))

    @property
    def audit_command(self) -> str | None:
        """The command that checks its findings, if it has any."""
        return "boundlab audit --claim " + " --claim ".join(self.findings) if self.findings else None

    def to_table(self) -> Table:
        facts = {"In": self.source.title, "Python": ", ".join(self.python)}
        return Facts((key, text) for key, text in facts.items() if text)

    def parts(self) -> Sequence[str | Table]:
        commands = [Verbatim(f"    {command}") for command in (*self.commands, self.audit_command) if command]
        return [f"{self.title}: {self.subject}. {self.note}", "", self.to_table(), "", *commands]

    def to_dict(self) -> dict[str, Any]:
        return {"title": self.title} | asdict(self) | {"source": str(self.source)}


def _item(title: str, **facts: Any) -> NumberedItem:
    kind, number = title.split()
    return NumberedItem(kind=kind, number=number, source=CHAPTER if number.startswith("61.") else STLC, **facts)


_CHAPTERS_DEMO = "two-moons --train chapter --sigma 0.3"
_CHAPTERS_DEMO_TEST = "learners/test_graph_cases.py::test_the_chapters_demo"
_VALIDITY = "bounds/test_catalog_is_valid.py::test_the_bound_says_something_holds_and_fails_with_too_little_slack"
_PEELING = "bounds/test_stlc_chain.py::test_peeling_returns_the_summarys_constants"
_VALUES = "bounds/test_stlc_chain.py::test_values_worked_out_separately"

# Where two items share a number, the bare number means the first.
ITEMS = (
    _item(
        "Eq. 61.1",
        subject="the test risk of a class, from its number of labelings",
        note="The chapter gives only the order. `growth` has proved constants, and `growth_rate` is the printed form, "
        "whose constant you supply.",
        bounds=("growth", "growth_rate"),
        commands=(
            "boundlab bound 61.1 --m 100 --u 400 --train-risk 0 --vc-dim 3",
            "boundlab check two-moons --learner erm --m 50 --splits 200 --bounds 61.1",
        ),
        findings=("growth_from_tail", "growth_from_serfling", "growth_constant"),
        tests=(_VALIDITY,),
        figures=("growth_against_supremum", "growth_on_real_data"),
    ),
    _item(
        "Eq. 61.2",
        subject="the hat loss, which a transductive SVM pays on the test points",
        note="Each fit reports it as `hat_loss`.",
        functions=("TSVM",),
        commands=("boundlab predict two-moons --train chapter --learner tsvm --C 10 --C-star 10",),
        findings=("hat_loss", "hat_not_convex", "hat_shape"),
        tests=("learners/test_svm.py::test_the_objective_and_the_hat_loss_follow_from_the_outputs",),
        figures=("hat_loss",),
    ),
    _item(
        "Eq. 61.3",
        subject="the harmonic solution of label propagation",
        note="`Harmonic` is the learner, and `propagate` runs the iteration that converges to it.",
        functions=("Harmonic", "propagate"),
        commands=(f"boundlab predict {_CHAPTERS_DEMO} --learner harmonic",),
        findings=("harmonic_closed_form", "propagation_limit"),
        tests=("learners/test_graph_solvers.py::test_every_solver_equals_mpmath_on_ill_conditioned_graphs",),
        figures=("chapter_two_moons", "bandwidth_and_class_mass"),
    ),
    _item(
        "Eq. 61.4",
        subject="the objective that label spreading minimizes",
        note="`Spreading` is the learner. For the chapter's mu, give it alpha = 1 / (1 + mu / 2).",
        functions=("Spreading",),
        commands=(f"boundlab predict {_CHAPTERS_DEMO} --learner spreading --alpha 0.8",),
        findings=("normalized_energy", "spreading_closed_form"),
        tests=("learners/test_graph_solvers.py::test_every_solver_equals_mpmath_on_ill_conditioned_graphs",),
    ),
    _item(
        "Table 61.1",
        subject="the accuracies of label propagation and 1-NN on two moons",
        note="The pool `two-moons` holds the chapter's points, and its split `chapter` the four labeled ones.",
        functions=("predict", "Harmonic", "NearestNeighbor"),
        commands=(f"boundlab predict {_CHAPTERS_DEMO}", "boundlab predict two-moons --train chapter --learner 1nn"),
        findings=("demo_accuracies",),
        tests=(_CHAPTERS_DEMO_TEST,),
        figures=("chapter_two_moons",),
    ),
    _item(
        "Figure 61.1",
        subject="the propagated labels on two moons",
        note="It shows the same fit as Table 61.1.",
        functions=("predict", "plot"),
        commands=(f"boundlab predict {_CHAPTERS_DEMO} --figure moons.pdf",),
        tests=(_CHAPTERS_DEMO_TEST,),
        figures=("chapter_two_moons",),
    ),
    _item(
        "Section 61.2.1",
        subject="the tail inequality from which Eq. 61.1 is derived",
        note="It has no number of its own, and is false on some small pools. `hoeffding_fpc` is the printed form, and "
        "`serfling` the correct one.",
        bounds=("hoeffding_fpc", "serfling"),
        commands=("boundlab refute 61.2.1 --max-n 10",),
        findings=("tail", "finite_population_factor"),
        tests=("bounds/test_subgaussian.py::test_the_oracle_rejects_half_the_slack_and_the_chapters_inequality",),
        figures=("tail_bounds",),
    ),
    _item(
        "Theorem IV.1",
        subject="concentration of the largest test-train gap in a class",
        note="The inequality and its constant c_0 are reconstructed. `stlc_concentration_sharper` has smaller "
        "constants, and `stlc_concentration_losses` far smaller ones for nonnegative losses, both derived here.",
        bounds=("stlc_concentration", "stlc_concentration_sharper", "stlc_concentration_losses"),
        functions=("local_complexity",),
        commands=(
            "boundlab bound IV.1 --m 1e5 --u 1e5 --expected-gap 0.01 --second-moment 0.1 --squared-complexity 0.01",
        ),
        findings=("concentration",),
        tests=(_VALIDITY,),
        figures=("stlc_imbalance", "log2_factor"),
    ),
    _item(
        "Theorem IV.2",
        subject="the gap of each function, localized by its second moment",
        note="The inequality is reconstructed, with the summary's formulas for the constants. "
        "`stlc_localized_sharper` has smaller ones, and `vc_relative` its shape for 0/1 losses, both derived here.",
        bounds=("stlc_localized", "stlc_localized_sharper", "vc_relative"),
        functions=("local_complexity",),
        commands=("boundlab bound IV.2 --m 1e6 --u 1e6 --train-risk 0.05 --surrogate 0.05 --fixed-point 1e-5",),
        findings=("localization", "rescaling", "peeling_sums"),
        tests=(_PEELING, _VALIDITY),
    ),
    _item(
        "Theorem IV.4",
        subject="the excess risk of empirical risk minimization",
        note="The form is the summary's. It gives no values for c_Delta and c_3, so they are derived here.",
        bounds=("stlc_excess",),
        functions=("local_complexity", "bernstein_constant"),
        commands=("boundlab bound IV.4 --m 1e8 --u 1e8 --fixed-point 1e-6 --excess-fixed-point 1e-6 --bernstein 1",),
        findings=("three_events", "surrogate", "excess_risk_theorem"),
        tests=(_VALUES, _VALIDITY),
        figures=("stlc_crossings",),
    ),
    _item(
        "Theorem V.1",
        subject="the test risk in a realizable VC class",
        note="The summary gives no values for the constants. `stlc_vc` has ones derived here, and `stlc_vc_rate` takes "
        "yours. `stlc_realizable` takes the pool's own fixed point in place of the VC dimension, and each sharper "
        "form has smaller constants, derived here. `vc_ghost`, also derived here, computes the claim exactly.",
        bounds=("stlc_vc", "stlc_vc_rate", "stlc_realizable", "stlc_vc_sharper", "stlc_realizable_sharper", "vc_ghost"),
        commands=(
            "boundlab bound V.1 --m 1e8 --u 1e8 --vc-dim 3",
            "boundlab compare V.1 stlc_vc_sharper vc_ghost 61.1 --vc-dim 3 --share 0.5 --m 100,1e4,1e8",
            "boundlab calibrate V.1 two-moons --learner erm --hypotheses half-planes --m 20,40 --splits 200",
        ),
        findings=("binary_loss", "vc_fixed_point", "vc_theorem", "minimax_comparison"),
        tests=("bounds/test_stlc_chain.py::test_where_stlc_vc_first_drops_below_one", _VALIDITY),
        figures=("stlc_crossings", "realizable_error"),
    ),
    _item(
        "Theorem V.2",
        subject="the excess risk in a kernel ball, from the spectrum",
        note="r(u, m, Q) is reconstructed, and `kernel_fixed_point` computes its minimum. The summary gives no value "
        "for c_5: `stlc_kernel` has one derived here, and `stlc_kernel_rate` takes yours. `stlc_kernel_sharper` has "
        "small constants, for least squares.",
        bounds=("stlc_kernel", "stlc_kernel_rate", "stlc_kernel_sharper"),
        functions=("kernel_fixed_point", "KernelERM"),
        commands=(
            "boundlab spectrum two-moons --sigma 0.3 --m 50",
            "boundlab bound V.2 --m 50 --u 150 --fixed-point 0.2 --radius 1 --L-0 4 --lipschitz 4 --localization 1",
        ),
        findings=("second_fixed_point", "zero_head", "kernel_theorem"),
        tests=("bounds/test_kernel.py::test_the_constants_worked_by_hand", _VALIDITY),
        figures=("kernel_spectrum", "kernel_excess_risk", "kernel_bound"),
    ),
    _item(
        "Appendix C.1",
        subject="the log-Sobolev inequality of the swap walk, a step toward Theorem IV.1",
        note="The summary gives no constant, so Bobkov's is checked.",
        commands=("boundlab show IV.1",),
        findings=("swap_stationarity", "log_sobolev"),
    ),
    _item(
        "Appendix C.8",
        subject="Theorem IV.2 with the two sets in either role, a step toward Theorem IV.4",
        note="It has no function of its own: the constants of `stlc_excess` are derived by this step.",
        commands=("boundlab show IV.4",),
        tests=(_VALUES,),
    ),
    _item(
        "Appendix C.10",
        subject="the excess pool risk of the two minimizers, a step toward Theorem IV.4",
        note="It has no function of its own: the constants of `stlc_excess` are derived by this step.",
        commands=("boundlab show IV.4",),
        tests=(_VALUES,),
    ),
    _item(
        "Appendix C.11",
        subject="the head and tail of a kernel ball's local complexity, a step toward Theorem V.2",
        note="`kernel_fixed_point` gives the head and the tail of r(u, m, Q) at each Q.",
        functions=("kernel_fixed_point",),
        commands=("boundlab spectrum two-moons --sigma 0.3 --m 50 --figure spectrum.pdf",),
        findings=("head_and_tail",),
        figures=("kernel_spectrum",),
    ),
    _item(
        "Appendix D.1",
        subject="the earlier kernel bound of Tolstikhin, Blanchard and Kloft",
        note="It multiplies its fixed points by n / u and n / m, which Theorem V.2 does not.",
        bounds=("tbk_kernel_rate",),
        commands=("boundlab show D.1",),
        figures=("kernel_imbalance",),
    ),
)


def _kind_and_number(text: object) -> tuple[str | None, str] | None:
    words = " ".join(str(text).lower().split()) if isinstance(text, str | float) else ""
    if found := _WITH_KIND.fullmatch(words):
        return _KINDS[found["kind"]], found["number"].upper()
    if found := _BARE.fullmatch(words):
        return None, found["number"].upper()
    return None


def is_number(text: object) -> bool:
    """Tell whether it is written like a number in the sources, such as "61.1", even if neither source has it."""
    return _kind_and_number(text) is not None


def numbered(number: str) -> NumberedItem:
    """Find an equation or a theorem of the two sources by its number.

    Parameters
    ----------
    number : str
        Such as ``"61.1"``, ``"Eq. 61.3"``, ``"Theorem V.1"`` or ``"thm v.1"``. A bare number means the equation,
        and not the table or figure of that number.

    Returns
    -------
    NumberedItem
        What it is, with the functions and commands that run it.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.bounds.numbered("Eq. 61.1").bounds
    ('growth', 'growth_rate')
    """
    kind, wanted = _kind_and_number(number) or (None, None)
    same_number = [item for item in ITEMS if item.number == wanted]
    for item in same_number:
        if kind in (None, item.kind):
            return item
    if same_number:
        advice = f"Did you mean {same_number[0].title!r}?"
    else:
        advice = f"It knows {', '.join(item.title for item in ITEMS)}."
    raise InputError(f"boundlab knows no {number!r} in the chapter or in the summary of STLC. {advice}")


def bound_names(number: str) -> tuple[str, ...]:
    """The bounds that a number stands for, with the one that it means alone first."""
    item = numbered(number)
    if not item.bounds:
        functions = f"In Python use {' or '.join(item.python)}. " if item.python else ""
        raise InputError(
            f"{item.title} is not a bound of the catalog, but {item.subject}. {functions}Try: {item.commands[0]}"
        )
    return item.bounds


def name_among(name: str, present: Collection[str]) -> str:
    """The name that a number stands for in a result. One of its labels stays as it is, even if it reads "Eq. 3.2"."""
    return bound_names(name)[0] if is_number(name) and name not in present else name
