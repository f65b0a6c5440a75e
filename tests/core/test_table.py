from dataclasses import dataclass

import pytest

import boundlab as bl


@dataclass(frozen=True, repr=False)
class Bracket(bl.Result):
    name: str = "a_b"

    def to_table(self):
        columns = [bl.Column("name"), bl.Column("upper", bl.Rounding.UP), bl.Column("lower", bl.Rounding.DOWN)]
        return bl.Table([*columns, bl.Column("interval")], [[self.name, 0.1231, 0.0719, (0.2219, 0.3311)]])


@pytest.mark.parametrize("format", ["text", "html", "markdown", "latex"])
def test_a_new_result_rounds_to_the_safe_side_in_every_format(format):
    text = bl.table(Bracket(), format=format)
    assert all(number in text for number in ("0.124", "0.071", "0.221, 0.332")) and "0.123" not in text


def test_a_new_result_prints_and_keeps_full_precision_in_csv_and_json():
    assert "0.124" in repr(Bracket()) and "0.124" in Bracket()._repr_html_()
    assert "0.1231,0.0719" in bl.table(Bracket(), format="csv") and Bracket().to_dict()["rows"][0]["upper"] == 0.1231


def test_users_text_stays_text_in_a_notebook():
    html = Bracket("<script>$x$")._repr_html_()
    assert "<script>" not in html and "$x$" not in html


MOONS = bl.moons(40)
RESULTS = {
    "check": lambda: bl.check(MOONS, bl.ERM(), m=10, splits=20),
    "simulate": lambda: bl.simulate(MOONS, bl.ERM(), m=10, splits=200),
    "summarize": lambda: bl.summarize(bl.sweep(MOONS, bl.ERM(), m=[4, 10], splits=20, baseline=True)),
    "replay": lambda: bl.replay(bl.simulate(MOONS, bl.ERM(), m=10, splits=2), MOONS, bl.ERM(), split=1),
    "calibrate": lambda: bl.calibrate("growth_rate", MOONS, bl.ERM(), m=[5, 10], splits=20),
    "compare": lambda: bl.compare(m=[100, 200]),
    "refute": lambda: bl.refute("exp(-2*m*n*eps^2/u)", max_n=6),
    "audit": lambda: bl.audit("stlc", claims="peeling_sums"),
    "certify": lambda: bl.certify(MOONS, bl.ERM(), train=[0, 3, 4, 9, 22, 31, 33]),
    "plan": lambda: bl.plan(n=500, target=0.2, risk=0.05),
    "predict": lambda: bl.predict(MOONS, bl.Harmonic(), train=[0, 39]),
    "spectrum": lambda: bl.kernel_fixed_point(MOONS, m=[5, 10]),
    "local": lambda: bl.local_complexity("stumps", MOONS, m=5, splits=20),
    "connectivity": lambda: bl.connectivity(MOONS),
    "propagate": lambda: bl.propagate(MOONS, bl.Harmonic(), train=[0, 39]),
    "evaluate": lambda: bl.bounds.evaluate("serfling", m=10, u=10, train_risk=0),
}


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_has_every_format_and_is_a_table_in_a_notebook(name):
    result = RESULTS[name]()
    assert all(len(bl.table(result, format=f).splitlines()) > 1 for f in ("text", "html", "markdown", "latex", "csv"))
    assert "<table>" in result._repr_html_() and len(result._repr_html_()) < 100_000


def test_a_bound_is_typeset_in_a_notebook():
    assert bl.bounds.serfling.latex in bl.bounds.serfling._repr_latex_()
    assert r"$$L_u \leq" in bl.bounds.serfling._repr_html_()


def test_plot_takes_a_sweep_as_it_is_and_a_subclass_of_a_result():
    class Mine(bl.Run):
        pass

    assert bl.plot(bl.sweep(MOONS, bl.ERM(), m=[4, 10], splits=20)).get_ylabel() == "Mean test risk"
    assert bl.plot(Mine(**vars(RESULTS["simulate"]()))).get_xlabel() == "Risk"
    with pytest.raises(bl.InputError, match="plot draws"):
        bl.plot(Bracket())
