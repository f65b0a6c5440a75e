"""Options that mean the same in every command."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from boundlab.core.paths import keep_inputs

Labeled = Annotated[int | None, typer.Option("--m", help="The number of labeled points.")]
Unlabeled = Annotated[int | None, typer.Option("--u", help="The number of test points.")]
Delta = Annotated[float, typer.Option(help="The failure probability.")]
Seed = Annotated[int, typer.Option(help="Fixes every random draw.")]
FigurePath = Annotated[Path | None, typer.Option("--figure", help="Draw the result to a .pdf, .svg or .png file.")]


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass of options as one parameter. Typer sees its fields."""
    declared = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: p.annotation for name, p in declared.items() if dataclasses.is_dataclass(p.annotation)
    }
    flat = [
        field.replace(kind=field.KEYWORD_ONLY)
        for name, parameter in declared.items()
        for field in (inspect.signature(groups[name]).parameters.values() if name in groups else [parameter])
    ]

    @functools.wraps(command)
    def regrouped(**given: Any) -> None:
        keep_inputs(given.get("table"), [value for name, value in given.items() if name != "table"])
        filled = {
            name: group(**{field.name: given.pop(field.name) for field in dataclasses.fields(group)})
            for name, group in groups.items()
        }
        command(**given, **filled)

    regrouped.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    regrouped.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return regrouped


def comma_separated(text: str) -> list[str]:
    """Split at the commas outside parentheses, so that a formula may hold min(a, b)."""
    items: list[str] = []
    for piece in text.split(","):
        if items and items[-1].count("(") > items[-1].count(")"):
            items[-1] += f",{piece}"
        else:
            items.append(piece)
    return [item.strip() for item in items if item.strip()]
