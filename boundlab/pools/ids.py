"""The points' own ids, beside their row numbers in a table."""

from typing import TYPE_CHECKING

import numpy as np

from boundlab.core.arrays import Array

if TYPE_CHECKING:
    import pandas as pd


def with_ids(frame: "pd.DataFrame", ids: Array | None) -> "pd.DataFrame":
    """Add the id of each entry of the column "row", unless the ids only number the rows."""
    if ids is None or np.array_equal(ids, np.arange(len(ids))):
        return frame
    return frame.assign(id=ids[frame["row"].to_numpy()])
