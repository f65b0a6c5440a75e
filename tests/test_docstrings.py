"""Public functions and classes have valid numpydoc docstrings. A method may have one without sections."""

import doctest
import functools
import inspect
import re

import pytest

import boundlab as bl

NumpyDocString = pytest.importorskip("numpydoc.docscrape").NumpyDocString
validate = pytest.importorskip("numpydoc.validate").validate

IGNORED = {
    "GL01",  # the summary starts on the line of the quotes, as in PEP 257 and SciPy
    "ES01",  # a summary that says it all needs no second paragraph
    "SA01",  # the manual says which functions go together
}
# What a constructor takes is tested below, since results list it under Attributes. A result or a base class has its
# example in the function that returns or takes it.
IGNORED_FOR_A_CLASS = IGNORED | {"PR01", "EX01"}
IGNORED_FOR_A_METHOD = IGNORED | {"EX01"}
IGNORED_WITHOUT_SECTIONS = IGNORED_FOR_A_METHOD | {"SS05", "PR01", "RT01", "YD01"}
# The commands call these, and no page asks a user to. Like methods, they may have a docstring without sections.
FOR_THE_COMMANDS = {
    *(f"boundlab.reporting.{name}" for name in ("csv_text", "plane", "prediction_record", "width_in_inches")),
    *("boundlab.reporting.written_frame", "boundlab.bounds.resolve", "boundlab.holds_eigenvalues"),
    *("boundlab.bounds.is_formula", "boundlab.bounds.is_number"),
}


def public(is_wanted):
    found = {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in (bl, bl.bounds, bl.reporting)
        for name in dir(module)
        if not name.startswith("_")
    }
    return {name: value for name, value in found.items() if is_wanted(value)}


def function_of(member):
    if isinstance(member, property):
        return member.fget
    if isinstance(member, functools.cached_property):
        return member.func
    return getattr(member, "__func__", member)


def members_of(classes):
    """Methods and properties by their full names. An override without a docstring has that of its base."""
    found = {}
    for kind in {base for each in classes for base in each.__mro__ if base.__module__.startswith("boundlab.")}:
        for name, member in vars(kind).items():
            function = function_of(member)
            if name.startswith("_") or not inspect.isfunction(function):
                continue
            if function.__doc__ or not any(name in vars(base) for base in kind.__mro__[1:]):
                found[f"{kind.__module__}.{kind.__name__}.{name}"] = function
    return dict(sorted(found.items()))


FUNCTIONS = public(inspect.isroutine)
CLASSES = public(inspect.isclass)
MEMBERS = members_of(CLASSES.values())


def faults(name, ignored):
    return [(code, message) for code, message in validate(name)["errors"] if code not in ignored]


def undescribed(kind):
    """What a user makes the class from, and yet is under neither Parameters nor Attributes, here or in a base.

    A result or an enumeration describes its fields where it declares them, unless their names say it all.
    """
    bases = [base for base in kind.__mro__[1:] if base.__module__.startswith("boundlab.")]
    sections = [NumpyDocString(inspect.getdoc(each)) for each in (kind, *bases)]
    entries = [entry for each in sections for entry in (*each["Parameters"], *each["Attributes"]) if entry.desc]
    described = {name for entry in entries for name in entry.name.split(", ")}
    describes_its_fields = re.search(r'^    \w.*\n    r?"""', inspect.getsource(kind), re.MULTILINE)
    if issubclass(kind, str | Exception) or (describes_its_fields and "Parameters" not in kind.__doc__):
        return set()
    return {name for name in inspect.signature(kind).parameters if not name.startswith("_")} - described


def test_every_public_name_is_documented():
    found = {
        name: faults(name, IGNORED_WITHOUT_SECTIONS if name in FOR_THE_COMMANDS else IGNORED) for name in FUNCTIONS
    }
    found |= {name: [*faults(name, IGNORED_FOR_A_CLASS), *undescribed(kind)] for name, kind in CLASSES.items()}
    for name, member in MEMBERS.items():
        has_sections = "Parameters\n" in (member.__doc__ or "")
        found[name] = faults(name, IGNORED_FOR_A_METHOD if has_sections else IGNORED_WITHOUT_SECTIONS)
    assert len(found) > 300 and not {name: each for name, each in found.items() if each}


def test_each_example_imports_boundlab_as_a_reader_must():
    """A doctest sees the names of its own module, so it can pass and still fail when it is copied."""
    for name, value in (FUNCTIONS | CLASSES | MEMBERS).items():
        code = "".join(example.source for example in doctest.DocTestParser().get_examples(value.__doc__ or ""))
        assert not code or re.search(r"^import boundlab as bl$", code, re.MULTILINE), name


class HalfDescribed:
    """Describe m and not u.

    Parameters
    ----------
    m : int
        The number of labeled points.
    """

    def __init__(self, m, u):
        pass


def test_an_undescribed_parameter_is_found(monkeypatch):
    assert undescribed(HalfDescribed) == {"u"}
    monkeypatch.setattr(bl.plan, "__doc__", re.sub(r"tried : int.*\n.*\n *", "", bl.plan.__doc__))
    assert [code for code, _ in faults("boundlab.plan", IGNORED)] == ["PR01"]
