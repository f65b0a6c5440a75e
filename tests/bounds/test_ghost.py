"""The bounds by a ghost sample, and Theorem IV.1 for losses, against integers and against every split."""

import functools
import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

import boundlab as bl
from boundlab import InputError, bounds

LEVEL = {"delta": 0.05}


def sauer(d):
    return lambda s: sum(math.comb(s, i) for i in range(d + 1))


def half_planes(s):
    return s * s - s + 2


def ghost_sum(m, u, g, J):
    """V(J) as the mean over the ghost's errors, whose binomials stay short at any u."""
    ways = (math.comb(J, t) * math.comb(u - J, g - t) for t in range(min(g, J) + 1))
    return sum(Fraction(w * math.comb(m + g, t), math.comb(g, t)) for t, w in enumerate(ways)) / math.comb(u, g)


def most_errors(m, u, g, growth, delta):
    low, high = 0, u + 1
    while high - low > 1:
        J = (low + high) // 2
        low, high = (J, high) if ghost_sum(m, u, g, J) < growth(m + g) / Fraction(delta) else (low, J)
    return low


@pytest.mark.parametrize(
    ("m", "u", "J", "g"), [(50, 50, 17, 12), (50, 150, 42, 16), (100, 10_000, 1461, 24), (1000, 1000, 31, 24)]
)
def test_vc_ghost_in_fractions(m, u, J, g):
    assert ghost_sum(4, 6, 2, 3) == 5
    assert most_errors(m, u, g, sauer(3), 0.05) == J
    assert bounds.vc_ghost(m=m, u=u, vc_dim=3, **LEVEL) == J / u


@pytest.mark.parametrize(
    ("m", "u", "d", "delta"),
    [(100, 10**8, 3, 0.05), (100, 10**12, 3, 0.05), (10**6, 10**12, 1, 0.5), (5000, 7, 2, 1e-9)],
)
def test_vc_ghost_at_far_sizes_is_never_under_the_integers(m, u, d, delta):
    exact = min(most_errors(m, u, min(g, u), sauer(d), delta) for g in (8, 12, 16, 24, 32, 48, 64))
    assert exact <= round(u * bounds.vc_ghost(m=m, u=u, delta=delta, vc_dim=d)) <= exact + u // 10**12


def test_vc_ghost_at_the_least_delta():
    m, u = 2000, 400
    exact = min(most_errors(m, u, g, sauer(2), 1e-300) for g in (256, 384, 400))
    assert bounds.vc_ghost(m=m, u=u, delta=1e-300, vc_dim=2) == exact / u
    assert bounds.vc_ghost(m=10**4, u=10**12, delta=1e-300, vc_dim=2) < 0.07


def test_a_tie_goes_to_the_larger_bound():
    """One error misses one label of two with probability 1/2 exactly."""
    values = bounds.vc_ghost(m=1, u=1, delta=[0.5 - 1e-16, 0.5, 0.5 + 1e-9], log_labelings=0)
    assert values.tolist() == [1, 1, 0]


def test_the_published_values():
    closed = bounds.stlc_vc_sharper(m=[19, 20, 50, 1000], u=1000, vc_dim=3, **LEVEL)
    assert closed == pytest.approx([1.033627, 0.993046, 0.476534, 0.036792], abs=1e-6)
    assert bounds.stlc_vc_sharper(m=300, u=100, vc_dim=4, **LEVEL) == pytest.approx(
        math.log(20 * (100 * math.e) ** 4) / (100 * math.log(4))
    )
    assert (bounds.vc_ghost(m=[8, 9], u=[8, 9], vc_dim=3, **LEVEL) < 1).tolist() == [False, True]
    assert bounds.vc_ghost(m=50, u=150, log_growth=lambda s: math.log(half_planes(s)), **LEVEL) == 35 / 150
    assert bounds.vc_relative(m=1000, u=1000, train_risk=0.1, vc_dim=3, **LEVEL) == pytest.approx(0.253137, abs=1e-6)
    counted = bounds.vc_relative(m=50, u=150, train_risk=0, log_labelings=math.log(39_802), **LEVEL)
    assert counted == pytest.approx(0.474, abs=5e-4)
    losses = bounds.stlc_concentration_losses(m=1000, u=[1000, 9000], expected_gap=0, second_moment=[1, 0.01], **LEVEL)
    assert losses == pytest.approx([0.054754, 0.008601], abs=1e-6)
    realizable = bounds.stlc_realizable_sharper(m=1000, u=9000, lower_fixed_point=0.003, **LEVEL)
    assert realizable == pytest.approx(0.038833, abs=1e-6)


def test_vc_ghost_is_never_above_the_union_bound_and_is_that_for_a_count():
    sizes = {"m": np.array([[3], [50], [100]]), "u": np.array([2, 150, 10**6]), **LEVEL}
    count = bl.log_sauer(n=sizes["m"] + sizes["u"], vc_dim=3)
    union = bounds.pac_mdl(**sizes, train_risk=0, log_labelings=count)
    assert (bounds.vc_ghost(**sizes, log_labelings=count) == union).all()
    far = {"m": 100, "u": 10**12, "log_labelings": 9, **LEVEL}
    assert bounds.vc_ghost(**far) == pytest.approx(bounds.pac_mdl(**far, train_risk=0), abs=2e-12)
    gain = 1 - bounds.vc_ghost(**sizes, vc_dim=3) / union
    assert (gain.min(), gain[1, 1].round(2), gain[2, 2].round(2)) == (0, 0.16, 0.58)


