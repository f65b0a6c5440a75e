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


def jobs(tiny: bool) -> Iterator[Job]:
    pools = {name: bl.load(name) for name in (["moons:200"] if tiny else POOLS)}
    sizes = SIZES[:2] if tiny else SIZES
    cells = list(product(pools.values(), LEARNERS.values(), sizes))

    def one_by_one() -> list[tuple[bl.Row, ...]]:
        return [bl.check(pool, learner, m=m, **OPTIONS).rows for pool, learner, m in cells]

    yield Job(
        f"{len(pools)} pools, 2 learners, {len(sizes)} sizes, 200 splits",
        lambda: bl.check(pools, LEARNERS, m=sizes, **OPTIONS),
        {f"{len(cells)} single checks": one_by_one},
        target=1.0,
        agreement=same_rows,
    )
