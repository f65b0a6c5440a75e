"""BibTeX for the bounds that were used."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from boundlab import bounds as built_in
from boundlab.bounds.sources import Source
from boundlab.bounds.statement import Bound
from boundlab.checking.report import Report
from boundlab.checking.study import Study
from boundlab.comparison.comparison import Comparison
from boundlab.core.errors import InputError
from boundlab.core.markup import latex_text

# A source does not say what kind of work it is, so its venue decides. Any other is @misc, which every style prints.
_KINDS = (
    ("inproceedings", "booktitle", r"Conference|Proceedings|Workshop|Symposium|Advances in"),
    ("book", "publisher", r"^(Springer|Wiley)$|Press$"),
    ("article", "journal", r"Journal|Annals|Transactions|Letters|^Bernoulli$"),
)


def bibtex(*used: Report | Study | Comparison | Bound | str | Iterable[object]) -> str:
    """Write BibTeX for the sources of the bounds that were used.

    Parameters
    ----------
    *used : Report, Study, Comparison, Bound, str or iterable of them
        Results, bounds or their names. A report cites only the bounds that were tested, not those that did not apply.

    Returns
    -------
    str
        The text of a .bib file, with each source once, sorted by key.

    Examples
    --------
    >>> import boundlab as bl
    >>> print(bl.bibtex("hoeffding").splitlines()[0])
    @article{hoeffding1963,
    """
    sources = {source.key: source for bound in _bounds(used) for source in bound.sources}
    return "\n".join(_entry(sources[key]) for key in sorted(sources))


def _bounds(used: Any) -> Iterator[Bound]:
    if isinstance(used, str | Bound):
        yield built_in.get(used)
    elif isinstance(used, Comparison):
        yield from used.bounds
    elif isinstance(used, Report):
        yield from (built_in.get(row.name) for row in used.rows if row.route and row.builtin)
    elif isinstance(used, Study):
        yield from _bounds(used.reports.values())
    elif isinstance(used, Iterable):
        for item in used.values() if isinstance(used, dict) else used:
            yield from _bounds(item)
    else:
        raise InputError(f"bibtex takes reports, comparisons, bounds or their names; got {type(used).__name__}.")


def _entry(source: Source) -> str:
    kinds = (kind for kind in _KINDS if source.authors and source.year and re.search(kind[2], source.venue))
    kind, venue_field, _ = next(kinds, ("misc", "howpublished", ""))
    fields = {
        "author": " and ".join(map(latex_text, source.authors)),
        "key": "" if source.authors else latex_text(source.title.partition(",")[0]),  # sorts and labels the entry
        "title": f"{{{latex_text(source.title)}}}",  # the inner braces keep the capitals of names
        venue_field: latex_text(source.venue),
        "volume": source.volume,
        "number": source.number,
        "pages": source.pages and f"{source.pages[0]}--{source.pages[1]}",
        "year": source.year,
    }
    body = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{kind}{{{source.key},\n{body}}}\n"
