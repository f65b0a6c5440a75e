"""Time the jobs of every bench_*.py module.

A ratio in bold is under its target, or under the goal of 2x. The exit code is 1 only if results disagree, or after
a clear regression from the baseline in ratios.csv.
"""

import argparse
import csv
import importlib
import sys
from collections.abc import Iterator
from pathlib import Path

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the thread limit reaches it)
import sklearn  # noqa: F401  (the same for OpenMP)
from threadpoolctl import threadpool_limits

from benchmarks.harness import Job, measure, run_once

HEADER = ["job", "seconds", "peak MB", "fastest peer", "its seconds", "ratio", "target", "agreement"]
MODULES = [path.stem.removeprefix("bench_") for path in sorted(Path(__file__).parent.glob("bench_*.py"))]
BASELINE = Path(__file__).with_name("ratios.csv")


def read_baseline() -> dict[str, float]:
    with BASELINE.open(encoding="utf-8", newline="") as file:
        return {row["job"]: float(row["ratio"]) for row in csv.DictReader(file)}


def write_baseline(ratios: dict[str, float]) -> None:
    with BASELINE.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["job", "ratio"])
        writer.writerows([job, f"{ratio:.3g}"] for job, ratio in ratios.items())


def selected_jobs(selections: list[str], tiny: bool) -> Iterator[Job]:
    for selection in selections or MODULES:
        module, _, wanted = selection.partition(":")
        jobs = importlib.import_module(f"benchmarks.bench_{module}").jobs(tiny)
        yield from (job for job in jobs if wanted in job.name)


def main(selections: list[str], tiny: bool, record: bool) -> int:
    header = ["job", "agreement"] if tiny else HEADER
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    failed, ratios = 0, read_baseline()
    with threadpool_limits(1):
        for job in selected_jobs(selections, tiny):
            outcome = run_once(job) if tiny else measure(job, ratios.get(job.name))
            failed += not outcome.passed
            print(f"| {' | '.join(outcome.cells)} |", flush=True)
            if record and outcome.passed and outcome.ratio:
                ratios[job.name] = outcome.ratio
                write_baseline(ratios)
    return 1 if failed else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("selections", nargs="*", metavar="MODULE[:NAME]", help="such as graph, or graph:digits")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--tiny", action="store_true", help="run small jobs once, and check only that results agree")
    mode.add_argument("--record", action="store_true", help="write the ratios of the jobs that pass to the baseline")
    sys.exit(main(**vars(parser.parse_args())))
