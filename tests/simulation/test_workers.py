import os
import threading
import uuid

import joblib
import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import boundlab as bl
from boundlab.cli.commands.runs import RunOptions
from boundlab.simulation.loop import measure
from boundlab.simulation.splits import make_splits
from boundlab.simulation.workers import Measured, _Pace
from tests.cases import CASES
from tests.simulation.helpers import POOL, nearest, noisy, same


def where(train, seeds, planned):
    blas = max(library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas")
    facts = {"process": os.getpid(), "thread": threading.get_ident(), "blas": blas}
    return {"train": train} | {name: np.full(len(train), value) for name, value in facts.items()}


@pytest.fixture(autouse=True)
def two_blas_threads(monkeypatch):
    """Other tests have one, which would hide a missing limit, or a result that depends on their number."""
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    with threadpool_limits(2):
        yield


@pytest.fixture(scope="module")
def dask():
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.mark.parametrize("thread_safe", [True, False])
def test_w01_the_splits_are_the_same_for_any_number_of_workers(thread_safe):
    case = CASES["w01"]["input"]
    splits = make_splits(bl.moons(case["n"]), m=case["m"], splits=case["splits"], seed=case["seed"])
    one, two = (measure(where, splits, jobs=jobs, thread_safe=thread_safe) for jobs in case["n_jobs"])
    assert np.array_equal(one["train"], two["train"])
    assert len(set(map(frozenset, one["train"].tolist()))) == case["splits"]
    assert (two["process"] == os.getpid()).all() == thread_safe
    assert not thread_safe or (two["thread"][1:] != threading.get_ident()).all()


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="needs two cores")
@pytest.mark.parametrize("thread_safe", [True, False])
def test_the_commands_default_uses_threads_only_for_a_learner_that_allows_them(thread_safe):
    found = measure(where, make_splits(POOL, m=5, splits=200, seed=0), jobs=RunOptions().jobs, thread_safe=thread_safe)
    assert (found["process"] == os.getpid()).all()
    assert (found["thread"] != threading.get_ident()).any() == thread_safe


@pytest.mark.parametrize("learner", [bl.NearestNeighbor(), noisy], ids=["threads", "processes"])
def test_two_workers_and_dask_give_the_results_of_one(learner, dask, tmp_path):
    one = bl.simulate(POOL, learner, m=5, splits=700)
    assert same(one, bl.simulate(POOL, learner, m=5, splits=700, jobs=2))
    with joblib.parallel_config(backend="dask"):
        assert same(one, bl.simulate(POOL, learner, m=5, splits=700, jobs=-1, out=tmp_path))
    assert same(one, bl.load_run(tmp_path))


def test_a_study_on_dask_is_the_study_of_one_worker(dask):
    learners, options = [bl.Spreading(), noisy], {"m": [5, 20], "splits": 40, "bounds": ["serfling", "growth"]}
    with joblib.parallel_config(backend="dask"):
        shared = bl.check(POOL, learners, jobs=-1, **options)
    assert shared.to_frame().equals(bl.check(POOL, learners, **options).to_frame())


BUILT_IN = {
    "harmonic": lambda: bl.Harmonic(bl.RBF(0.3)),
    "spreading": lambda: bl.Spreading(),
    "tsvm": lambda: bl.TSVM(),
    "cluster": lambda: bl.ClusterThenLabel(),
    "eigenmap": lambda: bl.Eigenmap(),
    "erm": lambda: bl.ERM(bl.HalfSpaces(POOL.X)),
    "kernel-erm": lambda: bl.KernelERM(),
}


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_learner_is_the_same_on_threads_and_when_extended(name, tmp_path):
    learner = BUILT_IN[name]()
    bl.simulate(POOL, learner, m=8, splits=3, out=tmp_path)
    extended = bl.simulate(POOL, learner, m=8, splits=150, jobs=2, out=tmp_path).to_frame()
    alone = bl.simulate(POOL, BUILT_IN[name](), m=8, splits=150).to_frame()
    pd.testing.assert_frame_equal(extended, alone, check_exact=not learner.regression, rtol=1e-9, atol=1e-12)


def test_a_configured_back_end_is_used_even_where_threads_would_do(dask):
    with joblib.parallel_config(backend="dask"):
        found = measure(where, make_splits(POOL, m=2, splits=50, seed=0), jobs=-1, thread_safe=True)
    assert set(found["process"]) <= set(dask.run(os.getpid).values())


@pytest.mark.parametrize("thread_safe", [True, False])
def test_workers_get_one_blas_thread_and_the_caller_keeps_its_own(thread_safe):
    with threadpool_limits(2):
        found = measure(where, make_splits(POOL, m=2, splits=9, seed=0), jobs=2, thread_safe=thread_safe)
        assert (found["blas"][1:] == 1).all() and where([0], None, 1)["blas"] == 2


@pytest.mark.parametrize("backend", ["loky", "dask"])
def test_each_worker_prepares_once_for_all_the_runs_of_a_check(backend, dask, tmp_path):
    class Counting:
        def prepare(self, pool):
            (tmp_path / f"{os.getpid()} {uuid.uuid4()}").touch()
            return lambda train, y, seeds: [nearest(pool.X, *split) for split in zip(train, y, strict=True)]

    with joblib.parallel_config(backend=backend):
        report = bl.check(POOL, Counting(), m=6, splits=300, bounds="serfling", jobs=2)
    processes = [path.name.split()[0] for path in tmp_path.iterdir()]
    assert len(report.runs) == 3 and 1 <= len(processes) == len(set(processes)) <= 2


def test_an_error_on_a_worker_reaches_the_caller():
    with pytest.raises(bl.InputError, match="a label for each"):
        bl.simulate(POOL, lambda X, train, y: y, m=5, splits=50, jobs=2)


@pytest.mark.parametrize(("together", "shares_work", "largest"), [(8, True, 16), (1, True, 2), (8, False, 1)])
def test_slow_tasks_grow_only_while_a_split_gets_cheaper(together, shares_work, largest):
    pace = _Pace([range(100)], most=1000, shares_work=shares_work)
    done = (Measured(start, stop, [], 3.0 * -((start - stop) // together)) for start, stop in pace.tasks())
    assert max(piece.stop - piece.start for piece in pace.watch(done)) == largest
