"""Counter-based randomness: draw j of split i is a hash of (seed, i, j), so no split depends on another."""

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.compiled import compiled

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_LOW = np.uint64(0xFFFFFFFF)


@compiled
def _hash(key: np.uint64, counter: int) -> np.uint64:
    """Output number `counter` of the SplitMix64 generator that starts at `key`."""
    z = key + np.uint64(counter + 1) * _GOLDEN
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@compiled
def split_seeds(key: np.uint64, start: int, stop: int) -> Array:
    """A 32-bit seed for each split."""
    seeds = np.empty(stop - start, np.int64)
    for i in range(start, stop):
        seeds[i - start] = _hash(key, i) >> _HALF
    return seeds


@compiled
def permutation_heads(key: np.uint64, start: int, stop: int, n: int, m: int) -> Array:
    """The first m entries of a uniform permutation of range(n), for each split: Fisher-Yates, stopped early."""
    heads = np.empty((stop - start, m), np.int64)
    deck, swapped = np.arange(n), np.empty(m, np.int64)
    for i in range(start, stop):
        stream, counter = _hash(key, i), 0
        for j in range(m):
            size = np.uint64(n - j)
            while True:  # Lemire's rejection removes the bias of a plain multiply-and-shift
                product = (_hash(stream, counter) >> _HALF) * size
                counter += 1
                if product & _LOW >= size or product & _LOW >= (_LOW + np.uint64(1)) % size:
                    break
            pick = swapped[j] = j + np.int64(product >> _HALF)
            heads[i - start, j] = deck[pick]
            deck[pick] = deck[j]
        for j in range(m):
            deck[swapped[j]] = swapped[j]
    return heads
