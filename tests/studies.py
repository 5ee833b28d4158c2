"""A study in the test's own process: `study_of(model, X, y).result(settings)`."""

import numpy as np
import pandas as pd

from explainers.dataset import Dataset
from explainers.packing import as_json, pack, unpack
from explainers.registry import method_for
from explainers.study import Study
from tests.hosting import hosted


class PackingStudy(Study):
    """Results make the journey that they make in the product, so that a mistyped field fails the test."""

    def result(self, settings):
        result = unpack(pack(super().result(settings)), method_for(settings).result)
        as_json(settings, result)
        return result


def study_of(estimator, X, y=None, extras=None):
    frame = X.reset_index(drop=True)
    frame = frame.astype({name: "category" for name, column in frame.items() if column.dtype in ("str", object)})
    model = hosted(estimator, frame)
    inputs = model.about.inputs or ()
    text = [name for name, each in zip(frame, inputs, strict=False) if each.kind == "text"]
    frame = frame.astype(dict.fromkeys(text, "str"))
    extras = pd.DataFrame(index=frame.index) if extras is None else extras.reset_index(drop=True)
    if y is None:
        return PackingStudy(model, Dataset(frame, extras))
    classes = pd.Index(model.about.classes)
    targets = np.asarray(classes.get_indexer(np.asarray(y)) if len(classes) else y, float).reshape(len(frame), -1)
    names = tuple(f"target {k}" for k in range(targets.shape[1]))
    return PackingStudy(model, Dataset(frame, extras, targets, names))
