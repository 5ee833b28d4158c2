"""Run under old libraries: save models in the current folder, each with its table and its own predictions."""

import pickle
import sys
from pathlib import Path

import cloudpickle
import joblib
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(120, 3)).round(3), columns=["age", "income", "debt"])
y = (X.age + X.income * X.debt > 0).astype(int)
holes = X.mask(X > 1).assign(city=rng.choice(["Bonn", "Lyon", "Oslo"], len(X)))


def record(name, table, truth):
    table.to_csv(name + ".csv", index=False)
    np.save(name + ".npy", truth)


def save(name, model, table, dump=pickle.dump):
    with Path(name + ".model").open("wb") as file:
        dump(model.fit(table, y), file)
    record(name, table, model.predict_proba(table))
    return model


def main(libraries):
    save("forest", RandomForestClassifier(5, n_jobs=-1), X)
    save("boosting", GradientBoostingClassifier(n_estimators=5, random_state=0), X, joblib.dump)
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), list(X)), (OneHotEncoder(), ["city"])
    )
    search = GridSearchCV(make_pipeline(columns, LogisticRegression()), {"logisticregression__C": [0.1, 1]}, cv=2)
    save("imputing", search, holes, joblib.dump)
    squaring = make_pipeline(FunctionTransformer(lambda rows: np.square(rows)), LogisticRegression())
    save("function", squaring, X, cloudpickle.dump)
    if "lightgbm" in libraries:
        import lightgbm

        save("lightgbm", lightgbm.LGBMClassifier(n_estimators=5, n_jobs=1), X)
    if "xgboost" in libraries:
        import dill
        import skops.io
        import xgboost

        model = save("xgboost", xgboost.XGBClassifier(n_estimators=5, n_jobs=1), X)
        Path("binary.model").write_bytes(model.get_booster().save_raw("deprecated"))
        record("binary", X, model.predict_proba(X))
        save("skops", model, X, skops.io.dump)
        save("dill", make_pipeline(FunctionTransformer(lambda rows: rows * 2), LogisticRegression()), X, dill.dump)


if __name__ == "__main__":
    main(sys.argv[1:])
