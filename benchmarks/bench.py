"""Whyboard as a client sees it: a real server, with idle work turned off."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson
import psutil
import requests

from benchmarks.subjects import Subject

APP = Path(__file__).parent.parent / "app.py"
START_SECONDS = 300


@dataclass
class Bench:
    url: str
    token: str
    process: subprocess.Popen

    def __post_init__(self) -> None:
        self.http = requests.Session()
        self.http.trust_env = False
        self.http.headers["Authorization"] = f"Bearer {self.token}"

    def open(self, subject: Subject) -> "Project":
        with subject.model_file.open("rb") as model, subject.table_file.open("rb") as table:
            made = self.post("/api/projects", files={"model": model, "data": table}, data={"target": subject.target})
        self.settle()
        return Project(self, made["id"])

    def computed(self) -> float:
        """The CPU seconds that the server's workers and hosts have used."""
        seconds = 0.0
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                seconds += sum(child.cpu_times()[:2])
        return seconds

    def settle(self) -> None:
        """Wait until workers and spare hosts have started, so that they take a core from neither side."""
        for _ in range(100):
            before = self.computed()
            time.sleep(0.3)
            if abs(self.computed() - before) < 0.02:
                return

    def post(self, path: str, **body: Any) -> Any:
        reply = self.http.post(self.url + path, timeout=600, **body)
        if not reply.ok:
            raise RuntimeError(f"{path} answered {reply.status_code}: {reply.text[:500]}")
        return orjson.loads(reply.content)

    def wait(self) -> None:
        """Until the server listens."""
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", int(self.url.rpartition(":")[2]))):
                return
            time.sleep(0.02)
        raise RuntimeError(f"{self.process.args} did not start")


@dataclass(frozen=True)
class Project:
    bench: Bench
    id: str

    def ask(self, method: str, **settings: Any) -> dict[str, Any]:
        return self.bench.post(f"/api/projects/{self.id}/{method}", json=settings)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command: Sequence[Any], port: int, token: str = "", **variables: str) -> Iterator[Bench]:
    """Any server, ours or a peer's, from when it listens. It ends with all its children."""
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w+") as log:
        env = os.environ | {"WHYBOARD_HOME": folder, "WHYBOARD_TOKEN": token, "WHYBOARD_PREFETCH": "0"} | variables
        process = subprocess.Popen(command, env=env, cwd=folder, stdout=log, stderr=log, start_new_session=True)
        try:
            bench = Bench(f"http://127.0.0.1:{port}", token, process)
            bench.wait()
            yield bench
        except Exception:
            print(Path(log.name).read_text()[-2000:], file=sys.stderr)
            raise
        finally:
            for ending in (signal.SIGTERM, signal.SIGKILL):
                with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, ending)
                    process.wait(10)


def benching(*arguments: Any, **variables: str) -> Any:
    """A context with Whyboard running on an empty home, given these further arguments and variables."""
    port = free_port()
    command = [sys.executable, APP, *arguments, "--port", str(port), "--no-browser"]
    return running(command, port, secrets.token_hex(16), **variables)
