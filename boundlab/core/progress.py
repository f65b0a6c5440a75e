"""A progress bar on stderr, drawn only when it is asked for and stderr is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from boundlab.core.text import printable

_heading: ContextVar[str | None] = ContextVar("heading", default=None)


@contextmanager
def progress_heading(text: str) -> Iterator[None]:
    """Within the block, a bar says which part of a larger job it belongs to."""
    token = _heading.set(text)
    try:
        yield
    finally:
        _heading.reset(token)


@contextmanager
def progress_bar(description: str, total: int, wanted: bool) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances the bar by so many steps."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda steps: None
        return

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(printable(_heading.get() or description)), total=total)
        yield lambda steps: bar.advance(task, steps)
