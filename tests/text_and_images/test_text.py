import numpy as np
import pandas as pd
import pytest
from lime.lime_text import LimeTextExplainer
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from explainers.methods.lime_text import LONGEST_TEXT, CohortWordsSettings, Text, TextLimeSettings
from explainers.methods.predict import PredictSettings
from explainers.selection import Cohort, Condition
from models.errors import Inapplicable, Refusal
from tests.studies import PackingStudy, study_of
from tests.tables.opened import opened
from tests.text_and_images.making import notes

X, y = notes(200)
TEXTS = X[["note"]]


def cleaned(texts):
    return texts.str.lower()


@pytest.fixture(scope="module")
def model():
    return make_pipeline(TfidfVectorizer(), LogisticRegression(C=10)).fit(X["note"], y)


@pytest.fixture(scope="module")
def study(model):
    return study_of(model, TEXTS, y)


@pytest.mark.parametrize(
    "steps",
    [
        (TfidfVectorizer(), LogisticRegression(C=10)),
        (CountVectorizer(ngram_range=(1, 2)), DecisionTreeClassifier(random_state=0)),
        (TfidfVectorizer(), LinearSVC()),
        (FunctionTransformer(cleaned), TfidfVectorizer(), LogisticRegression(C=10)),
        (make_union(TfidfVectorizer(), CountVectorizer(analyzer="char_wb", ngram_range=(4, 4))), LogisticRegression()),
    ],
)
def test_the_deciding_word_of_a_bare_pipeline_is_found(tmp_path, steps):
    model = make_pipeline(*steps).fit(X["note"], y)
    study = PackingStudy(*opened(tmp_path, model, TEXTS.assign(verdict=y), target="verdict"))
    lime = study.result(TextLimeSettings(1))
    assert (lime.words[0], lime.output) == ("bedbugs", 0)
    assert lime.weights[0] > 3 * abs(lime.weights[1])
    assert lime.r2 > 0.8


def test_other_columns_are_held_while_words_are_deleted(tmp_path):
    """The model is linear in word counts, so each weight is a coefficient times a count."""
    columns = make_column_transformer((CountVectorizer(), "note"), (StandardScaler(), ["nights"]))
    score = 3 * X["note"].str.count("bedbugs") - X["note"].str.count("pool") + 10 * X["nights"]
    study = PackingStudy(*opened(tmp_path, make_pipeline(columns, LinearRegression()).fit(X, score), X))
    lime = study.result(TextLimeSettings(1, "note", text="pool, pool and bedbugs by the door"))
    assert lime.words[:2] == ("bedbugs", "pool")
    assert lime.weights == pytest.approx([3, -2, 0, 0, 0, 0], abs=0.02)
    assert lime.intercept == pytest.approx(10 * X["nights"][1], abs=0.02)
    assert lime.decision is None


