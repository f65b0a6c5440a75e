import time
from types import SimpleNamespace

import pytest

import boundlab as bl
from boundlab.core import progress
from boundlab.core.progress import Forecast, job_part, progress_bar


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=time.monotonic() + 1000)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(Forecast, "last_compiled", -1.0)
    return clock


def work(clock, seconds_of_steps):
    with progress_bar("Steps", len(seconds_of_steps), wanted=False) as advance:
        for seconds in seconds_of_steps:
            clock.now += seconds
            advance(1)


@pytest.mark.parametrize(
    ("steps", "said"), [(50, []), (90, ["90 seconds"]), (600, ["10 minutes"]), (50_000, ["14 hours"])]
)
def test_a_job_of_over_a_minute_says_so_once(clock, caplog, steps, said):
    work(clock, [1] * steps)
    assert caplog.messages == [f"At this speed it will take about {length} more." for length in said]


def test_setting_up_and_compiling_are_not_taken_for_the_speed(clock, caplog):
    with progress_bar("Steps", 100, wanted=False) as advance:
        for step in range(100):
            clock.now += 15 if step in (0, 3) else 0.1
            Forecast.last_compiled = clock.now if step == 3 else Forecast.last_compiled
            advance(1)
    assert not caplog.messages


def test_a_job_that_slows_down_gives_a_new_estimate(clock, caplog):
    work(clock, [1] * 10 + [10] * 90)
    assert len(caplog.messages) == 2 and "minutes" in caplog.messages[1]


def test_a_pause_does_not_raise_the_estimate(clock, caplog):
    work(clock, [0.5] * 60 + [6] + [0.5] * 140)
    assert len(caplog.messages) == 1


def test_a_slow_part_after_quick_ones_is_announced(clock, caplog):
    with job_part():
        for seconds in [0.1] * 11 + [8]:
            with job_part(1 / 12):
                work(clock, [seconds] * 10)
    assert len(caplog.messages) == 1


def test_parts_that_were_stored_do_not_count_as_fast(clock, caplog):
    with job_part():
        for part in range(100):
            with job_part(1 / 100):
                work(clock, [] if 0 < part < 50 else [1, 1])
    assert caplog.messages == ["At this speed it will take about 100 seconds more."]


def test_the_estimate_covers_every_cell_and_comes_in_the_first(clock, caplog):
    def slow(X, train, y_train):
        clock.now += 0.5
        sizes_before.extend([] if caplog.messages else [len(train)])
        return [y_train[0]] * len(X)

    sizes_before = []
    bl.sweep(bl.moons(40), slow, m=list(range(2, 22)), splits=30, baseline=False)
    assert caplog.messages == ["At this speed it will take about 5 minutes more."] and set(sizes_before) == {2}
