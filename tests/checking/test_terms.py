import itertools
import math
import sys

import numpy as np
import pytest

import boundlab as bl

X = np.sort(np.random.default_rng(0).random(400))
LINE = bl.Pool(X[:, None], (X > 0.5) ^ (np.random.default_rng(1).random(400) < 0.15))
MOONS = bl.moons(60, noise=0.3)
SMALL = {"m": 20, "splits": 40}


def complexity(*, hypotheses, m, u):
    return bl.rademacher_complexity(hypotheses, m=m, u=u)


@bl.bound(assumes="finite class", terms={"phi": complexity})
def true_bound(*, m, u, delta, train_risk, phi):
    """El-Yaniv and Pechyony's, with the constant 1/2 of docs/margins.md."""
    n, Q = m + u, 1 / m + 1 / u
    S = n / ((n - 0.5) * (1 - 0.5 / max(m, u)))
    return train_risk + phi + Q * math.sqrt(min(m, u)) / 2 + math.sqrt(S * Q * math.log(1 / delta) / 2)


@bl.bound(assumes="finite class", terms={"phi": complexity})
def false_bound(*, train_risk, phi):
    return train_risk + phi


def echo(term, assumes="finite class"):
    """A bound whose value is its term."""
    return bl.bound(assumes=assumes, terms={"phi": term})(lambda *, phi: phi)


def by_route(report):
    return {str(row.route): row for row in report.rows}


class Mean(bl.Learner):
    """Scores by the distance to each class's mean, and reports the mean row number that it was fitted on."""

    def prepare(self, pool):
        class Fit(bl.Fit):
            def solve(self, batch):
                onehot = batch.y[:, :, None] == np.arange(2)
                means = np.einsum("bmc,bmd->bcd", onehot, pool.X[batch.train]) / onehot.sum(axis=1).clip(1)[..., None]
                scores = -((pool.X[None, :, None] - means[:, None]) ** 2).sum(axis=3)
                columns = {"norm": batch.train.mean(axis=1), "kl": np.full(len(batch), 0.125)}
                return bl.Predictions(scores.argmax(axis=2), scores=scores, columns=columns)

        return Fit()


def test_check_finds_the_false_bound_and_not_the_true_one():
    report = bl.check(LINE, bl.ERM("thresholds"), m=150, splits=1000, bounds=[true_bound, false_bound])
    assert report.verdict("false_bound") == "violated"
    rows = [row for row in report.rows if row.name == "true_bound"]
    assert {str(row.route) for row in rows} == {"class", "supremum", "reference"}
    assert all(row.verdict == "holds" and row.mean_bound < 0.6 for row in rows)


def test_refute_finds_the_false_bound_and_not_the_true_one(capsys):
    options = {"max_n": 12, "small_n": 4, "sparse_n": 0}
    survived = bl.refute(true_bound, **options)
    assert not survived.refuted and survived.closest.ratio > 0.3
    result = bl.refute(false_bound, delta=0.05, **options)
    found = result.class_counterexamples[-1]
    assert found.terms == {"phi": pytest.approx(bl.rademacher_complexity(found.labelings, m=found.m))}
    losses, failures = np.array(found.labelings) != found.labels, []
    for train in itertools.combinations(range(found.n), found.m):
        gaps = np.delete(losses, train, axis=1).mean(axis=1) - losses[:, train].mean(axis=1)
        failures.append(gaps.max() > found.terms["phi"])
    assert np.mean(failures) == pytest.approx(float(found.probability))
    for script in (found.script, result.script):
        exec(script, {})
    assert capsys.readouterr().out.count("> 0.05") == 2


def test_refute_tries_the_same_classes_whatever_the_last_bits_of_a_term():
    def tried(noise):
        rng = np.random.default_rng(0)
        claim = echo(lambda hypotheses: (0.8 + hypotheses.labelings.std() / 3) * (1 + noise * rng.integers(-2, 3)))
        return [search.pools for search in bl.refute(claim, delta=0.05, max_n=4, sparse_n=0).searches]

    assert tried(0) == tried(2.0**-52)


def test_refute_varies_the_labels_that_a_class_is_set_against():
    ones = lambda hypotheses, u: hypotheses.labelings.sum(axis=1).max() / u  # noqa: E731 (true if every label is 0)
    assert any(bl.refute(echo(ones), delta=0.1, max_n=4).class_counterexamples[0].labels)


def test_refute_keeps_a_realizable_class_realizable():
    def diameter(*, hypotheses, u):
        return (hypotheses.labelings[:, None] != hypotheses.labelings).sum(axis=2).max() / u

    assert not bl.refute(echo(diameter, "realizable class"), delta=0.1, max_n=4).refuted
    assert bl.refute(echo(diameter), delta=0.1, max_n=4).refuted
    assert not bl.refute("train_risk + 2*log_labelings", assumes="realizable class", max_n=6).refuted


