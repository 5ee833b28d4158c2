import json
import os
import subprocess
import sys

import joblib
import numpy as np
import pytest
import requests
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from tests import zoo
from tests.serving import ROOT, TOKEN

X, TARGETS = zoo.make_table("words", seed=0)
MODEL = make_pipeline(zoo.encoder(), LogisticRegression()).fit(X, TARGETS["labels"])
TABLE = X[X.columns[::-1]].assign(grade=TARGETS["labels"])


@pytest.fixture(scope="module")
def project(server):
    return server.create(MODEL, TABLE, "grade")


def python(*words, **variables):
    return subprocess.run(
        [sys.executable, *words], cwd=ROOT, env=os.environ | variables, capture_output=True, text=True
    )


def test_answers_are_the_models_own_in_its_order(server, project):
    predicted = server.run(project, "predict")
    assert predicted["outputs"] == list(MODEL.classes_)
    assert predicted["values"] == pytest.approx(MODEL.predict_proba(X))

    shap = server.run(project, "shap", rows=[5, 2], background=30, scale="link")
    assert (shap["features"], shap["algorithm"], shap["stderr"]) == (list(X), "linear", None)
    assert np.sum(shap["values"], axis=1) + shap["base"] == pytest.approx(MODEL.decision_function(X.iloc[[5, 2]]))


def test_a_cohort_limits_a_method(server, project):
    conditions = [{"feature": "c", "op": "in", "value": ["u", "v"]}, {"feature": "a", "op": ">", "value": 0}]
    wanted = np.flatnonzero(X.c.isin(["u", "v"]) & (X.a > 0))
    assert server.run(project, "predict", rows={"conditions": conditions})["rows"] == wanted.tolist()


def test_rows_are_searched_and_ordered(server, project):
    assert (
        server.run(project, "listing", search="W", sort="a")["total"] == ((X.c == "w") | (TABLE.grade == "low")).sum()
    )
    wrong, chances = MODEL.predict(X) != TARGETS["labels"], np.sort(MODEL.predict_proba(X))
    listing = server.run(project, "listing", order="wrong")
    assert listing["total"] == wrong.sum()
    assert listing["rows"][0] == np.argmax(wrong * (chances[:, -1] - chances[:, -2]))


@pytest.mark.parametrize(
    ("method", "settings", "cause"),
    [
        ("nonsense", {}, "no method 'nonsense'"),
        ("shap", {"rowz": [1]}, "unknown field `rowz`"),
        ("shap", {"rows": [400]}, "no row 400"),
        ("shap", {"rows": [-1]}, "no row -1"),
        ("shap", {"rows": [10**30]}, "range|no row"),
        ("shap", {"rows": []}, "No row is selected"),
        ("shap", {"background": 0}, "background"),
        ("ice", {}, "missing required field `feature`"),
        ("ice", {"feature": "z"}, "no feature 'z'"),
        ("ice", {"feature": "a", "grid": ["word"]}, "holds numbers"),
        ("lime", {"row": 10**15}, "no row"),
        ("lime", {"row": 0, "output": "top"}, "no output 'top'"),
        ("importance", {"metric": "luck"}, "no metric 'luck'"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(server, project, method, settings, cause):
    reply = server.post(project, method, **settings)
    assert reply.status_code == 422
    assert any(words in reply.json()["error"] for words in cause.split("|"))


def test_the_token_and_the_origin_are_checked(server, project):
    url, stranger = f"{server.url}/api/projects/{project}/predict", requests.Session()
    stranger.trust_env = False
    assert stranger.get(f"{server.url}/health").status_code == 200
    assert stranger.post(url).status_code == 401
    assert stranger.post(url, headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert server.http.post(url, headers={"Host": "rebound.example"}).status_code == 403

    assert stranger.get(f"{server.url}/row?row=3&token={TOKEN}").url == f"{server.url}/row?row=3"
    assert stranger.post(url, headers={"Origin": server.url}).status_code == 200
    assert stranger.post(url, headers={"Origin": "http://elsewhere.example"}).status_code == 403
    assert stranger.post(url, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403


def test_the_command_prints_what_the_api_gives(server, project, tmp_path):
    joblib.dump(MODEL, tmp_path / "model.sav")
    TABLE.to_csv(tmp_path / "rows.csv", index=False)
    files = "--model", tmp_path / "model.sav", "--data", tmp_path / "rows.csv", "--home", tmp_path / "home"
    done = python("app.py", "explain", "lime", *files, "--settings", '{"row": 4}')
    assert json.loads(done.stdout) == server.run(project, "lime", row=4)

    refused = python("app.py", "explain", "lime", *files)
    assert refused.returncode == 1
    assert "`row`" in refused.stderr
    assert "Traceback" not in refused.stderr


def test_the_web_process_and_the_workers_stay_light():
    report = "import sys; print(*{name.partition('.')[0] for name in sys.modules})"
    methods = "from explainers.registry import methods; methods()"
    web = python(
        "-c", f"import app, server.commands.serve, pages.frame; pages.frame.import_pages(); {methods}; {report}"
    )
    assert set(web.stdout.split()) & {"dash", "sklearn", "scipy", "shap", "numba", "lime"} == {"dash"}
    worker = python("-c", f"import app, workspace.jobs.worker; {methods}; {report}")
    assert set(worker.stdout.split()) & {"pandas", "dash", "flask", "plotly"} == {"pandas"}
