"""A stored number is reused only for the job that would give it again."""

import json
import os
import shutil
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest

import boundlab as bl
from tests.cases import DATA
from tests.simulation.helpers import POOL, nearest, same

# The edit changes nothing on the stored splits, so that only the source can give it away.
MODEL = "def fit(X, train, y):\n    return y[[0] * len(X)] if len(train) < {} else None\n"
LEARNERS = {
    "import in a function": "def learner(X, t, y):\n    from own.model import fit\n    return fit(X, t, y)",
    "import behind another": "def learner(X, t, y):\n    import own.outer\n    return own.outer.go(X, t, y)",
    "import by name": "def learner(X, t, y):\n    return importlib.import_module('own.model').fit(X, t, y)",
    "getattr": "from own import model\ndef learner(X, t, y):\n    return getattr(model, 'f' + 'it')(X, t, y)",
    "default": "from own import model\ndef learner(X, t, y, use=model):\n    return use.fit(X, t, y)",
}
SCRIPT = """
import importlib, sys
import boundlab as bl
{learner}
def attempt(splits):
    try:
        return len(bl.simulate(bl.moons(20), learner, m=4, splits=splits, out="run", jobs={jobs}))
    except bl.InputError as error:
        return error
for splits in {splits}:
    print(attempt(splits))
"""


