"""Counter-based randomness: draw j of split i is a hash of (seed, i, j), so no split depends on another."""

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.compiled import compiled, inner

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_LOW = np.uint64(0xFFFFFFFF)


@inner
def _hash(key: np.uint64, counter: int) -> np.uint64:
    """Output number `counter` of the SplitMix64 generator that starts at `key`."""
    z = key + np.uint64(counter + 1) * _GOLDEN
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inner
def _below(limit: int, stream: np.uint64, counter: int) -> tuple[int, int]:
    """A uniform whole number under the limit, and the counter for the next one."""
    size = np.uint64(limit)
    while True:  # Lemire's rejection removes the bias of a plain multiply-and-shift
        product = (_hash(stream, counter) >> _HALF) * size
        counter += 1
        if product & _LOW >= size or product & _LOW >= (_LOW + np.uint64(1)) % size:
            return int(np.int64(product >> _HALF)), counter


@compiled
def split_seeds(key: np.uint64, start: int, stop: int) -> Array:
    seeds = np.empty(stop - start, np.int64)
    for i in range(start, stop):
        seeds[i - start] = _hash(key, i) >> _HALF
    return seeds


@compiled
def permutation_heads(key: np.uint64, start: int, stop: int, n: int, m: int) -> Array:
    """The first m entries of a uniform permutation of range(n), for each split: Fisher-Yates, stopped early."""
    heads = np.empty((stop - start, m), np.int64)
    deck, swapped = np.empty(n, np.int64), np.empty(m, np.int64)
    for j in range(n):
        deck[j] = j
    for i in range(start, stop):
        stream, counter = _hash(key, i), 0
        for j in range(m):
            offset, counter = _below(n - j, stream, counter)
            pick = swapped[j] = j + offset
            heads[i - start, j] = deck[pick]
            deck[pick] = deck[j]
        for j in range(m):
            deck[swapped[j]] = swapped[j]
    return heads


@compiled
def swapped(key: np.uint64, train: Array, swaps: Array, n: int) -> Array:
    """Each split after so many exchanges of a uniform labeled row with a uniform test row."""
    moved, is_labeled = train.copy(), np.zeros(n, np.bool_)
    for i in range(len(moved)):
        stream, counter, done = _hash(key, i), 0, 0
        for row in moved[i]:
            is_labeled[row] = True
        while done < swaps[i]:
            row, counter = _below(n, stream, counter)
            if not is_labeled[row]:
                place, counter = _below(moved.shape[1], stream, counter)
                is_labeled[moved[i, place]], is_labeled[row] = False, True
                moved[i, place], done = row, done + 1
        for row in moved[i]:
            is_labeled[row] = False
    return moved


@compiled
def per_class_heads(
    key: np.uint64, start: int, stop: int, by_class: Array, sizes: Array, each: int, held_out: int
) -> Array:
    """For each split, `each` rows of every class in a random order, and then `held_out` uniform rows of the rest.

    `by_class` lists the rows class by class, and `sizes` says how many each class has.
    """
    fitted = each * len(sizes)
    heads = np.empty((stop - start, fitted + held_out), np.int64)
    for i in range(start, stop):
        deck, stream, counter, first = by_class.copy(), _hash(key, i), 0, 0
        for code, size in enumerate(sizes):
            counter = _shuffle_head(deck[first : first + size], each, stream, counter)
            for j in range(each):  # to the front, in exchange for rows of classes that are done
                deck[code * each + j], deck[first + j] = deck[first + j], deck[code * each + j]
            first += size
        counter = _shuffle_head(deck[:fitted], fitted, stream, counter)
        _shuffle_head(deck[fitted:], held_out, stream, counter)
        for j in range(fitted + held_out):
            heads[i - start, j] = deck[j]
    return heads


@inner
def _shuffle_head(deck: Array, count: int, stream: np.uint64, counter: int) -> int:
    """Bring a uniform draw of this many entries to the front, and return the next counter."""
    for j in range(count):
        offset, counter = _below(len(deck) - j, stream, counter)
        deck[j], deck[j + offset] = deck[j + offset], deck[j]
    return counter
