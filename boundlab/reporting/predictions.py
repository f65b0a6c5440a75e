"""A prediction in the words of the file that its pool came from."""

from typing import Any

import pandas as pd

from boundlab.learners.prediction import Prediction
from boundlab.pools.pool import with_ids


def written_frame(prediction: Prediction) -> pd.DataFrame:
    """Give a prediction's table in the words of the file that its pool came from.

    Parameters
    ----------
    prediction : Prediction
        The result of `predict`.

    Returns
    -------
    pandas.DataFrame
        A line for each predicted row, with labels spelled as in the file, and the file's ids if it had any.

    Examples
    --------
    >>> import boundlab as bl
    >>> pool = bl.Pool([[0.0], [1.0], [5.0]], ["a", None, "b"], ids=["x", "y", "z"])
    >>> bl.reporting.written_frame(bl.predict(pool, bl.NearestNeighbor()))["id"].tolist()
    ['y']
    """
    pool, frame = prediction.pool, with_ids(prediction.to_frame(), prediction.pool.ids)
    if pool.spellings and not prediction.learner.regression:
        frame["label"] = frame["label"].map({label: pool.written(label) for label in pool.classes})
        frame = frame.rename(columns={f"score_{label}": f"score_{pool.written(label)}" for label in pool.classes})
    return frame


def prediction_record(prediction: Prediction) -> dict[str, Any]:
    """Give a prediction as a record for JSON, where numbers stay numbers.

    Parameters
    ----------
    prediction : Prediction
        The result of `predict`.

    Returns
    -------
    dict
        What was read and fitted, and under "predictions" a record for each predicted row.

    Examples
    --------
    >>> import boundlab as bl
    >>> pool = bl.Pool([[0.0], [1.0], [5.0]], ["a", None, "b"])
    >>> bl.reporting.prediction_record(bl.predict(pool, bl.NearestNeighbor()))["predictions"]
    [{'row': 1, 'label': 'a', 'flag': ''}]
    """
    return {
        "pool": prediction.pool.to_dict(),
        "learner": repr(prediction.learner),
        "m": len(prediction.train),
        "u": len(prediction.test),
        "ties": len(prediction.ties),
        "unreached": len(prediction.unreached),
        "one_class": prediction.one_class,
        "test_risk": prediction.test_risk,
        "details": dict(prediction.details),
        "predictions": with_ids(prediction.to_frame(), prediction.pool.ids).to_dict("records"),
    }
