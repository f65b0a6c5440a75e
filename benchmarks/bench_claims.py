"""Far tails, leave-one-out risks and the search of small graphs. No peer measures the first or the last."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

import boundlab as bl
from benchmarks.harness import Job

LEFT_OUT = bl.formula_bound("loo_risk", assumes="learner", sense="expectation")
REFITTED_SPLITS = 4


class Refitted(bl.Harmonic):
    """A subclass gets no closed form."""


def narrow_intervals(study: bl.Study, peers: Mapping[str, Any]) -> str:
    widest = max(np.ptp(report.rows[0].quantile_interval) for report in study.reports.values())
    assert widest <= 0.02
    return f"intervals at most {widest:.3f} wide"


def lower_limit(report: bl.Report, peers: Mapping[str, Any]) -> str:
    least = report["serfling", "hold-out reference"].quantile_interval[0]  # of the fit on all labels
    assert least > np.quantile(report.run.test_risk, 0.9)
    return f"at least {least:.3f}"


def same_risks(risks: np.ndarray, peers: Mapping[str, Any]) -> str:
    assert all(np.array_equal(risks[:REFITTED_SPLITS], refitted) for refitted in peers.values())
    return f"risks equal on {REFITTED_SPLITS}"


def unrefuted(result: bl.Refutation, peers: Mapping[str, Any]) -> str:
    assert not result.refuted
    return f"{result.searches[0].pools:,} pools"


def jobs(tiny: bool) -> Iterator[Job]:
    moons, digits = bl.load("two-moons"), bl.moons(60, noise=0.5) if tiny else bl.load("digits")
    deltas, deep = ([1e-6, 1e-9], 1e-3) if tiny else ([1e-3, 1e-6, 1e-9, 1e-12], 1e-9)
    m, splits, max_n = (20, 10, 4) if tiny else (500, 1000, 10)

    def left_out(learner: bl.Learner, count: int) -> np.ndarray:
        return bl.check(digits, learner, m=m, splits=count, bounds=LEFT_OUT, jobs=1).values("loo_risk")

    yield Job(
        f"The gap's quantile for half-planes, at {len(deltas)} deltas down to {deltas[-1]:g}",
        lambda: bl.check(moons, bl.ERM("half-planes"), m=50, delta=deltas, bounds="stlc_concentration_losses", jobs=1),
        {},
        agreement=narrow_intervals,
    )
    yield Job(
        f"Harmonic's quantile by splitting, digits, m = 50, delta = {deep:g}",
        lambda: bl.check(
            digits, bl.Harmonic(), m=min(m, 50), splits=50, delta=deep, bounds="serfling", deep=True, jobs=1
        ),
        {},
        agreement=lower_limit,
    )
    yield Job(
        f"`loo_risk` of Harmonic, digits, m = {m}, {splits:,} splits",
        lambda: left_out(bl.Harmonic(), splits),
        {"refitting": lambda: left_out(Refitted(), REFITTED_SPLITS)},
        target=8.75,
        peer_share=REFITTED_SPLITS / splits,
        agreement=same_risks,
    )
    yield Job(
        f"`refute` of `stability`, seven learners on small graphs up to n = {max_n}",
        lambda: bl.refute("stability", max_n=max_n),
        {},
        agreement=unrefuted,
    )
