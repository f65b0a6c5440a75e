"""Whole commands, each in a fresh process with the compiled code cached. Peak memory is not seen from here."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

import boundlab as bl
from benchmarks.harness import Job

QUICK = [
    "list",
    "show growth",
    "check two-moons --m 20 --splits 1000",
    "check digits --m 50 --out @run",
    "report @run --figure @run.pdf",
    "replay @run digits --split 1371",
    "sweep two-moons --learner harmonic,spreading --m 4,8,16 --splits 1000",
    "predict @moons2000.csv",
    "certify @moons2000.csv --learner harmonic --uniform",
    "graph digits --m 50",
    "spectrum digits --m 100",
    "compare",
    "calibrate stlc_vc_rate two-moons --learner erm --hypotheses half-planes --m 20,50",
    "plan --n 10000 --target 0.05 --risk 0.02",
    "refute exp(-2*m*n*eps**2/u) --max-n 60",
]
SLOW = [
    "check digits --m 500",
    "check two-moons --learner tsvm --m 50",
    "check two-moons --learner erm --hypotheses half-planes --m 50 --delta 1e-12",
    "check digits --m 50",
    "check digits --m 50 --splits 100000",
    "predict @moons20000.csv",
    "certify @moons20000.csv --learner harmonic --uniform",
    "spectrum moons:50000 --sigma 0.3 --m 5000",
    "refute serfling --max-n 200",
    "audit",
]


def python(*arguments: str, **variables: str) -> Callable[[], object]:
    def run() -> None:
        words, environment = [sys.executable, *arguments], os.environ | variables
        finished = subprocess.run(words, capture_output=True, text=True, env=environment)
        assert finished.returncode in (0, 1) and "Traceback" not in finished.stderr, finished.stderr

    return run


def command(line: str, folder: str = "", **options: Any) -> Callable[[], object]:
    return python("-m", "boundlab", *(word.replace("@", f"{folder}/") for word in line.split()), **options)


def first_run(line: str) -> Callable[[], object]:
    """With nothing compiled yet."""

    def run() -> None:
        with tempfile.TemporaryDirectory() as cache:
            command(line, NUMBA_CACHE_DIR=cache)()

    return run


def jobs(tiny: bool) -> Iterator[Job]:
    numpy, stats = ({f"import {name}": python("-c", f"import {name}")} for name in ("numpy", "scipy.stats"))
    yield Job("import boundlab", python("-c", "import boundlab"), numpy, target=1 / 3)
    yield Job("boundlab --help", command("--help"), numpy, target=1 / 3)
    for name in ("serfling", "hypergeometric"):
        yield Job(f"boundlab bound {name}", command(f"bound {name} --m 100 --u 900 --train-risk 0.03"), stats, 1 / 1.5)

    if not tiny:
        for line in ("check digits --m 50", "check two-moons --learner tsvm --m 50"):
            yield Job(f"first run of boundlab {line}", first_run(line), {})
    with tempfile.TemporaryDirectory() as folder:
        for n in (2000, 20_000):
            pool = bl.moons(n)
            table = pd.DataFrame({"x0": pool.X[:, 0], "x1": pool.X[:, 1], "label": pool.y}).astype({"label": "Int64"})
            table.loc[table.sample(frac=0.9, random_state=0).index, "label"] = None
            table.to_csv(Path(folder, f"moons{n}.csv"), index=False)
        for line in QUICK if tiny else QUICK + SLOW:
            yield Job(f"boundlab {line.replace('@', '')}", command(line, folder), {})
