"""`boundlab plan`."""

from typing import Annotated

import typer

import boundlab as bl
from boundlab.cli.options import Delta, Tried, size_option, with_option_groups
from boundlab.cli.output import AsJson, emit
from boundlab.cli.output_files import FigureOptions

app = typer.Typer()


@app.command()
@with_option_groups
def plan(
    *,
    n: Annotated[int, size_option("The size of the pool.", "--n")],
    target: Annotated[float, typer.Option(help="The test risk to certify.")],
    risk: Annotated[float, typer.Option(help="The share of rows that you expect the predictor to get wrong.")],
    probability: Annotated[float, typer.Option(help="The wanted chance of getting that certificate.")] = 0.9,
    delta: Delta = 0.05,
    tried: Tried = 1,
    fit_size: Annotated[int, size_option("How many of the labels go to fitting the predictor.")] = 0,
    as_json: AsJson = False,
    figure_options: FigureOptions,
) -> None:
    """Find the number of labels that certifies a target risk."""
    found = bl.plan(n=n, target=target, risk=risk, probability=probability, delta=delta, tried=tried, fit_size=fit_size)
    emit(found, as_json)
    figure_options.write(found)
