import numpy as np
import pandas as pd
import shap


def tree(model, X, y, rows, background):
    # At this size shap keeps the whole background. Its own sum check is off, since it can fail on deep forests.
    others = X.iloc[background]
    return lambda: shap.TreeExplainer(model, others).shap_values(X[:rows], check_additivity=False)


def permutation(model, X, y, rows, background):
    """shap's maskers take only numbers, so words travel as codes and are put back before each prediction."""
    levels = {name: pd.factorize(column) for name, column in X.items() if column.dtype.kind not in "biuf"}
    coded = X.assign(**{name: codes for name, (codes, _) in levels.items()}).to_numpy(float)

    def predict(numbers):
        frame = pd.DataFrame(numbers, columns=X.columns)
        words = {name: np.asarray(seen, object)[frame[name].to_numpy(int)] for name, (_, seen) in levels.items()}
        return model.predict_proba(frame.assign(**words))[:, 1]

    explainer = shap.PermutationExplainer(predict, coded[background], seed=0)
    explainer(coded[-1:], silent=True)  # compiles its loops
    return lambda: explainer(coded[:rows], silent=True).values
