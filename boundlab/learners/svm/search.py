"""The global TSVM optimum for a few test points, by branch and bound."""

import numpy as np

from boundlab.core.arrays import TIE, Array
from boundlab.core.errors import InputError
from boundlab.learners.svm.annealing import FREE
from boundlab.learners.svm.dual import EXACT, Dual, move_to, objective, optimize

MAX_TEST_POINTS = 20


def search(dual: Dual, test: Array, positives: int, C_star: float) -> float:
    """Leave `dual` at the best labeling of the test points. Return the offset b."""
    if len(test) > MAX_TEST_POINTS:
        raise InputError(
            f"The exact TSVM searches 2^u labelings, so u must be at most {MAX_TEST_POINTS}, got {len(test)}. "
            "Leave out exact=True to use the heuristic."
        )
    best_value, best_signs = np.inf, dual.signs.copy()

    def solve(assigned: int) -> float:
        dual.costs[test] = np.where(np.arange(len(test)) < assigned, C_star, 0)
        move_to(dual, dual.beta.copy())
        return optimize(dual, EXACT)

    def explore(assigned: int, positives_so_far: int) -> None:
        nonlocal best_value, best_signs
        if positives != FREE and not 0 <= positives - positives_so_far <= len(test) - assigned:
            return
        offset = solve(assigned)
        value = float(objective(dual.beta, dual.outputs))  # more points can only add to it
        if value >= best_value * (1 - TIE):
            return
        if assigned == len(test):
            best_value, best_signs = value, dual.signs.copy()
            return
        likelier = 1 if dual.outputs[test[assigned]] + offset > 0 else -1
        for sign in (likelier, -likelier):
            dual.signs[test[assigned]] = sign
            explore(assigned + 1, positives_so_far + (sign > 0))

    explore(0, 0)
    dual.signs[:] = best_signs
    return solve(len(test))
