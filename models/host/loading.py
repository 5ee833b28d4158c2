"""From saved files to a predictor."""

from __future__ import annotations

from .errors import Refused
from .predictor import Predictor


def load(files: list[str]) -> Predictor:
    import joblib

    try:
        return Predictor(joblib.load(files[0]))
    except Refused:
        raise
    except Exception as error:
        raise Refused(f"The model file could not be opened: {type(error).__name__}: {error}") from error
