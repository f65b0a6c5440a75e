"""Write the pages of the API into docs/api/: a page for each subpackage, with the public names that it defines."""

import ast
import inspect
import pkgutil
import re
from collections import defaultdict
from pathlib import Path

import type_aliases
from sphinx.application import Sphinx

import boundlab as bl

PACKAGE = Path(bl.__file__).parent
TITLES = {
    "bounds": "Defining and evaluating bounds",
    "refutation": "Refuting a claim",
    "comparison": "Comparing bounds",
    "checking": "Checking bounds against learners",
    "calibration": "Measuring a constant",
    "simulation": "Splits and simulations",
    "certification": "Certificates and plans",
    "complexity": "Complexities and fixed points",
    "learners": "Learners",
    "hypotheses": "Hypothesis classes",
    "pools": "Pools, kernels and graphs",
    "reporting": "Figures, tables and BibTeX",
    "auditing": "The audit of the sources",
    "core": "Results, counting and errors",
}
# Members that only boundlab's own tables and figures use.
NAMING = ["marked", "marked_label", "may_be_best", "paper_label", "other_claims", "sign"]
HIDDEN = {"Bound": NAMING, "Curve": NAMING, "Row": [*NAMING, *(vars(bl.Row).keys() - bl.Row.__annotations__)]}


def exports(path: Path) -> list[tuple[str, str]]:
    """The module and the name of each `from module import name as name` in a file."""
    imports = [node for node in ast.parse(path.read_text(encoding="utf-8")).body if isinstance(node, ast.ImportFrom)]
    return [(node.module, alias.name) for node in imports if node.module for alias in node.names if alias.asname]


def public_names() -> dict[str, list[str]]:
    """For each subpackage, its public names as they follow `boundlab.`."""
    names = defaultdict(list)
    for module, name in exports(PACKAGE / "__init__.pyi"):
        names[module.partition(".")[0]].append(name)
    for subpackage, file in (("bounds", "__init__.py"), ("reporting", "__init__.pyi")):
        names[subpackage] += [f"{subpackage}.{name}" for _, name in exports(PACKAGE / subpackage / file)]
    return names


def page(title: str, names: list[str]) -> str:
    """A table of the functions and classes, and then an entry for each name."""
    values = {name: pkgutil.resolve_name(f"boundlab.{name}") for name in sorted(names, key=str.lower)}
    functions = [name for name, value in values.items() if inspect.isroutine(value)]
    classes = [name for name, value in values.items() if inspect.isclass(value)]
    constants = [name for name, value in values.items() if isinstance(value, dict)]

    listed = "".join(f"   {name}\n" for name in functions + classes)
    parts = [f"{title}\n{'=' * len(title)}", ".. currentmodule:: boundlab"]
    parts.append(f".. autosummary::\n   :signatures: none\n\n{listed}")
    parts += [f".. autofunction:: boundlab::{name}" for name in functions]
    parts += [class_entry(name, values[name]) for name in classes]
    parts += [constant_entry(name, values[name]) for name in constants]
    return "\n\n".join(parts) + "\n"


def class_entry(name: str, value: type) -> str:
    """The class with its members, and with those of any base in boundlab that has no entry of its own."""
    listed = [base.__name__ for base in value.__mro__[1:] if not is_private_base(base)]
    options = [":members:", f":inherited-members: {', '.join(listed)}"]
    if any(base in bl.__all__ for base in listed):
        options.append(":show-inheritance:")
    if not re.search("Parameters|Attributes", value.__doc__ or ""):  # a result, whose fields are listed one by one
        options.append(":undoc-members:")
    if name in HIDDEN:
        options.append(f":exclude-members: {', '.join(HIDDEN[name])}")
    return "\n   ".join([f".. autoclass:: boundlab.{name}", *options])


def is_private_base(base: type) -> bool:
    return base.__module__.startswith("boundlab.") and getattr(bl, base.__name__, None) is not base


def name_public_bases(app: Sphinx, name: str, value: type, options: object, bases: list[type]) -> None:
    """Show `Harmonic` as a `Learner`, and not as the private class between them."""
    bases[:] = [base for base in value.__mro__[1:] if base.__name__ in bl.__all__][:1]


def constant_entry(name: str, value: dict) -> str:
    return f".. py:data:: {name}\n\n   A dict with the keys {', '.join(f'``{key}``' for key in value)}."


def write_pages(app: Sphinx) -> None:
    folder = Path(app.srcdir) / "api"
    folder.mkdir(exist_ok=True)
    for subpackage, names in public_names().items():
        (folder / f"{subpackage}.rst").write_text(page(TITLES[subpackage], names), encoding="utf-8")
    public = [pkgutil.resolve_name(f"boundlab.{name}") for names in public_names().values() for name in names]
    (folder / "types.rst").write_text(type_aliases.page(public), encoding="utf-8")


def list_pages(app: Sphinx, docname: str, source: list[str]) -> None:
    """End api.md with a table of contents that shows every public name."""
    if docname == "api":
        pages = "".join(f"api/{name}\n" for name in [*TITLES, "types"])
        source[0] += f"\n```{{toctree}}\n:maxdepth: 2\n:class: names\n\n{pages}```\n"


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", write_pages)
    app.connect("source-read", list_pages)
    app.connect("autodoc-process-bases", name_public_bases)
