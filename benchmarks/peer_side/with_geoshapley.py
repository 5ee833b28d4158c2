import numpy as np
from geoshapley import GeoShapleyExplainer


def values(model, X, y, rows, background):
    """The coordinates must be the last two columns."""

    def work():
        found = GeoShapleyExplainer(model.predict, X.iloc[background].to_numpy()).explain(X[:rows], n_jobs=1)
        return np.c_[found.geo, found.primary, found.geo_intera]

    return work
