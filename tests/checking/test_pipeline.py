"""Plan, measure, judge: and the commands agree, since they share one table of quantities."""

import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest

import boundlab as bl
from boundlab.checking import measuring, planning
from boundlab.checking.setting import Setting
from boundlab.simulation import designs, splits, workers
from boundlab.simulation.scoring import Experiment
from tests.checking.helpers import direct_rows

MOONS = bl.load("two-moons")


def test_planning_and_judging_simulate_nothing_and_each_run_is_made_once(monkeypatch):
    calls, original = [], workers._measure_range
    monkeypatch.setattr(workers, "_measure_range", lambda *given: calls.append(given[2:]) or original(*given))
    drawn = splits.make_splits(MOONS, m=20, splits=1, seed=0)
    setting = Setting(Experiment(MOONS, bl.ERM("half-planes")), drawn, 0.05, 10)
    plans = [planning.plan_trials(setting, bl.bounds.get(name)) for name in ("serfling", "hoeffding", "growth")]
    planning.plan_trials(setting, bl.bound(assumes="finite class")(lambda norm, log_labelings: norm))
    assert not calls and "fit" not in vars(setting.experiment)
    measurer = measuring.Measurer(jobs=1, store=None, progress=False)
    outcomes, runs = list(measurer.measure(setting, plans)), measurer.runs
    assert [request.name for request in runs] == [
        "hold-out",
        "disagreements",
        "full-fit",
        "supremum",
        "nearest prunings",
    ]
    assert [len(each.kept) for each in outcomes] == [2, 2, 3] and len(calls) == 1


def test_one_bound_for_one_predictor_loads_no_complexity():
    script = (
        "import boundlab as bl, sys; bl.check(bl.moons(20), bl.NearestNeighbor(), m=4, splits=2, bounds='serfling')"
    )
    loaded = subprocess.check_output([sys.executable, "-c", f"{script}; print(*sys.modules)"], text=True).split()
    assert "boundlab.checking.judging" in loaded and not [name for name in loaded if "boundlab.complexity" in name]


@pytest.mark.parametrize("size", ["kl", "complexity"])
def test_a_derived_quantity_has_one_value_in_every_command(size):
    formulas = {
        "kl": lambda kl, train_risk: train_risk + kl / 50,
        "complexity": lambda complexity, train_risk: complexity,
    }
    claim = bl.bound(assumes="finite class", name="mine")(formulas[size])
    expected = {"kl": np.log(39802) / 50, "complexity": np.sqrt((1 / 50 + 1 / 150) * np.log(39802))}[size]
    sizes = {"m": 50, "u": 150, "train_risk": 0, "log_labelings": np.log(39802)}
    checked = bl.check(MOONS, bl.ERM("half-planes"), m=50, splits=5, bounds=claim)["mine"]
    assert (checked.mean_bound, bl.compare([claim], **sizes)["mine"][0]) == pytest.approx((expected, expected))
    assert bl.refute(claim, max_n=6, small_n=4).refuted


def test_a_typed_formula_in_kl_is_checked():
    report = bl.check(MOONS, bl.ERM("half-planes"), m=50, splits=500, bounds="train_risk + sqrt((kl + ln(1/delta))/m)")
    assert [(row.route, row.verdict) for row in report.rows] == [
        (route, "holds") for route in ("class", "supremum", "reference")
    ]


@pytest.mark.parametrize(("u", "vacuous"), [(10, True), (100, False)])
def test_a_pool_bound_is_vacuous_in_every_command_or_in_none(cli, u, vacuous):
    compared = bl.compare(["hoeffding"], m=100, u=u, train_risk=0, target="pool").curves[0].vacuous[0]
    printed = cli("bound", "hoeffding", "--m", 100, "--u", u, "--train-risk", 0, "--target", "pool").out
    on_pool = bl.bound(assumes="fixed predictor", target="pool")(lambda m, delta: np.sqrt(np.log(1 / delta) / (2 * m)))
    pool = bl.Pool(np.zeros((101 + u, 1)), np.zeros(101 + u, int))
    (row,) = direct_rows(bl.check(pool, bl.NearestNeighbor(), m=101, fit_size=1, splits=200, bounds=on_pool))
    assert (compared, "vacuous" in printed, row.verdict == "vacuous") == (vacuous,) * 3


