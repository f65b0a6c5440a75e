def test_a_counterexample_exits_with_one(cli):
    outcome = cli("refute", "hoeffding_fpc", "--max-n", 12, "--json")
    found = outcome.json()
    assert (outcome.code, found["refuted"], len(found["counterexamples"])) == (1, True, 9)
    expected = {"n": 6, "m": 3, "ones": 3, "probability": 0.05, "probability_exact": "1/20"}
    assert found["counterexamples"][-1].items() >= expected.items()
    assert found["real_valued_counterexamples"] and "assert probability > claimed" in found["script"]


def test_side_conditions_can_save_a_claim(cli):
    claim = ("refute", "train_risk + 2*sqrt(ln(1/delta)/(2*m))", "--max-n", 20, "--small-n", 4, "--sparse-n", 200)
    refuted, saved = cli(*claim), cli(*claim, "--where", "u >= m")
    assert refuted.code == 1 and "multiply the slack" in refuted.out
    assert saved.code == 0 and "not refuted up to n = 20" in saved.out


def test_bad_input_is_one_message(cli):
    outcome = cli("refute", "exp(-2*m*x^2)")
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)


def test_audit(cli):
    found = cli("audit", "--claim", "hat_loss", "--claim", "hat_shape", "--json").json()["claims"]
    assert [(claim["method"], claim["result"]) for claim in found] == [("symbolic", "holds"), ("exact", "false")]
    assert "8/7" in cli("audit", "stlc", "--claim", "peeling_sums").out
    assert cli("audit", "textbook").code == 2
