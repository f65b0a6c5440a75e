import numpy as np
import pytest
from scipy.io import savemat

import boundlab as bl
from tests.cases import CASES, DATA


@pytest.mark.parametrize("name", CASES["w04"]["input"]["files"])
def test_a_graph_network_is_certified_on_val_and_test_alone(name):
    cert, right = bl.certify(DATA / name), CASES["w04"]["right_answer"]
    assert (cert.m, cert.u, cert.held_out_errors) == (right["m"], right["u"], right["k"])
    assert cert.max_errors == right["max_test_errors"] and cert.bound == 5 / 24 and not cert.warnings
    truth = np.load(DATA / "w04_gnn.npz")["y"].ravel()
    assert np.sum(cert.labels[cert.test] != truth[cert.test]) == right["actual_test_errors"]


def test_matlab_rows_and_classes_count_from_one(tmp_path):
    scores = [[9, 0], [0, 9], [0, 9], [9, 0]]
    savemat(tmp_path / "a.mat", {"logits": scores, "y": [1, 2, 2, 1], "idx_val": [1, 2], "idx_test": [3, 4]})
    given = bl.load_predictions(tmp_path / "a.mat")
    assert given.predictions.tolist() == [1, 2, 2, 1] and given.test.tolist() == [2, 3]


def read(tmp_path, text, **options):
    (tmp_path / "p.csv").write_text(text.replace(" ", "\n"))
    return bl.load_predictions(tmp_path / "p.csv", **options)


def test_score_columns_follow_their_numbers(tmp_path):
    given = read(tmp_path, "split,label,prob_1,prob_0 val,cat,0.1,0.9 val,dog,0.8,0.2 test,,0.7,0.3")
    assert given.predictions.tolist() == ["cat", "dog", "dog"]


def test_labeled_rows_are_held_out_only_on_request_and_never_the_training_rows(tmp_path):
    text = "set,y,pred train,1,1 ,0,1 ,1,1 ,-1,0 train,-1,"
    with pytest.raises(bl.InputError, match="never saw"):
        read(tmp_path, text, unlabeled=-1)
    given = read(tmp_path, text, unlabeled=-1, held_out="labeled")
    assert (given.held_out.tolist(), given.test.tolist()) == ([1, 2], [3])
    with pytest.raises(bl.InputError, match="prove nothing"):
        read(tmp_path, text, unlabeled=-1, held_out="train")


def test_a_reference_is_scored_in_place_of_the_model(tmp_path):
    cert = bl.certify(read(tmp_path, "split,y,pred,early val,1,1,0 val,0,0,0 test,,1,0 test,,1,1", reference="early"))
    assert (cert.held_out_errors, cert.disagreements, cert.route) == (1, 1, "disagreement")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("split,y,x val,1,1 test,,0", "no predictions"),
        ("split,x,pred val,1,1 test,0,0", "no true labels"),
        ("split,y,pred,y_hat val,1,1,1 test,,0,1", "Choose one"),
        ("split,y,pred val,1,0.73 test,,0.2", "threshold"),
        ("split,y,pred val,cat,1 test,,0", "both numbers or both text"),
        ("split,y,pred val,1,1 test,,", "row 1 has none"),
        ("split,y,pred val,,1 val,1,1 test,,1", "labeled rows only"),
        ("split,y,pred val,1,1 val,0,1", "not empty"),
        ("val_mask,test_mask,y,pred 1,1,1,1 0,1,,1", "share no row"),
        ("split,y,prob_0,prob_2 val,1,0.5,0.5 test,,0.5,0.5", "without gaps"),
    ],
)
def test_bad_files(tmp_path, text, message):
    with pytest.raises(bl.InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        ([0, 1], "each of 3 rows"),
        ([[1, 0], [np.nan, 0], [0, 1]], "row 1 has none"),
        ([[1], [0, 1], [1]], "same number"),
    ],
)
def test_bad_arrays(predictions, message):
    with pytest.raises(bl.InputError, match=message):
        bl.HeldOut(predictions, [0, 1, None], held_out=[0, 1])
