import re
from fractions import Fraction
from pathlib import Path

import pytest
import sympy

import boundlab as bl
from boundlab.auditing import items

ITEMS = items("chapter") | items("stlc")
m, u = sympy.symbols("m u", positive=True)
HALF = sympy.Rational(1, 2)

# For each claim that survives, a wrong variant that its check must reject.
WRONG = {
    "finite_population_factor": {"factor": (m + u) / (u + 1)},
    "growth_from_tail": {"size_factor": 1 / m},
    "growth_from_serfling": {"squared_cost": 3 * HALF},
    "slack_for_fixed_m": {"squared_slack": u / (m * (m + u))},
    "hat_loss": {"margin": 2},
    "hat_not_convex": {"margin": 0},
    "one_sided_solution": {"least_output": HALF},
    "energy": {"weight": 1},
    "harmonic_closed_form": {"sign": 1},
    "propagation_limit": {"max_sweeps": 20},
    "invertibility": {"quantifier": any},
    "mean_value": {"degree_power": 0.99},
    "random_walk": {"seed_class": 0},
    "normalized_energy": {"weight": 1},
    "spreading_closed_form": {"share_of_mu": 1},
    "shared_spectrum": {"power": 0.51},
    "spreading_contraction": {"rate": 0.8**2},
    "neumann_series": {"first_term": 1},
    "small_alpha_clamps": {"limit": HALF},
    "unreached_rows": {"link": 0.01},
    "class_mass_scores": {"masses": (0.69, 0.31)},
    "demo_accuracies": {"printed": ("1.000", "0.940")},
    "demo_distance": {"printed": "1.94e-06"},
    "swap_stationarity": {"extra_weight_on_one_split": 1},
    "log_sobolev": {"constant": 0.9},
    "auxiliary_process": {"multiple": Fraction(99, 100)},
    "concentration": {"share_of_deviation": 0.01},
    "rescaling": {"multiple": HALF},
    "peeling_sums": {"ratio": 9},
    "localization": {"squared_c_0": 218},
    "surrogate": {"factor": 3 * HALF},
    "three_events": {"events": 2},
    "binary_loss": {"labels": (-1, 1)},
    "vc_fixed_point": {"order": HALF},
    "head_and_tail": {"share": 0.9},
    "second_fixed_point": {"upper": 1.9},
    "second_fixed_point_of_kernels": {"upper": 3 * HALF},
    "zero_head": {"share": 0.99},
}
ERRATA = {
    "tail",
    "hat_shape",
    "small_alpha_is_harmonic",
    "euclidean_contraction",
    "maximum_contraction",
    "moons_not_separable",
    "demo_convergence",
    "class_mass_frequencies",
}


@pytest.fixture(scope="module")
def report():
    return bl.audit()


def test_exactly_the_errata_are_false_and_the_manual_lists_them(report):
    assert {finding.name for finding in report.errata} == ERRATA
    manual = (Path(__file__).parents[2] / "docs" / "errata.md").read_text()
    assert all(f"`{name}`" in manual for name in ERRATA)
    assert len(report.to_frame()) == len(ITEMS) == sum(report.counts.values())


def test_every_check_is_seen_to_give_both_answers():
    assert {name for name, item in ITEMS.items() if item.check} == WRONG.keys() | ERRATA


@pytest.mark.parametrize("name", WRONG)
def test_a_perturbed_claim_is_found_false(name):
    assert ITEMS[name].judge(**WRONG[name])[0] == "false"


def test_the_corrections_survive_the_same_checks(report):
    assert ITEMS["class_mass_frequencies"].judge(share=0.5)[0] == "not refuted"
    assert all(
        report[name].correction_result in ("holds", "not refuted") for name in ERRATA - {"class_mass_frequencies"}
    )


def test_the_evidence_has_the_known_figures(report):
    assert "9 counterexamples" in report["tail"].evidence
    assert all(figure in report["euclidean_contraction"].evidence for figure in ("0.98672", "0.99542"))
    assert all(figure in report["demo_convergence"].evidence for figure in ("2.6e-08", "1244"))
    assert "98 and 98" in report["class_mass_frequencies"].evidence


def test_a_loose_claim_has_no_method(report):
    assert all((finding.method is None) == (finding.result == "too loose to check") for finding in report)


def test_a_misspelled_finding_gets_a_suggestion():
    with pytest.raises(bl.InputError, match="hat_shape"):
        bl.audit("chapter", claims=["hat_shape"])["hat-shape"]


def test_a_false_claim_is_shown_only_with_ratios_that_break_it(cli):
    printed = " ".join(cli("audit", "chapter").out.split())
    ratios = re.findall(r"([\d.]+) times the claim", printed)
    assert ratios and min(map(float, ratios)) > 1


def test_the_printed_audit_explains_its_sources_and_its_results(report):
    printed = " ".join(str(report).split())
    assert printed.count("Source: ") == 2 and "proof step 2 (peeling), peeling_sums: holds" in printed
    assert "8 false: the check found a counterexample" in printed
