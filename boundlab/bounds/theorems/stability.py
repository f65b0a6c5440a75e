"""The bound for a stable learner. docs/margins.md has the proof."""

from boundlab.bounds.algebra import Value, log, maximum, named, sqrt
from boundlab.bounds.sources import Source
from boundlab.bounds.statement import define
from boundlab.bounds.terms import STABILITY, declared_terms, swap_stability
from boundlab.core.vocabulary import Assumes

CORTES = Source(
    "cortes2008",
    ("Corinna Cortes", "Mehryar Mohri", "Dmitry Pechyony", "Ashish Rastogi"),
    "Stability of Transductive Regression Algorithms",
    "International Conference on Machine Learning",
    2008,
)


@define(
    assumes=Assumes.LEARNER,
    hypotheses=("losses lie in [0, 1]", "the learner is deterministic, and ignores the order of its rows"),
    terms=declared_terms({STABILITY: swap_stability}, "stability", [STABILITY]),
    sources=(CORTES,),
    constants="derived here; the paper's statement, with c = 2 beta + Q, is recalled",
)
def stability(*, m: Value, u: Value, delta: Value, train_risk: Value, beta: Value) -> Value:
    """The test risk of a learner that no swap of a training and a test row changes much.

    Let beta be the most that one swap changes the loss at any row, over all splits, and Q = 1/m + 1/u. With probability
    at least 1 - delta, the fit on all m labels has

        test_risk <= train_risk + beta + ((2 - Q) beta + Q) sqrt(alpha ln(1/delta) / 2),

    where alpha = m u / ((n - 1/2) (1 - 1 / (2 max(m, u)))). A classifier that any swap changes has beta = 1.

    >>> round(stability(m=300, u=142, delta=0.05, train_risk=0.0, beta=0.01), 6)
    0.374231
    """
    shares = named("Q", 1 / m + 1 / u)
    alpha = named(r"\alpha", 4 * m * u * maximum(m, u) / ((2 * (m + u) - 1) * (2 * maximum(m, u) - 1)))
    return train_risk + beta + ((2 - shares) * beta + shares) * sqrt(alpha * log(1 / delta) / 2)
