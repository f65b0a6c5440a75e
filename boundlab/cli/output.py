"""Results go to stdout, as text or JSON. Remarks go to stderr."""

import json
import math
from typing import Annotated, Any

import typer

from boundlab.core.result import Abridged
from boundlab.core.text import printable

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
InFull = Annotated[bool, typer.Option("--all", help="Print all the detail, and not just what was found.")]


def emit(result: Any, as_json: bool, in_full: bool = False) -> None:
    """Print a result that has `to_dict` and `__str__`."""
    if as_json:
        emit_json(result.to_dict())
    else:
        typer.echo(str(result.in_full() if in_full and isinstance(result, Abridged) else result))


def emit_json(data: Any) -> None:
    typer.echo(json.dumps(_plain(data), indent=2, allow_nan=False))


def remark(text: object) -> None:
    typer.echo(printable(text), err=True)


def _plain(data: Any) -> Any:
    """JSON has no arrays of NumPy's and no infinity: they become lists and null."""
    data = data.tolist() if hasattr(data, "tolist") else data
    if isinstance(data, dict):
        return {key: _plain(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_plain(item) for item in data]
    return None if isinstance(data, float) and not math.isfinite(data) else data
