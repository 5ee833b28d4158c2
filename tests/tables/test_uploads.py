"""Uploads as the server takes them."""

import io
import json
import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from components.view import View
from models.errors import Refusal
from models.opening import NeedsConfirmation, Opening
from pages.check import corrections
from pages.check.form import Form
from pages.check.mending import mending
from workspace.cache import fingerprint
from workspace.callers import OWNER
from workspace.config import Config
from workspace.projects import Projects

X = pd.DataFrame({"a": [1.0, 2, 3, 4]})
MODEL = ("model", ("model.pkl", pickle.dumps(Ridge().fit(X, X.a))))


def test_the_api_takes_a_reading_and_keeps_nothing_that_it_refuses(server):
    def create(**form):
        files = [MODEL, ("data", ("rows.csv", "b\n1\nNA\n3\n"))]
        return server.http.post(f"{server.url}/api/projects", files=files, data=form)

    before = len(list(server.projects))
    assert "lacks 1 of them: “a”" in create().json()["error"]
    assert "unknown field `colums`" in create(reading='{"colums": {}}').json()["error"]
    assert len(list(server.projects)) == before
    id = create(reading=json.dumps({"columns": {"a": "b"}, "leave_out_rows": True})).json()["id"]
    np.testing.assert_allclose(np.ravel(server.run(id, "predict")["values"]), Ridge().fit(X, X.a).predict(X[::2]))


def test_added_files_are_not_trusted_and_a_refused_one_changes_nothing(server):
    def send(path, *files):
        return server.http.post(f"{server.url}/api/uploads{path}", files=list(files))

    id = send("", MODEL, ("data", ("old.csv", "x\n1\n"))).json()["id"]
    trusted = server.projects.get(id).change(opening=Opening(trusted=True))
    assert send(f"/{id}", ("model", ("extra.py", "x = 1")), ("data", ("new.csv", ""))).status_code == 422
    assert server.projects.get(id) == trusted

    send(f"/{id}", ("data", ("new.csv", "a\n1\n")))
    assert server.projects.get(id).manifest.opening.trusted
    send(f"/{id}", ("model", ("../extra.py", "x = 1")))
    project = server.projects.get(id)
    assert not project.manifest.opening.trusted
    assert {file.name for file in project.folder.glob("*/*")} == {"model.pkl", "extra.py", "new.csv"}


def test_the_owner_confirms_only_on_loopback_and_only_the_files_shown(tmp_path):
    projects = Projects(tmp_path)
    project = projects.create([("model.pkl", io.BytesIO(b"x"))], ("rows.csv", io.BytesIO(b"a\n1\n")))

    def view(host):
        return View(SimpleNamespace(projects=projects, config=Config(host=host)), OWNER, {"project": project.id})

    screen = str(list(mending(Form(view("127.0.0.1")), NeedsConfirmation("It would import sklearn."))))
    assert "It would import sklearn." in screen and "check.trust" in screen
    for host, files in (("0.0.0.0", fingerprint(project.manifest)), ("127.0.0.1", "other files")):
        with pytest.raises(Refusal):
            corrections.trust(view(host), {}, files)
    assert not projects.get(project.id).manifest.opening.trusted
    corrections.trust(view("127.0.0.1"), {}, fingerprint(project.manifest))
    assert projects.get(project.id).manifest.opening.trusted
