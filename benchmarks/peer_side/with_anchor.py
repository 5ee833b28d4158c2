import time

import numpy as np
import pandas as pd
from anchor.anchor_tabular import AnchorTabularExplainer


class Explainer(AnchorTabularExplainer):
    def add_names_to_exp(self, data_row, found, mapping):
        """The library keeps a rule only as rounded text, so its predicates are noted on the way."""
        self.predicates = [mapping[index] for index in found["feature"]]
        super().add_names_to_exp(data_row, found, mapping)


def anchors(model, X, y, rows):
    """For each row, its seconds and its rule."""
    names = list(X)
    levels = {j: np.unique(X[name]) for j, name in enumerate(names) if X[name].dtype.kind not in "iuf"}
    codes = np.column_stack(
        [np.searchsorted(levels[j], X[name]) if j in levels else X[name] for j, name in enumerate(X)]
    )
    explainer = Explainer(["0", "1"], names, codes.astype(float), {j: list(each) for j, each in levels.items()})

    def predict(coded):
        columns = [levels[j][column.astype(int)] if j in levels else column for j, column in enumerate(coded.T)]
        return model.predict(pd.DataFrame(dict(zip(names, columns, strict=True))))

    def condition(j, op, value):
        if op == "eq":
            return {"feature": names[j], "op": "==", "value": levels[j][int(value)]}
        edge = np.unique(np.percentile(codes[:, j], [25, 50, 75]))[value]
        return {"feature": names[j], "op": "<=" if op == "leq" else ">", "value": edge}

    def explain(row):
        np.random.seed(row)  # noqa: NPY002  (the library draws from the global generator)
        start = time.perf_counter()
        explainer.explain_instance(codes[row].astype(float), predict)
        return {"seconds": time.perf_counter() - start, "rule": [condition(*each) for each in explainer.predicates]}

    explain(rows[0])
    return lambda: [explain(row) for row in rows]
