"""`boundlab audit`."""

from typing import Annotated

import typer

import boundlab as bl
from boundlab.cli.output import AsJson, emit

app = typer.Typer()


@app.command()
def audit(
    source: Annotated[str | None, typer.Argument(help="The source to check: chapter or stlc.  [default: both]")] = None,
    claim: Annotated[list[str] | None, typer.Option(help="Only the claim of this name. May repeat.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check the claims of the two sources.

    They are chapter 61 of Advanced Data Analysis, and a summary of the STLC paper (arXiv:2609.28459).
    """
    emit(bl.audit(source, claims=claim or None, progress=True), as_json)
