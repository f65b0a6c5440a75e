import numpy as np
import pandas as pd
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
        ("split,y,prob_1,prob_2,prob_3 val,1,1,0,0 val,2,0,1,0 val,4,0,0,1 test,,1,0,0", "--score-classes"),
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


@pytest.mark.parametrize(
    ("columns", "classes"),
    [
        ("prob_1,prob_2,prob_3", [1, 2, 3]),
        ("score_10,score_11,score_15", [10, 11, 15]),
        ("logit_+1,logit_-1,logit_2", [1, -1, 2]),
        ("prob_dog,prob_cat,prob_ant", ["dog", "cat", "ant"]),
        ("proba.Cat,proba.St.Bernard,proba.ant", ["cat", "St-Bernard", "ant"]),
        ("dog_prob,cat_prob,ant_prob", ["dog", "cat", "ant"]),
        ("dog,cat,ant", ["dog", "cat", "ant"]),
    ],
)
def test_scores_are_matched_by_name_though_a_class_is_not_held_out(tmp_path, columns, classes):
    text = f"split,label,{columns} val,{classes[0]},0.8,0.1,0.1 val,{classes[1]},0.1,0.8,0.1 test,,0.1,0.1,0.8"
    assert read(tmp_path, text).predictions.tolist() == classes
    frame = pd.DataFrame(np.eye(3), columns=columns.split(","))
    assert bl.HeldOut(frame, [*classes[:2], None], held_out=[0, 1]).predictions.tolist() == classes


def test_scores_without_names_that_may_count_from_zero_or_one(tmp_path):
    y, splits = np.array([1, 2, np.nan]), {"val_mask": np.array([True, True, False])}
    with pytest.raises(bl.InputError, match="score_classes"):
        bl.HeldOut(np.eye(3), y, held_out=[0, 1])
    np.savez(tmp_path / "a.npz", logits=np.eye(3), y=y, **splits)
    assert bl.load_predictions(tmp_path / "a.npz", score_classes="2,1,3").predictions.tolist() == [2, 1, 3]
    with pytest.raises(bl.InputError, match="each of the 3 columns"):
        bl.load_predictions(tmp_path / "a.npz", score_classes=[1, 2])
    np.savez(tmp_path / "a.npz", logits=np.eye(3), y=y, classes=[1, 2, 7], **splits)
    savemat(tmp_path / "a.mat", {"logits": np.eye(3), "y": y, **splits})
    assert [bl.load_predictions(tmp_path / name).predictions[2] for name in ("a.npz", "a.mat")] == [7, 3]


def test_a_prediction_that_differs_from_its_label_in_case(tmp_path):
    text = "pred,label,split DOG,dog,val cat,cat,val cat,,test"
    with pytest.raises(bl.InputError, match="'DOG' and 'dog'.*--spelling loose"):
        read(tmp_path, text)
    assert [bl.certify(read(tmp_path, text, spelling=how)).held_out_errors for how in ("loose", "exact")] == [0, 1]


def test_labels_that_would_merge_as_numbers(tmp_path):
    given = read(tmp_path, "pred,label,split 1.1,1.1,val 1.1,1.10,val 2,,test", spelling="exact")
    assert bl.certify(given).held_out_errors == 1


def test_a_plain_file_of_predictions_and_partial_labels(tmp_path):
    given = read(tmp_path, "pred,label 1,1 0, 0,1 1,")
    assert (given.held_out.tolist(), given.test.tolist()) == ([0, 2], [1, 3])
    assert read(tmp_path, "id,pred,label a,1,1 b,0, c,0,1").held_out.tolist() == [0, 2]
    with pytest.raises(bl.InputError, match="never saw"):
        read(tmp_path, "phase,pred,label fit,1,1 later,0, check,0,1 fit,1,0")
    flawless = "pred,label 1,1 0, 0,0 1,"
    with pytest.raises(bl.InputError, match="fitted on them.*--held-out labeled"):
        read(tmp_path, flawless)
    assert read(tmp_path, flawless, held_out="labeled").held_out.tolist() == [0, 2]


SPLIT = np.random.default_rng(0).permutation(np.repeat(["train", "val", "test"], [40, 60, 80]))
TRUTH = np.random.default_rng(1).integers(2, size=180)
GUESS = np.where(np.arange(180) % 10, TRUTH, 1 - TRUTH)
MASKS = {"held_out": SPLIT == "val", "test": SPLIT == "test"}


@pytest.mark.parametrize(("classes", "marker"), [([0, 1], -1), ([1, 2], -1), ([0, 1], -100), ([-1, 1], 0)])
def test_a_marker_that_fills_the_test_rows_is_no_class(tmp_path, classes, marker):
    truth, guess, scores = np.take(classes, TRUTH), np.take(classes, GUESS), np.eye(2)[GUESS]
    y, masks = np.where(SPLIT == "test", marker, truth), {f"{name}_mask": name == SPLIT for name in set(SPLIT)}
    np.savez(tmp_path / "model.npz", logits=scores, y=y, **masks)
    pd.DataFrame({"split": SPLIT, "y": y, "pred": guess}).to_csv(tmp_path / "model.csv")
    right = bl.certify(bl.HeldOut(guess, truth, **MASKS))
    in_memory = [bl.HeldOut(predictions, y, **MASKS) for predictions in (guess, scores)]
    for given in (*in_memory, tmp_path / "model.npz", tmp_path / "model.csv"):
        found = bl.certify(given)
        assert found.max_errors == right.max_errors < 30 and np.array_equal(found.labels, guess)
    for source in ({"X": scores, "y": y, **masks}, pd.DataFrame({"a": scores[:, 0], "label": y, "split": SPLIT})):
        assert bl.load(source).classes.tolist() == classes
        assert len(bl.load(source, unlabeled="none").classes) == 3


def test_minus_one_stays_a_class_of_plus_minus_one_data():
    given = bl.HeldOut(2 * GUESS - 1, np.where(SPLIT == "test", -1, 2 * TRUTH - 1), **MASKS)
    assert given.classes.tolist() == [-1, 1]
    with pytest.raises(bl.InputError, match="All test rows have one label"):
        bl.certify(given)
    assert bl.HeldOut(np.ones(180), np.where(SPLIT == "test", -1, 1), **MASKS).classes.tolist() == [-1, 1]


def test_a_marker_that_the_masks_do_not_settle_is_named_as_the_cause():
    y = np.where(SPLIT == "test", -1, TRUTH)
    with pytest.raises(bl.InputError, match="-1 is on the test rows and on no others"):
        bl.HeldOut(np.eye(3)[GUESS], y, **MASKS)
    assert len(bl.HeldOut(np.eye(3)[GUESS], y, **MASKS, score_classes=[0, 1, 2]).classes) == 2
    assert len(bl.HeldOut(y, y, **MASKS).classes) == 3
    with pytest.raises(bl.InputError, match="such as -1 stands for no label"):
        bl.HeldOut(GUESS, y, held_out=SPLIT == "val")
    y[np.flatnonzero(SPLIT == "val")[0]] = -1
    with pytest.raises(bl.InputError, match="If -1 stands for no label"):
        bl.HeldOut(np.eye(2)[GUESS], y, **MASKS)
    with pytest.raises(bl.InputError, match="ambiguous"):
        bl.load(pd.DataFrame({"a": GUESS, "label": y, "split": SPLIT}))
