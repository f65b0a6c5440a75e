"""The `boundlab` command. Modules here import nothing heavy until their command runs."""

import atexit
import gc
import io
import logging
import sys
import traceback
from contextlib import suppress
from typing import Annotated, NoReturn

import typer

import boundlab as bl
from boundlab.cli.commands import bounds, one_pool, runs
from boundlab.cli.options import with_option_groups
from boundlab.cli.user_files import for_one_command
from boundlab.core.errors import InputError
from boundlab.core.text import printable

_BAD_INPUT, _CRASH = 2, 3
_CLOSED_PIPE = 141  # as a shell reports a program that SIGPIPE ended

_IN_HELP_ORDER = (
    *(bounds.list_, bounds.show, bounds.bound, bounds.compare, bounds.refute, bounds.audit, bounds.spectrum),
    *(runs.check, runs.calibrate, runs.sweep, runs.report, runs.replay),
    *(one_pool.predict, one_pool.certify, one_pool.plan, one_pool.graph),
)

app = typer.Typer(
    help="Generalization bounds for transductive learning, computed and put to the test.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in _IN_HELP_ORDER:
    any_option = {"allow_extra_args": True, "ignore_unknown_options": True} if command is bounds.bound else None
    app.command(command.__name__.removesuffix("_"), context_settings=any_option)(with_option_groups(command))


@app.callback(invoke_without_command=True)
def _before_a_command(version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False) -> None:
    if version:
        typer.echo(f"boundlab {bl.__version__}")
        raise typer.Exit


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 when done, 1 when `refute` found a counterexample, 2 on bad input and 3 on a crash."""
    if arguments is None:  # the process is ours: the libraries that it imports make many objects, and no garbage
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        _log_to_terminal()
        with for_one_command():
            app(arguments, prog_name="boundlab")
    except SystemExit as stop:
        # Typer and Rich also exit with 1 on a closed pipe or an EOFError, and so may a user's learner.
        if isinstance(stop.__context__, BrokenPipeError):
            sys.exit(_CLOSED_PIPE)
        if isinstance(stop.__context__, typer.Exit) or stop.code == _BAD_INPUT:
            raise
        _fail(_CRASH, traceback.format_exc())
    except (InputError, OSError, MemoryError) as error:
        _fail(_BAD_INPUT, f"Error: {printable(str(error) or 'Out of memory.')}")
    except Exception:
        _fail(_CRASH, traceback.format_exc())


def _log_to_terminal() -> None:
    if sys.stderr and sys.stderr.isatty():
        logger = logging.getLogger("boundlab")
        logger.addHandler(logging.StreamHandler())
        logger.setLevel(logging.INFO)


def _fail(status: int, message: str) -> NoReturn:
    with suppress(OSError):  # stderr may be a closed pipe too
        typer.echo(message.rstrip(), err=True)
    sys.exit(status)
