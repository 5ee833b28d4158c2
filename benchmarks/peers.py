"""Peers, each in an environment of its own under `benchmarks/.peers`."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from uv import find_uv_bin

from benchmarks.peer_side.timing import Timing
from benchmarks.subjects import Subject

FOLDER = Path(__file__).parent / ".peers"
PEER_SIDE = Path(__file__).parent / "peer_side"
SHARED = ("scikit-learn", "xgboost-cpu", "xgboost", "lightgbm")  # as here, so that both sides open the same file


@dataclass(frozen=True)
class Peer:
    package: str
    version: str
    also: tuple[str, ...] = ()  # further requirements

    def __str__(self) -> str:
        return f"{self.package} {self.version}"

    def python(self) -> Path:
        """The environment's interpreter. It is built on first use, with bytecode, as pip would leave it."""
        installed = {each.name: each.version for each in metadata.distributions()}
        shared = [f"{name}=={installed[name]}" for name in SHARED if name in installed]
        wanted = [f"{self.package}=={self.version}", *self.also, *shared, "pandas"]
        folder = FOLDER / self.package
        python, built = folder / "bin" / "python", folder / "requirements.txt"
        if not built.exists() or built.read_text().splitlines() != wanted:
            uv = [find_uv_bin(), "--quiet"]
            subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, folder], check=True)
            subprocess.run([*uv, "pip", "install", "--compile-bytecode", "--python", python, *wanted], check=True)
            built.write_text("\n".join(wanted))
        return python

    def timed(self, function: str, subject: Subject, **arguments: Any) -> Timing:
        """Time `module.function` of `benchmarks/peer_side` (see its `__main__.py`). Arguments and answer are JSON."""
        files = {"model": str(subject.model_file), "table": str(subject.table_file), "target": subject.target}
        with tempfile.TemporaryDirectory() as folder:
            job = Path(folder, "job.json")
            job.write_text(json.dumps({"function": function, "arguments": arguments, **files}))
            ran = subprocess.run([self.python(), PEER_SIDE, job], capture_output=True, text=True)
            if ran.returncode:
                raise RuntimeError(f"{self} failed:\n{ran.stderr[-2000:]}")
            return Timing(*json.loads(job.read_text()))


SHAP = Peer("shap", metadata.version("shap"))
SCIKIT_LEARN = Peer("scikit-learn", metadata.version("scikit-learn"))
WOODELF = Peer("woodelf-explainer", "0.4.8")
