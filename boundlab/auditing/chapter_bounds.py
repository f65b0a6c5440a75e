"""Sections 61.2 and 61.3 of the chapter: the tail, Eq. 61.1 and the hat loss."""

from fractions import Fraction
from typing import Any

import sympy

from boundlab import bounds
from boundlab.auditing.findings import Outcome, checked, loose, nonnegative, vanishes
from boundlab.refutation.refuting import refute

m, u, eps = sympy.symbols("m u eps", positive=True)
n = m + u


@checked(
    "61.2.1",
    "exact",
    correction="Serfling's inequality has u + 1 in place of u.",
    corrected={"bound": "exp(-2*m*n*eps^2/(u + 1))"},
)
def tail(bound: str = "exp(-2*m*n*eps^2/u)") -> Outcome:
    """Without replacement, P(training mean - pool mean >= eps) <= exp(-2 m n eps^2 / u)."""
    found = refute(bound, max_n=90, sparse_n=0, small_n=0)
    first = f" The smallest is {found.smallest}." if found.refuted else ""
    return (
        not found.refuted,
        f"{len(found.counterexamples)} counterexamples among all pools of 0/1 losses up to n = 90.{first}",
    )


@checked("61.2.1", "symbolic")
def finite_population_factor(factor: Any = 1 / (1 - m / n)) -> Outcome:
    """The exponent of the chapter's tail bound is Hoeffding's, for draws with replacement, times
    1 / (1 - m/n) = n / u.
    """
    printed, classical = (sympy.log(b.tail.expression()) for b in (bounds.hoeffding_fpc, bounds.hoeffding))
    return vanishes([printed / classical - factor, factor - n / u], "The ratio of the exponents against the factor")


@checked("Eq. 61.1", "symbolic")
def growth_from_tail(size_factor: Any = n / (m * u)) -> Outcome:
    """A union bound over G labelings, with the chapter's tail bound, gives a slack of order sqrt(n ln G / (m u))."""
    exponent = -sympy.log(bounds.hoeffding_fpc.tail.expression())
    budget = sympy.Symbol("budget", positive=True)  # ln G + ln(1/delta)
    (deviation,) = sympy.solve(exponent - budget, eps)
    both_forms = [(n / u * deviation) ** 2 - form * budget / 2 for form in (size_factor, 1 / (m * (1 - m / n)))]
    return vanishes(
        both_forms,
        "The slack from the tail bound against sqrt(n (ln G + ln(1/delta)) / (2 m u)), in both printed forms",
    )


@checked("Eq. 61.1", "symbolic")
def growth_from_serfling(squared_cost: Any = 2) -> Outcome:
    """The order of Eq. 61.1 stands though the tail bound is false: Serfling's raises the slack by at most a factor
    sqrt(2).
    """
    proved, printed = (bound.expression(train_risk=0) for bound in (bounds.serfling, bounds.hoeffding_fpc))
    cost = sympy.simplify(proved**2 / printed**2)
    more = sympy.Symbol("more", nonnegative=True)
    return nonnegative((squared_cost - cost).subs(u, 1 + more)), f"The squared ratio of the slacks is {cost}."


@checked("61.2.1", "symbolic")
def slack_for_fixed_m(squared_slack: Any = n / (m * u)) -> Outcome:
    """For fixed m, the slack of Eq. 61.1 shrinks as the pool grows."""
    slope = sympy.simplify(sympy.diff(squared_slack, u))
    return slope.is_negative, f"The squared slack has derivative {slope} in u."


tightest_regime = loose(
    "61.2.1",
    "Eq. 61.1 is tightest when m is much smaller than n.",
    "It does not say what is held fixed. It is true for fixed m; for fixed n, 1/m + 1/u is least at m = n/2.",
)
growth_constant = loose(
    "Eq. 61.1",
    "The test risk exceeds the training risk by O(sqrt(n ln G / (m u))), which can beat an inductive bound.",
    "It has no constant and no confidence level. The bound `growth` supplies both.",
)


def _larger(a: Any, b: Any) -> Any:
    """The maximum, where the symbols' assumptions decide it."""
    return a if nonnegative(a - b) else b if nonnegative(b - a) else sympy.Max(a, b)


@checked("Eq. 61.2", "symbolic")
def hat_loss(margin: Any = 1) -> Outcome:
    """The smaller of the two hinge losses of an output f is the hat loss, max(0, 1 - |f|)."""
    t = sympy.Symbol("t", nonnegative=True)
    outputs = [sympy.S.Zero, *(sign * size for sign in (1, -1) for size in (1 + t, 1 / (1 + t)))]
    gaps = [-_larger(-_larger(0, 1 - f), -_larger(0, 1 + f)) - _larger(0, margin - _larger(f, -f)) for f in outputs]
    return vanishes(gaps, "The two sides, on five ranges of f that cover all numbers")


def _hat(f: int, margin: int = 1) -> int:
    return max(0, margin - abs(f))


@checked("61.3.1", "exact", decisive=True)
def hat_not_convex(margin: int = 1) -> Outcome:
    """The hat loss, max(0, 1 - |f|), is not convex."""
    middle, chord = _hat(0, margin), Fraction(_hat(-1, margin) + _hat(1, margin), 2)
    return middle > chord, f"At 0 it is {middle}, while the straight line between its values at -1 and 1 is at {chord}."


@checked(
    "61.3.1",
    "exact",
    decisive=True,
    correction="It rises on [-1, 0] and falls on [0, 1].",
    corrected={"slopes": (1, -1)},
)
def hat_shape(slopes: tuple[int, int] = (-1, 1)) -> Outcome:
    """As f grows, the hat loss first falls and then rises."""
    found = (_hat(0) - _hat(-1), _hat(1) - _hat(0))
    return found == slopes, f"Its slopes on either side of 0 are {found[0]} and {found[1]}."


@checked("61.3.1", "symbolic")
def one_sided_solution(least_output: Any = 1) -> Outcome:
    """Without a balance constraint, a transductive SVM can put every point on one side, at no unlabeled loss."""
    output = least_output + sympy.Symbol("t", nonnegative=True)
    return vanishes([_larger(0, 1 - _larger(output, -output))], "The hat loss beyond the margin against 0")


tsvm_remarks = loose(
    "61.3.1",
    "The transductive SVM's problem is NP-hard, has many local minima and resembles entropy regularization.",
    "These are a cited result and two qualitative remarks, with no quantity to compute.",
)
