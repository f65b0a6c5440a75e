"""Claims about a learner, in expectation and from below. The oracles refit with `bl.predict` or with plain NumPy."""

import itertools
import json
import logging
import math

import numpy as np
import pytest
from scipy.stats import hypergeom

import boundlab as bl

PATH = bl.Pool(np.arange(6.0)[:, None], [0, 0, 0, 1, 1, 1], graph=np.eye(6, k=1) + np.eye(6, k=-1))
LOO = bl.formula_bound("loo_risk", assumes="learner", sense="expectation", name="loo")


def in_expectation(text, **options):
    return bl.formula_bound(text, **{"assumes": "learner", "sense": "expectation", "name": text} | options)


@pytest.mark.parametrize(
    ("learner", "with_two", "with_three"),
    [(bl.Harmonic(), 11 / 30, 7 / 30), (bl.NearestNeighbor(), 11 / 30, 7 / 30), (bl.Spreading(), 1 / 3, 4 / 15)],
)
def test_the_mean_leave_one_out_risk_is_the_risk_with_one_label_fewer(learner, with_two, with_three):
    sides = [in_expectation("loo_risk", target="one fewer", side=side, name=side) for side in ("upper", "lower")]
    report = bl.check(PATH, learner, m=3, splits="all", bounds=[LOO, *sides])
    assert (report["loo"].mean_bound, report["loo"].measured_mean) == pytest.approx((with_two, with_three))
    for side in ("upper", "lower"):
        assert report[side].measured_mean == pytest.approx(with_two)
        assert (report[side].verdict, report[side].interval) == ("holds", (0, 0))


def scattered(seed, classes=3):
    rng = np.random.default_rng(seed)
    return bl.Pool(rng.normal(size=(24, 2)), rng.integers(classes, size=24))


def lattice(seed):
    """Two components with unit weights, on which many scores tie, and a node without an edge."""
    weights = np.eye(24, k=1) * (np.arange(24) % 12 != 0) * (np.arange(24) < 23)
    return bl.Pool(graph=weights + weights.T, y=np.random.default_rng(seed).integers(3, size=24))


def far_apart(seed):
    rng = np.random.default_rng(seed)
    weights = np.triu(10.0 ** rng.uniform(-14, 0, (24, 24)) * (rng.random((24, 24)) < 0.15), 1)
    return bl.Pool(graph=weights + weights.T, y=rng.integers(2, size=24))


@pytest.mark.parametrize(
    ("build", "learner"),
    [
        *((build, learner) for build in (lattice, far_apart) for learner in (bl.Harmonic(), bl.Spreading(alpha=0.99))),
        *((scattered, bl.Harmonic(graph)) for graph in (bl.KNN(3), bl.RBF(0.15), bl.RBF(2))),
        (scattered, bl.Harmonic(bl.KNN(3), class_mass="labeled")),
        *((scattered, bl.RidgeClassifier(kernel, ridge=1e-3)) for kernel in (bl.Linear(), bl.RBF(0.05), bl.RBF(1))),
        (lambda seed: scattered(seed, classes=2), bl.RidgeClassifier(bl.Polynomial(2))),
        (lattice, bl.Poisson()),
    ],
)
def test_the_leave_one_out_risk_is_that_of_refitting(build, learner):
    for seed, m in ((0, 2), (1, 6), (2, 15)):
        pool, rng = build(seed), np.random.default_rng(seed)
        splits = [rng.permutation(24)[:m] for _ in range(12)]
        others = [np.delete(train, place) for train in splits for place in range(m)]
        fit, codes = learner.resolved(pool).prepare(pool), pool.codes.astype(np.int32)
        batch = bl.Batch(np.array(others), codes[others], np.arange(3), np.zeros(12 * m, np.int64), 12 * m)
        own = fit.solve(batch).labels[np.arange(12 * m), np.concatenate(splits)].reshape(12, m)
        report = bl.check(pool, learner, splits=np.array(splits), uniform=True, bounds=LOO)
        assert report.values("loo") == pytest.approx((own != codes[splits]).mean(axis=1))


def ridge_losses(gram, y, train):
    return (
        np.clip(gram[:, train] @ np.linalg.solve(gram[np.ix_(train, train)] + 6 * np.eye(len(train)), y[train]), -1, 1)
        - y
    ) ** 2


