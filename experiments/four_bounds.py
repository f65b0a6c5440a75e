"""How far above the truth is each of the four bounds that boundlab exists for? This is `make demo`."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import boundlab as bl

SIZES, SHOWN, SPLITS, DELTA = [12, 25, 50, 100], 100, 1000, 0.05
CHECKS = {  # the pool, the learner, the route by which the bounds reach it, and the bounds
    "Label propagation, digits": ("digits", bl.Harmonic(), "hold-out", ["hoeffding_serfling"]),
    "Transductive SVM, two moons": ("two-moons", bl.TSVM(), "class", ["growth"]),
    "Worst consistent line, two moons": ("two-moons", bl.ERM("half-planes"), "worst member", ["stlc_vc", "vc_ghost"]),
}
KERNEL_CASE = "Kernel regression, two moons"
NAMES = {
    "hoeffding_serfling": "Hoeffding, no replacement",
    "growth": "Eq. 61.1",
    "stlc_vc": "STLC VC, paper constants",
    "vc_ghost": "STLC VC, our constants",
    "kernel_fixed_point": "min_Q r",
}
KEY = f"""
value    The bound, averaged over the splits.
truth    The test risk (the error rate on the unlabeled points) that {1 - DELTA:.0%} of the splits stay within.
         For min_Q r it is the squared error above that of the best function in the kernel's class.
ratio    The value over the truth, rounded. The nearer to 1, the tighter the bound.
verdict  "holds": on this pool the bound fails on at most {DELTA:.0%} of splits, with 99.9% confidence.
         "vacuous": the bound is 1 or more, which any error rate satisfies.
         "rate only": min_Q r lacks the constants that would make it a bound, so it cannot fail.

Eq. 61.1 is the growth-function bound. STLC is Sharper Transductive Local Complexity, a paper whose
VC bound is also proved here with smaller constants. That bound covers every straight line without a
training error, so its truth is the worst such line's. min_Q r is STLC's rate for kernel methods,
from the kernel's eigenvalues. Propagation is fitted on half of the labels, and its bound counts its
errors on the other half. The figure shows {SIZES[0]} to {SIZES[-1]} labels."""


def compute() -> pd.DataFrame:
    tables = []
    for case, (pool, learner, route, bounds) in CHECKS.items():
        rows = bl.check(pool, learner, m=SIZES, delta=DELTA, splits=SPLITS, bounds=bounds).to_frame()
        rows = rows[rows.route == route].rename(columns={"mean_bound": "value", "quantile": "truth"})
        tables.append(rows[["name", "m", "value", "truth", "verdict"]].assign(case=case))
    runs = [bl.simulate("two-moons", bl.KernelERM(), m=m, splits=SPLITS) for m in SIZES]
    rate = {"name": "kernel_fixed_point", "m": SIZES, "value": bl.kernel_fixed_point("two-moons", m=SIZES).value}
    truth = [np.quantile(run.excess_risk, 1 - DELTA) for run in runs]
    return pd.concat([*tables, pd.DataFrame(rate | {"truth": truth, "verdict": "rate only", "case": KERNEL_CASE})])


def draw(table: pd.DataFrame) -> Figure:
    fig, axes = bl.figure(width="page", ncols=4, aspect=1.65)
    for ax, (case, rows) in zip(axes, table.groupby("case", sort=False), strict=True):
        for name, curve in rows.groupby("name", sort=False):
            label = NAMES[name].replace("min_Q r", r"$\mathrm{min}_Q\, r$ (a rate)")
            ax.loglog(curve.m, curve.value, label=label, **bl.bound_style(name))
        (truth,) = ax.loglog(curve.m, curve.truth, marker="o", **bl.bound_style("measured"))
        ticks, risk = [0.05, 0.1, 0.2, 0.5, 1], "Excess risk" if case == KERNEL_CASE else "Test risk"
        if rows.value.max() > 100:  # linear up to 1, so that the vacuous bound leaves room for the others
            ticks, risk = [0, 0.5, 1, 100, 10_000], "Test risk (linear up to 1)"
            ax.set_yscale("symlog", linthresh=1, linscale=7)
            ax.set_ylim(bottom=0)
        ax.set_yticks(ticks, [f"{tick:,}" for tick in ticks])
        ax.set_xticks(SIZES, SIZES)
        ax.minorticks_off()
        ax.set(xlabel="Labeled points $m$", ylabel=risk)
        ax.set_title(case.replace(", ", ",\n"))
        if case != KERNEL_CASE:
            shade = ax.axhspan(1, top := 1.5 * rows.value.max(), color="0.91", linewidth=0, zorder=0)
            ax.set_ylim(top=top)
    handles = [line for ax in axes for line in ax.get_legend_handles_labels()[0]]
    labels = [*(line.get_label() for line in handles), f"truth: measured {1 - DELTA:.0%} quantile", "vacuous"]
    fig.legend([*handles, truth, shade], labels, loc="outside upper center", ncols=4)
    return fig


def story(table: pd.DataFrame) -> str:
    rows = table[table.m == SHOWN].assign(ratio=lambda rows: rows.value / rows.truth)
    useful, vacuous = rows[rows.verdict == "holds"], rows[rows.verdict == "vacuous"]
    columns = [bl.Column("bound"), bl.Column("tested on"), bl.Column("value", bl.Rounding.UP), bl.Column("truth")]
    columns += [bl.Column("ratio", spec=".2g"), bl.Column("verdict")]
    lines = rows.assign(name=rows["name"].map(NAMES))[["name", "case", "value", "truth", "ratio", "verdict"]]
    return (
        f"{(table.verdict == 'violated').sum() or 'No'} bounds are violated. Those that hold are "
        f"{useful.ratio.min():.1f} to {useful.ratio.max():.1f} times the truth, and {len(vacuous)} is vacuous.\n"
        f"Each was tested on {SPLITS:,} random splits of a pool into {SHOWN} labeled points and an unlabeled rest.\n\n"
        f"{bl.Table(columns, lines.to_numpy().tolist())}\n{KEY}\n"
    )


if __name__ == "__main__":
    figure = draw(table := compute())
    print(story(table))
    bl.save_figure(figure, "four_bounds.pdf", data=table)
    bl.save_figure(figure, "four_bounds.png")
    print("Wrote four_bounds.pdf, four_bounds.png and four_bounds.plot-data.csv")
