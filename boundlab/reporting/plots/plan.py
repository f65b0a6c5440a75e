"""The chance of certifying the target, against the number of labels."""

from typing import Any

from boundlab.certification.planning import Plan
from boundlab.reporting.style import GRAY


def draw(plan: Plan, ax: Any) -> None:
    curve = plan.to_frame()
    ax.plot(curve["m"], curve["success"], color="C0")
    ax.axhline(plan.goal.probability, color=GRAY, linestyle=":", label=f"wanted: {plan.goal.probability:g}")
    if plan.m is not None and plan.first is not None:
        ax.plot(plan.first, plan.success(plan.first), "s", color="C1", label=f"first at {plan.first:,}")
        ax.plot(plan.m, plan.success(plan.m), "o", color="black", label=f"steady from {plan.m:,}")
    ax.set(xlabel="Labels $m$", ylabel=f"Chance of certifying {plan.goal.target:g}", ylim=(0, 1.02))
    ax.legend(loc="best")
