"""A study beside the single checks that give the same reports."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

import boundlab as bl
from benchmarks.harness import Job

POOLS = ("digits", "breast-cancer", "moons:2000")
LEARNERS = {"propagation": bl.Harmonic(), "spreading": bl.Spreading()}
SIZES = (20, 40, 80, 160, 320)
OPTIONS = {"splits": 200, "bounds": ["serfling", "hypergeometric", "growth", "pac_bayes"]}


def same_rows(study: bl.Study, peers: Mapping[str, Any]) -> str:
    assert all([report.rows for report in study.reports.values()] == rows for rows in peers.values())
    return "the same rows"


def jobs() -> Iterator[Job]:
    pools = {name: bl.load(name) for name in POOLS}

    def one_by_one() -> list[tuple[bl.Row, ...]]:
        cells = product(pools.values(), LEARNERS.values(), SIZES)
        return [bl.check(pool, learner, m=m, **OPTIONS).rows for pool, learner, m in cells]

    yield Job(
        "3 pools, 2 learners, 5 sizes, 200 splits",
        lambda: bl.check(pools, LEARNERS, m=SIZES, **OPTIONS),
        {"30 single checks": one_by_one},
        target=1.0,
        agreement=same_rows,
    )
