"""The public signatures, as they are written in the source."""

import inspect
import re
import sys

import boundlab as bl

INNER_WORKINGS = {"FiniteClass.members", "FiniteClass.coded", "FiniteClass.of"}


def signatures():
    """The name, the function or class, and the source text of each public annotation, by what it annotates."""
    for name in bl.__all__:
        public = getattr(bl, name)
        if inspect.isfunction(public):
            yield name, public, written(public)
        elif inspect.isclass(public) and public.__module__.startswith("boundlab"):
            fields = {key: str(kind) for key, kind in inspect.get_annotations(public).items() if key[0] != "_"}
            yield from ((f"{name}.{key}", public, {"return": kind}) for key, kind in fields.items())
            for key, member in vars(public).items():
                member = next((getattr(member, a) for a in ("fget", "func", "__func__") if hasattr(member, a)), member)
                if inspect.isfunction(member) and (key[0] != "_" or key in ("__init__", "__call__", "__getitem__")):
                    yield f"{name}.{key}", member, written(member)


def written(function):
    return {key: str(kind) for key, kind in inspect.get_annotations(function).items()}


def test_no_public_signature_says_any():
    vague = [
        f"{name}: {key}"
        for name, _, annotations in signatures()
        for key, kind in annotations.items()
        if kind == "typing.Any"
    ]
    assert not vague


def test_every_returned_type_is_public():
    public = {id(getattr(bl, name)) for name in bl.__all__}
    hidden = {
        f"{name}: {kind}"
        for name, _, annotations in signatures()
        for module, kind in re.findall(r"(boundlab[\w.]*)\.(\w+)", annotations.get("return", ""))
        if id(getattr(sys.modules[module], kind)) not in public and name not in INNER_WORKINGS
    }
    assert not hidden
