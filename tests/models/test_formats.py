"""Every format is told by its content and gives the model's own predictions. Every file here is named model.bin."""

import gzip
import io
import pickle
import tarfile
import zipfile

import catboost
import cloudpickle
import joblib
import lightgbm
import numpy as np
import pytest
import sklearn
import xgboost
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge

from models.errors import Refusal
from models.host.errors import Refused
from models.host.formats import unpacking
from tests.models.saving import (
    BINARY,
    LABELS,
    NUMBER,
    WORDS,
    X,
    model_of,
    opened_here,
    predictions,
    saved,
    surveyed,
    written,
)

FOREST = RandomForestClassifier(3, random_state=0).fit(X, LABELS)
QUIET = {"iterations": 4, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
MLMODEL = """flavors:
  sklearn: {pickled_model: model.pkl, sklearn_version: 1.10}
signature:
  inputs: '[{"type": "double", "name": "age"}, {"type": "double", "name": "income"},
    {"type": "double", "name": "debt"}]'
"""


@pytest.fixture
def file(tmp_path):
    return tmp_path / "model.bin"


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize(
    ("dump", "options"),
    [(pickle.dump, {"protocol": protocol}) for protocol in (0, 1, 2, 5)]
    + [(joblib.dump, {"compress": each}) for each in (0, "zlib", "gzip", "bz2", "xz", "lzma", "lz4")]
    + [(joblib.dump, {"protocol": 2}), (cloudpickle.dump, {})],
)
def test_pickles(file, dump, options):
    saved(file, FOREST, dump, **options)
    assert surveyed(file)[0]["versions"] == {"sklearn": sklearn.__version__}
    np.testing.assert_array_equal(predictions(*opened_here(file), X), FOREST.predict_proba(X))


def test_the_version_is_found_behind_every_kind_of_joblib_array(file):
    arrays = [np.array(["ab", "c"]), np.array([{}, None]), np.zeros((2, 0)), np.array(3), np.zeros(3, "M8[ns]")]
    saved(file, [*arrays, np.zeros(2, "i2,f8"), np.ones((3, 2), bool, order="F"), FOREST], joblib.dump)
    assert surveyed(file)[0]["versions"] == {"sklearn": sklearn.__version__}


def test_reading_a_pickle_does_not_run_it(file, tmp_path):
    class Makes:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    assert any(symbol.endswith("io:open") for symbol in surveyed(saved(file, Makes()))[0]["imports"])
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("form", ["json", "ubj"])
@pytest.mark.parametrize("objective", ["multi:softprob", "multi:softmax"])
def test_xgboost(file, form, objective):
    model = xgboost.XGBClassifier(n_estimators=4, objective=objective, n_jobs=1).fit(X, np.digitize(NUMBER, [-1, 1]))
    written(file, model.get_booster().save_raw(form))
    assert surveyed(file)[0]["versions"] == {"xgboost": xgboost.__version__}
    np.testing.assert_allclose(predictions(*opened_here(file), X), model.predict_proba(X), atol=1e-6)


def test_xgboost_stops_at_its_best_iteration_and_says_so(file):
    model = xgboost.XGBRegressor(n_estimators=40, early_stopping_rounds=4, n_jobs=1)
    model.fit(X, NUMBER, eval_set=[(X, NUMBER / 2)], verbose=False)
    opened = model_of(*opened_here(written(file, model.get_booster().save_raw())), X)
    np.testing.assert_allclose(opened.predict(X)[:, 0], model.predict(X), atol=1e-6)
    assert f"the best {model.best_iteration + 1} of" in opened.about.notes[0]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_lightgbm(file, line_end):
    table = WORDS.astype({"city": "category"})
    model = lightgbm.LGBMClassifier(n_estimators=4, verbose=-1, n_jobs=1).fit(table, BINARY ^ (WORDS.city == "Lyon"))
    written(file, model.booster_.model_to_string().replace("\n", line_end))
    np.testing.assert_allclose(predictions(*opened_here(file), WORDS), model.predict_proba(table))


@pytest.mark.parametrize("form", ["cbm", "json"])
def test_catboost(file, form):
    classifier = catboost.CatBoostClassifier(**QUIET).fit(X, LABELS)
    classifier.save_model(str(file), form)
    model = model_of(*opened_here(file), X)
    np.testing.assert_allclose(model.predict(X), classifier.predict_proba(X))
    assert model.about.classes == ("high", "low", "mid")


def test_catboost_counts_come_on_their_own_scale(file):
    model = catboost.CatBoostRegressor(loss_function="Poisson", cat_features=["city"], **QUIET).fit(WORDS, abs(NUMBER))
    model.save_model(str(file))
    np.testing.assert_allclose(predictions(*opened_here(file), WORDS)[:, 0], model.predict(WORDS))


def test_mlflow_zipped_or_loose_names_the_columns(file, tmp_path):
    model = Ridge().fit(X.to_numpy(), NUMBER)
    members = {"MLmodel": MLMODEL, "model.pkl": pickle.dumps(model), "requirements.txt": "mlflow==2.9\nscipy==1.11.4\n"}
    zipped(file, {f"run/model/{name}": content for name, content in members.items()} | {"__MACOSX/._x": b"\0"})
    for files in ([file], [written(tmp_path / name, content) for name, content in members.items()]):
        assert surveyed(*files)[0]["versions"] == {"sklearn": "1.10"}
        np.testing.assert_allclose(predictions(*opened_here(*files), X[X.columns[::-1]])[:, 0], model.predict(X.values))


def test_tar_archives(file):
    with tarfile.open(file, "w:gz") as tar:
        member = tarfile.TarInfo("model.joblib")
        member.size = len(content := pickle.dumps(FOREST))
        tar.addfile(member, io.BytesIO(content))
    np.testing.assert_array_equal(predictions(*opened_here(file), X), FOREST.predict_proba(X))


def test_a_zip_unpacks_only_into_its_own_folder(tmp_path):
    (folder := tmp_path / "a" / "b" / "c" / "d").mkdir(parents=True)
    surveyed(zipped(folder / "model.zip", {"../../../model.pkl": pickle.dumps(FOREST)}))
    assert [path.is_relative_to(folder / ".unpacked") for path in tmp_path.rglob("model.pkl")] == [True]


def whole_files(folder):
    booster = xgboost.XGBRegressor(n_estimators=4, n_jobs=1).fit(X, NUMBER).get_booster()
    catboost.CatBoostRegressor(**QUIET).fit(X, NUMBER).save_model(str(folder / "cbm"))
    return {
        "pickle": pickle.dumps(FOREST),
        "joblib": saved(folder / "joblib", FOREST, joblib.dump).read_bytes(),
        "zlib": saved(folder / "zlib", FOREST, joblib.dump, compress=3).read_bytes(),
        "gzip": gzip.compress(pickle.dumps(FOREST)),
        "zip": zipped(folder / "zip", {"model": pickle.dumps(FOREST)}).read_bytes(),
        "json": booster.save_raw("json"),
        "ubj": booster.save_raw("ubj"),
        "lightgbm": lightgbm.train({"verbose": -1}, lightgbm.Dataset(X, NUMBER), 30).model_to_string().encode(),
        "catboost": (folder / "cbm").read_bytes(),
    }


@pytest.mark.parametrize("share", [0.2, 0.5, 0.9])
def test_truncated_files_are_refused(file, tmp_path, share):
    for content in whole_files(tmp_path).values():
        with pytest.raises(Refused, match=r"model\.bin .*cut short or damaged"):
            surveyed(written(file, content[: int(len(content) * share)]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"age,income\n1,2\n", "is not a model that Whyboard knows"),
        (b"country\ncode\n(x)\n", "is not a model that Whyboard knows"),
        (b"\x89PNG\r\n\x1a\n\0\0", "is not a model that Whyboard knows"),
        (b'{"name": 1}', "is not a model that Whyboard knows"),
        (b"PAR1\0\0", "is a table"),
        (b"\x89HDF\r\n\x1a\n", "saved by Keras.*ONNX"),
        (b"version https://git-lfs.example/spec/v1\n", "Git LFS pointer"),
        (b"\n\n<!DOCTYPE html><html>", "web page"),
        (b"booster[0]:\n0:[f0<1]", r"save_model\(\)"),
        (MLMODEL, "only describes a model"),
    ],
)
def test_files_of_the_wrong_kind_are_named_for_what_they_are(file, content, message):
    with pytest.raises(Refused, match=message):
        surveyed(written(file, content))


