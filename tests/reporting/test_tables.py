import csv
import io
import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import boundlab as bl
from boundlab.checking.verdicts import Verdict
from boundlab.reporting.tables import csv_text

NAMES = ["a_b", "5% & $x$", "[1]", "*", r"\input{x} #~^", "<|>", 'é σ "`', "--C"]


def markdown_rows(source, **options):
    lines = bl.table(source, format="markdown", **options).splitlines()
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines[2:]]


def bold(source):
    return [row[0] for row in markdown_rows(source) if "**" in "".join(row)]


def test_awkward_names_compile_and_read_back(typeset, report_of):
    frame = pd.DataFrame({"a_b & 5% $": NAMES, "x": [-1.5, 1e-9, 1e9, np.inf, np.nan, 0, 1, 2]})
    own = report_of(*({"name": name} for name in NAMES))
    text = typeset("\n\n".join([bl.table(frame, bounds=["x"]), bl.table(own), bl.table({NAMES[1]: own})]))
    assert [text.count(name) for name in ("5% & $x$", "[1]", r"\input{x}", "--C")] == [4, 3, 3, 3]


def test_the_compiler_rejects_a_name_that_is_not_escaped(typeset):
    with pytest.raises(AssertionError, match="Missing"):
        typeset(bl.table(pd.DataFrame({"name": ["a_b"]})).replace(r"\_", "_"))


def test_latex_is_a_bare_booktabs_tabular():
    frame = pd.DataFrame(
        {"m": [10, 20], "a": [0.1231, 1.0], "b": [0.2, np.nan]}, index=pd.Index(["x", "y"], name="pool")
    )
    assert bl.table(frame, bounds=["a", "b"]).splitlines() == [
        r"\begin{tabular}{lrrr}",
        r"\toprule",
        r"pool & m & a & b \\",
        r"\midrule",
        r"x & 10 & \textbf{0.124} & 0.200 \\",
        r"y & 20 & \textit{vacuous} & n/a \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


@given(value=st.floats(1e-300, 1e300), digits=st.integers(1, 15))
def test_a_bound_is_rounded_up_and_by_less_than_its_last_digit(value, digits):
    [[text]] = markdown_rows(pd.DataFrame({"serfling": [value]}), digits=digits)
    last_digit = Fraction(10) ** (int(text.partition("e")[2]) + 1 - digits if "e" in text else -digits)
    noise = Fraction(value) / 10**14
    assert -noise <= Fraction(text) - Fraction(value) < last_digit + noise


def test_other_numbers_are_rounded_to_the_nearest():
    assert markdown_rows(pd.DataFrame({"accuracy": [0.9381], "mean_bound": [0.9381]})) == [["0.938", "0.939"]]


@pytest.mark.parametrize(
    "flaw",
    [
        {"status": "refuted"},
        {"status": "conjectured"},
        {"verdict": Verdict.VIOLATED},
        {"verdict": Verdict.VACUOUS, "trivial_share": 1.0},
        {"verdict": Verdict.NONE},
        {"covered_share": 0.5},
    ],
)
def test_a_flawed_entry_is_never_bold(report_of, flaw):
    rows = {"name": "low", "mean_bound": 0.1}, {"name": "mid", "mean_bound": 0.2}, {"name": "top", "mean_bound": 0.3}
    assert bold(report_of(*rows)) == ["low"]
    assert bold(report_of(rows[0] | flaw, *rows[1:])) == ["mid"]


@pytest.mark.parametrize("other", [{"predictor": "another fit"}, {"target": "pool_risk"}])
def test_entries_compete_only_about_the_same_predictor_and_target(report_of, other):
    assert bold(report_of({"name": "a", "mean_bound": 0.1}, {"name": "b", "mean_bound": 0.2} | other)) == ["a", "b"]


def test_a_refuted_column_of_a_frame_is_never_bold():
    frame = pd.DataFrame({"hoeffding_fpc": [0.1], "serfling": [0.2]})
    assert markdown_rows(frame, bounds=list(frame)) == [["0.100", "**0.200**"]]


def test_a_report_marks_vacuous_and_not_applicable_differently(report, report_of):
    assert ["STLC kernel", "not applicable", *["n/a"] * 4] in markdown_rows(report)
    assert markdown_rows(report_of({"mean_bound": 17.0, "trivial_share": 1.0}))[1][3] == "*vacuous*"


def test_a_long_list_of_untested_bounds_is_counted(report_of):
    untested = {"route": None, "quantile": None, "mean_bound": None, "verdict": Verdict.NOT_APPLICABLE}
    assert markdown_rows(report_of({}, *[untested] * 30))[3:] == [["30 of the bounds", "not applicable", *["n/a"] * 4]]


def test_several_reports_get_a_column_each(report_of):
    first = report_of({"name": "a", "mean_bound": 0.1}, {"name": "b", "mean_bound": 0.2})
    second = report_of({"name": "b", "mean_bound": 0.3}, {"name": "c", "mean_bound": 0.01, "verdict": Verdict.VIOLATED})
    reports = {"first": first, "second": second}
    assert markdown_rows(reports)[1:4] == [
        ["a", "**0.100**", "n/a"],
        ["b", "0.200", "**0.300**"],
        ["c", "n/a", "0.010 (violated)"],
    ]
    tidy = pd.read_csv(io.StringIO(bl.table(reports, format="csv")))
    assert tidy[["report", "mean_bound"]].to_numpy().tolist()[1:3] == [["first", 0.2], ["second", 0.3]]


def test_a_comparison_ranks_proved_bounds_and_not_the_exact_limit():
    comparison = bl.compare(["hoeffding_fpc", "hoeffding", "serfling"], m=[1, 100], u=400, train_risk=0)
    rows = markdown_rows(comparison)
    assert rows[2] == ["Serfling (1974)", "*vacuous*", "**0.138**"]  # 1.25 sqrt(401 ln 20 / 10^5) = 0.13700...
    assert len(rows) == 4 and bold(comparison) == ["Serfling (1974)"]


def test_a_long_comparison_has_a_row_for_each_point_and_gaps_where_a_bound_does_not_apply():
    rows = markdown_rows(bl.compare(["stlc_vc"], m=range(100, 900, 100), u=400, vc_dim=2))
    assert [row[:2] for row in rows[3:5]] == [["400", "*vacuous*"], ["500", "n/a"]] and len(rows) == 8


def test_markdown_keeps_text_as_text():
    assert markdown_rows(pd.DataFrame({"name": ["a|b\n<i>*c*"]})) == [[r"a\|b\\n\<i\>\*c\*"]]


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_csv_defuses_formulas_and_leaves_numbers(dtype):
    formulas = ["=1+1", "+A1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", " =1", "-1\n"]
    harmless = ["-1", "+1", "-1.5e-3", "+", "-", "a=b", "x\r=1", 'a,"b"']
    frame = pd.DataFrame({"=name": pd.Series(formulas + harmless, dtype=dtype), "number": -1})
    rows = list(csv.reader(io.StringIO(csv_text(frame), newline="")))
    assert rows == [["'=name", "number"], *([text, "-1"] for text in [*("'" + f for f in formulas), *harmless])]
    assert frame["=name"].tolist() == formulas + harmless


def test_csv_keeps_a_meaningful_index_and_every_digit():
    assert csv_text(pd.DataFrame({"x": [1 / 3]}, index=["=a"])) == f"index,x\n'=a,{1 / 3!r}\n"
    assert csv_text(pd.DataFrame({"x": [[1], "=b"]}, index=[4, 7])) == "x\n[1]\n'=b\n"


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (pd.DataFrame({"a": [1]}), {"format": "word"}, "latex, markdown, html, text, csv"),
        (pd.DataFrame({"a": [1]}), {"digits": 0}, "digits"),
        (pd.DataFrame({"a": [1]}), {"digits": 40}, "at most 15"),
        (pd.DataFrame({"a": [1], "text": ["x"]}), {"bounds": ["text"]}, "one of a; got 'text'"),
        ([1, 2], {}, "got list"),
    ],
)
def test_bad_input_is_refused(source, options, message):
    with pytest.raises(bl.InputError, match=message):
        bl.table(source, **options)


