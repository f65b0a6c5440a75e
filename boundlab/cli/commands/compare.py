"""`boundlab compare`."""

import math
from typing import Annotated, Any

import typer

import boundlab as bl
from boundlab.cli.options import comma_separated
from boundlab.cli.output import AsJson, InFull, emit
from boundlab.cli.output_files import BibPath, FigureOptions, TablePath, write_bibliography, write_table
from boundlab.cli.user_files import bound_named, told_apart, with_settings


def _values(meaning: str, *names: str) -> Any:
    return typer.Option(*names, help=meaning, metavar="VALUES")


def compare(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="BOUND",
            help="Names from `boundlab list`, numbers such as 61.1, file.py:name, or pac_bayes:divergence=dstar.",
        ),
    ] = None,
    *,
    formula: Annotated[list[str] | None, "Your own bound, written as for `refute`. May repeat."] = None,
    m: Annotated[str | None, _values("The number of labeled points.", "--m")] = None,
    u: Annotated[str | None, _values("The number of test points.", "--u")] = None,
    n: Annotated[str | None, _values("The size of the pool.", "--n")] = None,
    share: Annotated[str | None, _values("The labeled share, m / n.  [default: 0.1]")] = None,
    m_over_u: Annotated[str | None, _values("In place of --share, the ratio m / u, such as 0.001:1000.")] = None,
    delta: Annotated[str, _values("The total failure probability of each bound.")] = "0.05",
    train_risk: Annotated[str | None, _values("The training risk.  [default: 0.05; 0 for realizable bounds]")] = None,
    vc_dim: Annotated[str | None, _values("Make every bound pay for a class of this VC dimension.")] = None,
    log_labelings: Annotated[str | None, _values("Make every bound pay for a class of G labelings. Give ln G.")] = None,
    constant: Annotated[str | None, _values("The constant to assume in bounds whose status is rate.")] = None,
    further: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUES", help="Any other argument, such as kl=5.")
    ] = None,
    target: Annotated[str, "The risk to bound: test or pool."] = "test",
    everything: InFull = False,
    as_json: AsJson = False,
    table: TablePath = None,
    bib: BibPath = None,
    figure_options: FigureOptions,
) -> None:
    """Set bounds beside each other and the exact limit.

    The one option with several values is swept, by default m. Give a list, 100,200,500, or a range, FIRST:LAST or
    FIRST:LAST:POINTS. A range is geometric if LAST is more than 20 times a positive FIRST, and else even.
    """

    texts = {"m": m, "u": u, "n": n, "share": share, "delta": delta, "train_risk": train_risk, "vc_dim": vc_dim}
    texts |= {"log_labelings": log_labelings, "constant": constant, "m_over_u": m_over_u}
    arguments = {name: _parsed(name, text) for name, text in texts.items() if text is not None}
    arguments = {"target": target} | arguments | _settings(further or [])
    specs = [with_settings(item) for name in names or [] for item in comma_separated(name)]
    bounds = told_apart([bound_named(name) for name, _ in specs], [name for name, _ in specs])
    chosen: list[Any] = [(bound, _settings(own)) for bound, (_, own) in zip(bounds, specs, strict=True)]
    result = bl.compare(chosen or None, also=map(bl.formula_bound, formula or []), **arguments)
    emit(result, as_json, everything)
    write_table(result, table)
    write_bibliography(result, bib)
    figure_options.write(result)


def _settings(items: list[str]) -> dict[str, Any]:
    settings = {}
    for item in items:
        name, _, text = item.partition("=")
        if not text or name in ("bounds", "also"):
            raise bl.InputError(f"A bound's argument is written NAME=VALUE, such as kl=5; got {item!r}.")
        name = name.replace("-", "_")
        settings[name] = text if text.isalpha() else _parsed(name, text)
    return settings


def _parsed(name: str, text: str) -> Any:
    """A number or a list of them. `compare` reads a range itself."""
    if ":" in text:
        return text
    try:
        numbers = [float(part) for part in comma_separated(text)]
    except ValueError:
        numbers = []
    if not numbers or not all(map(math.isfinite, numbers)):
        raise bl.InputError(f"{name} must be a number, a list such as 1,2,5 or a range such as 1:5; got {text!r}.")
    return numbers if len(numbers) > 1 else int(numbers[0]) if numbers[0].is_integer() else numbers[0]
