"""Generated loan decisions, with four things planted for the pages to find.

- An interaction: a high debt ratio hurts far more together with late payments.
- A bias: past decisions went against women, all else being equal.
- A proxy: occupation largely gives gender away, and has no effect of its own.
- Noise: the branch number means nothing.
"""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder

WORDS = ["housing", "purpose", "occupation", "gender"]
OCCUPATIONS = ["care", "education", "office", "transport", "construction"]
BY_GENDER = {"female": [0.42, 0.33, 0.19, 0.04, 0.02], "male": [0.03, 0.07, 0.19, 0.33, 0.38]}


def applications(rows: int, seed: int, planted: bool = True) -> pd.DataFrame:
    """Without `planted`, a control: no interaction, proxy or bias."""
    rng = np.random.default_rng(seed)
    female = rng.random(rows) < 0.5
    by_gender = {gender: rng.choice(OCCUPATIONS, rows, p=shares) for gender, shares in BY_GENDER.items()}
    age = np.clip(rng.normal(42, 12, rows), 19, 80).astype(int)
    table = pd.DataFrame(
        {
            "application": [f"A{1000 + row}" for row in range(rows)],
            "credit score": np.clip(rng.normal(670, 65, rows), 420, 850).astype(int),
            "debt ratio": rng.beta(3, 5.5, rows).round(2),
            "late payments": rng.poisson(0.7, rows),
            "income": (rng.lognormal(10.9, 0.42, rows) / 100).astype(int) * 100,
            "loan amount": (rng.lognormal(9.5, 0.6, rows) / 500 + 1).astype(int) * 500,
            "years employed": ((age - 18) * rng.beta(2, 4, rows)).round(),
            "age": age,
            "housing": rng.choice(["rent", "mortgage", "own"], rows, p=[0.42, 0.38, 0.2]),
            "purpose": rng.choice(["car", "home repair", "study", "refinancing"], rows),
            "occupation": np.where(female if planted else rng.random(rows) < 0.5, *by_gender.values()),
            "gender": np.where(female, "female", "male"),
            "branch number": rng.integers(1, 100, rows),
        }
    )
    merit = (
        1.6
        + (table["credit score"] - 670) / 45
        - (table["debt ratio"] - 0.35) * 5
        - 0.35 * table["late payments"]
        + 1.3 * np.log(table["income"] / 54_000)
        - 0.5 * np.log(table["loan amount"] / 13_000)
        + 0.05 * (table["years employed"].clip(upper=15) - 7)
        + table["housing"].map({"rent": -0.4, "mortgage": 0.1, "own": 0.5})
    )
    if planted:
        merit += 0.9 - 3.2 * ((table["debt ratio"] > 0.38) & (table["late payments"] > 0)) - 1.3 * female
    table["decision"] = np.where(merit + 0.6 * rng.logistic(size=rows) > 0, "Approved", "Denied")
    table.loc[rng.random(rows) < 0.08, "years employed"] = np.nan
    return table


def loans(planted: bool = True) -> tuple[Pipeline, pd.DataFrame]:
    past = applications(6000, seed=0, planted=planted)
    features = past.drop(columns=["application", "decision"])
    numbers = [name for name in features if name not in WORDS]
    encoder = make_column_transformer(
        (SimpleImputer(strategy="median"), numbers),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), WORDS),
    )
    forest = RandomForestClassifier(50, max_depth=9, min_samples_leaf=8, max_features=0.35, random_state=0)
    return make_pipeline(encoder, forest).fit(features, past["decision"]), applications(3000, seed=1, planted=planted)
