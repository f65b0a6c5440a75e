"""The one way in."""

from boundlab.core import checks
from boundlab.pools.builtin import BUILT_IN
from boundlab.pools.pool import Pool


def load(source: str) -> Pool:
    """A built-in pool by name."""
    return BUILT_IN[checks.choice("The pool", source, BUILT_IN)]()