@dataclass(frozen=True)
class FirstRowsThenUniform(bl.Design):
    """The first rows of the pool, then `uniform` rows drawn from the rest."""

    uniform: int

    name = "first rows"
    sampled = True

    def draw(self, n, m, key, start, stop):
        fixed = m - self.uniform
        rest = fixed + designs.Sampled().draw(n - fixed, self.uniform, key, start, stop)
        return np.hstack([np.tile(np.arange(fixed), (stop - start, 1)), rest])

    def describe(self, seed):
        return "the first rows"

    def uniform_rows(self, m):
        return range(m - self.uniform, m)

    def stored(self):
        return {"uniform": self.uniform}, None

    @classmethod
    def restored(cls, settings, array):
        return cls(settings["uniform"])


@pytest.mark.parametrize(("uniform", "verdict"), [(0, "no verdict"), (30, "holds")])
def test_a_new_design_gets_verdicts_on_its_uniform_rows_alone(tmp_path, monkeypatch, uniform, verdict):
    monkeypatch.setattr(splits, "Sampled", lambda: FirstRowsThenUniform(uniform))
    monkeypatch.setattr(designs, "DESIGNS", [*designs.DESIGNS, FirstRowsThenUniform])
    by_class = MOONS.subset(np.argsort(MOONS.codes, kind="stable"))
    options = {"m": 40, "splits": 500, "bounds": ["serfling", "growth"], "uniform": True}
    report = bl.check(by_class, bl.ERM("half-planes"), out=tmp_path, **options)
    assert (report["serfling"].verdict, report["growth"].verdict) == (verdict, "no verdict")
    assert (report["serfling"].violations == 500) == (uniform == 0)
    assert "the first rows" in str(report) == str(bl.load_run(tmp_path))


def test_a_learner_of_your_own_can_declare_linear_scores_and_a_compression_set():
    spreading = bl.Spreading(alpha=0.9)

    class Declaring:
        def prepare(self, pool):
            return spreading.prepare(pool)

        def linear_scores(self, pool):
            return spreading.linear_scores(pool)

        def compression_size(self, m):
            return m

    options = {"m": 20, "splits": 30, "bounds": ["rademacher_spectral", "compression"]}
    own, built_in = (bl.check(MOONS, learner, **options) for learner in (Declaring(), spreading))
    assert own["rademacher_spectral"].mean_bound == built_in["rademacher_spectral"].mean_bound > 0
    assert (own["compression"].route, built_in["compression"].route) == (bl.Route.COMPRESSION, bl.Route.REFERENCE)


def test_thread_safety_is_declared_and_not_inherited():
    class Changed(bl.Harmonic):
        pass

    built_in = [
        kind for name in bl.__all__ if isinstance(kind := getattr(bl, name), type) and issubclass(kind, bl.Learner)
    ]
    assert [kind for kind in [*built_in, Changed] if not kind.thread_safe] == [bl.Clipped, bl.Learner, Changed]
    assert bl.Clipped(bl.KernelRidge(), 0, 1).thread_safe
    assert not bl.Clipped(lambda X, train, y_train: X[:, 0], 0, 1).thread_safe


def test_a_fit_that_gives_every_test_row_one_class_is_counted():
    def learner(X, train, y_train):
        labels = np.full(len(X), y_train[0])
        labels[train] = y_train
        labels[7] = 1 if 0 in train else labels[7]
        return labels

    pool = bl.Pool(np.eye(8), [0, 1] * 4)
    report = bl.check(pool, learner, m=3, splits="all", bounds="serfling")
    splits = [report.run.train(i) for i in range(56)]
    alike = [len(set(np.delete(learner(pool.X, rows, pool.y[rows]), rows))) == 1 for rows in splits]
    assert report.run.one_class.tolist() == alike and report.flagged["one_class"] == sum(alike) < 56
    assert f"{sum(alike)} with one class for every test row" in " ".join(str(report).split())
    assert f"on {sum(alike)} splits" in str(bl.summarize(bl.sweep(pool, learner, m=3, splits="all")))
    assert [bl.predict(pool, learner, train=rows).one_class for rows in splits] == alike
    assert "all in one class" in str(bl.predict(pool, learner, train=[1, 2, 3]))
