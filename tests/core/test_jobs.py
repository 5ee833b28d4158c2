"""The cache and the workers."""

import io
import os
import pickle
import signal
import threading
import time
from contextlib import closing
from unittest.mock import Mock

import diskcache
import numpy as np
import psutil
import pytest
from msgspec.structs import replace
from sklearn.neighbors import KNeighborsRegressor

from explainers.methods.predict import PredictSettings
from explainers.methods.profile import ProfileSettings
from explainers.methods.shap import ShapSettings
from models.errors import Refusal
from models.opening import Opening
from tests import zoo
from workspace.amending import amend
from workspace.cache import Cache, result_key
from workspace.config import Config
from workspace.jobs import bench
from workspace.jobs.job import Cancelled, Priority
from workspace.jobs.turns import Turn, Turns
from workspace.jobs.worker import Worker
from workspace.projects import Project
from workspace.results import Workspace

X, TARGETS = zoo.make_table("plain", seed=0)
MODEL = KNeighborsRegressor().fit(X, TARGETS["number"])
ENDLESS = ShapSettings(rows=tuple(range(400)) * 500, background=400)


def project_in(workspace):
    files = ("model.pkl", io.BytesIO(pickle.dumps(MODEL))), ("rows.csv", io.BytesIO(X.to_csv(index=False).encode()))
    project = workspace.projects.create(files[:1], files[1], opening=Opening(trusted=True))
    workspace.result(project, ProfileSettings())
    return workspace.projects.get(project.id)


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    with closing(Workspace(Config(home=str(tmp_path_factory.mktemp("home")), workers=1, prefetch=False))) as running:
        yield running


@pytest.fixture(scope="module")
def project(workspace):
    return project_in(workspace)


def test_long_work_is_shared_shows_progress_lets_a_click_pass_and_can_be_cancelled(workspace, project):
    job = workspace.start(project, ENDLESS, Priority.NORMAL)
    assert workspace.start(project, ENDLESS, Priority.FIRST) is job
    until(lambda: job.share > 0)
    assert workspace.result(project, PredictSettings((3,))).values[0, 0] == MODEL.predict(X.iloc[[3]])[0]
    assert not job.ended.is_set()

    workspace.cancel(job)
    with pytest.raises(Cancelled):
        workspace.result(project, ENDLESS, retry=False)
    assert workspace.cache.get(job.key) is None


@pytest.mark.parametrize("victim", ["worker", "host"])
def test_a_killed_process_is_replaced_and_its_job_finishes(workspace, project, victim):
    settings = ShapSettings(rows=tuple(range(400)) * 2, background=40, seed=len(victim))  # two chunks
    job = workspace.start(project, settings, Priority.NORMAL)
    until(lambda: job.share > 0)
    worker = psutil.Process(workspace.scheduler.links[0].process.pid)
    for process in [worker] if victim == "worker" else worker.children():
        os.kill(process.pid, signal.SIGKILL)
    result = workspace.result(project, settings)
    assert job.tries == 2
    assert (result.base + result.values.sum(axis=1))[:, 0] == pytest.approx(np.tile(MODEL.predict(X), 2))


def test_a_job_from_before_a_file_was_replaced_keeps_no_answer_of_the_new_file(workspace):
    old, settings = project_in(workspace), PredictSettings((7,))
    other = KNeighborsRegressor().fit(X, -TARGETS["number"])
    amend(workspace, old.id, [("model.pkl", io.BytesIO(pickle.dumps(other)))])
    with pytest.raises(Refusal, match="were replaced"):
        workspace.result(old, settings)
    assert workspace.result(project_in(workspace), settings).values[0, 0] == MODEL.predict(X.iloc[[7]])[0]


def test_a_host_ends_with_a_project_that_was_forgotten_while_it_opened(workspace, project, monkeypatch):
    worker, model = Worker(Mock(), workspace.config), Mock()

    def load(*_):
        worker.forget(project.id)
        return model, Mock()

    monkeypatch.setattr(bench, "load", load)
    worker.run(0, project, ProfileSettings(), Priority.NORMAL)
    until(lambda: not worker.turns)
    with worker.lock:
        model.host.close.assert_called()


def test_a_job_ends_when_no_worker_can_be_started(workspace, project, monkeypatch):
    monkeypatch.setattr(workspace.scheduler, "_least_busy", Mock(side_effect=OSError(12, "Cannot allocate memory")))
    unopened = replace(project.manifest, reading=replace(project.manifest.reading, id_column=""))
    with pytest.raises(Refusal, match="Cannot allocate memory"):
        workspace.result(Project(project.folder, unopened), ProfileSettings())
    assert not workspace.running


def test_results_outlive_a_restart_and_go_with_their_project(tmp_path):
    config, settings = Config(home=str(tmp_path), prefetch=False), ShapSettings(rows=(1, 2))
    with closing(Workspace(config)) as first:
        project = project_in(first)
        before = first.result(project, settings)
    with closing(Workspace(config)) as second:
        (project,) = second.projects
        job = second.start(project, settings, Priority.NORMAL)
        assert job.tries == 0
        assert np.array_equal(job.result.values, before.values)
        second.delete(project)
        assert second.cache.get(job.key) is None
        assert list(second.projects) == []


def test_a_key_changes_with_all_that_a_result_depends_on(project):
    manifest, settings = project.manifest, ShapSettings()
    others = [
        replace(manifest, data=replace(manifest.data, sha256="0")),
        replace(manifest, models=(replace(manifest.models[0], sha256="0"),)),
        replace(manifest, reading=replace(manifest.reading, target="a")),
        replace(manifest, libraries=manifest.libraries | {"scikit-learn": "0.22"}),
    ]
    keys = [result_key(each, settings) for each in (manifest, *others)]
    keys += [result_key(manifest, each) for each in (ShapSettings(seed=1), PredictSettings())]
    assert len(set(keys)) == len(keys)
    assert result_key(replace(manifest, name="Renamed"), settings) == keys[0]


def test_the_cache_never_unpickles_and_keeps_its_size(tmp_path):
    diskcache.Cache(str(tmp_path)).set("planted", {"a": "pickle"})
    cache = Cache(tmp_path, megabytes=1)
    assert cache.get("planted") is None
    for number in range(30):
        cache.put(str(number), bytes(100_000), "project")
        assert cache.get("0")
    cache.put("too large", bytes(2_000_000), "project")
    assert cache.get("29")
    assert cache.entries.volume() <= 1 << 20


def test_turns_go_to_quick_work_first_and_idle_work_last():
    turns, order = Turns(), []
    waiting = {
        "idle": Turn(Priority.IDLE),
        "long": Turn(Priority.FIRST, spent=5),
        "side": Turn(Priority.NORMAL),
        "main": Turn(Priority.FIRST),
    }

    def work(name):
        with turns.held(waiting[name]):
            order.append(name)

    threads = [threading.Thread(target=work, args=(name,)) for name in waiting]
    with turns.held(Turn(Priority.NORMAL)):
        for thread in threads:
            thread.start()
        until(lambda: len(turns.waiting) == 4)
    for thread in threads:
        thread.join()
    assert order == ["main", "side", "long", "idle"]
