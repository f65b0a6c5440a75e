"""A claim's own terms, computed for each class that a search tries."""

from dataclasses import replace

import numpy as np

from boundlab.bounds.claim import Claim, Inexpressible
from boundlab.core.arrays import Array
from boundlab.core.errors import Unavailable
from boundlab.hypotheses.view import ClassView
from boundlab.refutation.outcomes import Outcomes


def true_labels(claim: Claim, n: int) -> list[Array | None]:
    """The labels to try. The losses alone decide a failure, but a term sees the labelings, which the labels change."""
    if not claim.has_class_terms:
        return [None]
    return [(np.arange(n) < ones).astype(int) for ones in (0, n // 2, n)]


def with_terms(claim: Claim, outcomes: Outcomes, labels: Array | None = None) -> Outcomes:
    """Without `labels`, a pool is one predictor's. That labels every point 0, so it errs where the true label is 1."""
    if not claim.bound.terms:
        return outcomes
    m, n = outcomes.sums.m, outcomes.sums.n
    if labels is None:
        return replace(outcomes, terms=_values(claim, m, n, np.zeros((1, n), int) if claim.has_class_terms else None))
    each = [_values(claim, m, n, losses ^ labels) for losses in outcomes.pools]
    splits = len(outcomes.mass) // len(each)
    terms = {name: np.repeat([values[name] for values in each], splits) for name in each[0]}
    return replace(outcomes, terms=terms, labels=labels)


def _values(claim: Claim, m: int, n: int, labelings: Array | None) -> dict[str, float]:
    inputs = {"m": m, "u": n - m, "hypotheses": None if labelings is None else ClassView.of_binary(labelings)}
    try:
        return {term.name: term(inputs) for term in claim.bound.terms}
    except Unavailable as error:
        raise Inexpressible(
            f"refute cannot express {claim.bound.name}: {error}. It tries classes that are lists of labelings."
        ) from None
