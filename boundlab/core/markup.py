"""A table as plain text, HTML, Markdown, LaTeX or CSV, with what each must escape. Only `Latex` is not escaped."""

import csv
import html as html_library
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from boundlab.core.lazy import pd
from boundlab.core.text import printable

# A spreadsheet runs a cell that starts with one of =+-@, unless it is a number or a lone sign.
_FORMULA = re.compile(r"(?![+-]((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|inf)?\Z)(\s*[=+\-@]|[\t\r])")


class Latex(str):
    r"""A string that is LaTeX already.

    Its math and citations pass into tables, and its math into figures. Any other string is escaped. Plain text that is
    added to it with + is escaped too, and an f-string gives plain text.

    Examples
    --------
    >>> import boundlab as bl
    >>> print(bl.Latex(r"$\ell_1$") + " at 5%")
    $\ell_1$ at 5\%
    """

    def __add__(self, other: str) -> "Latex":
        return Latex("".join([self, latex_text(other)]))

    def __radd__(self, other: str) -> "Latex":
        return Latex("".join([latex_text(other), self]))


def as_text(value: object) -> str:
    """`str(value)`, except that a `Latex` stays one."""
    return value if isinstance(value, Latex) else str(value)


@dataclass(frozen=True)
class Span:
    text: str
    number: bool = False  # flush right, and in LaTeX with a true minus sign and power of ten
    bold: bool = False
    italic: bool = False


@dataclass(frozen=True)
class ColumnGroup:
    """A title over the columns from `start` to `stop` - 1."""

    title: str
    start: int
    stop: int


Line = Sequence[Span] | str  # a string is a heading over the lines that follow

