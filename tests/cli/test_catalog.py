import importlib.metadata

import pytest

import boundlab as bl


def test_every_bound_is_listed_and_says_what_it_claims(cli):
    names = [row["name"] for row in cli("list", "--json").json()]
    assert names == list(bl.bounds.catalog())
    for name in names:
        facts = cli("show", name, "--json").json()
        assert all(facts[key] for key in ("statement", "hypotheses", "status", "sources", "constants", "latex")), name


def test_the_catalog_cannot_be_changed():
    with pytest.raises(TypeError):
        bl.bounds.catalog()["serfling"] = None


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("stlc_vc", "derived here"),
        ("stlc_vc", "reconstruct"),
        ("kernel_fixed_point", "reconstruct"),
        ("hoeffding_fpc", "refuted"),
    ],
)
def test_show_gives_the_provenance(cli, name, phrase):
    assert phrase in " ".join(cli("show", name).out.split())


def test_bound_prints_a_value_rounded_up(cli):
    assert "test risk <= 0.137005 with" in cli("bound", "serfling", "--m", 100, "--u", 400, "--train-risk", 0).out
    assert "vacuous" in cli("bound", "stlc_vc", "--m", 1000, "--u", 1000, "--vc-dim", 3).out
    pool = cli("bound", "hypergeometric", "--m", 100, "--u", 900, "--train-risk", 0, "--target=pool", "--json").json()
    assert (pool["value"], pool["target"]) == (0.028, "pool_risk")
    assert cli("bound", "hypergeometric", "--m", 1, "--u", 1, "--eps", 0.5, "--json").json()["value"] == pytest.approx(
        0.5
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("bound serfling --m 10 --u 10 --train-risk 0 --delta 95", "delta must lie"),
        ("bound serfling --m 10 --u 10", "needs train_risk"),
        ("bound stlc_vc --m 10 --u 5 --vc-dim 3", "u >= m"),
        ("show serflin", "Did you mean 'serfling'"),
        ("check two-moons --m 200", "between 1 and n - 1 = 199"),
        ("check two-moons --m 20 --alpha 0.5", "not an option of the harmonic learner"),
        ("check two-moons --m 20 --sigma 1 --knn 3", "Give one"),
        ("check two-moons --m 100 --splits all", "Sample them"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(cli, arguments, message):
    outcome = cli(*arguments.split())
    assert (outcome.code, outcome.out, outcome.err.count("Error")) == (2, "", 1)
    assert message in outcome.err


def test_the_version_is_the_installed_one(cli):
    assert cli("--version").out == f"boundlab {importlib.metadata.version('boundlab')}\n"


@pytest.mark.parametrize(
    ("name", "further", "guaranteed"),
    [
        ("serfling", ("--train-risk", 0), True),
        ("hoeffding_fpc", ("--train-risk", 0), False),
        ("stlc_vc_rate", ("--vc-dim", 3, "--constant", 1), False),
        ("ln(1/delta) / (m + u)", (), False),
    ],
)
def test_only_a_proved_bound_is_said_to_hold_with_a_probability(cli, name, further, guaranteed):
    printed = cli("bound", name, "--m", 100, "--u", 100, *further).out
    assert "0.05" in printed
    assert ("with probability" in printed, "no guarantee" not in printed) == (guaranteed, guaranteed)
