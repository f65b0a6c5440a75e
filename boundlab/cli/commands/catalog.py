"""`boundlab list`, `show` and `bound`."""

from typing import Annotated, Any

import typer

import boundlab as bl
from boundlab.cli.options import Labeled, Unlabeled, size_option
from boundlab.cli.output import AsJson, emit, emit_json
from boundlab.cli.user_files import bound_named

_NAME_HELP = "A name from `boundlab list`, a number in the sources such as 61.1 or V.1, or file.py:name."


def list_(as_json: AsJson = False) -> None:
    """List the bounds."""
    bounds = bl.bounds.catalog().values()
    header = ["name", "status", "target", "assumes", "summary"]
    rows = [[getattr(bound, column) for column in header] for bound in bounds]
    if as_json:
        emit_json([dict(zip(header, row, strict=True)) for row in rows])
    else:
        typer.echo(bl.Table([bl.Column(title) for title in header], rows))


def show(words: Annotated[list[str], typer.Argument(metavar="NAME", help=_NAME_HELP)], as_json: AsJson = False) -> None:
    """Show a bound's statement, hypotheses, status, source and LaTeX.

    For a number in the sources, such as 61.3 or Theorem V.1, also show the functions and commands that run it.
    """
    name = " ".join(words)
    if bl.bounds.is_number(name):
        _show_numbered(name, as_json)
    elif len(words) > 1:
        raise bl.InputError(f"show takes one bound, got {len(words)} words: {name}. Put a formula in quotes.")
    else:
        emit(bl.bounds.get(bound_named(name)), as_json)


def _show_numbered(number: str, as_json: bool) -> None:
    item = bl.bounds.numbered(number)
    stated = bl.bounds.get(number) if item.bounds else None
    if as_json:
        emit_json((stated.to_dict() if stated else {}) | {"numbered": item.to_dict()})
    else:
        typer.echo(f"{stated}\n\n{item}" if stated else str(item))


def bound(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help=_NAME_HELP)],
    m: Labeled = None,
    u: Unlabeled = None,
    n: Annotated[int | None, size_option("The size of the pool, m + u, in place of one of those.", "--n")] = None,
    delta: Annotated[float | None, "The failure probability.  [default: 0.05]"] = None,
    train_risk: Annotated[float | None, "The mean loss on the labeled points."] = None,
    eps: Annotated[float | None, "Give the tail probability at this deviation."] = None,
    as_json: AsJson = False,
) -> None:
    """Compute one bound. Any other argument that `show` lists is an option too, as in --target pool.

    So is a quantity from which an argument follows: --vc-dim 3 gives log_labelings.
    """
    common = {"delta": delta, "m": m, "u": u, "n": n, "train_risk": train_risk, "eps": eps}
    arguments = {key: value for key, value in common.items() if value is not None} | _further_arguments(context.args)
    emit(bl.bounds.evaluate(bound_named(name), **arguments), as_json)


def _further_arguments(words: list[str]) -> dict[str, Any]:
    parts = [part for word in words for part in word.split("=", 1)]
    names, values = parts[::2], parts[1::2]
    if len(names) != len(values) or not all(name.startswith("--") for name in names):
        raise bl.InputError(f"Expected options of the form --name value, got: {' '.join(words)}")
    return {name[2:].replace("-", "_"): _number_or_word(value) for name, value in zip(names, values, strict=True)}


def _number_or_word(text: str) -> Any:
    try:
        return [float(part) for part in text.split(",")] if "," in text else float(text)
    except ValueError:
        return text
