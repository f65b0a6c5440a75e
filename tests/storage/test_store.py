import errno
import getpass
import importlib.metadata
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import boundlab as bl
from boundlab.simulation import workers
from boundlab.simulation.loop import RunRequest, record
from boundlab.simulation.scoring import Experiment
from boundlab.simulation.splits import make_splits
from boundlab.simulation.stored_runs import storing_run
from boundlab.storage import chunks
from boundlab.storage.store import anonymous
from tests.cases import DATA
from tests.simulation.helpers import POOL, nearest, noisy, same

ROOT = Path(__file__).parents[2]


def simulate(out, splits=200, learner=noisy, pool=POOL, **options):
    return bl.simulate(pool, learner, splits=splits, out=out, **{"m": 5} | options)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def chunk_files(folder):
    return sorted(folder.glob("full-fit/*.npz"))


@pytest.fixture
def measured(monkeypatch):
    """The splits that this process has measured."""
    seen, original = [], workers._measure_range

    def watched(measurement, splits, start, stop):
        seen.extend(range(start, stop))
        return original(measurement, splits, start, stop)

    monkeypatch.setattr(workers, "_measure_range", watched)
    return seen


def test_a_run_is_resumed_extended_and_shortened_without_repeating_a_split(tmp_path, measured):
    runs = [simulate(tmp_path, count) for count in (80, 80, 200, 30)]
    assert measured == list(range(200))
    assert all(same(run, simulate(None, len(run))) for run in runs)
    assert same(bl.load_run(tmp_path), runs[2])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"m": 6}, "m is 5 there and 6 here"),
        ({"seed": 1}, "seed is 0 there and 1 here"),
        ({"learner": nearest}, "learner is noisy there and nearest here"),
        ({"pool": bl.Pool(POOL.X, POOL.y[::-1], name="moons")}, "pool moons has other"),
        ({"pool": bl.Pool(POOL.X + 1e-12, POOL.y, name="moons")}, "pool moons has other"),
        ({"splits": [[0, 1, 2, 3, 59]]}, "sampling is sampled there and given here"),
    ],
)
def test_other_settings_are_refused_and_nothing_is_touched(tmp_path, change, message):
    simulate(tmp_path, 10)
    before = contents(tmp_path)
    with pytest.raises(bl.InputError, match=message):
        simulate(tmp_path, **change)
    assert contents(tmp_path) == before


def test_an_edited_learner_of_the_same_name_is_refused(tmp_path):
    simulate(tmp_path, 10, lambda X, train, y: np.full(len(X), y[0]))
    simulate(tmp_path, 20, lambda X, train, y: np.full(len(X), y[0]))
    with pytest.raises(bl.InputError, match="learner <lambda> has other code"):
        simulate(tmp_path, 30, lambda X, train, y: np.full(len(X), y[1]))


def test_a_learner_that_failed_at_once_can_be_mended(tmp_path):
    with pytest.raises(bl.InputError):
        simulate(tmp_path, 10, lambda X, train, y: y)
    assert same(simulate(tmp_path, 10), bl.load_run(tmp_path))


def test_delta_and_the_bounds_are_not_settings_but_the_fit_size_is(tmp_path, measured):
    simulate(tmp_path, 50, m=6)
    bl.check(POOL, noisy, m=6, splits=50, bounds="serfling", out=tmp_path)
    again = bl.check(POOL, noisy, m=6, splits=50, bounds="hoeffding", delta=0.2, out=tmp_path)
    simulate(tmp_path, 50, m=6)
    assert len(measured) == 100 and bl.load_run(tmp_path).rows == again.rows
    with pytest.raises(bl.InputError, match="fit_size is 3 there and 2 here"):
        bl.check(POOL, noisy, m=6, splits=50, fit_size=2, out=tmp_path)


def test_a_measurement_that_depends_on_delta_is_stored_once_for_each(tmp_path, measured):
    def at(delta, count):
        subject, splits = Experiment(POOL, nearest), make_splits(POOL, m=4, splits=count, seed=0)
        with storing_run(tmp_path, subject, splits) as store:
            request = RunRequest(
                "own", lambda train, *_: {"level": np.full(len(train), delta)}, splits, depends_on=delta
            )
            return record(subject, [request], jobs=1, store=store, progress=False)[0].level

    assert [set(at(*asked)) for asked in [(0.1, 10), (0.2, 10), (0.1, 15)]] == [{0.1}, {0.2}, {0.1}]
    assert len(measured) == 25


@pytest.mark.parametrize("splits", [60, "all", [[0, 7, 3], [5, 1, 2]]], ids=str)
def test_a_stored_report_reads_back_whole(tmp_path, splits):
    report = bl.check(bl.moons(8, noise=1), bl.NearestNeighbor(), m=3, splits=splits, out=tmp_path)
    loaded = bl.load_run(tmp_path)
    assert loaded.rows == report.rows and str(loaded) == str(report)
    assert all(np.array_equal(loaded.measured[key], values) for key, values in report.measured.items())
    for name in ("full-fit", "hold-out"):
        assert same(loaded.runs[name], report.runs[name])
        assert np.array_equal(loaded.runs[name].train(-1), report.runs[name].train(-1))


