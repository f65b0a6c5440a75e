"""The one table model. Its columns know which way they round, so every format prints the same safe number."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from numbers import Integral, Real
from typing import Self

from boundlab.core import markup
from boundlab.core.lazy import pd
from boundlab.core.markup import ColumnGroup, Latex, Line, Span, as_text
from boundlab.core.text import Printable, Rounding, rounded, wrapped

_LARGE = 1e6  # from here on, a paper's table shows a power of ten
_KEY_WIDTH = 11


@dataclass(frozen=True)
class Column:
    """A column of a `Table`: its title, and how the numbers under it are shown."""

    title: str
    rounding: Rounding = Rounding.NEAREST
    """The direction in which floats are rounded. A pair of floats is an interval, and is always rounded outward."""
    spec: str = ".3g"
    """The format of floats on the screen, such as ".3g" or "+.4f". The spec "," groups the digits of whole numbers."""
    group: str = ""
    """A title over this column and its neighbors of the same group."""


@dataclass(frozen=True)
class Cell:
    """A value in a `Table`, with its marks.

    A value that needs none can stand in a row by itself.
    """

    value: object
    """A number, a pair of floats for an interval, text, or None for "not applicable"."""
    bold: bool = False
    vacuous: bool = False
    """Whether it is a bound that says nothing. It gets a star on the screen, and reads "vacuous" in a paper."""
    prefix: str = ""
    note: str = ""
    """Text before and after the value."""
    rounding: Rounding | None = None
    """The direction of rounding, in place of the column's."""
    numeric: bool = False
    """Whether text, such as "3 / 500", is set as a number would be."""


NOT_APPLICABLE = Cell(None, numeric=True)


@dataclass(frozen=True, repr=False)
class Table(Printable):
    r"""Rows of values under columns that know which way they round.

    Examples
    --------
    >>> import boundlab as bl
    >>> table = bl.Table([bl.Column("name"), bl.Column("bound", bl.Rounding.UP)], [["a_b", 0.1231]])
    >>> table
    name  bound
    ----  -----
    a_b   0.124
    >>> print(table.latex().splitlines()[4])
    a\_b & 0.124 \\
    """

    columns: Sequence[Column]
    rows: Sequence[Sequence[object] | str]
    """Each has a value or a `Cell` for each column. One that is a string is a heading over the rows that follow."""

    @classmethod
    def of_frame(cls, frame: "pd.DataFrame", roundings: Mapping[str, Rounding] | None = None) -> Self:
        """Make a table of a DataFrame's values. An index with a name, or of text, becomes columns.

        `roundings` gives the direction for some columns, by their name at any level. The others round to the nearest.
        """
        frame = markup.with_index(frame)
        roundings, columns = roundings or {}, []
        for name in frame.columns:
            title = " ".join(map(str, name)).strip() if isinstance(name, tuple) else as_text(name)
            names = [title, *levels_of(name)]
            columns.append(Column(title, next((roundings[key] for key in roundings if key in names), Rounding.NEAREST)))
        values = frame.astype(object).where(frame.notna(), None)
        return cls(columns, list(values.itertuples(index=False, name=None)))

    def to_frame(self) -> "pd.DataFrame":
        """The values at full precision, without the headings."""
        rows = [[_as_cell(cell).value for cell in row] for row in self.rows if not isinstance(row, str)]
        return pd.DataFrame(rows, columns=self._full_titles)

    def head(self, count: int) -> Self:
        """Keep the first `count` rows, and a line that counts the others if there are any."""
        if len(self.rows) <= count:
            return self
        return replace(self, rows=[*self.rows[:count], f"and {len(self.rows) - count:,} more"])

    def text(self, digits: int | None = None) -> str:
        """Set the table as plain text: left-aligned columns under a ruled header.

        Every float gets `digits` decimals. With None each column follows its own spec.
        """
        return markup.plain(self._titles, self._lines(digits), self._groups)

    def html(self, digits: int | None = None) -> str:
        """Set the table as an HTML table element, with `digits` as in `text`."""
        return markup.html(self._full_titles, self._lines(digits))

    def markdown(self, digits: int | None = 3) -> str:
        """Set the table as a Markdown pipe table, with `digits` as in `text`."""
        return markup.markdown(self._full_titles, self._lines(digits))

    def latex(self, digits: int | None = 3) -> str:
        """Set the table as a bare booktabs tabular, with `digits` as in `text`."""
        return markup.latex(self._titles, self._lines(digits), self._groups)

    def csv(self) -> str:
        """Write the values as CSV, at full precision and without the headings."""
        return markup.csv_text(self.to_frame())

    def __str__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return self.html()

    @property
    def _titles(self) -> list[str]:
        return [column.title for column in self.columns]

    @property
    def _full_titles(self) -> list[str]:
        """For the formats that have one line of titles."""
        return [column.group + ", " + column.title if column.group else column.title for column in self.columns]

    @property
    def _groups(self) -> list[ColumnGroup]:
        runs = [list(places) for _, places in groupby(range(len(self.columns)), lambda at: self.columns[at].group)]
        groups = [ColumnGroup(self.columns[places[0]].group, places[0], places[-1] + 1) for places in runs]
        return groups if any(group.title for group in groups) else []

    def _lines(self, digits: int | None) -> list[Line]:
        def spans(row: Sequence[object]) -> list[Span]:
            return [_span(_as_cell(cell), column, digits) for cell, column in zip(row, self.columns, strict=True)]

        return [row if isinstance(row, str) else spans(row) for row in self.rows]


