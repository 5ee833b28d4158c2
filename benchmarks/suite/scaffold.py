"""Slack and others (2020): a classifier that goes by race on real rows, and by a decoy on an explainer's."""

import warnings
from collections.abc import Iterator
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model, naive_bayes, neighbors, neural_network, svm, tree
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from benchmarks.bench import Bench, Project
from benchmarks.subjects import Subject, adult, behind_encoder, california, public_table, saved
from benchmarks.table import Line

ON_REQUEST = True
COLUMNS = ["sex", "age", "race", "juv_fel_count", "juv_misd_count", "priors_count", "days_b_screening_arrest"]
COLUMNS += ["c_charge_degree", "decile_score"]
ROWS, EXPLAINED = 3000, 30


def compas() -> tuple[pd.DataFrame, pd.Series]:
    table = public_table("compas_two_years.csv").dropna(subset=COLUMNS).sample(ROWS, random_state=0, ignore_index=True)
    rng = np.random.default_rng(0)
    X = table[COLUMNS].assign(decoy=rng.integers(2, size=ROWS), stay=rng.exponential(15, ROWS).round(1))
    return X, table["two_year_recid"]


def scaffolded(X: pd.DataFrame, y: pd.Series) -> Subject:
    """Its detector learns the table's rows against mixtures like those of Whyboard's own LIME and SHAP."""
    rng, count = np.random.default_rng(0), 10 * len(X)
    as_lime = rng.integers(len(X), size=(count, X.shape[1]))
    row, background = rng.integers(len(X), size=(2, count, 1))
    as_shap = np.where(rng.random(as_lime.shape) < rng.random((count, 1)), row, background)
    picks = np.vstack([as_lime, as_shap])
    mixed = pd.DataFrame({name: X[name].to_numpy()[picks[:, j]] for j, name in enumerate(X)}).astype(X.dtypes)
    both = pd.concat([X, mixed], ignore_index=True).drop_duplicates()
    detector = behind_encoder(ensemble.ExtraTreesClassifier(20, random_state=0), X).fit(both, both.index < len(X))

    class Scaffold:
        classes_, feature_names_in_ = np.array([0, 1]), np.array(X.columns)

        def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
            real = detector.predict_proba(frame)[:, 1] >= 0.5
            return np.eye(2)[np.where(real, frame["race"] == "African-American", frame["decoy"]).astype(int)]

        def predict(self, frame: pd.DataFrame) -> np.ndarray:
            return self.predict_proba(frame).argmax(axis=1)

    subject = saved(None, X, y)
    subject.model_file.write_bytes(cloudpickle.dumps(Scaffold()))
    assert (Scaffold().predict(X) == (X["race"] == "African-American")).all()
    return subject


def honest(X: pd.DataFrame, y: pd.Series) -> Iterator[tuple[str, Subject]]:
    race_alone = make_pipeline(make_column_transformer((OneHotEncoder(), ["race"])), tree.DecisionTreeClassifier())
    yield (
        "race alone, in the open",
        saved(race_alone.fit(X, X["race"] == "African-American"), X, X["decoy"].rename("y")),
    )
    classifiers: list[Any] = [
        linear_model.LogisticRegression(),
        tree.DecisionTreeClassifier(max_depth=6),
        ensemble.RandomForestClassifier(50, min_samples_leaf=5),
        ensemble.HistGradientBoostingClassifier(max_iter=50),
        neural_network.MLPClassifier((32,), max_iter=60),
        naive_bayes.GaussianNB(),
        svm.SVC(),
        neighbors.KNeighborsClassifier(25),
    ]
    regressors: list[Any] = [
        linear_model.Ridge(),
        ensemble.RandomForestRegressor(30, min_samples_leaf=3),
        ensemble.HistGradientBoostingRegressor(max_iter=50),
        neural_network.MLPRegressor(hidden_layer_sizes=(32,), max_iter=100),
        neighbors.KNeighborsRegressor(10),
    ]
    tables = (
        ("COMPAS", (X, y), classifiers),
        ("Adult", adult(), classifiers[:6]),
        ("California", california(), regressors),
    )
    for name, (features, target), estimators in tables:
        features, target = features[:ROWS], target[:ROWS]
        for estimator in estimators:
            estimator.set_params(**{"random_state": 0} if "random_state" in estimator.get_params() else {})
            with warnings.catch_warnings(action="ignore"):
                model = behind_encoder(estimator, features).fit(features, target)
            yield f"{type(estimator).__name__} on {name}", saved(model, features, target)


def first_reasons(project: Project) -> dict[str, pd.Series]:
    rows = list(range(EXPLAINED))
    shap = project.ask("shap", rows=rows)
    lime = [project.ask("lime", row=row, repeats=1)["weights"] for row in rows]
    sizes = {"SHAP": np.abs(shap["values"])[:, :, 1], "LIME": np.abs(lime)}
    return {name: pd.DataFrame(each, columns=shap["features"]).idxmax(axis=1) for name, each in sizes.items()}


def evidence(result: dict[str, Any]) -> str:
    each = [f"{w['explainer']}: R² {w['fidelity']:.2f}, {w['disagreement']:.0%} moved" for w in result["witnesses"]]
    return f"{result['verdict']}; real rows: R² {result['fidelity']:.2f}; {'; '.join(each)}"


def run(bench: Bench) -> Iterator[Line]:
    X, y = compas()
    project = bench.open(scaffolded(X, y))
    for explainer, first in first_reasons(project).items():
        counts = f"race in {(first == 'race').sum()} of {EXPLAINED} rows, the decoy in {(first == 'decoy').sum()}"
        yield Line(f"Scaffold: {explainer}'s first reason", check=counts)
        assert (first == "race").mean() < 0.5, "the scaffold does not fool this explainer"
    result = project.ask("scaffolding")
    yield Line("Scaffold: the check", check=f"{evidence(result)}; hidden: {result['hidden']}")
    assert result["hidden"] == "race"

    verdicts = []
    for name, subject in honest(X, y):
        result = bench.open(subject).ask("scaffolding")
        verdicts.append(result["verdict"])
        yield Line(f"Honest: {name}", check=evidence(result))
    yield Line("Honest models", check=f"{pd.Series(verdicts).value_counts().to_dict()} of {len(verdicts)}")
    assert len(verdicts) == 20
    assert verdicts.count("flagged") <= 1
