"""Status 1 means "refuted", and nothing else."""

import os
import subprocess
import sys

import pytest

import boundlab as bl

COMMAND = [sys.executable, "-m", "boundlab"]


@pytest.mark.parametrize("error", [ZeroDivisionError("oops"), EOFError("oops"), SystemExit("oops"), SystemExit(1)])
def test_a_crash_shows_its_traceback_and_exits_with_3(cli, monkeypatch, error):
    def crash(*arguments, **options):
        raise error

    monkeypatch.setattr(bl, "refute", crash)
    outcome = cli("refute", "serfling")
    assert outcome.code == 3 and "Traceback" in outcome.err and f"{type(error).__name__}: {error}" in outcome.err


@pytest.mark.parametrize(("arguments", "status"), [(["list"], 141), (["--help"], 141), (["show", "nothing"], 2)])
def test_a_closed_pipe(arguments, status):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        assert subprocess.run([*COMMAND, *arguments], stdout=closed, stderr=closed).returncode == status


@pytest.mark.parametrize("encoding", ["latin-1", "cp1252"])
def test_standard_output_is_utf_8_in_any_locale(tmp_path, encoding):
    (pool := tmp_path / "pool.csv").write_text("x,label\n0.5,é\n1.5,\n5.5,猫\n6.5,\n", encoding="utf-8")
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    printed = subprocess.check_output([*COMMAND, "predict", pool, "--learner", "1nn"], env=environment)
    assert [line.split(",")[1] for line in printed.decode().splitlines()] == ["label", "é", "猫"]