@pytest.fixture(scope="module")
def regression():
    X = np.random.default_rng(0).normal(size=(10, 2))
    y, gram = np.tanh(3 * X[:, 0]), np.exp(-((X[:, None] - X) ** 2).sum(axis=2) / 2)
    losses = {
        train: ridge_losses(gram, y, list(train)) / 4 for m in (4, 5) for train in itertools.combinations(range(10), m)
    }
    return bl.Pool(gram=gram, y=y), bl.Clipped(bl.KernelRidge(ridge=6), -1, 1), losses


def test_a_clipped_regressor_has_its_leave_one_out_risk_and_its_exact_stability(regression):
    pool, learner, losses = regression
    splits = [train for train in losses if len(train) == 5]
    left_out = np.mean([losses[tuple(j for j in train if j != i)][i] for train in splits for i in train])
    swaps = [(a, b) for a, b in itertools.combinations(splits, 2) if len(set(a) - set(b)) == 1]
    beta = max(abs(losses[a] - losses[b]).max() for a, b in swaps)
    typed = bl.formula_bound("beta + 0*delta", name="beta")
    report = bl.check(pool, learner, m=5, splits="all", delta=0.5, bounds=[LOO, typed, "stability"])
    assert (report["loo"].mean_bound, report["beta"].mean_bound) == pytest.approx((4 * left_out, 4 * beta))
    row = report["stability"]
    assert (row.verdict, row.exact, row.trivial_share, row.sees_test_labels) == ("holds", True, 0, True)
    assert not row.may_be_best


def test_a_sampled_stability_lets_a_claim_hold_but_not_fail(regression):
    pool, learner, _ = regression
    texts = {"roomy": "train_risk + 0.6 + beta", "false": "beta / 100", "falls": "0.9 - beta"}
    claims = {name: bl.formula_bound(text) for name, text in texts.items()}
    sampled = bl.check(pool, learner, m=5, splits=400, bounds=claims)
    assert [row.verdict for row in sampled.rows] == ["holds", "inconclusive", "no verdict"]
    exact = bl.check(pool, learner, m=5, splits="all", bounds=claims)
    assert "beta from below" in sampled["roomy"].paper_label and not exact["roomy"].searched_stability
    assert exact["false"].verdict == "violated"
    assert 0.5 < sampled["false"].mean_bound / exact["false"].mean_bound <= 1 + 1e-12


def test_the_stability_bound_has_its_constants_and_needs_them():
    slack = bl.bounds.stability(m=300, u=142, delta=0.05, train_risk=0, beta=[0, 0.01])
    assert slack == pytest.approx([0.12483916, 0.37423095], abs=1e-8)
    pool, half = bl.Pool(np.arange(400.0)[:, None], [0, 1] * 200), "train_risk + sqrt(ln(1/delta)/m)/2"
    bounds = ["stability", bl.formula_bound(half, assumes="learner", name="half")]
    report = bl.check(pool, lambda X, train, y: np.zeros(len(X), int), m=200, splits=1000, bounds=bounds)
    assert (report["stability"].verdict, report["half"].verdict) == ("holds", "violated")


def test_a_memorizer_is_not_stable():
    rng = np.random.default_rng(0)
    pool = bl.Pool(rng.random((400, 2)), rng.integers(2, size=400))
    report = bl.check(pool, bl.NearestNeighbor(), m=200, splits=200, bounds=["stability", ("stability", {"beta": 0})])
    assert [(row.verdict, row.status) for row in report.rows] == [("vacuous", "proved"), ("violated", "conjectured")]
    assert {row.route for row in report.rows} == {"learner"}


def nearest_neighbor_risk(pool, m):
    """The k-th nearest other row decides if it is the first of them that is labeled."""
    distances = np.linalg.norm(pool.X[:, None] - pool.X, axis=2)
    differs = (pool.y[np.argsort(distances, axis=1)[:, 1:]] != pool.y[:, None]).mean(axis=0)
    none_among = hypergeom.pmf(0, pool.n - 1, np.arange(pool.n), m)
    return float(differs @ -np.diff(none_among))


def test_an_exact_mean_is_never_violated_and_a_smaller_one_is():
    pool = bl.moons(200, noise=0.4)
    mean = nearest_neighbor_risk(pool, 10)
    claims = [
        in_expectation(f"{share * mean!r}", side=side, name=f"{side} {share}")
        for side in ("upper", "lower")
        for share in (0.95, 1, 1.05)
    ]
    for seed in range(8):
        rows = bl.check(pool, bl.NearestNeighbor(), m=10, seed=seed, bounds=claims).rows
        assert [row.verdict for row in rows] == [
            "violated",
            "inconclusive",
            "holds",
            "holds",
            "inconclusive",
            "violated",
        ]
        assert all(row.interval[0] < mean - row.mean_bound < row.interval[1] for row in rows)


