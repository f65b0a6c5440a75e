"""The figures that are a few curves: of a run, a plan, a calibration, a local complexity and a fixed point."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from boundlab.calibration.calibration import Calibration
from boundlab.certification.planning import Plan
from boundlab.checking.intervals import Quantile
from boundlab.complexity.fixed_point import FixedPoint
from boundlab.complexity.local import LocalComplexity
from boundlab.core.errors import InputError
from boundlab.core.text import Rounding, rounded
from boundlab.reporting.legends import AT_LEAST, label_decades, label_values, legend_above, legend_aspect
from boundlab.reporting.style import BLACK, BLUE, COLORS, GRAY, LIGHT_GRAY, VERMILION, bound_style
from boundlab.simulation.run import Run

_RISKS = {"test_risk": "-", "train_risk": "--", "excess_risk": ":"}
_SIDE_BY_SIDE = 4.5  # inches
_BOUND_LABEL = "excess risk bound"


def run_data(run: Run) -> pd.DataFrame:
    return run.to_frame().filter(list(_RISKS))


def draw_run(run: Run, ax: Axes) -> None:
    """The share of splits on which each risk exceeds a value."""
    for name, values in run_data(run).items():
        label = "held-out risk" if run.fit_size and name == "train_risk" else name.replace("_", " ")
        ax.ecdf(values, complementary=True, linestyle=_RISKS[name], label=label)
    ax.set(xlabel="Risk", ylabel="Share of splits above", yscale="log", ylim=(0.8 / len(run), 1.3))
    ax.use_sticky_edges = False
    ax.legend()


def draw_plan(plan: Plan, ax: Axes) -> None:
    """The chance of certifying the target, against the number of labels."""
    curve = plan.to_frame()
    ax.plot(curve["m"], curve["success"], color="C0")
    ax.axhline(plan.goal.probability, color=GRAY, linestyle=":", label=f"wanted: {plan.goal.probability:g}")
    if plan.m is not None and plan.first is not None:
        ax.plot(plan.first, plan.success(plan.first), "s", color="C1", label=f"first at {plan.first:,}")
        ax.plot(plan.m, plan.success(plan.m), "o", color="black", label=f"steady from {plan.m:,}")
    ax.set(xlabel="Labels $m$", ylabel=f"Chance of certifying {plan.goal.target:g}", ylim=(0, 1.02))
    ax.legend(loc="best")


def draw_local_complexity(result: LocalComplexity, ax: Axes) -> None:
    """Local complexities against the radius, their least sub-root majorant, and its fixed point."""
    point = result.fixed_point
    top = 1.05 * (max(result.second_moment, point) or 1)
    grid, edges = top * np.linspace(0, 1, 400) ** 2, np.r_[result.radii, top]
    known = "" if result.exact else " (upper limit)"
    ax.stairs(result.envelope, edges, baseline=None, color=BLUE, label=f"largest complexity{known}")
    ax.plot(grid, result.majorant(grid), color=VERMILION, linestyle="--", label=r"sub-root majorant $\psi(r)$")
    ax.plot([0, top], [0, top], color=GRAY, linewidth=0.6)
    ax.plot(point, point, "o", color=BLACK, label=f"fixed point {point:.3g}")
    ax.set(xlim=(0, top), ylim=(0, 1.15 * (result.envelope[-1] or 1)), xlabel="Radius $r$", ylabel="Complexity")
    ax.legend(loc="lower right")


def calibration_layout(result: Calibration, inches: float) -> dict[str, Any]:
    return {"aspect": legend_aspect(_calibration_labels(result), inches)}


def draw_calibration(result: Calibration, ax: Axes) -> None:
    """The constant that a rate needs at each size. It is flat where the rate has the right shape."""
    lines = []
    for points, color, marker in zip(result.series.values(), cycle(COLORS), cycle("os^Dv")):
        sizes, constants = [point.m for point in points], np.array([point.constant for point in points], dtype=float)
        low, high = np.array([point.interval for point in points]).T
        lines += ax.plot(sizes, constants, color=color, marker=marker)
        ax.fill_between(sizes, low, high, color=color, alpha=0.2, lw=0)
        if np.isnan(constants).any():
            ax.plot(sizes, np.where(np.isnan(constants), low, np.nan), color=color, **AT_LEAST)
    lines.append(ax.axhline(Quantile(result.constant, result.interval).shown, color=GRAY, linestyle=":"))
    ax.set(xscale="log", xlabel="Labeled points $m$")
    ax.set_ylabel("Measured constant" if result.constant is not None else "Constant, at least")
    ax.set_ylim(bottom=0)
    label_values(ax, (point.m for point in result.points))
    legend_above(ax, lines, _calibration_labels(result))


def _calibration_labels(result: Calibration) -> list[str]:
    throughout = "least that holds throughout" if result.constant is not None else "needed throughout, at least"
    return [*(f"{pool}, {route}" for pool, route in result.series), throughout]


def fixed_point_layout(result: FixedPoint, inches: float) -> dict[str, Any]:
    if np.size(result.m) > 1:
        return {}
    return {"ncols": 2} if inches > _SIDE_BY_SIDE else {"nrows": 2, "aspect": 0.55}


def draw_fixed_point(result: FixedPoint, ax: Any) -> None:
    """The head and the tail of r(u, m, Q), or a sweep over m. Given two axes, the first shows the spectrum's decay."""
    *others, main = np.ravel(ax)
    if len(others) > 1:
        raise InputError(f"A fixed point is drawn on one or two axes, got {len(others) + 1}.")
    if others:
        _decay(result, others[0])
    (_sweep if np.size(result.m) > 1 else _head_and_tail)(result, main)


