"""A host, as its worker sees it."""

import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

from models.errors import Refusal
from models.host import wire
from models.opening import Opening, Policy

HOST_SCRIPT = Path(__file__).parent / "host" / "__main__.py"
SECONDS_PER_CALL = 120


class Host(Protocol):
    @property
    def alive(self) -> bool: ...

    def call(self, request: dict[str, Any]) -> Any:
        """The answer to one request (see `models.host.session`). Whatever goes wrong is a Refusal."""

    def close(self) -> None: ...


class HostDied(Refusal):
    """The process ended without a word. It may have been killed from outside, so one more try is fair."""


class HostProcess:
    def __init__(self, python: str = sys.executable) -> None:
        self.process = subprocess.Popen(
            [python, "-I", str(HOST_SCRIPT)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def call(self, request: dict[str, Any]) -> Any:
        assert self.process.stdin
        watchdog = threading.Timer(SECONDS_PER_CALL, self.process.kill)
        watchdog.start()
        try:
            wire.send(self.process.stdin, request)
            reply = wire.receive(self.process.stdout)
        except (EOFError, OSError, ValueError) as error:
            self.close()
            raise HostDied("The model's process ended before it answered.") from error
        finally:
            watchdog.cancel()
        if "error" in reply:
            raise Refusal(str(reply["error"]))
        return reply["answer"]

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


def prepare(policy: Policy) -> None:
    pass


def start(files: Sequence[Path], opening: Opening, policy: Policy, say: Callable[[str], None]) -> tuple[Host, Any]:
    host = HostProcess()
    return host, host.call({"question": "loading.load", "arguments": {"files": [str(file) for file in files]}})