def test_a_term_of_the_sizes_works_in_compare_and_refute():
    mine = echo(lambda m, u: m / (m + u), "fixed predictor")
    assert bl.compare(mine, m=[10, 30], u=10)["<lambda>"].tolist() == [0.5, 0.75]
    assert bl.refute(mine, delta=0.1, max_n=5).smallest.terms == {"phi": 0.5}


@pytest.mark.parametrize("term", [lambda pool: 1, lambda train: 1, lambda hypotheses: hypotheses.assignment.max()])
def test_refute_refuses_a_term_that_needs_more(term):
    with pytest.raises(bl.InputError, match=r"cannot express .* term phi"):
        bl.refute(echo(term), delta=0.1, max_n=4)


def test_each_route_gives_its_own_class():
    reference = bl.ClusterLabelings(X > 0.5)
    size = echo(lambda hypotheses: len(hypotheses.labelings))
    report = bl.check(LINE, bl.ERM("thresholds"), **SMALL, bounds=size, reference=reference)
    assert [row.mean_bound - (row.disagreement or 0) for row in report.rows] == pytest.approx([401, 401, 4, 4])


def test_a_class_that_cannot_be_listed_gives_a_reason():
    size = echo(lambda hypotheses: len(hypotheses.labelings))
    (row,) = bl.check(MOONS, Mean(), **SMALL, bounds=size, reference=bl.ClusterLabelings(np.arange(60))).rows
    assert row.verdict == "not applicable" and "phi" in row.reason and "cannot be listed" in row.reason


def test_a_term_of_the_pool_is_computed_once_and_sees_no_label():
    seen = []

    def spread(*, pool):
        seen.append(len(pool.labeled))
        return pool.X.std()

    study = bl.check(MOONS, bl.ERM("stumps"), m=[10, 20], splits=20, bounds=echo(spread))
    assert seen == [0] and study.to_frame().mean_bound[0] == pytest.approx(MOONS.X.std())


def test_a_hold_out_gives_its_own_rows_and_its_own_fit():
    def errors(*, train, y_train, test, scores, classes, m, u):
        assert (len(train), len(test)) == (m, u) == (15, 40) and not set(train) & set(test)
        return np.mean(classes[scores[train].argmax(axis=1)] != y_train)

    report = bl.check(MOONS, Mean(), **SMALL, fit_size=5, bounds=echo(errors, "fixed predictor"))
    rows, expected = by_route(report), report.runs["hold-out"].train_risk.mean()
    assert rows["hold-out"].mean_bound == pytest.approx(expected) and expected > 0
    assert rows["hold-out reference"].mean_bound - rows["hold-out reference"].disagreement == pytest.approx(expected)


def test_a_term_of_the_split_meets_the_worst_member_of_that_split():
    pool, slack = bl.Pool(X[:9, None], [0, 1, 0, 0, 1, 1, 0, 1, 1]), lambda train: sum(train) / 30
    mine = bl.bound(assumes="finite class", terms={"phi": slack})(lambda *, train_risk, phi: train_risk / 2 + phi + 0.4)
    row = by_route(bl.check(pool, bl.ERM("thresholds"), m=4, splits="all", bounds=mine))["worst member"]
    losses, failures = (np.arange(9) >= np.arange(10)[:, None]) != pool.y, 0
    for train in itertools.combinations(range(9), 4):
        claimed = losses[:, train].mean(axis=1) / 2 + slack(train) + 0.4
        failures += (np.delete(losses, train, axis=1).mean(axis=1) > claimed + 1e-9).any()
    assert 0 < row.violations == failures < row.splits


@pytest.mark.parametrize(
    ("assumes", "route", "rows"), [("posterior", "own terms", 20), ("fixed predictor", "hold-out", 10)]
)
def test_a_column_is_that_of_the_fit_that_the_row_is_about(assumes, route, rows):
    mine = bl.bound(assumes=assumes)(lambda *, norm, kl: norm + kl)
    report = bl.check(MOONS, Mean(), **SMALL, bounds=mine)
    run = report.runs["full-fit" if rows == 20 else "hold-out"]
    assert by_route(report)[route].mean_bound == pytest.approx(
        np.mean([run.train(i)[:rows] for i in range(40)]) + 0.125
    )
    assert "reference" not in by_route(report)


def test_scores_are_not_lent_to_a_member_of_a_class_nor_test_risks_to_a_bound():
    report = bl.check(MOONS, Mean(), **SMALL, bounds=echo(lambda scores: scores.max()))
    assert list(by_route(report)) == ["own terms"] and "phi" in report.omitted[0]
    peeking = bl.bound(assumes="fixed predictor")(lambda *, test_risk: test_risk)
    assert bl.check(MOONS, Mean(), **SMALL, bounds=peeking).rows[0].verdict == "not applicable"
    unscored = bl.check(MOONS, lambda X, train, y: np.full(60, y[0]), **SMALL, bounds=echo(lambda scores: 1))
    assert "labels only" in unscored.rows[0].reason