def test_a_class_that_may_shatter_the_labels_gets_no_guarantee():
    sizes = {"m": 5, "u": np.array([[1], [5], [10**8]]), "vc_dim": [6, 50], **LEVEL}
    assert bounds.vc_ghost(**sizes).min() > 0.8
    assert bounds.vc_relative(**sizes, train_risk=0).min() > 1
    assert (bounds.vc_ghost(m=5, u=[1, 5, 40], vc_dim=50, **LEVEL) == 1).all()


def test_the_ghost_size_of_vc_relative_ignores_the_training_risk():
    """A size that was tuned on the risk would bend the line."""
    values = bounds.vc_relative(m=200, u=10**6, train_risk=np.linspace(0, 1, 9), vc_dim=10, **LEVEL)
    assert np.diff(values, 2) == pytest.approx(0, abs=1e-12)


def test_vc_relative_keeps_its_digits_at_a_huge_u():
    value = bounds.vc_relative(m=10, u=1e15, delta=1e-300, train_risk=0.5, log_labelings=2, b=3)
    assert value == pytest.approx((15 + 2 + 300 * math.log(10)) / (10 * (1 - math.exp(-3))), rel=1e-11)


@pytest.mark.parametrize(("name", "more"), [("vc_ghost", {}), ("vc_relative", {"train_risk": 0.1, "b": [[0.5], [2]]})])
def test_arrays_give_what_single_numbers_do(name, more):
    given = {"m": [[20], [3000]], "u": [5, 70, 10**9], "delta": [[[0.1]], [[1e-20]]], "vc_dim": [1, 2, 7], **more}
    points = zip(*(column.ravel() for column in np.broadcast_arrays(*given.values())), strict=True)
    each = [bounds.get(name)(**dict(zip(given, point, strict=True))) for point in points]
    assert bounds.get(name)(**given).ravel() == pytest.approx(each, rel=1e-14)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "give vc_dim, log_labelings or log_growth"),
        ({"log_growth": 3.0}, "must be a function"),
        ({"log_growth": lambda s: -1}, "at least 0"),
        ({"log_growth": lambda s: math.nan}, "log_growth"),
        ({"vc_dim": 3, "b": 0}, "b must"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        bounds.vc_relative(m=50, u=150, train_risk=0, **LEVEL, **arguments)


@functools.cache
def small_classes():
    """Each member's errors on each split, and the class's growth function and VC dimension, by brute force."""
    rng, found = np.random.default_rng(0), []
    for n in (6, 9, 16):
        steps = np.arange(n) < np.arange(n + 1)[:, None]
        for H in (steps, steps[[0, 2]], steps[[0, n // 2]], rng.random((5, n)) < 0.3, np.eye(n)):
            H = np.vstack([H, np.zeros(n)]).astype(int)
            codes, growth = H @ 2 ** np.arange(n), np.zeros(n + 1, int)
            patterns = 1 + np.count_nonzero(np.diff(np.sort(np.arange(2**n)[:, None] & codes)), axis=1)
            np.maximum.at(growth, [subset.bit_count() for subset in range(2**n)], patterns)
            d = max(s for s in range(n + 1) if growth[s] == 2**s)
            for m in (2, n // 2, n - 2):
                seen = H[:, list(itertools.combinations(range(n), m))].sum(axis=2).T
                found.append((m, n - m, seen, H.sum(axis=1) - seen, growth, d))
    return found


def worst_ratio(name, share, size):
    """The largest failure probability over delta, where the bound says something of some member."""
    bound, ratios = bounds.get(name), []
    for (m, u, seen, unseen, growth, d), delta in itertools.product(small_classes(), (0.02, 0.1, 0.3, 0.6)):
        gaps = (unseen / u - seen / m).max(axis=1, keepdims=True)
        sizes = {
            "vc_dim": d,
            "log_growth": lambda s, g=growth: math.log(g[int(s)]),
            "log_labelings": np.log(growth[-1]),
        }
        known = {"m": m, "u": u, "delta": delta, "train_risk": seen / m, size: sizes.get(size)}
        known |= {"expected_gap": gaps.mean(), "second_moment": (seen + unseen).max() / (m + u)}
        if bound.applies(**bound.pick(known)).all() and np.min(full := bound(**bound.pick(known))) < 1:
            floor = {"vc_relative": seen / m, "stlc_concentration_losses": gaps.mean()}.get(name, 0)
            values = floor + share * (full - floor)
            truth = gaps if bound.target == "sup_gap" else unseen / u
            covered = seen == 0 if bound.assumes == "realizable class" else True
            ratios.append(((truth > values + 1e-12) & covered).any(axis=1).mean() / delta)
    return max(ratios)


@pytest.mark.parametrize(
    ("name", "size", "too_little"),
    [
        ("vc_ghost", "vc_dim", 0.9),
        ("vc_ghost", "log_growth", 0.9),
        ("vc_ghost", "log_labelings", 0.9),
        ("vc_relative", "vc_dim", 0.5),
        ("vc_relative", "log_growth", 0.5),
        ("vc_relative", "log_labelings", 0.5),
        ("stlc_vc_sharper", "vc_dim", 0.1),
        ("stlc_concentration_losses", None, 0.5),
    ],
)
def test_every_split_of_small_classes(name, size, too_little):
    assert worst_ratio(name, 1, size) <= 1 < worst_ratio(name, too_little, size)


def test_the_bound_for_losses_is_false_for_a_signed_class():
    """So it must say that it is for nonnegative functions."""
    h = -np.eye(1, 100)[0]
    gaps = (h.sum() - h) / 99 - h  # with each point in turn as the one label
    terms = {"expected_gap": 0, "second_moment": np.mean(h**2)}
    assert gaps.mean() == pytest.approx(0)
    assert np.mean(gaps > bounds.stlc_concentration_losses(m=1, u=99, delta=1e-6, **terms)) == 0.01
    assert "0 <= h" in bounds.stlc_concentration_losses.hypotheses[0]