def test_a_mean_that_holds_for_a_learner_can_fail_for_its_class():
    claims = [in_expectation("vc_dim/(m+1)", assumes=about, name=about) for about in ("learner", "realizable class")]
    report = bl.check("two-moons", bl.ERM("half-planes"), m=50, bounds=[*claims, "realizable_vc_mean", "minimax_lower"])
    own, worst = report["learner"], report["realizable class", "worst member"]
    assert (own.verdict, worst.verdict) == ("holds", "violated")
    assert (own.measured_mean, worst.measured_mean) == pytest.approx((0.040, 0.063), abs=0.001)
    assert (report.verdict("realizable_vc_mean"), report.verdict("minimax_lower")) == ("holds", "no verdict")
    assert report["minimax_lower"].mean_bound == 2 / 800


def test_a_class_answers_in_expectation_with_its_worst_member_of_each_split():
    pool = bl.Pool(np.arange(7.0)[:, None], [0, 1, 0, 0, 1, 1, 0])
    wrong = np.array([[(row >= cut) != label for row, label in enumerate(pool.y)] for cut in range(8)])
    hypotheses = bl.FiniteClass(wrong ^ pool.y)
    splits = [np.isin(np.arange(7), train) for train in itertools.combinations(range(7), 3)]
    worst = np.mean([(wrong[:, ~s].mean(axis=1) - 2 * wrong[:, s].mean(axis=1) - 0.5).max() for s in splits])
    claim = in_expectation("2*train_risk + 0.5", assumes="finite class", name="mine")
    row = bl.check(pool, bl.ERM(hypotheses), m=3, splits="all", bounds=claim)["mine", "worst member"]
    assert row.interval == pytest.approx((worst, worst)) and row.margin == pytest.approx(-worst)


def test_a_mean_needs_a_range_that_the_splits_did_not_shape(regression):
    def check(**options):
        claim = in_expectation("loo_risk + 0.2", **options)
        return bl.check(*regression[:2], m=5, splits=500, bounds=claim).rows[0]

    assert check().verdict == "no verdict" and "limits=" in check().reason
    assert check(limits=(0.2, 1.2)).verdict == check(limits=(0.2, math.inf)).verdict == "holds"
    with pytest.raises(bl.InputError, match="outside its limits"):
        check(limits=(0.2, 0.21))


def test_a_rare_large_value_of_a_bound_saves_its_mean():
    """No sampled split has half of its labels wrong, and still such splits make the claim true."""
    pool = bl.Pool(np.arange(100.0)[:, None], [1] * 5 + [0] * 95)
    claim = bl.bound(assumes="learner", sense="expectation")(lambda train_risk: 1e9 * (train_risk >= 0.5))
    row = bl.check(pool, lambda X, train, y: np.zeros(len(X), int), m=10, splits=1000, bounds=claim).rows[0]
    assert (row.mean_bound, row.verdict) == (0, "inconclusive") and row.casts_doubt(0.05)


@pytest.mark.parametrize(("slack", "verdict"), [(0.1, "violated"), (0.32, "holds")])
def test_a_lower_bound_has_the_exact_chance_of_its_hold_out(slack, verdict):
    pool = bl.Pool(np.arange(200.0)[:, None], [1] * 80 + [0] * 120)
    claim = bl.formula_bound(f"train_risk - {slack}", assumes="fixed predictor", side="lower", name="below")
    options = {"m": 41, "fit_size": 1, "splits": 300, "delta": 0.05 if verdict == "violated" else 1e-3}
    report = bl.check(pool, lambda X, train, y: np.zeros(len(X), int), bounds=claim, **options)
    k, chance = np.arange(41), 0
    for errors, weight in ((80, 0.6), (79, 0.4)):
        chance += weight * hypergeom.pmf(k, 199, errors, 40)[(errors - k) / 159 < k / 40 - slack].sum()
    (row,) = report.rows
    assert (row.verdict, row.method) == (verdict, "conditioned") and row.interval[0] <= chance <= row.interval[1]
    assert row.interval[1] < 2 * chance
    assert row.violations == (report.tested_against(row, by_split=True) < report.values(row) - 1e-12).sum()
    if verdict == "violated":
        assert row.quantile == report.tested_against(row)[15] and "5% quantile" in str(report)
    else:
        assert row.quantile is None and "quantile at most" in str(report)


