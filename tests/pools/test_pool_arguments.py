"""Every function that takes a pool also takes a built-in name or a path."""

import numpy as np
import pytest

import boundlab as bl

NEAREST = bl.NearestNeighbor()
CALLS = {
    "bernstein_constant": lambda pool: bl.bernstein_constant("stumps", pool),
    "calibrate": lambda pool: bl.calibrate("growth_rate", pool, bl.ERM("stumps"), m=10, splits=50).constant,
    "certify": lambda pool: bl.certify(pool, NEAREST, train=[0, 3, 4, 11, 17, 22, 23, 28]).max_errors,
    "check": lambda pool: bl.check(pool, NEAREST, m=10, splits=20, bounds="serfling").run.test_risk.tolist(),
    "connectivity": lambda pool: str(bl.connectivity(pool)),
    "cut": lambda pool: bl.ClusterTree().cut(pool, 2).assignment.tolist(),
    "kernel_fixed_point": lambda pool: bl.kernel_fixed_point(pool, m=10).value,
    "local_complexity": lambda pool: bl.local_complexity("stumps", pool, m=10, splits=20).fixed_point,
    "predict": lambda pool: bl.predict(pool, NEAREST, train=[0, 29]).labels.tolist(),
    "propagate": lambda pool: bl.propagate(pool, bl.Harmonic(), train=[0, 29]).sweeps,
    "replay": lambda pool: bl.replay(bl.simulate(pool, NEAREST, m=10, splits=2), pool, NEAREST, split=1).train.tolist(),
    "split": lambda pool: bl.PerClass(2, held_out=5).split(pool)[1].tolist(),
    "supremum": lambda pool: bl.supremum("stumps", pool, m=10, splits=5).to_frame().to_dict(),
    "sweep": lambda pool: bl.sweep(pool, NEAREST, m=10, splits=5)["test_risk"].tolist(),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_name_and_a_path_stand_for_their_pool(tmp_path, name):
    pool, call = bl.moons(30), CALLS[name]
    np.savez(tmp_path / "moons.npz", X=pool.X, y=pool.y)
    assert call(pool) == call("moons:30") == call(tmp_path / "moons.npz")
    with pytest.raises(bl.InputError, match=r"Expected a pool|takes a pool"):
        call(3)


@pytest.mark.parametrize(
    ("pools", "names"),
    [(["moons:30", "moons:40"], ["moons:30", "moons:40"]), ([bl.moons(30), bl.moons(40)], ["moons (1)", "moons (2)"])],
)
def test_pools_of_one_name_are_told_apart_in_one_way(pools, names):
    calibrated = bl.calibrate("growth_rate", pools, bl.ERM("stumps"), m=10, splits=50)
    assert sorted({point.pool for point in calibrated.points}) == names
    assert bl.sweep(pools, NEAREST, m=10, splits=1)["pool"].tolist() == names
