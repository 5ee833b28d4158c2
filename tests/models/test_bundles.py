"""The truth is what the author's own script computes."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import clone
from sklearn.decomposition import PCA
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelEncoder, MinMaxScaler, OneHotEncoder, StandardScaler

from models.errors import Refusal
from tests.models.saving import BINARY, LABELS, NUMBER, WORDS, X, model_of, opened_here, predictions, saved, written

BACKWARDS = WORDS[WORDS.columns[::-1]] * 1
SCALER = StandardScaler().fit(X * 3 + 1)
SCALED = SCALER.transform(X)
MODEL = LogisticRegression().fit(SCALED, BINARY)


@pytest.fixture
def bundle(tmp_path):
    return lambda thing, **options: opened_here(saved(tmp_path / "bundle.pkl", thing), **options)


@pytest.mark.parametrize(
    "thing",
    [(SCALER, MODEL), [MODEL, SCALER, 0.93], {"model": MODEL, "prep": {"scaler": SCALER}, "scores": {"auc": 0.9}}],
)
def test_a_scaler_is_chained_however_it_is_bundled(bundle, thing):
    model = model_of(*bundle(thing), BACKWARDS)
    np.testing.assert_allclose(model.predict(X), MODEL.predict_proba(SCALED))
    assert model.about.steps == ("StandardScaler",)
    assert len(model.about.chain) == 2


def test_a_pipeline_beside_its_own_steps_is_the_model(bundle):
    thing = {"model": MODEL, "scaler": SCALER, "pipeline": make_pipeline(SCALER, MODEL)}
    np.testing.assert_allclose(predictions(*bundle(thing), X), MODEL.predict_proba(SCALED))


def test_a_scaler_for_more_columns_than_the_model_takes(bundle):
    prepared = pd.DataFrame(SCALED, columns=X.columns)[["debt", "age"]]
    model = Ridge().fit(prepared, NUMBER)
    np.testing.assert_allclose(predictions(*bundle((SCALER, model)), X)[:, 0], model.predict(prepared))


def test_several_files_and_several_dumps_to_one_file(tmp_path):
    apart = [saved(tmp_path / "a.pkl", MODEL), saved(tmp_path / "b.pkl", SCALER)]
    together = [written(tmp_path / "c.pkl", pickle.dumps(MODEL) + pickle.dumps(SCALER))]
    for files in (apart, together):
        np.testing.assert_allclose(predictions(*opened_here(*files), BACKWARDS), MODEL.predict_proba(SCALED))


def test_widths_and_custom_give_the_order_and_the_chain_can_be_refitted(bundle):
    holes = X.mask(X > 1.5)
    truth = make_pipeline(SimpleImputer(), StandardScaler(), PCA(2), Ridge()).fit(holes, NUMBER)
    host, loaded = bundle({name: truth[name] for name in ("pca", "ridge", "standardscaler", "simpleimputer")})
    np.testing.assert_allclose(predictions(host, loaded, holes)[:, 0], truth.predict(holes))
    refitted = clone(host.session.predictors[0].saved).fit(holes, -NUMBER)
    np.testing.assert_allclose(refitted.predict(holes), -truth.predict(holes))


def test_vectorizers(bundle):
    records = DictVectorizer().fit(WORDS.to_dict("records"))
    model = LogisticRegression().fit(encoded := records.transform(WORDS.to_dict("records")), BINARY)
    np.testing.assert_allclose(predictions(*bundle((records, model)), WORDS), model.predict_proba(encoded))

    texts = pd.DataFrame({"text": WORDS.city + " is " + LABELS})
    words = TfidfVectorizer().fit(texts.text)
    model = GaussianNB(var_smoothing=1).fit(dense := words.transform(texts.text).toarray(), BINARY)
    np.testing.assert_allclose(predictions(*bundle((model, words)), texts), model.predict_proba(dense))


def test_encoders_and_a_scaler_for_some_columns_are_placed_by_name(bundle):
    table = WORDS.assign(size=LABELS)
    size, city = LabelEncoder().fit(table["size"]), OneHotEncoder().fit(table[["city"]])
    scaler = MinMaxScaler().fit(table[["debt", "age"]])
    prepared = table.drop(columns="city").assign(size=size.transform(table["size"]))
    prepared[city.get_feature_names_out()] = city.transform(table[["city"]]).toarray()
    prepared[["debt", "age"]] = scaler.transform(table[["debt", "age"]])
    truth = LogisticRegression().fit(prepared, BINARY)

    host, loaded = bundle({"model": truth, "encoders": {"size": size}, "geo": city, "scaler": scaler})
    model = model_of(host, loaded, table)
    np.testing.assert_allclose(model.predict(model.sample), truth.predict_proba(prepared))
    assert model.about.steps == ("LabelEncoder on size", "OneHotEncoder on city", "MinMaxScaler on debt, age")
    assert {each.name: each.levels for each in model.about.inputs}["size"] == ("high", "low", "mid")
    assert model.terms(model.sample, "link") is not None  # the columns are still followed through these steps
    refitted = clone(host.session.predictors[0].saved).fit(model.sample, BINARY)
    np.testing.assert_allclose(refitted.predict_proba(model.sample), truth.predict_proba(prepared))


def test_an_unnamed_scaler_before_a_booster_with_names(bundle):
    scaler = StandardScaler().fit(X.to_numpy() * 3)
    prepared = pd.DataFrame(scaler.transform(X.to_numpy()), columns=X.columns)
    booster = xgboost.train({"nthread": 1}, xgboost.DMatrix(prepared, NUMBER), 3)
    values = predictions(*bundle((scaler, booster)), BACKWARDS)
    np.testing.assert_allclose(values[:, 0], booster.predict(xgboost.DMatrix(prepared)))


def test_names_of_columns_and_classes_and_a_threshold(tmp_path):
    target = LabelEncoder().fit(["benign", "malignant"])
    files = (
        saved(tmp_path / "model.pkl", {"model": MODEL, "label_encoder": target, "best_threshold": 0.2}),
        written(tmp_path / "columns.json", json.dumps({"data_columns": list(X)})),
    )
    model = model_of(*opened_here(*files), BACKWARDS)
    np.testing.assert_allclose(model.predict(model.sample), MODEL.predict_proba(X.to_numpy()))
    np.testing.assert_array_equal(model.decide(X), MODEL.predict_proba(X.to_numpy())[:, 1] > 0.2)
    assert (model.about.classes, model.about.threshold) == (("benign", "malignant"), 0.2)


def test_a_columns_encoder_does_not_name_the_classes(bundle):
    model = model_of(*bundle({"model": MODEL, "le_gender": LabelEncoder().fit(["female", "male"])}), X)
    assert (model.about.classes, model.about.notes) == ((0, 1), ("Not used: le_gender.",))


def test_a_targets_scaler_is_undone(bundle):
    target = StandardScaler().fit(NUMBER[:, None] * 100)
    model = Ridge().fit(SCALED, NUMBER)
    values = predictions(*bundle({"scaler_X": SCALER, "scaler_y": target, "model": model}), X)
    np.testing.assert_allclose(values, target.inverse_transform(model.predict(SCALED)[:, None]))


@pytest.mark.parametrize(
    ("thing", "message"),
    [
        ((StandardScaler().fit(X[["age", "debt"]]), MODEL), r"3 columns without names.* 2 columns \(age, debt\)"),
        ((SCALER, Ridge().fit(X.add_prefix("other_"), NUMBER)), "do not plainly form a chain"),
        ((SCALER, MinMaxScaler().fit(X), MODEL), "do not plainly form a chain"),
        ((SCALER, make_pipeline(StandardScaler(), Ridge()).fit(X, NUMBER)), "do not plainly form a chain"),
        ({"linear": MODEL, "bayes": GaussianNB().fit(X, BINARY)}, "2 models here: linear, bayes"),
        (SCALER, "holds no model.*StandardScaler"),
    ],
)
def test_what_does_not_plainly_fit_is_refused(bundle, thing, message):
    with pytest.raises(Refusal, match=message):
        bundle(thing)


def test_the_user_can_choose_the_chain(bundle):
    thing = {"a": SCALER, "b": MinMaxScaler().fit(X), "model": MODEL}
    np.testing.assert_allclose(predictions(*bundle(thing, chain=["a", "model"]), X), MODEL.predict_proba(SCALED))
    host, loaded = bundle(thing, chain=["model"])
    np.testing.assert_allclose(predictions(host, loaded, X), MODEL.predict_proba(X.to_numpy()))
    assert loaded["description"]["parts"] == ["a", "b", "model"]
    with pytest.raises(Refusal, match="hold no c"):
        bundle(thing, chain=["c", "model"])
