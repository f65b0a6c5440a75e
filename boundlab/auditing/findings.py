"""A claim of a source with its check, what the symbolic checks share, and what running the checks finds."""

import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from itertools import groupby
from typing import Any, Literal

import sympy

from boundlab.core import checks
from boundlab.core.lazy import pd
from boundlab.core.result import Result
from boundlab.core.text import counted

Outcome = tuple[Any, str]  # whether the claim survived, and the evidence
Method = Literal["symbolic", "exact", "sampled"]
HOLDS, NOT_REFUTED, FALSE, TOO_LOOSE = "holds", "not refuted", "false", "too loose to check"

_INTRODUCTIONS = {
    "chapter": 'Chapter 61, "Transductive Learning", of Advanced Data Analysis. A pool has n points: m are labeled, '
    "and u are the test set. A bound's slack is what it adds to the training risk. A graph has the weights W and the "
    "degrees D; L = D - W, P = inv(D) W and S = D^-1/2 W D^-1/2. The subscripts l and u pick the labeled and the "
    "unlabeled points, and rho is the spectral radius. F holds the scores, and Y the one-hot labels. The demo is the "
    "chapter's own example: two moons of 200 points in all, 4 of them labeled.",
    "stlc": "A summary of the paper on Sharper Transductive Local Complexity (STLC, arXiv:2609.28459). It lays out the "
    'proof in four steps, its "key designs". Its displayed equations are missing, so some are reconstructed. A pool '
    "has n points: m are labeled, u are the test set, and N = min(m, u). L_m(h) and L_u(h) are the means of a function "
    "h on those two sets, and T_n(h) is the mean of h^2 on the pool. psi(r) bounds the complexity of the functions "
    "with T_n(h) <= r, and r_um is its fixed point. tail(Q) sums the eigenvalues of K/n after the Q largest, for the "
    "Gram matrix K. ERM is empirical risk minimization, and x sets the failure probability, exp(-x).",
}
_RESULTS = {
    HOLDS: "the check settles the claim",
    NOT_REFUTED: "the claim is general, and survived the cases tried",
    FALSE: "the check found a counterexample",
    TOO_LOOSE: "the source leaves out a constant or a definition",
}
_METHODS = {"symbolic": "by algebra", "exact": "in exact arithmetic", "sampled": "numerically"}
_WIDTH = 110


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One claim of a source, and what its check found."""

    name: str
    source: str
    """The source that makes it. One of "chapter", "stlc"."""
    place: str
    """Where in the source."""
    claim: str
    """The claim, in our words."""
    method: str | None
    """How it was checked. None if it is too loose to check. One of "symbolic", "exact", "sampled"."""
    result: str
    """The outcome. One of "holds", "not refuted", "false", "too loose to check"."""
    evidence: str
    """What the check computed or, for a loose claim, what the source leaves out."""
    correction: str | None = None
    """For a false claim, a corrected one."""
    correction_result: str | None = None
    """The outcome of checking the correction, if that was done."""
    correction_evidence: str | None = None


@dataclass(frozen=True, kw_only=True)
class AuditedClaim:
    """A claim in our words. The check's defaults are what the source asserts; other values test other claims."""

    name: str = ""  # the one that it has in its module
    place: str
    claim: str
    method: Method | None = None
    check: Callable[..., Outcome] | None = None
    decisive: bool = False  # whether passing settles the claim, or only fails to refute it
    omission: str = ""  # why there is no check
    correction: str | None = None
    corrected: Mapping[str, Any] = field(default_factory=dict)  # the keywords that make the check test the correction

    def run(self, source: str) -> Finding:
        result, evidence = self.judge() if self.check else (TOO_LOOSE, self.omission)
        repaired = self.judge(**self.corrected) if result == FALSE and self.corrected else (None, None)
        return Finding(
            name=self.name,
            source=source,
            place=self.place,
            claim=self.claim,
            method=self.method,
            result=result,
            evidence=evidence,
            correction=self.correction if result == FALSE else None,
            correction_result=repaired[0],
            correction_evidence=repaired[1],
        )

    def judge(self, **claimed: Any) -> tuple[str, str]:
        assert self.check is not None
        survived, evidence = self.check(**claimed)
        return (HOLDS if self.decisive or self.method == "symbolic" else NOT_REFUTED) if survived else FALSE, evidence


