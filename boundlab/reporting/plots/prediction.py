"""A pool in the plane, colored by predicted label, with the training rows ringed."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from boundlab.core.arrays import Array, dense
from boundlab.core.errors import InputError
from boundlab.learners.prediction import Prediction
from boundlab.pools.pool import Pool
from boundlab.reporting.legends import legend_above
from boundlab.reporting.style import BLACK, COLORS

_MARKERS = "o^sDvP"  # with seven colors, 42 classes before a pair repeats
_LEGEND_CLASSES = 12
_VECTOR_POINTS = 5000  # more are rasterized, to keep the file small


def plane(pool: Pool) -> Array:
    """The (n, 2) coordinates at which a plot of predictions draws the points: a pool's two features."""
    X = pool.features("A plot of predictions")
    if X.shape[1] != 2:
        raise InputError(
            f"A plot of predictions needs 2 features, and this pool has {X.shape[1]:,}. "
            "Leave out --figure, or pass bl.plot your own points=, of shape (n, 2)."
        )
    return dense(X)


def data(result: Prediction, points: Any = None) -> pd.DataFrame:
    pool = result.pool
    points = plane(pool) if points is None else dense(points).astype(float)
    if points.shape != (pool.n, 2):
        raise InputError(f"points must have shape ({pool.n}, 2), got {points.shape}.")
    rows = np.arange(pool.n)
    columns = {"row": rows, "x1": points[:, 0], "x2": points[:, 1], "label": result.labels}
    return pd.DataFrame(columns | {"train": np.isin(rows, result.train), "flagged": result.flags != 0})


def draw(result: Prediction, ax: Any, points: Any = None) -> None:
    """`points` places a pool that is not in the plane, such as by an embedding of your own."""
    table = data(result, points)
    area = float(np.clip(2500 / len(table), 1, 14))
    style = {"s": area, "linewidths": 0, "rasterized": len(table) > _VECTOR_POINTS}
    handles, names = [], []
    if result.learner.regression:
        ax.figure.colorbar(ax.scatter(table.x1, table.x2, c=table.label, **style), ax=ax, label="prediction")
    else:
        for code, label in enumerate(result.classes):
            members = table[table.label == label]
            look: dict[str, Any] = {"color": COLORS[code % (len(COLORS) - 1)], "marker": _MARKERS[code % len(_MARKERS)]}
            ax.scatter(members.x1, members.x2, **look, **style)
            if len(result.classes) <= _LEGEND_CLASSES:
                handles.append(Line2D([], [], linestyle="", **look))
                names.append(f"{result.pool.written(label):.20}")

    marks = {"labeled": (table.train, "o"), "tied or unreached": (table.flagged, "x")}
    for name, (chosen, marker) in marks.items():
        if chosen.any():
            ring = {"marker": marker, "color": BLACK, "markerfacecolor": "none", "markeredgewidth": 0.7}
            size = np.sqrt(area) + 3
            handles += ax.plot(table.x1[chosen], table.x2[chosen], linestyle="", markersize=size, label=name, **ring)
            names.append(name)
            handles[-1].set_rasterized(chosen.sum() > _VECTOR_POINTS)
    ax.set(xlabel="$x_1$", ylabel="$x_2$")
    ax.set_aspect("equal", adjustable="datalim")  # the learner's distances are Euclidean
    legend_above(ax, handles, names)
