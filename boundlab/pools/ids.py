"""The points' own ids: that each names one row, and showing them beside the row numbers."""

from typing import TYPE_CHECKING

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.pools.readers.words import option

if TYPE_CHECKING:
    import pandas as pd


def require_distinct(what: str, ids: Array, rows: Array, column: str | None) -> None:
    """Refuse an id that is on two of the held-out and test rows. An empty id names nothing."""
    import pandas as pd

    named = pd.Series(ids[rows], index=rows).dropna()
    if len(again := named[named.duplicated()]):
        first = named.index[[each == again.iloc[0] for each in named]][0]
        way_out = "drop them" if column is None else f"pass {option('ignore', column)}"
        raise InputError(
            f"{what} must not repeat among the held-out and test rows, but {again.iloc[0]} is on the rows {first} and "
            f"{again.index[0]} (counted from 0). An item that is there twice would count as two draws, and the limit "
            f"would be too low. Keep one row for each item. If these do not name the items, {way_out}."
        )


def with_ids(frame: "pd.DataFrame", ids: Array | None) -> "pd.DataFrame":
    """Add the id of each entry of the column "row", unless the ids only number the rows."""
    if ids is None or np.array_equal(ids, np.arange(len(ids))):
        return frame
    return frame.assign(id=ids[frame["row"].to_numpy()])
