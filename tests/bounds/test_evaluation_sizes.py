import pytest

import boundlab as bl


@pytest.mark.parametrize("sizes", [{"n": 500, "m": 100}, {"n": 500, "u": 400}, {"n": 500, "m": 100, "u": 400}])
def test_two_sizes_give_the_third(cli, sizes):
    assert bl.bounds.evaluate("serfling", **sizes, train_risk=0).value == pytest.approx(0.137, abs=1e-3)
    flags = [f"--{name}={size}" for name, size in sizes.items()]
    assert "test risk <= 0.137" in cli("bound", "serfling", *flags, "--train-risk=0").out


def test_a_bound_that_takes_n_still_gets_it():
    mine = bl.bound(assumes="fixed predictor", name="mine")(lambda n, u: u / n)
    assert bl.bounds.evaluate(mine, n=500, m=100).value == 0.8


@pytest.mark.parametrize(
    ("sizes", "message"), [({"n": 100, "m": 100}, "m must be less than n"), ({"n": 9, "m": 4, "u": 4}, "n must be m")]
)
def test_sizes_that_do_not_add_up(sizes, message):
    with pytest.raises(bl.InputError, match=message):
        bl.bounds.evaluate("serfling", **sizes, train_risk=0)
