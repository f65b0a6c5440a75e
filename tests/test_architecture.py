import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

import boundlab as bl

PACKAGE = Path(bl.__file__).parent
UP_TO_SIMULATION = {"core", "bounds", "pools", "hypotheses", "learners", "storage", "simulation"}
COMMANDS = {"checking", "calibration", "comparison", "certification", "refutation", "auditing"}
MAY_IMPORT = {
    "core": set(),
    "bounds": {"core"},
    "pools": {"core"},
    "hypotheses": {"core", "pools"},
    "learners": {"core", "pools", "hypotheses"},
    "storage": {"core"},
    "simulation": {"core", "pools", "hypotheses", "learners", "storage"},
    "complexity": UP_TO_SIMULATION,
    **dict.fromkeys(sorted(COMMANDS), UP_TO_SIMULATION | {"complexity"} | COMMANDS),
    "reporting": UP_TO_SIMULATION | {"complexity"} | COMMANDS,
    "cli": {"public names", "core"},
}


def imported_folders(source):
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    own = [[*name.split("."), ""][1] for name in names if name.split(".")[0] == "boundlab"]
    return {folder if folder in MAY_IMPORT else "public names" for folder in own}


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_what_lies_below_it(folder):
    strays = {
        str(path.relative_to(PACKAGE)): found
        for path in (PACKAGE / folder).rglob("*.py")
        if (found := imported_folders(path.read_text()) - MAY_IMPORT[folder] - {folder})
    }
    assert not strays


def test_the_scan_sees_every_form_of_import():
    source = "import boundlab as bl\nfrom boundlab import bounds\ndef f():\n    from boundlab.pools.pool import Pool"
    assert imported_folders(source) == {"public names", "bounds", "pools"}


def import_graph(sources):
    """The modules that each one imports, inside functions and for type checking too."""
    graph = {}
    for module, source in sources.items():
        named = set()
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                named |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                submodules = [f"{node.module}.{alias.name}" for alias in node.names]
                named |= {name if name in sources else node.module for name in submodules}
        graph[module] = named & sources.keys()
    return graph


def package_sources():
    paths = (path.relative_to(PACKAGE.parent) for path in PACKAGE.rglob("*.py"))
    return {
        ".".join(path.with_suffix("").parts).removesuffix(".__init__"): (PACKAGE.parent / path).read_text()
        for path in paths
    }


def test_no_files_import_each_other_in_a_cycle():
    graph = import_graph(package_sources())
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(graph) > 100


def test_the_scan_finds_a_cycle_behind_a_late_import():
    graph = import_graph({"p.a": "from p import b", "p.b": "def f():\n    from p.a import x", "p": ""})
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(graph).prepare()


def test_the_commands_depend_on_each_other_one_way_only():
    uses = {
        folder: {each for path in (PACKAGE / folder).rglob("*.py") for each in imported_folders(path.read_text())}
        for folder in COMMANDS
    }
    order = graphlib.TopologicalSorter({folder: uses[folder] & COMMANDS - {folder} for folder in COMMANDS})
    assert set(order.static_order()) == COMMANDS


def test_experiments_use_public_names_only():
    scripts = list((Path(__file__).parents[1] / "experiments").glob("*.py"))
    assert scripts
    assert not [path.name for path in scripts if imported_folders(path.read_text()) - {"public names"}]


def test_every_public_name_loads():
    assert all(getattr(bl, name) is not None for name in bl.__all__)


@pytest.mark.parametrize(
    ("code", "allowed"),
    [
        ("import boundlab", set()),
        ("import boundlab.cli.main", set()),
        ("import boundlab.bounds as b; b.catalog()", {"numpy"}),
        (
            "import boundlab as b; b.predict, b.sweep, b.summarize, b.certify, b.plan, b.check",
            {"numpy", "scipy", "numba"},
        ),
    ],
)
def test_heavy_libraries_load_on_use(code, allowed):
    heavy = {"numpy", "scipy", "numba", "sympy", "pandas", "sklearn", "matplotlib", "joblib"}
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True)
    assert heavy & set(loaded.split()) <= allowed
