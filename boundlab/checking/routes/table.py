"""The routes, in the order of a bound's rows. If none applies, the report gives the first telling reason."""

from collections.abc import Callable, Iterator

from boundlab.bounds.statement import Bound
from boundlab.checking.routes.ball_noise import by_noise
from boundlab.checking.routes.holdout import by_holdout
from boundlab.checking.routes.kernel_ball import by_spectrum
from boundlab.checking.routes.linear_scores import by_linear_scores
from boundlab.checking.routes.margins import by_margins
from boundlab.checking.routes.own_class import by_class, by_compression
from boundlab.checking.routes.own_terms import by_own_terms
from boundlab.checking.routes.reference import (
    by_class_reference,
    by_holdout_reference,
    by_worst_of_coarse_cut,
    by_worst_of_reference,
)
from boundlab.checking.routes.whole_class import by_worst_member
from boundlab.checking.setting import Setting
from boundlab.checking.trial import Trial
from boundlab.core.vocabulary import Assumes

# It yields the trials by which the bound can be tested, or raises NotApplicable. It simulates nothing.
Planner = Callable[[Setting, Bound], Iterator[Trial]]

_FOR_A_CLASS = {
    Assumes.FINITE_CLASS,
    Assumes.REALIZABLE_CLASS,
    Assumes.BOUNDED_CLASS,
    Assumes.POSTERIOR,
    Assumes.CLUSTERING,
}

ROUTES: list[tuple[Planner, set[Assumes]]] = [
    (by_class, _FOR_A_CLASS),
    (by_own_terms, {Assumes.FINITE_CLASS, Assumes.BOUNDED_CLASS, Assumes.POSTERIOR}),
    (by_holdout, {Assumes.FIXED_PREDICTOR, Assumes.FINITE_CLASS}),
    (by_noise, {Assumes.KERNEL_BALL}),
    (by_spectrum, {Assumes.KERNEL_BALL}),
    (by_compression, {Assumes.COMPRESSION}),
    (by_linear_scores, {Assumes.LINEAR_SCORES}),
    (by_margins, {Assumes.KERNEL_SCORES}),
    (by_worst_member, {*_FOR_A_CLASS, Assumes.BERNSTEIN_CLASS}),
    (by_class_reference, {*_FOR_A_CLASS, Assumes.BERNSTEIN_CLASS, Assumes.COMPRESSION, Assumes.FIXED_PREDICTOR}),
    (by_holdout_reference, {Assumes.FIXED_PREDICTOR, Assumes.FINITE_CLASS}),
    (by_worst_of_reference, {*_FOR_A_CLASS, Assumes.BERNSTEIN_CLASS}),
    (by_worst_of_coarse_cut, {*_FOR_A_CLASS, Assumes.BERNSTEIN_CLASS}),
]
