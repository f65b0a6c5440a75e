"""How far a job has come: a bar on a terminal if it is asked for, and an estimate for every job of over a minute."""

import logging
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from boundlab.core.text import printable

_LONG = 60.0  # seconds
_WATCHED = 2.0  # seconds of work that an estimate rests on, at least


@dataclass
class Forecast:
    """The share of a job that is done, and its recent speed. The first step is taken as set-up."""

    last_compiled: ClassVar[float] = -1.0  # when compiling last ended; the speed is measured only after that

    done: float = 0.0
    since: tuple[float, float] | None = None  # a time, and the share that was done then
    promised: float = _LONG / 2  # the total time last announced
    pace: float = math.inf  # the seconds that the whole job would take at the speed last measured

    def __post_init__(self) -> None:
        self.began = time.monotonic()

    def advance(self, share: float) -> str | None:
        """A message if the job now looks long, or twice as long as was last said."""
        now, self.done = time.monotonic(), self.done + share
        if self.since is None or self.since[0] < Forecast.last_compiled:
            self.since = now, self.done
        watched, progress = now - self.since[0], self.done - self.since[1]
        if watched < _WATCHED or progress <= 0:
            return None
        earlier, self.pace, self.since = self.pace, watched / progress, (now, self.done)
        announced = self.promised > _LONG / 2  # then it takes two slow stretches: one may be a pause to set up
        left = (min(earlier, self.pace) if announced else self.pace) * (1 - self.done)
        if left < _LONG / 2 or now - self.began + left < 2 * self.promised:
            return None
        self.promised = now - self.began + left
        return f"At this speed it will take about {duration(left)} more."


class _Part(NamedTuple):
    forecast: Forecast
    share: float  # of the whole job
    heading: str | None


_part: ContextVar[_Part | None] = ContextVar("part", default=None)


@contextmanager
def job_part(share: float = 1.0, heading: str | None = None, *, apart: bool = False) -> Iterator[_Part]:
    """Count the block as this share of the enclosing part. With `apart`, or with no such part, it is a new job."""
    outer = _part.get()
    if outer is None or apart:
        outer = _Part(Forecast(), 1.0, None)
    part, before = _Part(outer.forecast, outer.share * share, heading or outer.heading), outer.forecast.done
    token = _part.set(part)
    try:
        yield part
    finally:
        _part.reset(token)
    skipped = before + part.share - part.forecast.done  # stored splits take no time, and tell nothing of the speed
    part.forecast.done += skipped
    if part.forecast.since:
        part.forecast.since = part.forecast.since[0], part.forecast.since[1] + skipped


@contextmanager
def progress_bar(description: str, total: int, wanted: bool) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances the present part of the job by this many of its `total` steps."""
    with job_part() as part:
        if not (wanted and sys.stderr.isatty()):

            def advance_unseen(steps: int) -> None:
                if message := part.forecast.advance(part.share * steps / total):
                    logging.getLogger("boundlab").warning(message)

            yield advance_unseen
            return

        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(escape(printable(part.heading or description)), total=total)

            def advance(steps: int) -> None:
                bar.advance(task, steps)
                if message := part.forecast.advance(part.share * steps / total):
                    bar.console.print(message, highlight=False)

            yield advance


def duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{max(10, round(seconds, -1)):.0f} seconds"