def _decay(result: FixedPoint, ax: Any) -> None:
    curve = result.curve().drop_duplicates("Q").iloc[1:]
    curve = curve[["Q", "eigenvalue", "tail_sum"]].where(lambda table: table > 1e-12 * result.trace)
    ax.plot(curve.Q, curve.eigenvalue, ".-", color=BLACK, markersize=3, linewidth=0.6, label=r"$\lambda_q$")
    ax.plot(curve.Q, curve.tail_sum, "--", color=VERMILION, label="sum of the later ones")
    ax.set(xlabel="Index $q$", ylabel="Spectrum of $K/n$")
    if curve.eigenvalue.notna().any():
        ax.set(xscale="log", yscale="log")
    label_decades(ax.xaxis)
    ax.legend()


def _head_and_tail(result: FixedPoint, ax: Any) -> None:
    Q, value, lower = (np.ravel(number)[0] for number in (result.Q, result.value, result.lower))
    curve = result.curve().iloc[: 1 + max(10, 3 * Q)]
    ax.plot(curve.Q, curve.r, color=BLACK, label="$r(u, m, Q)$")
    ax.plot(curve.Q, curve["head"], "-.", color=BLUE, label="head")
    ax.plot(curve.Q, curve["tail"], "--", color=VERMILION, label="tail")
    ax.plot(Q, value, "o", color=BLACK, clip_on=False, label=f"least: {value:.3g} at $Q = {Q}$")
    if result.wide:
        ax.axhspan(lower, value, color=LIGHT_GRAY, linewidth=0, label="bracket")
    if result.excess_bound:  # as a line it would flatten the others
        bound = rounded(np.ravel(result.excess_bound.mean)[0], ".3g", Rounding.UP)
        ax.plot([], [], " ", label=f"{_BOUND_LABEL}: {bound}")
    ax.set(xlabel="Eigenvalues in the head, $Q$", ylabel="$r$ = head + tail", ylim=(0, None))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, borderaxespad=0.1)


def _sweep(result: FixedPoint, ax: Any) -> None:
    table = result.to_frame().sort_values("m")
    least = r"$\mathrm{min}_Q\, r(u, m, Q)$"
    ax.plot(table.m, table.value, "o-", color=BLACK, label=least if result.excess_bound else "upper end")
    if result.wide:
        ax.plot(table.m, table.lower, "--", color=GRAY, label="lower end")
    if result.excess_bound:
        ax.plot(table.m, table.excess_bound, marker="s", label=_BOUND_LABEL, **bound_style("stlc_kernel_sharper"))
    if result.wide or result.excess_bound:
        ax.legend()
    ylabel = "Rate, and bound without labels" if result.excess_bound else least
    ax.set(xlabel="Labeled points $m$", ylabel=ylabel, xscale="log", ylim=(0, None))
    label_decades(ax.xaxis)
