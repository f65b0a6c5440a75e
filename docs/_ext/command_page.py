"""End commands.md with a section for each command, from the help that the Typer app prints."""

import inspect
import re

import typer
from sphinx.application import Sphinx

from boundlab.cli.main import app as commands


def markdown(text: str) -> str:
    """Help text as Markdown. Options become code, and nothing else outside backticks is markup."""
    pieces = re.split(r"(`[^`]*`|--[A-Za-z][\w-]*)", text)
    pieces[::2] = [re.sub(r"[\\*_$<\[\]]", r"\\\g<0>", piece) for piece in pieces[::2]]
    pieces[1::2] = [f"`{piece.strip('`')}`" for piece in pieces[1::2]]
    return "".join(pieces)


def table(title: str, rows: list[tuple[str, str]]) -> str:
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in rows]
    return "\n".join([f"{title} | Meaning", "---|---", *lines])


def section(context: typer.Context) -> str:
    command = context.command
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    records = [record for parameter in command.params if (record := parameter.get_help_record(context))]
    options = table("Argument or option", [(f"`{name}`", markdown(text)) for name, text in records])
    description = markdown(inspect.cleandoc(command.help))
    return "\n\n".join([f"## {context.info_name}", f"```text\n{usage}\n```", description, options])


def add_commands(app: Sphinx, docname: str, source: list[str]) -> None:
    if docname != "commands":
        return
    group = typer.main.get_command(commands)
    root = typer.Context(group, info_name="boundlab")
    contexts = [typer.Context(command, info_name=name, parent=root) for name, command in group.commands.items()]
    summaries = [
        (f"[`{name}`](#{name})", markdown(command.get_short_help_str(limit=200)))
        for name, command in group.commands.items()
    ]
    source[0] = "\n\n".join([source[0], table("Command", summaries), *map(section, contexts)])


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_commands)
