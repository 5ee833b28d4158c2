import numpy as np
import pandas as pd
from lime.lime_tabular import LimeTabularExplainer


def table(model, X, y, row):
    """lime takes only numbers, so words go in as codes and come back before each prediction."""
    levels = {j: pd.Index(X[name].unique()) for j, name in enumerate(X) if X[name].dtype.kind not in "if"}
    coded = np.stack([levels[j].get_indexer(X[name]) if j in levels else X[name] for j, name in enumerate(X)], axis=1)
    explainer = LimeTabularExplainer(coded.astype(float), categorical_features=list(levels), random_state=0)

    def classify(rows):
        columns = [levels[j][column.astype(int)] if j in levels else column for j, column in enumerate(rows.T)]
        return model.predict_proba(pd.DataFrame(dict(zip(X, columns, strict=True))))

    def work():
        weights = dict(explainer.explain_instance(coded[row].astype(float), classify).local_exp[1])
        return [float(weights.get(j, 0)) for j in range(X.shape[1])]

    return work
