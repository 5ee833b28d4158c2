"""Results on disk, and the one place where their keys are made."""

import hashlib
import platform
import sqlite3
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import diskcache
import msgspec
from propcache import cached_property

from explainers.registry import Settings, method_for
from workspace.projects import Manifest

OWN_LIBRARIES = (
    "lime",
    "numba",
    "numpy",
    "pandas",
    "pillow",
    "scikit-image",
    "scikit-learn",
    "scipy",
    "shap",
    "whyboard",
)
MODEL_LIBRARIES = ("catboost", "lightgbm", "onnxruntime", "xgboost", "xgboost-cpu")
TROUBLE = (OSError, sqlite3.Error, diskcache.Timeout)  # a full disk or a deleted cache only costs a recomputation


@cache
def environment() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in OWN_LIBRARIES + MODEL_LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def _digest(*parts: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()


def fingerprint(manifest: Manifest) -> str:
    """Names the model and the table, as this project reads them."""
    return _digest(manifest.models, manifest.data.sha256, manifest.reading, manifest.opening)


def result_key(manifest: Manifest, settings: Settings) -> str:
    method = method_for(settings)
    return _digest(fingerprint(manifest), manifest.libraries, environment(), method.name, method.version, settings)


class BytesOnly(diskcache.Disk):
    """diskcache would unpickle whatever it finds."""

    def get(self, key: Any, raw: bool) -> Any:
        return key

    def fetch(self, mode: int, filename: str, value: Any, read: bool) -> Any:
        plain = mode in (diskcache.core.MODE_RAW, diskcache.core.MODE_BINARY)
        return super().fetch(mode, filename, value, read) if plain else None


class Cache:
    def __init__(self, folder: Path, megabytes: int) -> None:
        self.folder, self.limit = folder, megabytes << 20

    @cached_property
    def entries(self) -> diskcache.Cache:
        """Opened on first use, so that a server starts on a full disk too."""
        return diskcache.Cache(
            str(self.folder),
            disk=BytesOnly,
            size_limit=self.limit,
            eviction_policy="least-recently-used",
            cull_limit=2,
            tag_index=True,
            sqlite_secure_delete=1,  # results quote rows, which go with their project
        )

    def __contains__(self, key: str) -> bool:
        with suppress(*TROUBLE):
            return key in self.entries
        return False

    def get(self, key: str) -> bytes | None:
        with suppress(*TROUBLE):
            return self.entries.get(key)
        return None

    def put(self, key: str, content: bytes, project: str) -> None:
        if len(content) <= self.limit // 2:  # a larger entry would push out all others
            with suppress(*TROUBLE):
                self.entries.set(key, content, tag=project)
                self.entries.cull()

    def drop(self, key: str) -> None:
        with suppress(*TROUBLE):
            self.entries.delete(key)

    def evict(self, project: str) -> None:
        with suppress(*TROUBLE):
            self.entries.evict(project, retry=True)
