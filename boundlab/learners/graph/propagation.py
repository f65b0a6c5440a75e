"""The graph learners as iterations, for watching them converge."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from boundlab.core import checks
from boundlab.core.arrays import TIE, Array, Matrix, dense
from boundlab.core.errors import InputError
from boundlab.core.lazy import pd
from boundlab.core.result import Result
from boundlab.core.table import Table
from boundlab.learners.graph.learners import Harmonic, Spreading
from boundlab.learners.graph.system import System
from boundlab.learners.prediction import predict
from boundlab.learners.protocol import Flag
from boundlab.pools.graphs import graph_for
from boundlab.pools.loading import PoolLike, as_pool
from boundlab.pools.pool import RowsLike

_MAX_DENSE_EIGENPROBLEM = 1000


@dataclass(frozen=True, repr=False, eq=False)
class Trace(Result):
    """The last iterate of `propagate`, and the way there."""

    scores: Array
    """The last iterate. It is raw: its rows need not sum to 1. Its shape is (n, classes)."""
    steps: Array
    converged: bool
    """Whether the step fell under the tolerance with the labels of the closed form."""
    rho: float
    """The spectral radius of the iteration: that of :math:`P_{uu}` for `Harmonic`, or alpha for `Spreading`."""
    disagreements: int
    """How many labels of the last iterate are not the closed form's."""

    @property
    def sweeps(self) -> int:
        """The number of sweeps that were run."""
        return len(self.steps)

    def to_frame(self) -> "pd.DataFrame":
        return pd.DataFrame({"sweep": np.arange(1, self.sweeps + 1), "step": self.steps})

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("converged", "sweeps", "rho", "disagreements", "steps")}

    def parts(self) -> Sequence[str | Table]:
        return [str(self), self.to_table()]

    def __str__(self) -> str:
        outcome = "Converged in" if self.converged else "Not converged: stopped at the cap of"
        wrong = f" {self.disagreements:,} labels differ from the closed form." if self.disagreements else ""
        return f"{outcome} {self.sweeps:,} sweeps. Last step {self.steps[-1]:.3g}, rho = {self.rho:.6g}.{wrong}"


def propagate(
    pool: PoolLike,
    learner: Harmonic | Spreading,
    *,
    train: RowsLike | None = None,
    tolerance: float = 1e-9,
    max_sweeps: int = 1000,
) -> Trace:
    r"""Run a graph learner as an iteration from the one-hot labels, to watch it converge.

    Parameters
    ----------
    pool : Pool, str or path
        The points and their labels.
    learner : Harmonic or Spreading
        The learner whose iteration is run. Class-mass normalization is not applied.
    train : array_like or str, optional
        The rows to learn from, as in `predict`.
    tolerance : float, optional
        The largest change of a score in one sweep must fall below this.
    max_sweeps : int, optional
        The most sweeps to run.

    Returns
    -------
    Trace
        The last iterate, the step of each sweep, and whether it converged.

    Notes
    -----
    `Harmonic` repeats :math:`F \leftarrow D^{-1} W F` and clamps the labeled rows. `Spreading` repeats
    :math:`F \leftarrow \alpha S F + (1 - \alpha) Y`. A small step can come before the labels have arrived everywhere,
    so it has converged only once the step is under the tolerance and the labels are those of the closed form.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.propagate(bl.load("two-moons"), bl.Harmonic(bl.RBF(sigma=0.3)), train="chapter")
    Not converged: stopped at the cap of 1,000 sweeps. Last step 2.6e-08, rho = 0.986721.
    """
    if not isinstance(learner, Harmonic | Spreading):
        raise InputError(f"Only Harmonic and Spreading are iterations, got {learner!r}.")
    tolerance = checks.positive_number("tolerance", tolerance)
    max_sweeps = checks.count("max_sweeps", max_sweeps)
    pool = as_pool(pool)
    alpha = float(learner.alpha) if isinstance(learner, Spreading) else None
    exact = predict(pool, learner if alpha else Harmonic(learner.graph), train=train)
    system, rows = System(graph_for(pool, learner.graph)), exact.train
    seeds = np.zeros((pool.n, len(pool.classes)))
    seeds[rows, pool.codes[rows]] = 1
    symmetric = system.normalized(0.5)
    walk = symmetric if alpha else system.normalized(1.0)

    def disagreements(scores: Array) -> int:
        top = scores.max(axis=1, keepdims=True)
        wrong = (pool.classes[(scores >= top * (1 - TIE)).argmax(axis=1)] != exact.labels) | (top[:, 0] == 0)
        return int(np.sum(wrong & (exact.flags == Flag.NONE)))

    scores, converged = seeds, False
    steps: list[float] = []
    while len(steps) < max_sweeps and not converged:
        moved = walk @ scores
        if alpha:
            moved = alpha * moved + (1 - alpha) * seeds
        else:
            moved[rows] = seeds[rows]
        steps.append(np.abs(moved - scores).max())
        scores = moved
        converged = bool(steps[-1] < tolerance) and not disagreements(scores)
    rho = alpha or _largest_eigenvalue(symmetric[exact.test][:, exact.test])
    return Trace(scores, np.array(steps), converged, rho, disagreements(scores))


def _largest_eigenvalue(matrix: Matrix) -> float:
    from scipy.sparse.linalg import eigsh

    if matrix.shape[0] <= _MAX_DENSE_EIGENPROBLEM:
        return float(np.linalg.eigvalsh(dense(matrix))[-1])
    if not matrix.max():
        return 0.0
    return float(eigsh(matrix, k=1, which="LA", v0=np.ones(matrix.shape[0]), tol=1e-10)[0][0])