@pytest.mark.parametrize("damage", ["flip a bit", "truncate", "delete"])
def test_a_damaged_chunk_is_reported_then_measured_again_alone(tmp_path, measured, caplog, damage):
    whole = [simulate(tmp_path, count) for count in (40, 70, 100)][-1]
    path = next(path for path in chunk_files(tmp_path) if path.name.startswith("000000040"))
    content = bytearray(path.read_bytes())
    content[300] ^= 1
    path.unlink() if damage == "delete" else path.write_bytes(content[: 99 if damage == "truncate" else None])
    with pytest.raises(bl.InputError, match="of its 100 splits.*Run the same command again"):
        bl.load_run(tmp_path)
    measured.clear()
    assert same(simulate(tmp_path, 100), whole) and same(bl.load_run(tmp_path), whole)
    assert measured == list(range(40, int(path.name[10:19])))
    assert ("is damaged" in caplog.text) == (damage != "delete")


def test_a_chunk_of_pickled_objects_is_never_loaded(tmp_path):
    whole = simulate(tmp_path, 1)
    (path,) = chunk_files(tmp_path)
    np.savez(path, test_risk=np.array([{}], dtype=object))
    path.rename(path.with_name(f"{path.name[:20]}{chunks._checksum(path.read_bytes())}.npz"))
    assert same(simulate(tmp_path, 1), whole)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("manifest.json", "{", "manifest.json is damaged"),
        ("manifest.json", '{"format": 99}', "has format 99"),
        ("result.json", "[]", "result.json is damaged"),
    ],
)
def test_damaged_descriptions_get_a_message(tmp_path, name, text, message):
    whole = simulate(tmp_path, 10)
    (tmp_path / name).write_text(text)
    with pytest.raises(bl.InputError, match=message):
        bl.load_run(tmp_path)
    assert name != "result.json" or (same(simulate(tmp_path, 10), whole) and same(bl.load_run(tmp_path), whole))


@pytest.mark.parametrize("name", ["thesis.tex", "manifest.json"])
def test_a_foreign_folder_is_left_as_it_was(tmp_path, name):
    (tmp_path / name).write_text("{}")
    for out in (tmp_path, tmp_path / name):
        with pytest.raises(bl.InputError, match="folder"):
            simulate(out)
    assert contents(tmp_path) == {Path(name): b"{}"}


def test_a_full_disk_gets_a_message_and_loses_nothing_stored(tmp_path, monkeypatch, measured):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    simulate(tmp_path, 50)
    before = contents(tmp_path)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space left.*stored so far are safe"):
        patch.setattr(os, "fsync", full)
        simulate(tmp_path, 90)
    assert contents(tmp_path) == before
    measured.clear()
    resumed = simulate(tmp_path, 90)
    assert measured == list(range(50, 90)) and same(resumed, simulate(None, 90))


def test_no_file_names_the_user_the_host_or_a_path(tmp_path):
    pool = bl.Pool(POOL.X, POOL.y, name=str(tmp_path / "points.csv"))
    learner = make_pipeline(KNeighborsClassifier(1), memory=str(tmp_path / "cache"))
    bl.check(pool, learner, m=6, splits=3, out=tmp_path / "out" / "check")
    bl.sweep(pool, learner, m=6, splits=3, baseline=True, out=tmp_path / "out" / "sweep")
    for path, content in contents(tmp_path / "out").items():
        text = f"{path} {'' if path.suffix == '.npz' else content.decode()}"
        assert tmp_path.name not in text
        assert not {getpass.getuser(), socket.gethostname()} & set(text.replace('"', " ").replace("/", " ").split())


