"""Argument checks. Each returns the clean value or raises an InputError that names the argument."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

import numpy as np

from boundlab.core.arrays import Array, dense
from boundlab.core.errors import InputError

MAX_DENSE_POINTS = 20_000
MIN_LEVEL = 1e-300


def numbers(name: str, value: Any) -> Array:
    try:
        values = np.asarray(value, dtype=float) if isinstance(value, int | float) else dense(value)
        if values.dtype.kind != "c":
            return values.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be a number or an array of numbers, got {value!r:.80}.") from None
    raise InputError(f"{name} must be real, got the complex number {values.flat[abs(values.imag).argmax()]:.6g}.")


def require(name: str, values: Array, valid: Any, rule: str, advice: str = "") -> Array:
    """Return the values if all are valid, else name the first that is not."""
    if not np.all(valid):
        first = np.broadcast_to(values, np.shape(valid))[~np.asarray(valid)].flat[0]
        raise InputError(f"{name} must {rule}, got {first:.15g}. {advice}".strip())
    return values


def require_rows(name: str, rows: Array, valid: Array, rule: str, fault: str) -> None:
    """Like `require`, for row numbers. `fault` says what is wrong with the first, and what to do."""
    if not valid.all():
        raise InputError(f"{name} must {rule}, but row {rows[~valid].flat[0]} (counted from 0) {fault}")


def counts(name: str, value: Any, least: int = 1) -> Array:
    """Whole numbers, as floats, so that products of sizes cannot overflow."""
    values = numbers(name, value)
    whole = np.isfinite(values) & (values == np.floor(values))
    return require(name, values, whole & (values >= least), f"be a whole number, at least {least}")


def levels(name: str, value: Any) -> Array:
    values = numbers(name, value)
    advice = f"It is the failure probability: for 95% confidence pass {name}=0.05." if name == "delta" else ""
    require(name, values, (values > 0) & (values < 1), "lie strictly between 0 and 1", advice)
    advice = "Below that, floating-point arithmetic on it overflows. The limit also holds for each share of it."
    return require(name, values, values >= MIN_LEVEL, f"be at least {MIN_LEVEL:g}", advice)


def shares(name: str, value: Any) -> Array:
    values = numbers(name, value)
    advice = "It is a share, not a count or a percentage."
    return require(name, values, (values >= 0) & (values <= 1), "lie between 0 and 1", advice)


def nonnegative(name: str, value: Any) -> Array:
    values = numbers(name, value)
    return require(name, values, np.isfinite(values) & (values >= 0), "be finite and at least 0")


def positive(name: str, value: Any) -> Array:
    values = numbers(name, value)
    return require(name, values, np.isfinite(values) & (values > 0), "be finite and greater than 0")


def single(name: str, values: Array) -> float:
    if values.ndim:
        raise InputError(f"{name} must be a single number, got {values.size} of them.")
    return float(values)


def number(name: str, value: Any) -> float:
    return single(name, numbers(name, value))


def nonnegative_number(name: str, value: Any) -> float:
    return single(name, nonnegative(name, value))


def positive_number(name: str, value: Any) -> float:
    return single(name, positive(name, value))


def count(name: str, value: Any, least: int = 1) -> int:
    single(name, counts(name, value, least))
    return value if type(value) is int else int(float(value))  # a float would round a 64-bit seed


def level(name: str, value: Any) -> float:
    return single(name, levels(name, value))


def labeled_size(m: Any, n: int) -> int:
    size = numbers("m", m)
    advice = f"The pool has n = {n} points, and a split needs a labeled point and a test point."
    require("m", size, (size >= 1) & (size < n), f"lie between 1 and n - 1 = {n - 1}", advice)
    return count("m", m)


def choice(name: str, value: Any, options: Iterable[str]) -> str:
    known = [str(option) for option in options]
    if not isinstance(value, str) or value not in known:
        guesses = get_close_matches(str(value), known, n=1)
        advice = f" Did you mean {guesses[0]!r}?" if guesses else ""
        raise InputError(f"{name} must be one of {', '.join(known) or '(none)'}; got {value!r}.{advice}")
    return value


def fits_densely(n: int, what: str, alternative: str) -> None:
    if n > MAX_DENSE_POINTS:
        raise InputError(
            f"{what} on {n:,} points needs a dense matrix of {8e-9 * n * n:,.0f} GB; "
            f"the limit is {MAX_DENSE_POINTS:,} points. {alternative}"
        )


def row_indices(name: str, given: Any, n: float) -> Array:
    """Distinct rows of a pool: (m,) indices, (B, m) indices for B splits, or a mask of length n."""
    try:
        rows = dense(given)
    except ValueError:
        raise InputError(f"{name} must have the same number of rows in every split.") from None
    if rows.dtype == bool and rows.shape == (n,):
        return np.flatnonzero(rows)
    if rows.ndim not in (1, 2) or (rows.size and rows.dtype.kind not in "iu"):
        raise InputError(f"{name} must be row indices or a mask of length {n}, got {rows.dtype} of shape {rows.shape}.")
    require(name, rows, (rows >= 0) & (rows < n), f"hold rows from 0 to {n - 1}")
    ordered = np.sort(rows, axis=-1)
    require(name, ordered[..., 1:], np.diff(ordered, axis=-1) != 0, "not hold a row twice")
    return np.array(rows, dtype=np.int64, order="C")
