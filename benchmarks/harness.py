"""How a job is timed against its peers: one thread, a warm process, both sides in the same run."""

import time
import tracemalloc
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

GOAL = 2.0


@dataclass(frozen=True)
class Job:
    """`ours` does the whole job. Each peer does `peer_share` of it, and its time is scaled up."""

    name: str
    ours: Callable[[], Any]
    peers: Mapping[str, Callable[[], Any]]
    target: float | None = None  # a ratio against the fastest peer that the job must reach; else the goal is GOAL
    peer_share: float = 1.0
    # Given our result and the peers', say how they agree; raise AssertionError if they do not.
    agreement: Callable[[Any, Mapping[str, Any]], str] | None = field(default=None)
    max_megabytes: float | None = None


def best_time(work: Callable[[], Any]) -> tuple[float, Any]:
    """The least of up to five timings. Slow work gets fewer, and at least two unless it takes over three seconds."""
    timings: list[float] = []
    while len(timings) < 5 and sum(timings) < (3 if len(timings) < 2 else 1.5):
        began = time.perf_counter()
        result = work()
        timings.append(time.perf_counter() - began)
    return min(timings), result


def peak_megabytes(work: Callable[[], Any]) -> float:
    """The most that Python, NumPy and Numba held at once, beyond the inputs. This call is also the warm-up."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def run(job: Job) -> tuple[bool, list[str]]:
    """Whether the job met its targets, and its line of the table."""
    memory = peak_megabytes(job.ours)
    seconds, result = best_time(job.ours)
    timed = {name: best_time(peer) for name, peer in job.peers.items()}
    agreed = job.agreement(result, {name: found for name, (_, found) in timed.items()}) if job.agreement else ""
    met = job.max_megabytes is None or memory <= job.max_megabytes
    versus = ["", "", "", ""]
    if timed:
        fastest = min(timed, key=lambda name: timed[name][0])
        peer_seconds = timed[fastest][0] / job.peer_share
        ratio = peer_seconds / seconds
        met &= ratio >= (job.target or 0)
        shown = _figure(ratio) + "x" if ratio >= (job.target or GOAL) else f"**{_figure(ratio)}x**"
        versus = [fastest, _figure(peer_seconds), shown, f"{_figure(job.target)}x" if job.target else ""]
    return met, [job.name, _figure(seconds), f"{memory:.0f}" if memory >= 1 else "", *versus, agreed]


def _figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):g}"
