"""How a job is timed against its peers: one thread, a warm process, both sides in the same run."""

import time
import tracemalloc
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

GOAL = 2.0
REGRESSION = 3.0  # machines differ, so only a ratio this many times under the expected one is a clear regression


@dataclass(frozen=True)
class Job:
    """`ours` does the whole job. Each peer does `peer_share` of it, and its time is scaled up."""

    name: str
    ours: Callable[[], Any]
    peers: Mapping[str, Callable[[], Any]]
    target: float | None = None  # a ratio against the fastest peer that the job aims for; else the goal is GOAL
    peer_share: float = 1.0
    # Given our result and the peers', say how they agree; raise AssertionError if they do not.
    agreement: Callable[[Any, Mapping[str, Any]], str] | None = field(default=None)
    max_megabytes: float | None = None
    prepare: Callable[[], Any] = lambda: None  # what the peers are given for nothing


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


@dataclass(frozen=True)
class Outcome:
    passed: bool
    cells: list[str]  # the job's line of the table
    ratio: float | None = None


def compare(job: Job, ours: Any, peers: Mapping[str, Any]) -> tuple[bool, str]:
    """Whether the results agree, and how."""
    try:
        return True, job.agreement(ours, peers) if job.agreement else ""
    except AssertionError as error:
        return False, f"DISAGREES: {error}"


def run_once(job: Job) -> Outcome:
    """Only see that both sides run and agree."""
    job.prepare()
    agreed, how = compare(job, job.ours(), {name: peer() for name, peer in job.peers.items()})
    return Outcome(agreed, [job.name, how])


def measure(job: Job, recorded: float | None) -> Outcome:
    """The job is held to its recorded ratio, or else to its target."""
    job.prepare()
    memory = peak_megabytes(job.ours)
    seconds, result = best_time(job.ours)
    timed = {name: best_time(peer) for name, peer in job.peers.items()}
    agreed, how = compare(job, result, {name: found for name, (_, found) in timed.items()})
    faults = [] if agreed else [how]
    if job.max_megabytes is not None and memory > job.max_megabytes:
        faults.append(f"REGRESSED: over {job.max_megabytes:g} MB")
    ratio, versus = None, ["", "", "", ""]
    if timed:
        fastest = min(timed, key=lambda name: timed[name][0])
        peer_seconds = timed[fastest][0] / job.peer_share
        ratio, expected = peer_seconds / seconds, recorded or job.target or 0
        if ratio < expected / REGRESSION:
            faults.append(f"REGRESSED from {_figure(expected)}x")
        shown = _figure(ratio) + "x" if ratio >= (job.target or GOAL) else f"**{_figure(ratio)}x**"
        versus = [fastest, _figure(peer_seconds), shown, f"{_figure(job.target)}x" if job.target else ""]
    cells = [job.name, _figure(seconds), f"{memory:.0f}" if memory >= 1 else "", *versus, "; ".join(faults) or how]
    return Outcome(not faults, cells, ratio)


def _figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):g}"