def test_a_sweep_keeps_its_settings_exact_and_rounds_intervals_outward(typeset):
    risks = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]  # 0.4 +- 0.19979, by Student's t
    runs = pd.DataFrame({"learner": "a", "sigma": 0.0012, "split": range(7), "test_risk": risks, "sampling": "sampled"})
    runs = runs.assign(baseline="b", baseline_risk=0.5)
    summary = bl.summarize(pd.concat([runs, runs.assign(sigma=0.0014)]))
    assert [row[1] for row in markdown_rows(summary)] == ["0.0012", "0.0014"]
    assert "$[-0.300, 0.100]$" in bl.table(summary) and "0.0014" in typeset(bl.table(summary))


def test_a_calibration_fits_a_column_and_its_constants_are_rounded_up():
    found = bl.calibrate("train_risk + constant/sqrt(m)", [bl.moons(60)], bl.NearestNeighbor(), m=[6, 12], splits=200)
    heading, *rows = markdown_rows(found)
    assert len(heading) == 5
    for row, point in zip(rows, found.points, strict=True):
        assert int(row[0]) == point.m and 0 <= float(row[1]) - point.constant < 0.001


def test_the_member_nearest_to_failing_shows_its_margin_and_is_never_bold(report_of):
    assert markdown_rows(report_of({"margin": 0.0567}))[1][3:5] == ["margin 0.056", "n/a"]


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_bounds_are_rounded_up_and_compete_under_several_levels_of_columns(order):
    values = {"risk": [0.0611, 0.0411], "bound": [0.1731, 0.1231], "ours": [0.1611, 0.1411]}
    frame = pd.DataFrame({"learner": "a", "m": [10, 20], **values}).pivot_table(index="learner", columns="m")
    frame = frame.reorder_levels(order, axis=1)
    assert bl.table(frame, format="text").split()[-6:] == ["0.174", "0.124", "0.161", "0.141", "0.061", "0.041"]
    line = bl.table(frame, format="markdown", bounds=["bound", "ours"]).splitlines()[-1]
    assert line == "| a | 0.174 | **0.124** | **0.162** | 0.142 | 0.061 | 0.041 |"
