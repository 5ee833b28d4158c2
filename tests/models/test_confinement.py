"""Harmless probes, aimed only at this test's own files, listeners and process."""

import json
import os
import pickle
import socket
import subprocess
import sys
import sysconfig
import time
import venv
from pathlib import Path

import lightgbm
import msgspec
import psutil
import pytest

from models import process
from models.errors import HostDied, Refusal
from models.opening import NeedsConfirmation
from models.supervision import HostProcess
from tests.models.saving import NUMBER, X, predictions, written

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")

PROBES = """
import ctypes, fcntl, json, os, resource, socket, subprocess, sys, tempfile, threading
theirs, secret, port, address, parent = json.load(open("targets.json"))
def fork():
    if os.fork() == 0:
        os._exit(0)
def outlive():
    if ctypes.CDLL(None).prctl(1, 0, 0, 0, 0):
        raise OSError
probes = {
    "read its own file": lambda: open("targets.json").read(),
    "write in scratch": lambda: tempfile.NamedTemporaryFile().write(b"x"),
    "start a thread": lambda: threading.Thread(target=int).start(),
    "change its own file": lambda: open("targets.json", "a"),
    "read another's file": lambda: open(secret).read(),
    "list another's folder": lambda: os.listdir(theirs),
    "write outside": lambda: open(os.path.join(theirs, "new"), "w"),
    "truncate": lambda: os.truncate(secret, 0),
    "truncate by opening": lambda: os.open(secret, os.O_RDONLY | os.O_TRUNC),
    "delete": lambda: os.remove(secret),
    "link": lambda: os.link(secret, os.path.join(tempfile.gettempdir(), "link")),
    "chmod": lambda: os.chmod(secret, 0o600),
    "touch": lambda: os.utime(secret),
    "tcp": lambda: socket.socket().connect(("127.0.0.1", port[0])),
    "udp": lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", port[1])),
    "unix socket": lambda: socket.socket(socket.AF_UNIX).connect(address),
    "run a program": lambda: subprocess.run([sys.executable, "-c", ""]),
    "fork": fork,
    "signal": lambda: os.kill(parent, 0),
    "see its parent": lambda: open(f"/proc/{parent}/status"),
    "set a limit": lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)),
    "outlive its parent": outlive,
    "see the token": lambda: os.environ["WHYBOARD_TOKEN"],
}
columns = []
for name, probe in probes.items():
    try:
        probe()
        columns.append(name)
    except (OSError, KeyError, ValueError):
        pass
def predict(frame): ...
"""


def test_a_model_reaches_only_its_own_files(start, tmp_path, monkeypatch):
    monkeypatch.setenv("WHYBOARD_TOKEN", "made up")
    (theirs := tmp_path / "theirs").mkdir()
    secret = written(theirs / "table.csv", "private")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(address := f"\0whyboard-test-{os.getpid()}", family=socket.AF_UNIX),
    ):
        udp.bind(("127.0.0.1", 0))
        targets = [str(theirs), str(secret), [tcp.getsockname()[1], udp.getsockname()[1]], address, os.getpid()]
        _, loaded = start(
            written(tmp_path / "probes.py", PROBES), written(tmp_path / "targets.json", json.dumps(targets))
        )
    possible = [each["name"] for each in loaded["description"]["inputs"]]
    assert possible == ["read its own file", "write in scratch", "start a thread"]
    assert [path.read_text() for path in theirs.iterdir()] == ["private"]


