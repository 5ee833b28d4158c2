"""One host process: started confined, watched for time and memory, and ended with its worker."""

import json
import os
import signal
import site
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from models.errors import HostDied, Refusal
from models.host import wire
from models.opening import NeedsChain, Policy
from models.runtimes.store import Lease

HOST_SCRIPT = Path(__file__).parent / "host" / "__main__.py"
SECONDS_TO_START = 120
SECONDS_BETWEEN_LOOKS = 0.1
MOST_WRITTEN = 4 << 30
PASSED_ON = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT", "TZ")
# Not OMP_THREAD_LIMIT: XGBoost 1.3 crashes when it gets fewer threads than it asked for.
THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

# Linux ends a host with the thread that started it, so all are started by one that lasts.
_starter = ThreadPoolExecutor(1, "host-starter")


class Unreadable(Refusal):
    """A file could not be loaded, and `module` was where it failed."""

    def __init__(self, message: str, module: str = "") -> None:
        super().__init__(message)
        self.module = module


class HostProcess:
    def __init__(
        self, python: str, policy: Policy, lease: Lease, imports: Sequence[str] = (), named: bool = False
    ) -> None:
        """Returns at once. The host can read `model` and write in `scratch`, and starts by importing `imports`.

        A `named` interpreter is somebody's own, whose libraries may be editable installs.
        """
        self.python, self.policy, self.lease = python, policy, lease
        self.model, self.scratch, outside = (lease.folder / name for name in ("model", "scratch", "outside"))
        self.model.mkdir()
        self.scratch.mkdir()
        outside.touch()
        paths = {"model": str(self.model), "scratch": str(self.scratch), "outside": str(outside)}
        settings = paths | {"parent": os.getpid(), "memory_mb": policy.memory_mb, "imports": imports, "editable": named}
        try:
            self.process = _starter.submit(self._start, json.dumps(settings)).result()
        except OSError as error:
            lease.release()
            raise Refusal(f"The interpreter {python} cannot be started: {error.strerror}.") from error
        self._greeting: dict[str, Any] | None = None
        self._deadline: float | None = None  # set during a call
        self._calls = 0
        self._verdict: str | None = None  # why it was stopped
        self._closed = threading.Event()
        threading.Thread(target=self._watch, name="host-watcher", daemon=True).start()

    def _start(self, settings: str) -> subprocess.Popen[bytes]:
        environment = {
            **{name: os.environ[name] for name in PASSED_ON if name in os.environ},
            **dict.fromkeys(THREAD_SETTINGS, str(self.policy.threads)),
            **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(self.scratch)),
            "JOBLIB_MULTIPROCESSING": "0",  # it would need processes and shared memory
            "PYTHONUSERBASE": site.getuserbase(),
            "PYTHONUTF8": "1",
            "PYTHONHASHSEED": "0",  # a model that walks a set answers the same in every host
        }
        process = subprocess.Popen(
            [self.python, "-B", str(HOST_SCRIPT), settings],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=self.scratch,
            env=environment,
            start_new_session=True,
        )
        if sys.platform == "linux":
            import fcntl

            for pipe in filter(None, (process.stdin, process.stdout)):
                with suppress(OSError):  # wide pipes only save switches between the two processes
                    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)
        return process

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def confinement_gap(self) -> str | None:
        """Why the host is not confined, if it is not. It says so before it has seen any model."""
        if self._greeting is None:
            assert self.process.stdout
            self._deadline = time.monotonic() + SECONDS_TO_START
            line = self.process.stdout.readline(10_000)
            self._deadline = None
            if not line and self._exit_status() == -9:
                raise self._death()
            greeting = json.loads(line) if line.startswith(b"{") else {"error": "it is not Python 3.8 or newer"}
            if "error" in greeting:
                self.close()
                raise Refusal(f"{self.python} cannot run a model, which takes numpy and pandas: {greeting['error']}.")
            self._greeting = greeting
        return self._greeting["unconfined"]

    def call(self, request: dict[str, Any]) -> Any:
        if self._closed.is_set():
            raise self._death()
        assert self.process.stdin
        self.confinement_gap()
        self._deadline = time.monotonic() + self.policy.seconds_per_call
        try:
            wire.send(self.process.stdin, request)
            reply = wire.receive(self.process.stdout)
            answer, error, parts = reply.get("answer"), reply.get("error"), tuple(map(str, reply.get("parts", ())))
            blames = str(reply.get("blames", ""))
        except Exception as cause:  # the other side is untrusted, so anything can be wrong with what it sent
            raise self._death() from cause
        except BaseException:  # half a message may be left in the pipe
            self.close()
            raise
        finally:
            self._deadline, self._calls = None, self._calls + 1
        if error is not None:
            message = str(error)[:2000]
            raise NeedsChain(message, parts) if parts else Unreadable(message, blames) if blames else Refusal(message)
        return answer

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self._closed.set()
        for pipe in filter(None, (self.process.stdin, self.process.stdout)):
            with suppress(OSError):
                pipe.close()
        self.lease.release()

    def _exit_status(self) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            return self.process.wait(1)
        return None

    def _death(self) -> Refusal:
        status = self._exit_status()
        self.close()
        if self._verdict:
            return Refusal(self._verdict)
        if status is None:
            return HostDied("The model's process sent something that is not an answer, and was stopped.")
        if status == -9:
            return HostDied("The model's process was killed before it answered. The machine may be out of memory.")
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return HostDied(f"The model crashed its process ({how}). The file may be damaged, or need other versions.")

    def _watch(self) -> None:
        with suppress(psutil.Error):
            process = psutil.Process(self.process.pid)
            calls, busy_until = 0, 0.0  # the processor time that it had used when it last answered
            while not self._closed.wait(SECONDS_BETWEEN_LOOKS) and self.alive:
                deadline, seconds, used = self._deadline, self.policy.seconds_per_call, sum(process.cpu_times()[:2])
                if deadline is not None or self._calls != calls or not calls:
                    calls, busy_until = self._calls, used
                if process.memory_info().rss > self.policy.memory_mb << 20:
                    self._verdict = (
                        f"The model needs more than the {self.policy.memory_mb} MB of memory that it may use."
                    )
                elif deadline is not None and time.monotonic() > deadline:
                    self._verdict = f"The model did not answer within the time limit of {seconds:g} seconds."
                elif _bytes_written(process) > MOST_WRITTEN:
                    self._verdict = "The model wrote more than 4 GiB to its scratch folder."
                elif used - busy_until > seconds:
                    self._verdict = f"The model kept computing for {seconds:g} seconds after it had answered."
                if self._verdict:
                    self._verdict += " It was stopped. The operator sets the limits of memory and time."
                    self.process.kill()
                    return


def _bytes_written(process: psutil.Process) -> int:
    with suppress(AttributeError, NotImplementedError, psutil.AccessDenied):  # not every system counts them
        return process.io_counters().write_bytes if sys.platform == "linux" else 0
    return 0