def test_an_unreadable_file_beside_a_model_is_not_left_out(file, tmp_path):
    with pytest.raises(Refused, match=r"scaler\.pkl is empty"):
        surveyed(saved(file, FOREST), written(tmp_path / "scaler.pkl", b""))


def test_a_pickle_without_a_model_says_what_it_holds(file):
    with pytest.raises(Refusal, match=r"holds no model.*DataFrame"):
        opened_here(saved(file, X))


def test_limits_on_unpacking(file, monkeypatch):
    monkeypatch.setattr(unpacking, "LARGEST", 1000)
    for packed in (gzip.compress(bytes(2000)), zipped(file, {"a": bytes(600), "b": bytes(600)}).read_bytes()):
        with pytest.raises(Refused, match="unpacks to more than 1 GiB"):
            surveyed(written(file, packed))
    with pytest.raises(Refused, match="more than 500 files"):
        surveyed(zipped(file, dict.fromkeys(map(str, range(501)), b"")))
    with pytest.raises(Refused, match="packed more than 3 times"):
        surveyed(written(file, gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"x"))))))


def test_an_oversized_file_is_refused_unread(file, start):
    with file.open("wb") as sparse:
        sparse.truncate((1 << 30) + 1)
    with pytest.raises(Refusal, match="larger than 1 GiB"):
        start(file)
