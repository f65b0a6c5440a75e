"""Time the jobs of every bench_*.py module. `python -m benchmarks graph:digits` picks a module, and jobs by name.

A ratio in bold is under its target, or under the goal of 2x. The exit code is 1 only if results disagree, or after
a clear regression from docs/benchmarks.md.
"""

import importlib
import sys
from pathlib import Path

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the thread limit reaches it)
import sklearn  # noqa: F401  (the same for OpenMP)
from threadpoolctl import threadpool_limits

from benchmarks.harness import run

HEADER = ["job", "seconds", "peak MB", "fastest peer", "its seconds", "ratio", "target", "agreement"]


def documented_ratios() -> dict[str, float]:
    page = Path(__file__).parents[1] / "docs" / "benchmarks.md"
    rows = [[cell.strip(" *") for cell in line.split("|")[1:-1]] for line in page.read_text("utf-8").splitlines()]
    ratio = HEADER.index("ratio")
    return {row[0]: float(row[ratio][:-1]) for row in rows if len(row) == len(HEADER) and row[ratio].endswith("x")}


def main(selections: list[str]) -> int:
    everything = [path.stem.removeprefix("bench_") for path in sorted(Path(__file__).parent.glob("bench_*.py"))]
    print(f"| {' | '.join(HEADER)} |\n{'|---' * len(HEADER)}|")
    failed, documented = 0, documented_ratios()
    with threadpool_limits(1):
        for selection in selections or everything:
            module, _, wanted = selection.partition(":")
            for job in importlib.import_module(f"benchmarks.bench_{module}").jobs():
                if wanted in job.name:
                    passed, cells = run(job, documented.get(job.name))
                    failed += not passed
                    print(f"| {' | '.join(cells)} |", flush=True)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
