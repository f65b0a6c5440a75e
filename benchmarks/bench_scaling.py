"""Whole jobs that have no peer, at a usual size and at ten times the points and labels. In Python and as commands."""

import tempfile
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.datasets import make_classification, make_friedman1

import boundlab as bl
from benchmarks.bench_commands import command
from benchmarks.graphs import citations
from benchmarks.harness import Job


def jobs_at(scale: int, splits: int, folder: str) -> Iterator[Job]:
    n, m = 2000 * scale, 200 * scale
    table = bl.Pool(*make_classification(n, 30, n_informative=10, n_classes=5, random_state=0))
    pair = bl.Pool(*make_classification(n // 5, 30, random_state=0))
    targets = bl.Pool(*make_friedman1(n // 5, random_state=0))
    linked = citations(n, 7)
    words = np.random.default_rng(0).standard_normal((linked.n, 50)) + np.eye(50)[linked.codes]
    nodes = bl.Pool(words, linked.y, graph=linked.graph)
    for name, pool in (("table", table), ("pair", pair), ("targets", targets)):
        np.savez(f"{folder}/{name}.npz", X=pool.X, y=pool.y)
    np.savez(f"{folder}/nodes.npz", x=nodes.X, y=nodes.y, edge_index=np.array(nodes.graph.nonzero()))

    check, per_class = partial(bl.check, splits=splits), bl.PerClass(20, held_out=500)
    few = ["serfling", "growth"]
    stable = ["stability", bl.formula_bound("loo_risk + sqrt(ln(1/delta) / m)")]
    for title, points, in_python, line in (
        (
            "delta = 1e-9",
            n,
            partial(check, table, bl.Harmonic(), m=m, delta=1e-9),
            f"@table.npz --m {m} --delta 1e-9",
        ),
        (
            "stability and `loo_risk`",
            n // 5,
            partial(check, pair, bl.Harmonic(), m=m // 2, bounds=stable),
            f"@pair.npz --m {m // 2} --bounds stability,loo_risk+sqrt(ln(1/delta)/m)",
        ),
        (
            "a grid of three alphas",
            n,
            partial(check, table, bl.Spreading(), m=m, grid={"alpha": [0.5, 0.8, 0.95]}, bounds=few),
            f"@table.npz --learner spreading --m {m} --vary alpha=0.5,0.8,0.95 --bounds {','.join(few)}",
        ),
        ("Harmonic", n, partial(check, table, bl.Harmonic(), m=m), f"@table.npz --m {m}"),
        ("Spreading", n, partial(check, table, bl.Spreading(), m=m), f"@table.npz --learner spreading --m {m}"),
        (
            "a study of 6 cells",
            n,
            partial(check, table, [bl.Harmonic(), bl.Spreading()], m=[m // 2, m, 2 * m], bounds=few),
            f"@table.npz --learner harmonic,spreading --m {m // 2},{m},{2 * m} --bounds {','.join(few)}",
        ),
        (
            "Poisson, 20 per class",
            n,
            partial(check, nodes, bl.Poisson(), design=per_class),
            "@nodes.npz --learner poisson --per-class 20 --held-out 500",
        ),
        (
            "SGC",
            n,
            partial(check, nodes, bl.RidgeClassifier(bl.Propagated()), m=m),
            f"@nodes.npz --learner ridge --hops 2 --m {m}",
        ),
        (
            "SVM",
            n // 5,
            partial(check, pair, bl.SVM(bl.RBF(5)), m=m // 2),
            f"@pair.npz --learner svm --sigma 5 --m {m // 2}",
        ),
        (
            "KernelRidge",
            n // 5,
            partial(check, targets, bl.Clipped(bl.KernelRidge(bl.RBF(1)), -5, 35), m=m // 2),
            f"@targets.npz --learner kernel-ridge --sigma 1 --clip -5,35 --m {m // 2}",
        ),
    ):
        yield Job(f"check, {title}, {points:,} points", in_python, {})
        yield Job(f"boundlab check, {title}, {points:,} points", command(f"check {line} --splits {splits}", folder), {})


def jobs(tiny: bool) -> Iterator[Job]:
    digits, splits = bl.load("moons:300" if tiny else "digits"), 5 if tiny else 500
    for name, learner in (("SVM", bl.SVM()), ("Eigenmap", bl.Eigenmap(dimensions=15))):
        whole, fits = (partial(work, digits, learner, m=200, splits=splits) for work in (bl.check, bl.simulate))
        yield Job(
            f"The whole catalog, {name}, digits, m = 200, {splits} splits", whole, {"the fits alone": fits}, 1 / 3
        )
    for scale, splits in [(1, 5)] if tiny else [(1, 500), (10, 500)]:
        with tempfile.TemporaryDirectory() as folder:
            yield from jobs_at(scale, splits, folder)
