"""A prediction in the words of the file that its pool came from."""

from typing import Any

import numpy as np
import pandas as pd

from boundlab.learners.prediction import Prediction


def written_frame(prediction: Prediction) -> pd.DataFrame:
    """A line for each predicted row, with labels spelled as in the file, and the file's ids if it had any."""
    pool, frame = prediction.pool, _with_ids(prediction)
    if pool.spellings and not prediction.learner.regression:
        frame["label"] = frame["label"].map({label: pool.written(label) for label in pool.classes})
        frame = frame.rename(columns={f"score_{label}": f"score_{pool.written(label)}" for label in pool.classes})
    return frame


def prediction_record(prediction: Prediction) -> dict[str, Any]:
    """The same for JSON, where numbers stay numbers, with what was read and fitted."""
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
        "predictions": _with_ids(prediction).to_dict("records"),
    }


def _with_ids(prediction: Prediction) -> pd.DataFrame:
    frame, ids = prediction.to_frame(), prediction.pool.ids
    if ids is not None and not np.array_equal(ids, np.arange(len(ids))):
        frame["id"] = ids[prediction.test]
    return frame
