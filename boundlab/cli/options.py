"""Options that mean the same in every command, and the checks of their values that come before any work."""

import dataclasses
import functools
import inspect
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from boundlab.core import paths
from boundlab.core.errors import InputError

_OUTPUT_OPTIONS = ("out", "figure", "table", "bib")


def whole(text: str) -> int:
    """A size, written as 1000000 or as 1e6."""
    with suppress(ValueError):
        if float(text).is_integer():
            return int(float(text))
    raise typer.BadParameter(f"expected a whole number, such as 200 or 1e6; got {text!r}.")


def count_or_name(splits: str) -> int | str:
    try:
        return whole(splits)
    except typer.BadParameter:
        return splits


def numbers_or_word(text: str) -> Any:
    try:
        numbers = tuple(map(float, text.split(",")))
    except ValueError:
        return text
    return numbers if len(numbers) > 1 else numbers[0]


def size_option(meaning: str, *names: str) -> Any:
    return typer.Option(*names, help=meaning, parser=whole, metavar="N")


Labeled = Annotated[int | None, size_option("The number of labeled points.", "--m")]
Unlabeled = Annotated[int | None, size_option("The number of test points.", "--u")]
Delta = Annotated[float, "The failure probability."]
Seed = Annotated[int, "Fixes every random draw."]
Train = Annotated[str | None, "Learn only from this named split, or file of row numbers."]
Tried = Annotated[int, "How many models, settings or seeds are compared on the held-out labels."]
FitSize = Annotated[int | None, size_option("How many of the labels a hold-out fits on.  [default: half]")]
Uniform = Annotated[bool, "Affirm that the given split is a uniform draw."]


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass of options as one parameter. Typer sees its fields.

    A parameter whose annotation holds a help text, as in `Annotated[int, "How many."]`, is the option of its own name.
    No file that the command writes may be one that it reads, or another that it writes.
    """
    declared = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: p.annotation for name, p in declared.items() if dataclasses.is_dataclass(p.annotation)
    }
    flat = [
        _for_typer(field)
        for name, parameter in declared.items()
        for field in (inspect.signature(groups[name]).parameters.values() if name in groups else [parameter])
    ]

    @functools.wraps(command)
    def regrouped(**given: Any) -> None:
        _refuse_collisions(given)
        filled = {
            name: group(**{field.name: given.pop(field.name) for field in dataclasses.fields(group)})
            for name, group in groups.items()
        }
        command(**given, **filled)

    regrouped.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    regrouped.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return regrouped


def _for_typer(parameter: inspect.Parameter) -> inspect.Parameter:
    match get_args(parameter.annotation):
        case kind, str(meaning):
            parameter = parameter.replace(annotation=Annotated[kind, typer.Option(flag(parameter.name), help=meaning)])
    return parameter.replace(kind=parameter.KEYWORD_ONLY)


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def refuse_unused(options: Mapping[str, Any], purpose: str) -> None:
    """An option that would have no effect is an error, so that nobody believes that it had one."""
    if stray := [name for name, value in options.items() if value not in (None, "")]:
        raise InputError(f"{flag(stray[0])} is for {purpose}.")


def comma_separated(text: str) -> list[str]:
    """Split at the commas outside parentheses, so that a formula may hold min(a, b)."""
    items: list[str] = []
    for piece in text.split(","):
        if items and items[-1].count("(") > items[-1].count(")"):
            items[-1] += f",{piece}"
        else:
            items.append(piece)
    return [item.strip() for item in items if item.strip()]


def _refuse_collisions(options: Mapping[str, Any]) -> None:
    """Keep a command's outputs from replacing its inputs or each other."""
    outputs = {f"--{name}": options[name] for name in _OUTPUT_OPTIONS if options.get(name)}
    if "--figure" in outputs:
        outputs["the data of --figure"] = paths.data_beside(outputs["--figure"])

    inputs = _input_files(options)
    for output in outputs.values():
        if output.exists() and any(map(output.samefile, inputs)):
            raise InputError(f"An output must not replace an input, and {output} is both. Give it another name.")

    for (name, path), (other_name, other) in permutations(outputs.items(), 2):
        place, other_place = _place(path), _place(other)
        used_as_folder = place in other_place.parents and name != "--out"  # a run's folder may hold its figures
        if place == other_place or used_as_folder:
            raise InputError(
                f"Two outputs must not share a path, and {name} and {other_name} both need {path}. Rename one."
            )


def _input_files(options: Mapping[str, Any]) -> list[str]:
    values = [value for name, value in options.items() if name not in _OUTPUT_OPTIONS]
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    names = [os.path.expanduser(item) for item in items if isinstance(item, str | Path)]
    return [name for name in names if os.path.isfile(name)]


def _place(path: Path) -> Path:
    """The same for all names of one file, also on macOS and Windows, where case does not tell names apart."""
    return Path(str(paths.real(path)).casefold())


@dataclass(frozen=True)
class ClaimOptions:
    assumes: Annotated[str | None, "What a formula covers: 'fixed predictor', 'finite class', learner, ..."] = None
    sense: Annotated[str | None, "Whether a formula holds in probability or in expectation."] = None
    side: Annotated[str | None, "Whether a formula is an upper or a lower bound."] = None
