"""What every result can do: print itself, show itself in a notebook, and become a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from boundlab.core.lazy import pd
from boundlab.core.markup import html_text
from boundlab.core.table import Table
from boundlab.core.text import Printable, wrapped

_NOTEBOOK_ROWS = 60


class Verbatim(str):
    """Text that is shown as it is, such as a script."""


class Result(Printable):
    """The base of all results, which print well in a terminal and in a notebook.

    A subclass defines `to_table` or `to_frame`, and the text, HTML, Markdown, CSV, LaTeX and JSON follow. Declare its
    dataclass with ``repr=False``.
    """

    def to_table(self) -> Table:
        """The table that `boundlab.table` sets for a paper."""
        return Table.of_frame(self.to_frame())

    def parts(self) -> Sequence[str | Table]:
        """The paragraphs and tables that a terminal or a notebook shows. An empty string is a blank line."""
        return [self.to_table()]

    def to_frame(self) -> "pd.DataFrame":
        """The numbers at full precision, as a DataFrame."""
        return self.to_table().to_frame()

    def to_dict(self) -> dict[str, Any]:
        """What a command prints as JSON."""
        return {"rows": self.to_frame().to_dict("records")}

    def __str__(self) -> str:
        return "\n".join(str(part) if isinstance(part, Table | Verbatim) else wrapped(part) for part in self.parts())

    def _repr_html_(self) -> str:
        return "\n".join(_html(part) for part in self.parts() if part)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Abridged(Result):
    brief: bool = True

    def in_full(self) -> Self:
        """The same result, printing all its detail, as ``--all`` does."""
        return replace(self, brief=False)


def _html(part: str | Table) -> str:
    if isinstance(part, Table):
        return part.head(_NOTEBOOK_ROWS).html()
    lines = "\n".join(map(html_text, part.splitlines()))
    return f"<pre>{lines}</pre>" if isinstance(part, Verbatim) else f"<p>{lines}</p>"
