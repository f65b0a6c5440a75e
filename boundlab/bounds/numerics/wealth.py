"""The betting bound's search: the least test risk that a gambler's wealth rules out."""

import numpy as np

from boundlab.core.arrays import Array, slices
from boundlab.core.compiled import compiled

_HALVINGS = 32
_BLOCK_ENTRIES = 1 << 15  # sequences are searched side by side, in blocks that stay in the cache
_BROKE = 1e-200  # less wealth counts as none, which keeps slow subnormal numbers out


def _stakes(losses: Array, delta: Array) -> Array:
    """Before each draw, sqrt(2 ln(1/delta) / (m v)), where v estimates the variance from the draws so far."""
    draws = np.arange(1, len(losses) + 1)[:, None]
    surprises = (losses - (0.5 + losses.cumsum(axis=0)) / (draws + 1)) ** 2
    squares = np.vstack([np.full(len(delta), 0.25), surprises[:-1]]).cumsum(axis=0)
    return np.asarray(np.sqrt(-2 * np.log(delta) / len(losses) * draws / squares))


@compiled
def _gamble(losses: Array, stakes: Array, u: Array, left: Array, wealth: Array, peak: Array) -> None:
    """Raise `peak` to the most that each gambler ever holds, betting that the pool's losses sum to less than `left`.

    Draws run down the first axis and sequences along the second, so that the inner loop uses SIMD.
    """
    m, width = losses.shape
    for i in range(m):
        loss, stake = losses[i], stakes[i]
        for j in range(width):
            mean = left[j] / (u[j] + (m - i))
            held = wealth[j] * (1 + min(stake[j], 0.5 / abs(1 - mean)) * (mean - loss[j]))
            wealth[j] = held if held > _BROKE else 0.0
            peak[j] = max(peak[j], held)
            left[j] -= loss[j]


def _search(losses: Array, u: Array, delta: Array) -> Array:
    """Wealth grows with the risk that is bet against, so bisection finds where it first passes 1 / delta."""
    stakes = _stakes(losses, delta)
    seen = losses.sum(axis=0)
    ruled_out = np.ones(len(u))
    step = 1.0
    for _ in range(_HALVINGS):
        step /= 2
        wealth, peak = np.ones(len(u)), np.ones(len(u))
        _gamble(losses, stakes, u, seen + u * (ruled_out - step), wealth, peak)
        ruled_out -= step * (peak > (1 + 1e-9) / delta)
    return ruled_out


def least_ruled_out(losses: Array, u: Array, delta: Array) -> Array:
    """For each sequence along the last axis, a test risk at most 2^-32 above the least that is ruled out, or 1."""
    shape = np.broadcast_shapes(losses.shape[:-1], u.shape, delta.shape)
    m = losses.shape[-1]
    sequences = np.broadcast_to(losses, (*shape, m)).reshape(-1, m)
    u, delta = (np.broadcast_to(values, shape).flatten() for values in (u, delta))
    result, width = np.empty(len(sequences)), max(32, _BLOCK_ENTRIES // m)
    for block in slices(len(sequences), width):
        result[block] = _search(np.array(sequences[block].T, dtype=float, order="C"), u[block], delta[block])
    return result.reshape(shape)
