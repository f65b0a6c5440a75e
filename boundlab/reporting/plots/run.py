"""A run: the share of splits on which each risk exceeds a value."""

from typing import TYPE_CHECKING, Any

from boundlab.simulation.run import Run

if TYPE_CHECKING:
    import pandas as pd

_CURVES = {"test_risk": "-", "train_risk": "--", "excess_risk": ":"}


def data(run: Run) -> "pd.DataFrame":
    return run.to_frame().filter(list(_CURVES))


def draw(run: Run, ax: Any) -> None:
    for name, values in data(run).items():
        label = "held-out risk" if run.fit_size and name == "train_risk" else name.replace("_", " ")
        ax.ecdf(values, complementary=True, linestyle=_CURVES[name], label=label)
    ax.set(xlabel="Risk", ylabel="Share of splits above", yscale="log", ylim=(0.8 / len(run), 1.3))
    ax.use_sticky_edges = False
    ax.legend()