def checked(place: str, method: Method, **options: Any) -> Callable[[Callable[..., Outcome]], AuditedClaim]:
    """The check's name is that of the claim, and its docstring is the claim."""
    return lambda check: AuditedClaim(
        place=place, claim=" ".join((check.__doc__ or "").split()), method=method, check=check, **options
    )


def loose(place: str, claim: str, omission: str) -> AuditedClaim:
    return AuditedClaim(place=place, claim=claim, omission=omission)


def vanishes(difference: Any, what: str) -> Outcome:
    """Whether an expression, or every entry of a matrix or list, simplifies to zero."""
    entries = [difference] if isinstance(difference, sympy.Expr) and not difference.is_Matrix else list(difference)
    left = [rest for entry in entries if (rest := sympy.cancel(entry)) != 0 and (rest := sympy.simplify(rest)) != 0]
    return not left, f"{what}: the difference simplifies to {str(left[0])[:80] if left else 0}."


def nonnegative(expression: Any) -> bool:
    """Whether it factors into terms that the symbols' assumptions show to be at least zero."""
    return bool(sympy.factor(sympy.expand(expression)).is_nonnegative)


@dataclass(frozen=True, repr=False)
class Audit(Result):
    """What `audit` found. Iterate over it, or index it by a finding's name."""

    findings: tuple[Finding, ...]
    """The findings, in the sources' order or in that of the claims asked for."""

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def __getitem__(self, name: str) -> Finding:
        named = {finding.name: finding for finding in self.findings}
        return named[checks.choice("The claim", name, named)]

    @property
    def errata(self) -> tuple[Finding, ...]:
        """The findings whose claim is false."""
        return tuple(finding for finding in self.findings if finding.result == FALSE)

    @property
    def counts(self) -> dict[str, int]:
        """How many findings have each result."""
        tally = Counter(finding.result for finding in self.findings)
        return {result: tally[result] for result in _RESULTS}

    def to_frame(self) -> "pd.DataFrame":
        return pd.DataFrame(map(asdict, self.findings))

    def to_dict(self) -> dict[str, Any]:
        return {"counts": self.counts, "claims": [asdict(finding) for finding in self.findings]}

    def __str__(self) -> str:
        paragraphs = []
        for source, findings in groupby(self.findings, lambda finding: finding.source):
            paragraphs += [textwrap.fill(f"Source: {_INTRODUCTIONS[source]}", _WIDTH), *map(_paragraph, findings)]
        totals = [f"{count:4}  {result}: {_RESULTS[result]}" for result, count in self.counts.items() if count]
        return "\n\n".join([*paragraphs, "\n".join([f"Of {counted(len(self.findings), 'claim')}:", *totals])])


def _paragraph(finding: Finding) -> str:
    verdict = finding.result.upper() if finding.result == FALSE else finding.result
    heading = f"{finding.source} {finding.place}, {finding.name}: {verdict}"
    basis = f"Checked {_METHODS[finding.method]}" if finding.method else "Not checked"
    lines = [f"Claim: {finding.claim}", f"{basis}: {finding.evidence}"]
    if finding.correction:
        lines.append(f"Correction: {finding.correction}")
    if finding.correction_result:
        lines.append(f"The same check of the correction: {finding.correction_result}. {finding.correction_evidence}")
    return "\n".join(
        [heading, *(textwrap.fill(line, _WIDTH, initial_indent="  ", subsequent_indent="    ") for line in lines)]
    )