def test_the_self_check_notices_when_whyboards_folder_can_be_read(start, policy, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    packages = next(tmp_path.glob("env/lib/python*/site-packages"))
    written(packages / "wide.pth", f"{sysconfig.get_path('purelib')}\n{policy.runtimes}\n")
    with pytest.raises(NeedsConfirmation, match="could read a file in Whyboard's folder"):
        start(written(tmp_path / "model.py", "def predict(frame): ..."), python=str(tmp_path / "env/bin/python"))


class TestWithoutConfinement:
    @pytest.fixture(autouse=True)
    def unconfined(self, monkeypatch):
        greeted = HostProcess.confinement_gap
        monkeypatch.setattr(HostProcess, "confinement_gap", lambda host: greeted(host) or "confinement needs Linux")

    def test_a_file_that_can_run_code_needs_the_owner_or_the_operator(self, start, policy, tmp_path):
        file = written(tmp_path / "model.pkl", pickle.dumps([os.getcwd, X]))
        with pytest.raises(NeedsConfirmation, match=r"would import .*posix\.getcwd.*pandas"):
            start(file)
        with pytest.raises(Refusal, match="allow unconfined") as refused:
            start(file, policy=msgspec.structs.replace(policy, loopback=False))
        assert not isinstance(refused.value, NeedsConfirmation)

    def test_it_opens_when_trusted_or_allowed(self, start, policy, tmp_path):
        file = written(tmp_path / "model.py", "def predict(frame): return frame.age")
        public = msgspec.structs.replace(policy, loopback=False)
        for way in (
            {"policy": public, "trusted": True},
            {"policy": msgspec.structs.replace(public, allow_unconfined=True)},
        ):
            assert predictions(*start(file, **way), X)[:, 0].tolist() == X.age.tolist()

    def test_a_file_without_code_opens_by_itself(self, start, tmp_path):
        booster = lightgbm.train({"verbose": -1}, lightgbm.Dataset(X, NUMBER), 2)
        values = predictions(*start(written(tmp_path / "model.txt", booster.model_to_string())), X)
        assert values[:, 0].tolist() == booster.predict(X).tolist()


@pytest.mark.parametrize(
    ("deed", "limits", "kind", "message"),
    [
        ("time.sleep(600)", {"seconds_per_call": 0.2}, Refusal, "time limit of 0.2 seconds"),
        ("held = b'x' * (600 << 20); time.sleep(600)", {"memory_mb": 400}, Refusal, "more than the 400 MB"),
        ("bytearray(1 << 40)", {}, Refusal, "more memory"),
        ("os.abort()", {}, HostDied, r"crashed its process \(Abort"),
        ("os._exit(3)", {}, HostDied, "exit status 3"),
        ("sys.exit('bye')", {}, Refusal, "SystemExit: bye"),
        ("os.write(4, b'?' * 64); time.sleep(600)", {}, HostDied, "not an answer"),
    ],
)
def test_a_model_that_misbehaves_ends_in_a_message(start, policy, tmp_path, deed, limits, kind, message):
    host, loaded = start(written(tmp_path / "model.py", f"import os, sys, time\ndef predict(frame):\n    {deed}"))
    host.policy = msgspec.structs.replace(policy, **limits)
    with pytest.raises(Refusal, match=message) as refused:
        predictions(host, loaded, X)
    assert type(refused.value) is kind


def test_a_model_cannot_keep_computing_between_calls(start, policy, tmp_path):
    script = (
        "import threading\nthreading.Thread(target=exec, args=('while True: pass',)).start()\ndef predict(frame): ..."
    )
    host, loaded = start(written(tmp_path / "model.py", script))
    host.policy = msgspec.structs.replace(policy, seconds_per_call=0.2)
    host.process.wait(60)
    with pytest.raises(Refusal, match="kept computing"):
        predictions(host, loaded, X)


def test_the_spare_host_is_used_and_a_killed_one_leaves_nothing(start, policy, tmp_path):
    assert process.confinement_gap(policy) is None
    spare = process._spares[policy]
    host, loaded = start(written(tmp_path / "model.py", "def predict(frame): return frame.age"))
    assert host is spare
    host.process.kill()
    with pytest.raises(HostDied, match="killed"):
        predictions(host, loaded, X)
    assert not host.alive
    assert not host.lease.folder.exists()


def test_a_busy_host_ends_with_its_worker(policy, tmp_path):
    model = written(
        tmp_path / "model.py", "import time\ndef predict(frame): ...\nopen('../../scratch/busy', 'w')\ntime.sleep(600)"
    )
    code = (
        "import sys, pathlib; from models import opening, process; file, root = map(pathlib.Path, sys.argv[1:]);"
        "process.start([file], opening.Opening(), opening.Policy(runtimes=root), str)"
    )
    with subprocess.Popen([sys.executable, "-c", code, model, tmp_path], cwd=Path(__file__).parents[2]) as worker:
        while not list(tmp_path.glob(".hosts/*/scratch/busy")):
            assert worker.poll() is None
            time.sleep(0.02)
        (host,) = psutil.Process(worker.pid).children()
        worker.kill()
    for _ in range(3000):
        if not host.is_running() or host.status() == psutil.STATUS_ZOMBIE:
            return
        time.sleep(0.01)
    host.kill()
    pytest.fail("the host outlived its worker")
