"""A kill or a full disk loses nothing that was stored."""

import io
import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
import requests

from tests.serving import ROOT, TOKEN, serving
from tests.sharing.scenes import client, drawn, fitted, is_running, new_link, new_pin, rows, stored, text_of, until
from workspace.preferences import Preferences, prefer
from workspace.projects import Projects

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's process limits")
DIES_WHILE_SAVING = """
import os, pathlib, sys
from workspace.preferences import prefer
from workspace.projects import Project
os.fsync = lambda file: (os.ftruncate(file, 9), os.kill(os.getpid(), 9))
prefer(Project.read(pathlib.Path(sys.argv[1])), threshold=0.9)
"""


def test_a_kill_during_an_upload_a_save_and_a_job_and_then_a_full_disk(tmp_path, capfd):
    with ThreadPoolExecutor() as pool, serving(tmp_path) as server:
        id = server.create(fitted(), rows(), "outcome")
        new_pin(server, id, "row.waterfall", "Kept", row="3")
        folder, api = server.projects.get(id).folder, f"{server.url}/api/projects"
        before, answer, saved = stored(folder), server.run(id, "shap"), []

        def save():
            with suppress(requests.RequestException):
                while True:
                    saved.append(client(TOKEN).post(f"{api}/{id}/links", json={"kind": "pins"}).json()["token"])

        endless = {"rows": list(range(120)) * 200, "algorithm": "sampled", "walks": 256}
        job = pool.submit(client(TOKEN).post, f"{api}/{id}/shap", json=endless)
        until(lambda: list((tmp_path / "cache" / "locks").glob("*")))
        pool.submit(save)
        until(lambda: saved)
        children = psutil.Process(server.process.pid).children(recursive=True)
        pool.submit(client(TOKEN).post, api, files={"model": ("model", b"m"), "data": ("data", bytes(100 << 20))})
        until(lambda: list(server.projects.folder.glob(".scratch-*/data/data")))
        server.process.kill()
        assert isinstance(job.exception(), requests.ConnectionError)
        until(lambda: not any(is_running(child.pid) for child in children))  # workers and hosts end with it

    with serving(tmp_path) as server:
        assert [project.id for project in server.projects] == [id]
        assert before.items() <= stored(folder).items()
        assert all(client(token).get(f"{server.url}/_dash-layout").ok for token in saved)
        assert server.run(id, "shap") == answer
        until(lambda: not list(server.projects.folder.glob(".scratch-*")))
        server.run(id, "predict", rows=[0])
        _fill_the_disk(server, id)

        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(60) == 0
    logged = "".join(capfd.readouterr())
    assert not any(secret in logged for secret in (TOKEN, *saved, "case-"))


def _fill_the_disk(server, id):
    """No file can grow, as on a full disk, which a test could make only as root."""
    web, before = psutil.Process(server.process.pid), stored(server.projects.folder)
    processes, api = [web, *web.children()], f"{server.url}/api/projects"
    for process in processes:
        process.rlimit(psutil.RLIMIT_FSIZE, (0, psutil.RLIM_INFINITY))
    for reply in (
        server.http.post(api, files={"model": ("model", b"m"), "data": ("data", b"d")}),
        server.post(id, "links", kind="explore"),
        server.post(id, "pins", card="row.waterfall", params={"row": "4"}),
        server.http.get(f"{api}/{id}/archive.zip"),
    ):
        assert reply.status_code == 507 and "unchanged" in reply.json()["error"]
    assert stored(server.projects.folder) == before
    assert "Kept" in text_of(drawn(server.http, server.url, "present.slide", project=id)[0])
    assert len(server.run(id, "predict", rows=[5, 6, 7])["values"]) == 3

    for process in processes:
        process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
    new_link(server, id)
    server.run(id, "profile")
    records = map(json.loads, server.http.get(f"{api}/{id}/audit.jsonl").text.splitlines())
    assert [5, 6, 7] in [record["settings"].get("rows") for record in records]  # written once there was room


def test_a_kill_halfway_through_writing_a_document_keeps_the_old_one(tmp_path):
    projects = Projects(tmp_path)
    project = projects.create([("model", io.BytesIO(b"m"))], ("data", io.BytesIO(b"d")))
    prefer(project, threshold=0.3)
    assert subprocess.run([sys.executable, "-c", DIES_WHILE_SAVING, project.folder], cwd=ROOT).returncode == -9
    assert project.document(Preferences).threshold == 0.3
    assert list(project.folder.glob(".*.draft"))
    projects.sweep()
    assert not list(project.folder.glob(".*.draft"))


def test_a_sweep_spares_the_scratch_folder_of_a_running_command(tmp_path):
    (tmp_path / ".scratch-abandoned" / "data").mkdir(parents=True)
    with Projects(tmp_path).scratch() as busy:
        Projects(tmp_path).sweep()
        assert [path for path in tmp_path.iterdir() if path.is_dir()] == [busy]
