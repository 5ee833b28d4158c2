"""Models that come with their author's code."""

import subprocess
import sys

import numpy as np
import pytest

from models.errors import Refusal
from models.host.errors import Refused
from tests.models.saving import WORDS, X, model_of, predictions, surveyed, written

TRAINING = """
from __future__ import annotations
import csv, pickle
try:
    import seaborn
except ImportError:
    pass
from features import double

rows = list(csv.reader(open("train.csv")))
OFFSET = 10

class Scorer:
    def predict(self, frame: Unknown):
        return self.prepare(frame["age"]) + OFFSET

model = Scorer()
model.prepare = double
with open("model.pkl", "wb") as file:
    pickle.dump(model, file)
"""


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    written(folder / "train.csv", "1")
    written(folder / "features.py", "def double(values):\n    return 2 * values\n")
    subprocess.run([sys.executable, "-B", written(folder / "train.py", TRAINING)], cwd=folder, check=True)
    return folder


def test_every_missing_symbol_is_named(start, trained):
    with pytest.raises(Refusal, match=r"Scorer \(from __main__\), double \(from features\).*Upload a \.py file"):
        start(trained / "model.pkl")


def test_the_training_script_supplies_them_even_without_its_data(start, trained):
    model = model_of(*start(trained / "model.pkl", trained / "train.py", trained / "features.py"), X)
    np.testing.assert_allclose(model.predict(X)[:, 0], 2 * X.age + 10)
    assert "train.py failed at line 10" in model.about.notes[0]


def test_predict_can_load_a_pickle_of_its_own_class(start, trained, tmp_path):
    script = """
import pickle
from features import double
class Scorer:
    def predict(self, frame):
        return self.prepare(frame["age"])
model = pickle.load(open("model.pkl", "rb"))
def predict(frame):
    frame["age"] += (frame.pop("city") == "Oslo")
    return model.predict(frame)
"""
    files = (trained / "model.pkl", trained / "features.py", written(tmp_path / "serve.py", script))
    np.testing.assert_allclose(predictions(*start(*files), WORDS)[:, 0], 2 * (X.age + (WORDS.city == "Oslo")))


@pytest.mark.parametrize(
    ("answer", "extra"),
    [
        ("pd.DataFrame({'no': 1 - share, 'yes': share})", ""),
        ("share", "classes = ['no', 'yes']\ncolumns = ['age']"),
        ("np.where(share > 0.5, 'yes', 'no')", "classes = ['no', 'yes']"),
    ],
)
def test_predict_can_answer_with_classes(start, tmp_path, answer, extra):
    function = f"def predict(frame):\n    share = (frame.age > 0) * 1.0\n    return {answer}"
    script = f"import numpy as np, pandas as pd\n{extra}\n{function}"
    model = model_of(*start(written(tmp_path / "model.py", script)), X)
    np.testing.assert_array_equal(model.predict(model.sample)[:, 1], X.age > 0)
    assert (model.about.classes, model.about.response) == (("no", "yes"), "probability")


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("import not_a_library\ndef predict(frame): ...", "line 1.*not_a_library.*name an interpreter"),
        ("def predict(frame): ...", "returned NoneType"),
        ("def predict(frame): return ['cat'] * len(frame)", r"classes = \[\.\.\.\]"),
    ],
)
def test_a_faulty_predict_is_explained(start, tmp_path, script, message):
    with pytest.raises(Refusal, match=message):
        predictions(*start(written(tmp_path / "model.py", script)), X)


def test_a_script_that_is_no_model(tmp_path):
    for script, message in (
        ("def predict(:", "not valid Python"),
        ("def predict(model, X): ...", "defines no predict"),
    ):
        with pytest.raises(Refused, match=message):
            surveyed(written(tmp_path / "model.py", script))
