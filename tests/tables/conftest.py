import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


@pytest.fixture(scope="session")
def customers():
    rng, rows = np.random.default_rng(0), 120
    frame = pd.DataFrame(
        {
            "customer_id": [f"C-{k:04}" for k in range(rows)],
            "income": rng.normal(40_000, 9_000, rows).round(2),
            "age": rng.integers(20, 70, rows),
            "open balance": rng.normal(0, 2_000, rows).round(1),
            "city": rng.choice(["Zürich", "São Paulo", "Washington, D.C.", "NA"], rows),
            "zip": rng.choice(["01234", "1234", "90210"], rows),
        }
    )
    frame["churn"] = np.where(frame.age + rng.normal(0, 5, rows) > 45, "Yes", "No")
    frame.loc[3, "income"] = np.nan
    return frame


@pytest.fixture(scope="session")
def churn_model(customers):
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["income", "age", "open balance"]),
        (OneHotEncoder(handle_unknown="ignore"), ["city", "zip"]),
    )
    return make_pipeline(encoder, LogisticRegression()).fit(customers.iloc[:, 1:-1], (customers.churn == "Yes") * 1)
