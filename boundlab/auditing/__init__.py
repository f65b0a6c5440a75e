"""`audit`: the claims of the chapter and of the STLC summary, each checked when it is run."""

import importlib
from collections.abc import Iterable
from dataclasses import replace

from boundlab.auditing.findings import Audit, AuditedClaim
from boundlab.core import checks
from boundlab.core.progress import progress_bar

_MODULES = {"chapter": ("chapter_bounds", "chapter_graphs"), "stlc": ("stlc",)}


def items(source: str) -> dict[str, AuditedClaim]:
    modules = (importlib.import_module(f"{__name__}.{name}") for name in _MODULES[source])
    members = (member for module in modules for member in vars(module).items())
    return {name: replace(item, name=name) for name, item in members if isinstance(item, AuditedClaim)}


def audit(source: str | None = None, *, claims: str | Iterable[str] | None = None, progress: bool = False) -> Audit:
    """Check the claims of the chapter and of the STLC summary.

    Parameters
    ----------
    source : {"chapter", "stlc"}, optional
        Check the claims of this source only. By default both.
    claims : str or iterable of str, optional
        Check only the claims with these names.
    progress : bool, optional
        Whether to show a progress bar.

    Returns
    -------
    Audit
        A finding for each claim, with the evidence that its check computed.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.audit("stlc", claims="peeling_sums")["peeling_sums"].evidence
    'The two geometric series sum to 2 and 8/7.'
    """
    sources = _MODULES if source is None else [checks.choice("source", source, _MODULES)]
    known = {name: (origin, item) for origin in sources for name, item in items(origin).items()}
    wanted = known if claims is None else [claims] if isinstance(claims, str) else claims
    chosen = [known[checks.choice("A claim", name, known)] for name in wanted]
    findings = []
    with progress_bar("Claims", len(chosen), progress) as advance:
        for origin, item in chosen:
            findings.append(item.run(origin))
            advance(1)
    return Audit(tuple(findings))
