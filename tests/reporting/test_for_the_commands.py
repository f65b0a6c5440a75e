import pandas as pd

import boundlab as bl


def test_csv_defuses_a_formula_and_leaves_signed_numbers():
    text = bl.reporting.csv_text(pd.DataFrame({"label": ["=1+1", "-1", "+1"]}))
    assert text.split() == ["label", "'=1+1", "-1", "+1"]


def test_the_plane_of_a_pool_is_its_two_features():
    assert bl.reporting.plane(bl.moons(10)).shape == (10, 2)


def test_a_width_is_that_of_its_venue_in_any_letter_case():
    assert bl.reporting.width_in_inches("icml", "column") == 3.25
    assert bl.reporting.width_in_inches("NeurIPS", "half") == 2.625


def test_a_written_prediction_has_the_ids_of_its_rows():
    pool = bl.Pool([[0.0], [1.0], [5.0]], ["a", None, "b"], ids=["x", "y", "z"])
    assert bl.reporting.written_frame(bl.predict(pool, bl.NearestNeighbor()))["id"].tolist() == ["y"]


def test_a_record_has_each_predicted_row():
    prediction = bl.predict(bl.Pool([[0.0], [1.0], [5.0]], ["a", None, "b"]), bl.NearestNeighbor())
    assert bl.reporting.prediction_record(prediction)["predictions"] == [{"row": 1, "label": "a", "flag": ""}]


def test_bounds_are_read_as_names_pairs_and_labels():
    found = bl.bounds.resolve(["serfling", ("pac_bayes", {"divergence": "dstar"}), {"Exact": "pac_mdl"}])
    assert [bound.label for bound in found] == ["Serfling (1974)", "Bégin et al. (2014), divergence = dstar", "Exact"]
