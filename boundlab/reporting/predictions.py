"""A prediction in the words of the file that its pool came from."""

from typing import Any

import pandas as pd

from boundlab.learners.prediction import Prediction
from boundlab.pools.pool import with_ids


def written_frame(prediction: Prediction) -> pd.DataFrame:
    """A prediction's table, with labels spelled as in the pool's file, and the file's ids if it had any."""
    pool, frame = prediction.pool, with_ids(prediction.to_frame(), prediction.pool.ids)
    if pool.spellings and not prediction.learner.regression:
        frame["label"] = frame["label"].map({label: pool.written(label) for label in pool.classes})
        frame = frame.rename(columns={f"score_{label}": f"score_{pool.written(label)}" for label in pool.classes})
    return frame


def prediction_record(prediction: Prediction) -> dict[str, Any]:
    """What `boundlab predict` prints as JSON, where numbers stay numbers."""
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