@pytest.mark.parametrize("term", [lambda: 0.25, lambda train: 0.25])
@pytest.mark.parametrize("name", ["kl", "log_labelings", "complexity"])
def test_a_term_replaces_the_quantity_of_its_name(name, term):
    formula = {
        "kl": lambda kl: kl,
        "log_labelings": lambda log_labelings: log_labelings,
        "complexity": lambda complexity: complexity,
    }[name]
    report = bl.check(
        MOONS, bl.ERM("stumps"), **SMALL, bounds=bl.bound(assumes="posterior", terms={name: term})(formula)
    )
    assert [row.mean_bound - (row.disagreement or 0) for row in report.rows] == pytest.approx([0.25] * 3)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_stored_run_notices_an_edited_term(tmp_path, jobs):
    for term, expected in [(lambda train: 0.5, 0.5), (lambda train: 0.75, 0.75)]:
        bl.check(MOONS, Mean(), **SMALL, bounds=echo(term, "fixed predictor"), out=tmp_path, jobs=jobs)
        assert bl.load_run(tmp_path).rows[0].mean_bound == expected


@pytest.mark.parametrize("term", [lambda hypotheses: 4.0, lambda train: 4.0])
def test_calibrate_uses_the_terms(term):
    mine = bl.bound(assumes="finite class", terms={"phi": term})(
        lambda train_risk, constant, phi: train_risk + constant * phi
    )
    constants = [
        bl.calibrate(rate, MOONS, bl.ERM("stumps"), m=20, splits=100).constant
        for rate in (mine, "r + constant*(1 + 0*kl)")
    ]
    assert 4 * constants[0] == pytest.approx(constants[1]) and constants[1] > 0


@pytest.mark.parametrize(
    ("term", "message"),
    [
        (lambda m: 1 / 0, "phi failed at m = 20, u = 40: ZeroDivisionError"),
        (lambda train: math.nan, "phi gave NaN"),
        (lambda train: train, r"phi must return one real number, and gave values of shape \(20,\)"),
        (lambda pool: None, "phi must return one real number"),
        (lambda hypotheses: hypotheses.labelings.sort(), "phi failed .* read-only"),
        (lambda y: 1, "phi asks for y.* never sees a test label"),
        (0.5, "phi must be a function"),
    ],
)
def test_a_bad_term_is_named(term, message):
    with pytest.raises(bl.InputError, match=message):
        bl.check(MOONS, bl.ERM("stumps"), **SMALL, bounds=echo(term))


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"psi": complexity}, "no argument"),
        ({"m": complexity}, "cannot be a term"),
        ({"phi": complexity}, "needs a class"),
    ],
)
def test_a_bad_declaration_is_refused(terms, message):
    with pytest.raises(bl.InputError, match=message):
        bl.bound(assumes="fixed predictor", terms=terms)(lambda m, phi: phi)


def test_a_term_that_needs_a_list_meets_the_cut_that_has_one():
    mine = bl.bound(assumes="finite class", terms={"phi": lambda hypotheses: len(hypotheses.labelings)})(
        lambda *, train_risk, phi: train_risk + 0.01 / phi
    )
    report = bl.check(LINE, Mean(), m=200, splits=100, bounds=mine)
    assert by_route(report)["supremum"].verdict == "violated" and "phi" in report.omitted[0]


def test_a_stored_run_notices_an_edit_behind_an_import_inside_a_term(tmp_path, monkeypatch):
    def imported(*, train):
        import edited_helper

        return edited_helper.value(train)

    @bl.bound(assumes="fixed predictor", terms={"t": imported})
    def mine(*, t):
        return t

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    means = []
    for rare in ("0.9", "0.9 if sum(train) % 40 else -100"):
        (tmp_path / "edited_helper.py").write_text(f"def value(train):\n    return {rare}\n")
        options = {"m": 40, "splits": 300, "bounds": mine, "out": tmp_path / "run"}
        means.append(bl.check(bl.load("two-moons"), bl.NearestNeighbor(), **options)["mine"].mean_bound)
        del sys.modules["edited_helper"]
    assert means[0] == pytest.approx(0.9) and means[1] < 0.6


def test_a_study_shows_a_bound_on_the_kl_that_the_learner_reports():
    class Constant(bl.Learner, bl.Fit):
        def prepare(self, pool):
            return self

        def solve(self, batch):
            splits = len(batch.train)
            return bl.Predictions(labels=np.zeros((splits, 200), int), columns={"kl": np.full(splits, 30.0)})

    @bl.bound(assumes="posterior")
    def mine(*, m, train_risk, kl):
        return train_risk + kl / m

    assert "own terms" in bl.table(bl.check("two-moons", {"c": Constant()}, m=[100], splits=20, bounds=mine))


def test_a_learner_that_prepares_no_fit_is_told_so():
    class Mine(bl.Learner):
        def prepare(self, pool):
            return len

    with pytest.raises(bl.InputError, match="must return a bl.Fit"):
        bl.check(bl.load("two-moons"), Mine(), m=20, splits=5)
