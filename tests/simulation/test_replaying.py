import numpy as np
import pytest

import boundlab as bl
from tests.simulation.helpers import POOL, nearest, noisy


@pytest.mark.parametrize("name", ["full-fit", "hold-out"])
def test_a_split_is_replayed_with_its_rows_and_its_seed(tmp_path, name):
    run = bl.check(POOL, noisy, m=8, splits=50, bounds="serfling", out=tmp_path).runs[name]
    for source in (run, tmp_path):
        found = bl.replay(source, POOL, noisy, split=37, holdout=name == "hold-out")
        fitted = found.train[: run.fit_size]
        assert found.matches and np.array_equal(found.train, run.train(37))
        assert np.array_equal(found.labels, noisy(POOL.X, fitted, POOL.y[fitted], found.seed))
        assert len(found.wrong) == run.test_errors[37] and (found.labels != POOL.y)[found.wrong].all()


def test_a_difference_from_the_record_is_shown():
    found = bl.replay(bl.simulate(POOL, noisy, m=8, splits=5), POOL, lambda X, train, y: np.ones(60, int), split=2)
    assert found.matches is False and "NOT as recorded" in str(found)


def test_a_split_that_the_folder_lacks_is_replayed_but_not_compared(tmp_path):
    bl.simulate(POOL, noisy, m=8, splits=5, out=tmp_path)
    found = bl.replay(tmp_path, POOL, noisy, split=20)
    assert found.matches is None
    assert found.columns["test_errors"] == bl.simulate(POOL, noisy, m=8, splits=21).test_errors[20]


def test_bad_requests_are_refused(tmp_path):
    run = bl.simulate(POOL, noisy, m=8, splits=5, out=tmp_path)
    for source, pool, learner, options, message in [
        (tmp_path, POOL, nearest, {}, "learner is noisy there"),
        (tmp_path, POOL, noisy, {"holdout": True}, "no hold-out"),
        (run, POOL, noisy, {"split": 5}, "between 0 and 4"),
        (run, bl.moons(9), noisy, {}, "on 60 points"),
        (None, POOL, noisy, {}, "takes a Run"),
    ]:
        with pytest.raises(bl.InputError, match=message):
            bl.replay(source, pool, learner, **{"split": 0} | options)
