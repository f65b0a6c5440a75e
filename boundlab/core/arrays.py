"""Names for the array types, and the tolerance that defines a tie."""

from typing import Annotated, Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Annotated[Any, "a 2-D NumPy array or a SciPy sparse array"]  # SciPy ships no types

TIE = 1e-9  # two scores or distances this close, relative to the larger, are equal
