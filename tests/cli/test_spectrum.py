import numpy as np
import pytest

import boundlab as bl
from tests.cases import CASES, DATA


@pytest.mark.parametrize("flag", [[], ["--eigenvalues"]])
def test_a_file_of_eigenvalues(cli, flag):
    found = cli("spectrum", *flag, DATA / "s08_spectrum.txt", "--m", 50, "--u", 150, "--json").json()
    assert found["value"] == pytest.approx(float(CASES["s08"]["right_answer"]["right"]["value"]))
    assert (found["Q"], found["scaling"]) == (2, "K/n")


def test_eigenvalues_of_K_need_their_scaling(cli, tmp_path):
    np.savetxt(file := tmp_path / "of_K.txt", np.r_[50, 25, 12.5, 6.25, 6.25, np.zeros(95)])
    command = ("spectrum", "--eigenvalues", file, "--m", 20, "--u", 80, "--json")
    refused = cli(*command)
    assert refused.code == 2 and "--scaling K" in refused.err
    assert cli(*command, "--scaling", "K").json()["value"] == pytest.approx(0.292705, abs=1e-6)
    assert "scaling must be" in cli(*command, "--scaling", "K/m").err


def test_a_gram_matrix_states_its_scaling_and_the_reconstruction(cli):
    out = cli("spectrum", DATA / "k01_rank2_float32.npy", "--m", 10, "--all").out
    assert "0.266667" in out and "K/n, not of K" in out and "reconstruction" in out


@pytest.mark.parametrize("sizes", ["50", "20,50,100"])
def test_a_pool_and_its_figure(cli, tmp_path, sizes):
    done = cli("spectrum", "two-moons", "--sigma", 1, "--m", sizes, "--json", "--figure", tmp_path / "r.svg")
    expected = bl.kernel_fixed_point(bl.load("two-moons"), bl.RBF(1), m=50).value
    found = done.json()["value"]
    assert (found[1] if "," in sizes else found) == pytest.approx(expected)
    assert len(list(tmp_path.glob("r.*"))) == 2


def test_the_plot_marks_the_minimum():
    found = bl.kernel_fixed_point(bl.load("two-moons"), bl.RBF(1), m=50)
    r, head, tail, least = bl.plot(found, ax=bl.figure()[1]).lines
    assert r.get_ydata() == pytest.approx(head.get_ydata() + tail.get_ydata())
    assert least.get_xydata()[0] == pytest.approx([r.get_ydata().argmin(), r.get_ydata().min()])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([DATA / "k02_indefinite.csv", "--m", 2], "not positive semidefinite"),
        ([DATA / "s08_spectrum.txt", "--m", 50], "--u"),
        (["two-moons", "--m", "many"], "m must be a number"),
        (["two-moons", "--m", 50, "--knn", 5], "--kernel diffusion"),
        (["two-moons", "--m", 50, "--scaling", "K"], "goes with eigenvalues"),
        (["--m", 50], "either a pool or eigenvalues"),
    ],
)
def test_bad_input(cli, arguments, message):
    done = cli("spectrum", *arguments)
    assert done.code == 2 and message in done.err


@pytest.mark.parametrize(
    "damage", [lambda K: K[:-1], lambda K: K[1:], lambda K: K[:, :-1], lambda K: np.c_[K, np.arange(6) % 2]]
)
def test_a_gram_matrix_with_a_line_too_many_or_few_is_not_taken_for_features(cli, tmp_path, damage):
    X = np.random.default_rng(0).normal(size=(6, 3))
    np.savetxt(file := tmp_path / "gram.csv", damage(X @ X.T), delimiter=",")
    outcome = cli("spectrum", file, "--m", 2)
    assert outcome.code == 2 and "symmetric but for one" in outcome.err
    assert cli("spectrum", file, "--m", 2, "--kind", "features").code == 0


@pytest.mark.parametrize("sizes", ["50", "20,50"])
def test_a_radius_and_a_range_add_the_bound_without_labels(cli, tmp_path, sizes):
    command = ("spectrum", "two-moons", "--sigma", 1, "--m", sizes, "--radius", 1, "--splits", 10)
    assert "--target-range" in cli(*command).err
    found = cli(*command, "--target-range", "-1,2", "--json", "--figure", tmp_path / "r.pdf").json()
    assert np.all(np.array(found["value"]) < found["excess_bound"]["mean"])
    assert "excess_bound" in (tmp_path / "r.plot-data.csv").read_text()
    out = " ".join(cli(*command, "--target-range", "-1,2").out.split())
    assert "excess risk bound" in out and "alone must not choose a bandwidth" in out
