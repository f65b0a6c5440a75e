"""The kernel fixed point: the spectrum's decay beside the head and the tail of r(u, m, Q), or a sweep over m."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from boundlab.complexity.fixed_point import FixedPoint
from boundlab.core.errors import InputError
from boundlab.core.text import Rounding, rounded
from boundlab.reporting.legends import label_decades
from boundlab.reporting.style import BLACK, BLUE, GRAY, LIGHT_GRAY, VERMILION, bound_style

_SIDE_BY_SIDE = 4.5  # inches
_BOUND_LABEL = "excess risk bound"


def layout(result: FixedPoint, inches: float) -> dict[str, Any]:
    if np.size(result.m) > 1:
        return {}
    return {"ncols": 2} if inches > _SIDE_BY_SIDE else {"nrows": 2, "aspect": 0.55}


def draw(result: FixedPoint, ax: Any) -> None:
    """On one axes, the head and the tail. Given two, the first shows the decay."""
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
