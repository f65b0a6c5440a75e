"""A sort for compiled loops. Numba takes a second to compile each kind of NumPy's."""

from boundlab.core.arrays import Array
from boundlab.core.compiled import inner


@inner
def sort_by(keys: Array, points: Array) -> None:
    """Shell's sort of the points, by ascending keys[point] and then by number."""
    gap = len(points)
    while gap > 1:
        gap = gap // 3 + 1
        for place in range(gap, len(points)):
            point, hole = points[place], place
            while hole >= gap:
                other = points[hole - gap]
                if keys[other] < keys[point] or (keys[other] == keys[point] and other < point):
                    break
                points[hole], hole = other, hole - gap
            points[hole] = point
