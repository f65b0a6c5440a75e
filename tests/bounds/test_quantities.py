import boundlab as bl
from boundlab.bounds.names import default_label
from boundlab.bounds.numerics.divergences import largest_risk
from boundlab.bounds.quantities import origins
from boundlab.bounds.targets import converted, trivial_value


def test_a_quantity_follows_from_others():
    assert sorted(origins("kl", ["m", "u", "delta", "vc_dim"])) == ["m", "u", "vc_dim"]


def test_targets_follow_from_the_sum_of_the_losses():
    assert converted(0.5, bl.Target.POOL_RISK, bl.Target.TEST_RISK, {"m": 10, "u": 40, "train_risk": 0.0}) == 0.625
    assert trivial_value(bl.Target.POOL_RISK, {"m": 90, "u": 10, "train_risk": 0.0}) == 0.1


def test_the_divergence_is_inverted():
    assert round(float(largest_risk("kl", 0.1, 0.05)), 6) == 0.220079


def test_names_and_numbers():
    assert default_label("pac_bayes", ":divergence=dstar", builtin=True) == "Bégin et al. (2014), divergence = dstar"
    texts = "61.1", "thm v.9", "0.5", "61.1 / m", "growth"
    assert [*map(bl.bounds.is_number, texts)] == [True, True, False, False, False]
    assert bl.bounds.numbered("61.3").functions == ("Harmonic", "propagate")
