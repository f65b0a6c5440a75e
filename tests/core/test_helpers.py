"""The small helpers that every layer shares."""

from decimal import Decimal

import numpy as np

from boundlab.core.arrays import native, slices
from boundlab.core.markup import latex_text
from boundlab.core.text import Rounding, clipped, counted, rounded, rounded_down, rounded_up


def test_rounding_is_directed():
    assert (rounded(0.1231, ".3f", Rounding.UP), rounded(0.1239, ".3g", Rounding.DOWN)) == ("0.124", "0.123")
    assert [*map(rounded_up, (0.13701, 0.25, 1699.15))] == ["0.138", "0.25", "1700"]
    assert [*map(rounded_down, (0.13799, -0.13701, 0.0))] == ["0.137", "-0.138", "0"]


def test_words():
    assert clipped("Harmonic(graph=KNN(k=10)) on digits", 24) == "Harmonic(gr... on digits"
    assert (counted(1, "cluster"), counted(2000, "class", "classes")) == ("1 cluster", "2,000 classes")
    assert latex_text("50% of Rémi's_δ") == r"50\% of R{\'e}mi's\_$\delta$"


def test_arrays():
    real = native(np.array([2 + 1e-17j, 1]))
    assert real.dtype == float and real.tolist() == [2, 1]
    assert native([Decimal("0.1"), None]) == [0.1, None]
    assert [(part.start, part.stop) for part in slices(5, 2)] == [(0, 2), (2, 4), (4, 5)]
