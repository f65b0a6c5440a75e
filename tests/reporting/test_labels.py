import pytest

import boundlab as bl
from boundlab.bounds.names import DISPLAY_NAMES
from boundlab.reporting.style import plain

POOL = bl.moons(200, noise=0.2)
MATH = bl.Latex(r"Ours, $\ell_1$ \citep{serfling1974}")


@bl.bound(assumes="fixed predictor")
def mine(*, train_risk, slack=0.3):
    return train_risk + slack


def checked(bounds, **options):
    return bl.check(POOL, bl.NearestNeighbor(), m=40, splits=400, bounds=bounds, **options)


def test_every_built_in_has_a_display_name_of_its_own():
    catalog = bl.bounds.catalog()
    assert DISPLAY_NAMES.keys() == catalog.keys() and len({bound.label for bound in catalog.values()}) == len(catalog)
    for bound in catalog.values():
        assert bound.builtin and ("refuted" in bound.label) == (bound.status == "refuted")
        assert "(1" not in bound.label or any(f"({source.year})" in bound.label for source in bound.sources)
        assert bound.assumes != "fixed predictor" or "G" not in bound.latex
    assert not mine.builtin and mine.label == "mine"


def test_one_bound_twice_is_kept_apart_also_when_stored(tmp_path):
    bounds = {MATH: (mine, {"slack": 0.9}), "/a/b_$1$": (mine, {"slack": 0.0}), "S": "serfling"}
    for report in (checked(bounds, out=tmp_path), bl.load_run(tmp_path)):
        assert report.verdict("/a/b_$1$") == "violated" != report.verdict(MATH)
        assert report[MATH].mean_bound - report["/a/b_$1$"].mean_bound == pytest.approx(0.9)
        assert report["S"] is report["serfling"]
        assert set(zip(report.to_frame().label, report.to_frame().builtin, strict=True)) == {
            (label, label == "S") for label in bounds
        }
        tabular = bl.table(report)
        assert f"\n{MATH} & " in tabular and "\n" + r"/a/b\_\$1\$ & " in tabular and "conjectured" not in tabular
        with pytest.raises(bl.InputError, match="more than once"):
            report["mine"]


def test_terminals_keep_code_names_and_papers_get_display_names():
    bounds = ["serfling", (mine, {"slack": 0.5}), {"Theirs": "hoeffding"}]
    for result in (checked(bounds), bl.compare(bounds, m=[100, 200])):
        assert all(name in str(result) for name in ("serfling", "mine:slack=0.5", "Theirs"))
        ax = bl.plot(result)
        drawn = " ".join(
            text.get_text() for text in (ax.get_legend().texts if ax.get_legend() else ax.get_yticklabels())
        )
        for shown in (bl.table(result), drawn):
            assert all(name in shown for name in ("Serfling (1974)", "mine, slack = 0.5 (conjectured", "Theirs"))
            assert "serfling" not in shown


def test_the_users_bound_is_bold_unless_something_is_found_against_it():
    def bold(result):
        return {line.split(" | ")[0][2:] for line in bl.table(result, format="markdown").splitlines() if "**" in line}

    for make in (checked, lambda bounds: bl.compare(bounds, m=[20], u=160)):
        assert bold(make({"Ours": (mine, {"slack": 0.25}), "H": "hoeffding"})) == {"Ours"}
        assert bold(make({"Ours": "train_risk + 0", "H": "hoeffding"})) == {"H"}


def test_a_proved_bound_that_is_handed_its_complexity_is_no_longer_proved():
    report = checked(
        [("pac_bayes", {"kl": 0}), ("pac_bayes", {"divergence": "dstar"}), ("growth_rate", {"constant": 2})]
    )
    assert [report[key].status for key in ("pac_bayes:kl=0", "pac_bayes:divergence=dstar")] == ["conjectured", "proved"]
    assert report["growth_rate"].route


@pytest.mark.parametrize(
    ("text", "drawn"),
    [
        (MATH, r"Ours, $\ell_1$ (Serfling, 1974)"),
        (bl.Latex(r"\citet{begin2014}~vs.\ \emph{us} \citep{a,b}"), "Bégin et al. (2014) vs. us [a, b]"),
        (bl.Latex("$x$") + " 5% of Rémi's_{$} ~", r"$x$ 5% of Rémi's_{\$} ~"),
        (bl.Latex(r"$\mymacro$"), r"\$\mymacro\$"),
        (r"$x$ \citet{a}", r"\$x\$ \citet{a}"),
    ],
)
def test_only_latex_keeps_its_math_in_a_figure(text, drawn):
    assert plain(text) == drawn


def test_a_legend_does_not_break_math(tmp_path):
    long = bl.Latex("A label that is far too long for one line of a narrow legend, $a + b + c + d + e + f + g$")
    ax = bl.plot(bl.compare({long: "serfling"}))
    assert any("$a + b + c + d + e + f + g$" in text.get_text() for text in ax.get_legend().texts)
    bl.save_figure(ax, tmp_path / "figure.pdf")


def test_a_citation_becomes_its_authors_or_its_key():
    label = bl.Latex(r"\textbf{Ours}, $\ell \le 1$, after \citet{serfling1974} and \citet{me}")
    assert plain(label) == r"Ours, $\ell \leq 1$, after Serfling (1974) and [me]"