class Selector(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X["note"]


@pytest.mark.parametrize(
    "steps",
    [
        (make_column_transformer((make_pipeline(FunctionTransformer(cleaned), TfidfVectorizer()), "note")),),
        (Selector(), TfidfVectorizer()),
    ],
)
def test_a_text_is_recognised_behind_the_users_own_steps(tmp_path, steps):
    model = make_pipeline(*steps, LogisticRegression(C=10)).fit(X, y)
    assert PackingStudy(*opened(tmp_path, model, X)).result(TextLimeSettings(1)).words[0] == "bedbugs"


def test_a_table_with_spare_columns_finds_its_one_text(tmp_path, model):
    table = X.assign(stars=np.arange(200) % 5, hotel=["North", "South"] * 100, verdict=y)
    study = PackingStudy(*opened(tmp_path, model, table))
    assert (study.data.names, study.data.target_columns) == (("note",), ("verdict",))
    assert study.result(PredictSettings()).values == pytest.approx(model.predict_proba(X["note"]))


def test_weights_agree_with_the_lime_package(model, study):
    ours = study.result(TextLimeSettings(1, output=1, most=100))
    theirs = LimeTextExplainer(random_state=0).explain_instance(X["note"][1], model.predict_proba, num_features=100)
    weights = dict(theirs.as_list())
    assert set(weights) == set(ours.words)
    assert np.all(abs(ours.weights - [weights[word] for word in ours.words]) < 6 * ours.spread.max())
    assert ours.fitted_r2 == pytest.approx(theirs.score, abs=0.01)


@pytest.mark.parametrize(
    ("vectorizer", "counted"),
    [
        (TfidfVectorizer(sublinear_tf=True, stop_words="english"), True),
        (CountVectorizer(binary=True), True),
        (TfidfVectorizer(ngram_range=(1, 2)), False),
        (TfidfVectorizer(strip_accents="unicode"), True),  # wrongly, since a combining accent splits a word for lime
    ],
)
def test_samples_get_the_models_own_answers(vectorizer, counted):
    model = make_pipeline(vectorizer, LogisticRegression(C=10)).fit(X["note"], y)
    typed = "Pool, pool, POOL! A be\u0301dbugs view; the door's key"
    text = Text(study_of(model, TEXTS), 0, "note", "words", typed)
    kept = text.sample(300, 0)
    pieces = list(zip(text.pieces, text.owners, strict=True))
    texts = ["".join(piece for piece, word in pieces if word < 0 or line[word]) for line in kept]
    assert text.predict(kept, "response") == pytest.approx(model.predict_proba(texts))
    assert (text._from_counts(kept, "response") is not None) == counted


def test_the_spread_is_that_across_seeds(study):
    runs = [study.result(TextLimeSettings(1, most=100, samples=400, seed=seed)) for seed in range(30)]
    weights = np.array([run.weights[np.argsort(run.parts)] for run in runs])
    stated = np.sqrt(np.mean([run.spread**2 for run in runs]))
    assert stated == pytest.approx(np.sqrt(weights.var(axis=0, ddof=1).mean()), rel=0.25)
    assert (study.result(TextLimeSettings(1, most=100, samples=400)).weights == runs[0].weights).all()


class Parity:
    """Every word flips its answer, so no weights can describe it."""

    def fit(self, X, y):
        return self

    def __sklearn_is_fitted__(self):
        return True

    def predict(self, counts):
        return np.ravel(counts.sum(axis=1)) % 2


def test_a_fit_that_only_memorises_is_called_poor():
    text = " ".join(f"word{k}" for k in range(60))
    model = make_pipeline(CountVectorizer().fit([text]), Parity())
    lime = study_of(model, pd.DataFrame({"note": [text]})).result(TextLimeSettings(0, most=60, samples=150))
    assert lime.r2 < 0.05 and lime.fitted_r2 > 0.3
    assert "poor fit" in [caveat.code for caveat in lime.caveats]


@pytest.mark.parametrize(
    "text", ["<script>alert(1)</script> bedbugs &amp;\n\tmore", "naïve 臭虫 bedbugs 🙂", "bedbugs"]
)
def test_an_edit_is_predicted_and_comes_back_as_typed(model, study, text):
    lime = study.result(TextLimeSettings(0, text=text))
    assert "".join(lime.pieces) == text
    assert lime.predictions == pytest.approx(model.predict_proba([text])[0])
    assert (lime.decision, lime.words[0]) == (0, "bedbugs")
    assert all(lime.words[rank] == piece for piece, rank in zip(lime.pieces, lime.ranks, strict=True) if rank >= 0)


def test_text_without_spaces_is_explained_by_its_characters():
    texts = pd.DataFrame({"note": ["房间很好", "房间有虫", "早餐很好", "早餐有虫", "有早餐"] * 4})
    model = make_pipeline(CountVectorizer(analyzer="char"), DecisionTreeClassifier())
    study = study_of(model.fit(texts["note"], texts["note"].str.contains("虫")), texts)
    assert study.result(TextLimeSettings(1, unit="characters")).words[0] == "虫"


def test_unknown_words_get_no_weight(study):
    lime = study.result(TextLimeSettings(0, text="lorem ipsum dolor"))
    assert lime.r2 is None and not lime.weights.any()


def test_what_cannot_be_explained_says_why(model):
    texts = pd.DataFrame({"note": [None, "?!", "door " * LONGEST_TEXT, "bedbugs here"]})
    study = study_of(model, texts)
    for row, reason in enumerate(["has no note", "no words", "limit is 20,000"]):
        with pytest.raises(Refusal, match=reason):
            study.result(TextLimeSettings(row))
    with pytest.raises(Refusal, match="not one of the model's texts"):
        study.result(TextLimeSettings(3, "other"))
    across = study.result(CohortWordsSettings())
    assert across.rows.tolist() == [3] and across.caveats[0].code == "long texts"
    with pytest.raises(Inapplicable, match="None of these rows"):
        study.result(CohortWordsSettings(rows=(0, 1)))
    with pytest.raises(Inapplicable, match="no free text"):
        study_of(LogisticRegression().fit(X[["nights"]], y), X[["nights"]]).result(TextLimeSettings(0))


def test_a_cohort_lists_its_words_and_counts_them():
    texts = TEXTS.assign(note=TEXTS["note"].str.capitalize())
    model = make_pipeline(CountVectorizer(binary=True), LinearRegression()).fit(texts["note"], 2.0 * (y == "complaint"))
    study = study_of(model, texts, extras=X[["nights"]])
    result = study.result(CohortWordsSettings(rows=Cohort((Condition("nights", "==", 2),))))
    members = np.flatnonzero(X["nights"] == 2)
    complaints = members[y[members] == "complaint"]
    assert result.rows.tolist() == members.tolist()
    assert (result.words[0], result.counts[0]) == ("bedbugs", len(complaints))
    assert result.weights[0] == pytest.approx(2, rel=0.06)
    assert result.importance[0] == pytest.approx(2 * len(complaints) / len(members), rel=0.06)
    assert result.examples[0] in complaints
