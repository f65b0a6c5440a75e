import math
import re
from fractions import Fraction

import pytest

import boundlab as bl


def too_low(m, u, train_risk):
    return train_risk + 2.5 / m


@bl.bound(assumes="fixed predictor", name="Ours")
def ours(*, m, u, train_risk):
    return too_low(m, u, train_risk)


@bl.bound(assumes="fixed predictor", name="Ours", target="pool")
def ours_on_the_pool(*, m, u, train_risk):
    return (m * train_risk + u * too_low(m, u, train_risk)) / (m + u)


def on_an_easy_pool(bounds, m=60, **options):
    return bl.check("two-moons", bl.NearestNeighbor(), m=m, splits=60, bounds=bounds, **options)


def bold(table):
    return {line.split(" &")[0] for line in table.splitlines() if "textbf" in line}


@pytest.mark.parametrize("claim", [ours, ours_on_the_pool])
def test_the_counterexample_has_the_probability_that_counting_gives(claim):
    report = on_an_easy_pool([claim], m=100)
    assert report.verdict("Ours") == "inconclusive"
    m, u, wrong, stated, _ = map(float, re.findall(r"\d+\.?\d*", report["Ours", "hold-out"].counterexample))
    m, u, wrong = int(m), int(u), int(wrong)
    failing = [k for k in range(wrong + 1) if (wrong - k) / u > too_low(m, u, k / m) + 1e-12]
    exact = Fraction(sum(math.comb(wrong, k) * math.comb(m + u - wrong, m - k) for k in failing), math.comb(m + u, m))
    assert (m, u) == (50, 100) and 0.05 <= stated <= exact < 1.01 * stated


def test_a_refuted_bound_is_marked_and_never_bold(tmp_path):
    study = on_an_easy_pool([ours, "serfling"], m=[60], out=tmp_path)
    (report,) = study.reports.values()
    assert study.verdict("Ours") == "holds" and not any(row.casts_doubt(0.05) for row in report.rows)
    for result in (study, bl.load_run(tmp_path), report, report.in_full()):
        assert "Refuted: Ours" in str(result) and "No bound was found" not in str(result)
    for result in (study, report, {"moons": report}):
        assert bold(bl.table(result)) == {"Serfling (1974)"} and "refuted" in bl.table(result)
    assert "Ours (refuted)" in [text.get_text() for text in bl.plot(study).figure.legends[0].get_texts()]
    assert any("refuted" in label.get_text() for label in bl.plot(report).get_yticklabels())


def test_a_bound_as_tight_as_the_exact_one_is_not_refuted():
    @bl.bound(assumes="fixed predictor")
    def copy(*, m, u, delta, train_risk):
        return bl.bounds.hypergeometric(m=m, u=u, delta=delta, train_risk=train_risk)

    study = on_an_easy_pool([copy, "serfling"], m=[10, 60])
    assert study.to_frame()["counterexample"].isna().all() and bold(bl.table(study)) == {"copy (conjectured)"}
    assert study.verdict("copy") == "holds"


def test_a_valid_bound_that_dips_below_the_exact_one_is_not_refuted():
    """It claims anything only for one count of errors, which no pool makes likelier than delta."""

    @bl.bound(assumes="fixed predictor")
    def dips(*, m, train_risk):
        return 0.0 if round(m * train_risk) == 12 else 1.0

    pool = bl.Pool(bl.moons(300).X, [0, 1] * 150)
    row = bl.check(pool, bl.NearestNeighbor(), m=48, splits=60, delta=0.3, bounds=[dips])["dips", "hold-out"]
    assert row.violations > 0 and row.counterexample is None


def test_a_bound_that_is_undefined_at_counts_that_did_not_occur_is_still_checked():
    @bl.bound(assumes="fixed predictor")
    def partial(*, m, train_risk):
        return train_risk + math.sqrt(0.2 - train_risk) * 5 / m

    assert on_an_easy_pool([partial])["partial", "hold-out"].splits == 60