ESCAPES = (
    {letter: rf"\{letter}" for letter in "_%&$#"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"{": r"\textbraceleft{}", "}": r"\textbraceright{}"}  # BibTeX counts a brace even after a backslash
    | {"<": r"\textless{}", ">": r"\textgreater{}", '"': r"\texttt{\char34}", "`": r"\textasciigrave{}"}
    | {"[": "{[}", "*": "{*}"}  # at the start of a row, either would be read as an argument of \\
    | {"≤": r"$\leq$", "≥": r"$\geq$", "†": r"$\dagger$", "\N{MINUS SIGN}": "$-$"}
)
ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030b\u030c\u0327", "`'^~=u.\"Hvc", strict=True))
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"  # those that have a command


def latex_text(text: str) -> str:
    """Text as pdflatex and BibTeX must be given it, with no package loaded."""
    if isinstance(text, Latex):
        return text
    escaped = re.sub("-(?=-)", "-{}", unicodedata.normalize("NFC", printable(text)).translate(str.maketrans(ESCAPES)))
    return re.sub(r"[^\x00-\x7f]", lambda found: _latex_letter(found[0]), escaped)


def _latex_letter(letter: str) -> str:
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if base.isascii() and len(marks) == 1 and (accent := ACCENTS.get(marks[0])):
        return rf"{{\{accent} {base}}}" if accent.isalpha() else rf"{{\{accent}{base}}}"
    if letter not in _GREEK:
        return letter
    name = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA").replace("EPSILON", "VAREPSILON")
    return rf"$\{name.title() if letter.isupper() else name.lower()}$"


def latex(header: Sequence[str], lines: Sequence[Line], groups: Sequence[ColumnGroup] = ()) -> str:

    def row(texts: Sequence[str]) -> str:
        return " & ".join(texts) + r" \\"

    body: list[str] = []
    for place, line in enumerate(lines):
        if isinstance(line, str):
            if place and not isinstance(lines[place - 1], str):
                body.append(r"\midrule")
            body.append(row([rf"\multicolumn{{{len(header)}}}{{l}}{{\textit{{{latex_text(line)}}}}}"]))
        else:
            body.append(row([_latex_cell(cell) for cell in line]))
    alignment = "".join("r" if right else "l" for right in _flush_right(header, lines))
    top = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", row([latex_text(name) for name in header]), r"\midrule"]
    if groups:
        titles = [rf"\multicolumn{{{group.stop - group.start}}}{{c}}{{{latex_text(group.title)}}}" for group in groups]
        rules = [rf"\cmidrule(lr){{{group.start + 1}-{group.stop}}}" for group in groups if group.title]
        top[2:2] = [row(titles), " ".join(rules)]
    return "\n".join([*top, *body, r"\bottomrule", r"\end{tabular}", ""])


def _latex_cell(cell: Span) -> str:
    if cell.number and re.search("-|e|inf", cell.text):
        formula = re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", cell.text).replace("inf", r"\infty")
        return rf"{{\boldmath${formula}$}}" if cell.bold else f"${formula}$"
    text = latex_text(cell.text)
    text = rf"\textit{{{text}}}" if cell.italic else text
    return rf"\textbf{{{text}}}" if cell.bold else text


def markdown(header: Sequence[str], lines: Sequence[Line]) -> str:
    blanks = [Span("")] * (len(header) - 1)
    rows = [[Span(line, italic=True), *blanks] if isinstance(line, str) else line for line in lines]
    texts = [[_markdown_cell(cell) for cell in row] for row in ([Span(name) for name in header], *rows)]
    texts.insert(1, ["---:" if right else ":---" for right in _flush_right(header, lines)])
    return "".join(f"| {' | '.join(row)} |\n" for row in texts)


def _markdown_cell(cell: Span) -> str:
    text = re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", printable(cell.text))
    text = f"*{text}*" if cell.italic else text
    return f"**{text}**" if cell.bold else text


def plain(header: Sequence[str], lines: Sequence[Line], groups: Sequence[ColumnGroup] = ()) -> str:
    rows = [[printable(cell.text) for cell in line] for line in lines if not isinstance(line, str)]
    titles = [printable(title) for title in header]
    widths = [max(map(len, column)) for column in zip(titles, *rows, strict=True)]
    above = []
    for group in groups:  # a long title widens the last of its columns
        room = sum(widths[group.start : group.stop]) + 2 * (group.stop - group.start - 1)
        above.append(printable(group.title).ljust(room))
        widths[group.stop - 1] += len(above[-1]) - room

    def aligned(texts: Sequence[str]) -> str:
        return "  ".join(map(str.ljust, texts, widths)).rstrip()

    remaining = iter(rows)
    body = [printable(line) if isinstance(line, str) else aligned(next(remaining)) for line in lines]
    top = ["  ".join(above).rstrip()] if groups else []
    return "\n".join([*top, aligned(titles), aligned(["-" * width for width in widths]), *body])


def html(header: Sequence[str], lines: Sequence[Line]) -> str:
    styles = [f'style="text-align: {"right" if right else "left"}"' for right in _flush_right(header, lines)]

    def row(tag: str, cells: Sequence[Span]) -> str:
        pairs = zip(cells, styles, strict=True)
        return "<tr>" + "".join(f"<{tag} {style}>{_html_cell(cell)}</{tag}>" for cell, style in pairs) + "</tr>"

    def heading(text: str) -> str:
        return f'<tr><td colspan="{len(header)}" style="text-align: left"><em>{html_text(text)}</em></td></tr>'

    head = [f"<thead>{row('th', [Span(title) for title in header])}</thead>"] if any(header) else []
    body = [heading(line) if isinstance(line, str) else row("td", line) for line in lines]
    return "\n".join(["<table>", *head, "<tbody>", *body, "</tbody>", "</table>", ""])


def html_text(text: str) -> str:
    """Escaped text. A notebook would typeset what stands between two dollar signs, unless they are set apart."""
    return html_library.escape(printable(text)).replace("$", "<span>$</span>")


def _html_cell(cell: Span) -> str:
    text = f"<em>{html_text(cell.text)}</em>" if cell.italic else html_text(cell.text)
    return f"<strong>{text}</strong>" if cell.bold else text


def _flush_right(header: Sequence[str], lines: Sequence[Line]) -> list[bool]:
    rows = [line for line in lines if not isinstance(line, str)]
    return [any(row[place].number for row in rows) for place in range(len(header))]


def csv_text(frame: "pd.DataFrame") -> str:
    """CSV at full precision. Text that a spreadsheet would run gets an apostrophe in front."""
    safe = with_index(frame).copy(deep=False)
    for place, (_, column) in enumerate(safe.items()):
        if column.dtype.kind not in "biufcmM":
            safe.isetitem(place, _defused_column(column))
    safe = safe.rename(columns=_defused)
    text = safe.to_csv(index=False, lineterminator="\n")
    # Minimal quoting can leave a carriage return bare, where it would start a new row.
    return safe.to_csv(index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC) if "\r" in text else text


def with_index(frame: "pd.DataFrame") -> "pd.DataFrame":
    """An index with a name, or of text, becomes columns. Row numbers are dropped."""
    return frame if frame.index.name is None and frame.index.dtype.kind in "iu" else frame.reset_index()


def _defused(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _defused_column(column: "pd.Series") -> "pd.Series":
    try:
        distinct = column.unique()
    except TypeError:  # lists and dicts cannot be hashed
        distinct = column
    return column.map(_defused) if any(_defused(value) is not value for value in distinct) else column
