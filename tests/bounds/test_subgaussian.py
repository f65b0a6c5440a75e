import math
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import boundlab as bl
from boundlab.bounds import growth, hoeffding, hoeffding_fpc, hoeffding_serfling, serfling

PROVED = [hoeffding, serfling, hoeffding_serfling]


def worst_failure(m, u, fails):
    """The largest probability, over 0/1 pools, of drawing k ones with fails(k, ones)."""
    return max(
        Fraction(
            sum(math.comb(ones, k) * math.comb(m + u - ones, m - k) for k in range(min(m, ones) + 1) if fails(k, ones)),
            math.comb(m + u, m),
        )
        for ones in range(m + u + 1)
    )


@pytest.mark.parametrize("bound", PROVED, ids=lambda bound: bound.name)
@given(m=st.integers(1, 9), u=st.integers(1, 9), delta=st.floats(0.01, 0.99))
def test_no_binary_pool_fails_more_often_than_delta(bound, m, u, delta):
    test, pool = (bound(m=m, u=u, delta=delta, train_risk=np.arange(m + 1) / m, target=t) for t in ("test", "pool"))
    assert worst_failure(m, u, lambda k, ones: (ones - k) / u > test[k]) <= delta
    assert worst_failure(m, u, lambda k, ones: ones / (m + u) > pool[k]) <= delta


def test_the_oracle_rejects_half_the_slack_and_the_chapters_inequality():
    half = serfling(m=6, u=6, delta=0.1, train_risk=0.0) / 2
    assert worst_failure(6, 6, lambda k, ones: (ones - k) / 6 > k / 6 + half) > 0.1
    printed = hoeffding_fpc(m=1, u=1, delta=0.4, train_risk=0.0)
    assert worst_failure(1, 1, lambda k, ones: ones - k > k + printed) > 0.4


@pytest.mark.parametrize(("m", "u"), [(30, 70), (50, 50), (80, 20)])
def test_tails_are_the_published_ones_and_invert_to_the_risk_bounds(m, u):
    n = m + u
    rho = 1 - (m - 1) / n if m <= n / 2 else (1 - m / n) * (1 + 1 / m)
    factors = {hoeffding: 1, serfling: 1 - (m - 1) / n, hoeffding_fpc: u / n, hoeffding_serfling: rho}
    for bound, factor in factors.items():
        delta = bound.tail(m=m, u=u, eps=0.1)
        assert delta == pytest.approx(math.exp(-2 * m * 0.01 / factor))
        assert bound(m=m, u=u, delta=delta, train_risk=0.2) == pytest.approx(0.2 + 0.1 * n / u)


def test_a_union_bound_divides_delta():
    sizes = {"m": 80, "u": 20, "train_risk": 0.1}
    assert growth(delta=0.05, log_labelings=math.log(500), **sizes) == pytest.approx(
        hoeffding_serfling(delta=1e-4, **sizes)
    )


def test_the_symbolic_form_is_the_same_formula():
    point = {"m": 80, "u": 20, "delta": 0.05, "train_risk": 0.1, "log_labelings": 3}
    symbolic = growth.expression().subs({sympy.Symbol(name, positive=True): value for name, value in point.items()})
    assert float(symbolic) == pytest.approx(growth(**point))
    assert serfling.tail.latex.endswith(r"\exp\left(- \frac{2 \varepsilon^{2} m n}{u + 1}\right)")


def test_huge_integer_sizes_do_not_overflow():
    sizes = np.array([10**11])
    assert serfling(m=sizes, u=sizes, delta=0.05, train_risk=0) == pytest.approx(math.sqrt(math.log(20) / 1e11))


@given(n=st.integers(1, 300), d=st.integers(0, 40))
def test_sauers_and_covers_counts(n, d):
    assert bl.log_sauer(n=n, vc_dim=d) == pytest.approx(math.log(sum(math.comb(n, i) for i in range(d + 1))))
    assert bl.log_cover(n=n, dimension=d) == pytest.approx(math.log(2 * sum(math.comb(n - 1, i) for i in range(d + 1))))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"delta": 95}, "strictly between 0 and 1, got 95.*delta=0.05"),
        ({"delta": math.nan}, "delta must"),
        ({"m": 0}, "m must be a whole number, at least 1, got 0"),
        ({"u": 2.5}, "u must be a whole number"),
        ({"train_risk": 3}, "not a count"),
        ({"m": [1, 2], "u": [1, 2, 3]}, "mismatched lengths"),
        ({"n": 100}, "takes no n"),
        ({"target": "tset"}, "Did you mean 'test'"),
    ],
)
def test_bad_arguments_are_named(change, message):
    with pytest.raises(bl.InputError, match=message):
        serfling(**{"m": 10, "u": 10, "delta": 0.05, "train_risk": 0} | change)