def test_the_report_says_how_it_read_a_claim():
    def said(claim):
        return " ".join(str(bl.check(PATH, bl.Harmonic(), m=2, splits=5, bounds=claim)).split())

    assert "as about one fixed predictor" in said("train_risk + sqrt(ln(1/delta)/m)")
    assert 'sense="expectation"' in said(bl.formula_bound("1/m", assumes="learner"))
    assert "Read " not in said([LOO, "serfling"])


def test_refitting_says_first_what_it_will_cost(caplog):
    with caplog.at_level(logging.WARNING, logger="boundlab"):
        for learner in (bl.Harmonic(), bl.NearestNeighbor()):
            bl.check(bl.moons(60), learner, m=20, splits=100, bounds=LOO)
    assert len(caplog.messages) == 1 and "NearestNeighbor() again without each label: 2,000 fits" in caplog.messages[0]


def test_what_cannot_be_tested_is_refused_with_its_reason():
    per_class = bl.check(bl.moons(40), bl.Harmonic(), design=bl.PerClass(2), splits=5, bounds=LOO)
    assert "needs uniform splits" in per_class.rows[0].reason
    assert "bl.Clipped" in bl.check("diabetes", bl.KernelRidge(), m=20, splits=5, bounds=LOO).rows[0].reason
    moons = bl.moons(40)
    partly_labeled = bl.Pool(moons.X, [label if row % 7 < 2 else None for row, label in enumerate(moons.y)])
    for bound in ("stability", bl.formula_bound("loo_risk + sqrt(ln(1/delta)/m)")):
        with pytest.raises(bl.InputError, match="certif"):
            bl.certify(partly_labeled, bl.Harmonic(), bound=bound, uniform=True)
    for options, message in (
        ({"sense": "mean"}, "sense must be one of"),
        ({"limits": (1, 0)}, "two numbers"),
        ({"sense": "expectation"}, "has no delta"),
    ):
        with pytest.raises(bl.InputError, match=message):
            bl.formula_bound("train_risk + delta", **options)
    with pytest.raises(bl.InputError, match="upper bound on a probability"):
        bl.formula_bound("exp(-m*eps^2)", side="lower")


def test_a_study_stores_tabulates_and_draws_them(tmp_path):
    below = bl.formula_bound("0.001 + 0*delta", assumes="learner", side="lower", name="below")
    study = bl.check(
        bl.moons(80, noise=0.5), bl.Harmonic(), m=[6, 12], splits=300, bounds=[LOO, below], out=tmp_path, jobs=2
    )
    stored = bl.load_run(tmp_path)
    assert str(stored) == str(study) and "Measured 5% quantile" in str(stored) and "textbf" not in str(bl.table(study))
    curves = {line.get_label(): line.get_ydata().tolist() for line in bl.plot(stored).lines}
    reports = list(study.reports.values())
    assert curves["lower quantile"] == [report["below"].quantile for report in reports]
    assert curves["measured mean"] == pytest.approx([report["loo"].measured_mean for report in reports])


def test_the_command_takes_a_claim_for_its_formulas(cli):
    check = ("check", "two-moons", "--learner", "1nn", "--m", "10", "--splits", "500", "--json")
    claim = ("--assumes", "learner", "--sense", "expectation", "--side", "lower", "--limits", "0,1")
    typed, builtin, *_ = json.loads(cli(*check, "--bounds", "loo_risk/4,serfling", *claim).out)["bounds"]
    assert (typed["route"], typed["side"], typed["verdict"], builtin["side"]) == ("learner", "lower", "holds", "upper")
    assert "there is none" in cli(*check, "--bounds", "serfling", *claim).err


def test_the_stability_bound_does_not_displace_a_regressors_other_bounds(regression):
    assert "test risk of the hold-out fit" in str(bl.check(*regression[:2], m=[4, 6], splits=20))


def test_a_condition_on_the_stability_may_fail_for_larger_values():
    claim = bl.formula_bound("train_risk + 0.1 + beta", where="beta < 0.5")
    learner = bl.Clipped(bl.KernelRidge(ridge=30), 0, 400)
    assert bl.check("diabetes", learner, m=100, splits=200, bounds=claim).rows[0].verdict == "holds"
