"""Settings for Flask-Compress: Dash's scripts are compressed once, and all else for each request."""

import threading

from cachetools import LRUCache
from flask import Request

SCRIPTS = "/_dash-component-suites/"


class Scripts:
    """Flask-Compress hands every response to its cache, though others differ from one caller to the next."""

    def __init__(self) -> None:
        self.lock, self.kept = threading.Lock(), LRUCache[str, bytes](32 << 20, len)

    def get(self, key: str) -> bytes | None:
        with self.lock:
            return self.kept.get(key)

    def set(self, key: str, content: bytes) -> None:
        if SCRIPTS in key:
            with self.lock:
                self.kept[key] = content


def _key(request: Request) -> str:
    return request.path if request.method == "GET" and request.path.startswith(SCRIPTS) else ""


SETTINGS = {"COMPRESS_CACHE_BACKEND": Scripts, "COMPRESS_CACHE_KEY": _key, "COMPRESS_LEVEL": 4}