def run_script(folder, learner, splits, jobs=1, path=()):
    (folder / "script.py").write_text(SCRIPT.format(learner=learner, splits=splits, jobs=jobs))
    search = os.pathsep.join([*map(str, path), str(folder), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONPATH": search}
    return subprocess.check_output([sys.executable, "script.py"], cwd=folder, env=environment, text=True).splitlines()


@pytest.mark.parametrize(("way", "jobs"), [*((way, 1) for way in LEARNERS), ("import by name", 2)])
def test_an_edit_to_a_users_module_is_noticed_however_it_is_reached(tmp_path, way, jobs):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/__init__.py").touch()
    (tmp_path / "own/outer.py").write_text("def go(*given):\n    from .model import fit\n    return fit(*given)")
    (tmp_path / "own/model.py").write_text(MODEL.format(100))
    assert run_script(tmp_path, LEARNERS[way], [6], jobs) == ["6"]
    (tmp_path / "own/model.py").write_text(MODEL.format(200))
    (refusal,) = run_script(tmp_path, LEARNERS[way], [9])
    assert "own.model was edited" in refusal or "has other code" in refusal
    if way == "import in a function":  # neither a comment nor the script's own settings count
        (tmp_path / "own/model.py").write_text("# tidied\n" + MODEL.format(100))
        assert run_script(tmp_path, LEARNERS[way], [9, 12]) == ["9", "12"]


@pytest.mark.parametrize("lookup", ["globals()[name]", "getattr(sys.modules[__name__], name)", "getattr(held, name)"])
def test_an_edit_to_a_function_that_is_looked_up_by_name_is_noticed(tmp_path, monkeypatch, lookup):
    def simulate(limit):
        monkeypatch.setitem(sys.modules, "notebook", module := types.ModuleType("notebook"))
        learner = f"import sys\ndef learner(X, t, y, name='fit'):\n    return {lookup}(X, t, y)"
        exec(MODEL.format(limit) + learner, vars(module))
        module.held = module
        return bl.simulate(POOL, module.learner, m=4, splits=5, out=tmp_path)

    assert same(simulate(100), simulate(100))
    with pytest.raises(bl.InputError, match="has other code"):
        simulate(200)


def test_an_edit_to_boundlab_itself_is_noticed(tmp_path):
    clone = tmp_path / "clone"
    shutil.copytree(Path(bl.__file__).parent, clone / "boundlab")
    assert run_script(tmp_path, "learner = bl.Eigenmap()", [6], path=[clone]) == ["6"]
    edited = clone / "boundlab/learners/spectral.py"
    edited.write_text(edited.read_text().replace("_SINGULAR = 1e-8", "_SINGULAR = 1e-9"))
    assert "boundlab's own code has changed" in run_script(tmp_path, "learner = bl.Eigenmap()", [6], path=[clone])[0]


@pytest.mark.parametrize("command", [bl.simulate, bl.check, bl.sweep])
def test_a_setting_that_the_learner_reads_is_caught_by_fitting_again(tmp_path, monkeypatch, command):
    def learner(X, train, y_train):
        return nearest(X, train, y_train if os.getenv("ORDER") == "kept" else y_train[::-1])

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    monkeypatch.setenv("ORDER", "kept")
    command(POOL, learner, m=8, splits=30, out=tmp_path)
    before = files()
    monkeypatch.setenv("ORDER", "reversed")
    with pytest.raises(bl.InputError, match="come out differently"):
        command(POOL, learner, m=8, splits=60, out=tmp_path)
    assert files() == before


def test_a_built_in_learner_is_not_tied_to_the_users_modules(tmp_path):
    bl.simulate(POOL, bl.NearestNeighbor(), m=4, splits=5, out=tmp_path)
    assert json.loads((tmp_path / "manifest.json").read_text())["modules"] is None


EDITS = {
    "verdict": ("result", lambda data: data["rows"][0].update(verdict="violated")),
    "violations": ("result", lambda data: data["rows"][0].update(violations=7)),
    "quantile": ("result", lambda data: data["rows"][0].update(quantile=0.01)),
    "route": ("result", lambda data: data["rows"][0].update(route="scenic")),
    "delta": ("result", lambda data: data.update(delta=0.5)),
    "no delta": ("result", lambda data: data.update(delta=float("nan"))),
    "fewer splits": ("result", lambda data: data.update(splits=10)),
    "no splits": ("result", lambda data: data.update(splits=0)),
    "measured": ("result", lambda data: data.update(measured=[])),
    "m": ("manifest", lambda data: data["settings"].update(m=5)),
    "m as text": ("manifest", lambda data: data["settings"].update(m="six")),
    "n": ("manifest", lambda data: data["settings"].update(n=13)),
    "fit size": ("manifest", lambda data: data["settings"].update(fit_size=2)),
    "sampling": ("manifest", lambda data: data["settings"].update(sampling="stratified")),
    "no names": ("manifest", lambda data: data.update(names={})),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("stored_format", [1, 2])
def test_report_refuses_a_manifest_or_a_result_that_was_edited(tmp_path, cli, stored_format, edit):
    if stored_format == 1:
        shutil.copytree(DATA / "run_format_1", tmp_path, dirs_exist_ok=True)
    else:
        bl.check(bl.moons(12, noise=1), nearest, m=6, splits=20, bounds="serfling", out=tmp_path)
    assert cli("report", tmp_path).code == 0
    name, change = EDITS[edit]
    change(data := json.loads((tmp_path / f"{name}.json").read_text()))
    (tmp_path / f"{name}.json").write_text(json.dumps(data))
    outcome = cli("report", tmp_path)
    assert (outcome.code, outcome.out) == (2, "")


def test_the_same_command_writes_an_edited_result_again(tmp_path):
    def check():
        return bl.check(POOL, nearest, m=6, splits=20, bounds="serfling", out=tmp_path)

    rows, result = check().rows, tmp_path / "result.json"
    result.write_text(result.read_text().replace('"splits": 20', '"splits": 2000'))
    assert check().rows == bl.load_run(tmp_path).rows == rows


@pytest.mark.parametrize("command", [bl.simulate, bl.sweep])
def test_chunks_swapped_for_those_of_another_run_are_refused(tmp_path, command):
    for name, seed in ("ours", 0), ("theirs", 1):
        command(POOL, nearest, m=5, splits=20, seed=seed, out=tmp_path / name)
    ours, theirs = (next((tmp_path / name).rglob("full-fit")) for name in ("ours", "theirs"))
    shutil.rmtree(ours)
    shutil.copytree(theirs, ours)
    with pytest.raises(bl.InputError, match="not drawn from the chunks"):
        bl.load_run(tmp_path / "ours")


def test_a_change_that_shows_only_on_the_hardest_splits_is_noticed(tmp_path):
    pool, setting = bl.Pool(np.arange(40.0), np.arange(40) // 20), tmp_path / "setting"

    def learner(X, train, y):
        return np.full(40, int(setting.read_text())) if train[0] == 7 else np.arange(40) // 20

    setting.write_text("0")
    run = bl.simulate(pool, learner, m=5, splits=200, out=tmp_path / "run")
    assert 0 < np.count_nonzero(run.test_errors) < 10 and not run.test_errors[np.linspace(0, 199, 6).astype(int)].any()
    setting.write_text("1")
    with pytest.raises(bl.InputError, match="come out differently"):
        bl.simulate(pool, learner, m=5, splits=200, out=tmp_path / "run")
