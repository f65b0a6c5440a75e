"""The `boundlab` command. Modules here import nothing heavy until their command runs."""

import importlib
import logging
import sys
from typing import Annotated

import typer

import boundlab as bl
from boundlab.core.errors import InputError
from boundlab.core.text import printable

_IN_HELP_ORDER = (
    *("catalog", "compare", "refute", "audit", "spectrum"),  # the bounds themselves
    *("check", "calibrate", "sweep", "report"),  # learners on random splits
    *("predict", "certify", "plan", "graph"),  # one partly labeled pool
)

app = typer.Typer(
    help="Generalization bounds for transductive learning, computed and put to the test.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for module in _IN_HELP_ORDER:
    app.add_typer(importlib.import_module(f"boundlab.cli.commands.{module}").app)


@app.callback(invoke_without_command=True)
def _before_a_command(version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False) -> None:
    if version:
        typer.echo(f"boundlab {bl.__version__}")
        raise typer.Exit


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 when done, 1 when `refute` found a counterexample, and 2 on bad input."""
    logger = logging.getLogger("boundlab")
    if sys.stderr.isatty():
        logger.addHandler(logging.StreamHandler())
        logger.setLevel(logging.INFO)
    try:
        app(arguments, prog_name="boundlab")
    except (InputError, OSError, MemoryError) as error:
        typer.echo(f"Error: {printable(str(error) or 'Out of memory.')}", err=True)
        sys.exit(2)