@contextmanager
def running(out, learner, jobs):
    """A long run in another process, once it has stored something."""
    script = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from tests.simulation.helpers import *; from boundlab.storage import chunks\n"
        "chunks._SAVE_SECONDS = (0.02, 0.02)\n"
        f"bl.simulate(POOL, {learner}, m=5, splits=10**7, jobs={jobs}, out={str(out)!r})"
    )
    options = {"cwd": ROOT, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen([sys.executable, "-c", script], **options) as child:
        try:
            while not chunk_files(out):
                assert child.poll() is None, child.stderr.read()
                time.sleep(0.01)
            yield child
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_second_run_is_refused_and_a_killed_one_resumes(tmp_path, measured, jobs):
    with running(tmp_path, "noisy", jobs) as child:
        with pytest.raises(bl.InputError, match="Another run is writing"):
            simulate(tmp_path)
        time.sleep(random.Random(jobs).uniform(0, 0.3))
        child.kill()
        child.wait()
        with pytest.raises(bl.InputError, match="unfinished"):
            bl.load_run(tmp_path)
        stored = int(chunk_files(tmp_path)[-1].name[10:19])
        resumed = simulate(tmp_path, stored + 50)  # while its orphaned workers live on
    assert measured == list(range(stored, stored + 50))
    assert same(resumed, simulate(None, stored + 50))


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_stops_a_compiled_learner_and_keeps_its_work(tmp_path, jobs):
    with running(tmp_path, "bl.NearestNeighbor()", jobs) as child:
        child.send_signal(signal.SIGINT)
        message = child.communicate(timeout=60)[1]
    stored = int(chunk_files(tmp_path)[-1].name[10:19])
    assert f"Stopped. {stored:,} of 10,000,000 splits are kept" in message and child.returncode == -signal.SIGINT
    assert same(*(simulate(out, stored + 9, bl.NearestNeighbor()) for out in (tmp_path, None)))


def test_an_interrupt_saves_what_was_not_yet_written(tmp_path, monkeypatch):
    original = workers._measure_range

    def interrupted(measurement, splits, start, stop):
        if start:
            raise SystemError("returned a result with an exception set") from KeyboardInterrupt()
        return original(measurement, splits, start, stop)

    monkeypatch.setattr(workers, "_measure_range", interrupted)
    with pytest.raises(KeyboardInterrupt):
        simulate(tmp_path)
    assert [path.name[:19] for path in chunk_files(tmp_path)] == ["000000000-000000001"]


def test_a_run_whose_folder_is_taken_over_writes_nothing_into_it(tmp_path, monkeypatch):
    out, original = tmp_path / "run", workers._measure_range

    def meanwhile(measurement, splits, start, stop):
        monkeypatch.setattr(workers, "_measure_range", original)
        shutil.rmtree(out)
        simulate(out, 10, nearest)
        return original(measurement, splits, start, stop)

    monkeypatch.setattr(workers, "_measure_range", meanwhile)
    with pytest.raises(bl.InputError, match="moved, deleted or replaced"):
        simulate(out, 50)
    assert same(simulate(out, 50, nearest), simulate(None, 50, nearest))


def test_a_moved_folder_is_extended(tmp_path, measured):
    simulate(tmp_path / "here", 20)
    extended = simulate((tmp_path / "here").rename(tmp_path / "there"), 30)
    assert measured == list(range(30)) and same(extended, simulate(None, 30))


@pytest.mark.parametrize("seed", [0, 1])
def test_chunks_copied_in_from_another_folder_must_agree(tmp_path, seed):
    ours = simulate(tmp_path / "ours", 40)
    simulate(tmp_path / "theirs", 30, seed=seed)
    shutil.copytree(tmp_path / "theirs" / "full-fit", tmp_path / "ours" / "full-fit", dirs_exist_ok=True)
    with pytest.raises(bl.InputError, match="different runs") if seed else nullcontext():
        assert same(bl.load_run(tmp_path / "ours"), ours)


def test_a_shorter_check_says_that_the_longer_report_stays(tmp_path, caplog):
    for count, delta in (30, 0.05), (20, 0.2):
        bl.check(POOL, nearest, m=6, splits=count, delta=delta, bounds="serfling", out=tmp_path)
        assert ("keeps its earlier, larger result" in caplog.text) == (count == 20)
    assert bl.load_run(tmp_path).delta == 0.05


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert same(simulate("~/run", 5), bl.load_run("~/run")) and os.listdir(tmp_path) == ["run"]


def test_another_version_of_boundlab_reads_a_run_but_does_not_extend_it(tmp_path, monkeypatch):
    run = simulate(tmp_path, 10)
    monkeypatch.setattr(importlib.metadata, "version", lambda name: "99")
    with pytest.raises(bl.InputError, match="there and 99 here"):
        simulate(tmp_path, 20)
    assert same(bl.load_run(tmp_path), run)


def test_the_format_1_fixture_opens_whole():
    """Never write the fixture again. It is held to its own files, so no learner or bound of today takes part."""
    folder = DATA / "run_format_1"
    report, stored = bl.load_run(folder), json.loads((folder / "result.json").read_text())
    sizes = {"n": 12, "m": 6, "u": 6, "splits": 20, "sampling": "sampled", "seed": 7}
    assert report.run.settings == {"pool": "twelve", "learner": "NearestNeighbor()"} | sizes
    assert (report.delta, report.runs["hold-out"].fit_size) == (0.1, 3)
    for row, written in zip(report.rows, stored["rows"], strict=True):
        assert json.loads(json.dumps({key: getattr(row, key) for key in written})) == written
    assert report.tested_against(report["serfling"]).tolist() == [3 / 6] * 3 + [4 / 6] * 8 + [5 / 6] * 8 + [1]
    for name, train in ("full-fit", [1, 5, 10, 6, 0, 8]), ("hold-out", [1, 5, 10, 6, 0, 8]):
        (chunk,) = (folder / name).glob("*.npz")
        with np.load(chunk) as columns:
            assert same(report.runs[name], SimpleNamespace(columns=dict(columns)))
        assert report.runs[name].train(13).tolist() == train
    assert "serfling" in str(report) and "Serfling (1974)" in bl.table(report)


def test_a_stored_name_has_no_folders_or_addresses():
    assert (
        anonymous("Model(cache='/data/runs/cache', f=<function f at 0x7f00>)") == "Model(cache='cache', f=<function f>)"
    )