class Facts(Table):
    """Short keys with a paragraph each, and no header."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        super().__init__([Column(""), Column("")], list(pairs))

    def text(self, digits: int | None = None) -> str:
        return "\n".join(wrapped(f"{row[0]:<{_KEY_WIDTH}}{row[1]}", _KEY_WIDTH) for row in self.rows)


def levels_of(name: object) -> tuple[object, ...]:
    return name if isinstance(name, tuple) else (name,)


def with_least_in_bold(cells: Sequence[Cell], contests: Sequence[object]) -> list[Cell]:
    """Make the least value of each contest bold. A cell whose contest is None, or that is vacuous, takes no part."""
    entries = {
        place: (contest, float(cell.value))
        for place, (cell, contest) in enumerate(zip(cells, contests, strict=True))
        if contest is not None and isinstance(cell.value, Real) and not cell.vacuous
    }
    least: dict[object, float] = {}
    for contest, value in entries.values():
        least[contest] = min(value, least.get(contest, math.inf))
    winners = {place for place, (contest, value) in entries.items() if value == least[contest]}
    return [replace(cell, bold=place in winners) for place, cell in enumerate(cells)]


def under_headings(blocks: Mapping[str, Sequence[Sequence[object]]]) -> list[Sequence[object] | str]:
    return [row for heading, block in blocks.items() if block for row in (heading, *block)]


def _as_cell(value: object) -> Cell:
    return value if isinstance(value, Cell) else Cell(value)


def _span(cell: Cell, column: Column, digits: int | None) -> Span:
    value, numeric = cell.value, True

    def number(value: float, rounding: Rounding) -> str:
        return rounded(value, column.spec if digits is None else _paper_spec(value, digits), rounding)

    if cell.vacuous and digits is not None:
        return Span(f"vacuous{cell.note}", number=not cell.note, italic=True)
    if isinstance(value, Latex):
        return Span(cell.prefix + value + cell.note, bold=cell.bold)
    if value is None:
        text, numeric = "n/a", cell.numeric
    elif isinstance(value, Integral) and not isinstance(value, bool):
        text = f"{int(value):,}" if column.spec == "," else str(value)
    elif isinstance(value, float):
        text = number(value, cell.rounding or column.rounding)
    elif isinstance(value, tuple) and len(value) == 2 and all(isinstance(end, float) for end in value):
        text = f"[{number(value[0], Rounding.DOWN)}, {number(value[1], Rounding.UP)}]"
    else:
        text, numeric = str(value), cell.numeric
    mark = "*" if cell.vacuous else ""
    return Span(
        cell.prefix + text + mark + cell.note, number=numeric and not (cell.prefix or cell.note), bold=cell.bold
    )


def _paper_spec(value: float, digits: int) -> str:
    """So many decimals, or a power of ten where they would show nothing."""
    return f".{digits}f" if value == 0 or 10**-digits <= abs(value) < _LARGE else f".{digits - 1}e"
