"""Models on scikit-learn's own real data. Each table holds only rows that its model has not seen."""

import pandas as pd
from sklearn import datasets
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

MEASUREMENTS = {
    "bmi": "body mass index",
    "bp": "blood pressure",
    "s1": "total cholesterol",
    "s2": "LDL",
    "s3": "HDL",
    "s4": "cholesterol to HDL",
    "s5": "log triglycerides",
    "s6": "blood sugar",
}


def diabetes() -> tuple[GradientBoostingRegressor, pd.DataFrame]:
    X, y = datasets.load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    seen, unseen, y_seen, y_unseen = train_test_split(X.rename(columns=MEASUREMENTS), y, test_size=0.4, random_state=1)
    model = GradientBoostingRegressor(
        max_depth=2, learning_rate=0.04, subsample=0.6, min_samples_leaf=10, random_state=0
    )
    return model.fit(seen, y_seen), unseen.assign(progression=y_unseen)


def wine() -> tuple[Pipeline, pd.DataFrame]:
    X, y = datasets.load_wine(return_X_y=True, as_frame=True)
    y = y.map({0: "Cultivar A", 1: "Cultivar B", 2: "Cultivar C"})
    X = X.rename(columns=lambda name: name.replace("_", " "))
    seen, unseen, y_seen, y_unseen = train_test_split(X, y, test_size=0.6, random_state=0, stratify=y)
    return make_pipeline(StandardScaler(), LogisticRegression(C=0.3)).fit(seen, y_seen), unseen.assign(
        cultivar=y_unseen
    )
