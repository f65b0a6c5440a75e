import boundlab as bl
from boundlab.simulation import workers

POOL = ("wine", "--learner", "1nn")


def test_report_repeats_what_check_wrote_without_simulating(cli, tmp_path, monkeypatch):
    def files(stem):
        kinds = {"--figure": "pdf", "--table": "tex", "--bib": "bib"}
        return [word for option, suffix in kinds.items() for word in (option, tmp_path / f"{stem}.{suffix}")]

    checked = cli("check", *POOL, "--m", 30, "--splits", 200, "--out", tmp_path / "run", *files("check"))
    monkeypatch.delattr(workers, "_measure_range")
    reported = cli("report", tmp_path / "run", *files("report"))
    assert (reported.code, reported.out) == (0, checked.out)
    for suffix in ("pdf", "tex", "bib", "plot-data.csv"):
        assert (tmp_path / f"report.{suffix}").read_bytes() == (tmp_path / f"check.{suffix}").read_bytes()


def test_report_takes_a_plain_simulation(cli, tmp_path):
    run = bl.simulate(bl.load("wine"), bl.NearestNeighbor(), m=9, splits=40, out=tmp_path / "run")
    outcome = cli(
        "report", tmp_path / "run", "--json", "--figure", tmp_path / "run.png", "--table", tmp_path / "run.csv"
    )
    assert outcome.json()["mean_test_risk"] == run.test_risk.mean()
    assert len((tmp_path / "run.csv").read_text().splitlines()) == 41 and (tmp_path / "run.png").exists()


def test_report_refuses_a_folder_without_a_run(cli, tmp_path):
    outcome = cli("report", tmp_path)
    assert outcome.code == 2 and "not a stored run" in outcome.err


def test_replay_matches_the_record_and_refuses_another_pool(cli, tmp_path):
    cli("check", *POOL, "--m", 30, "--splits", 50, "--bounds", "serfling", "--out", tmp_path)
    found = cli("replay", tmp_path, *POOL, "--split", 41, "--holdout", "--json").json()
    assert found["matches"] and len(found["wrong"]) == bl.load_run(tmp_path).runs["hold-out"].test_errors[41]
    assert "Split 41, as recorded" in cli("replay", tmp_path, *POOL, "--split", 41).out
    refused = cli("replay", tmp_path, *POOL, "--classes", "0,1", "--split", 41)
    assert refused.code == 2 and "pool wine has other" in refused.err
