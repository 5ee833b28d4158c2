import os
import subprocess

import pytest
from uv import find_uv_bin

from models import process
from models.opening import Opening, Policy


@pytest.fixture(scope="session")
def policy(tmp_path_factory):
    return Policy(runtimes=tmp_path_factory.getbasetemp() / "runtimes")


@pytest.fixture
def start(policy):
    """Opens files in a real host, which ends with the test."""
    hosts = []

    def start(*files, policy=policy, say=lambda step: None, **opening):
        host, loaded = process.start(files, Opening(**opening), policy, say)
        hosts.append(host)
        return host, loaded

    yield start
    for host in hosts:
        host.close()


@pytest.fixture
def shared_downloads(monkeypatch):
    """Runtimes come from uv's usual cache, so that a second run downloads nothing."""
    if "UV_CACHE_DIR" not in os.environ:
        monkeypatch.setenv("UV_CACHE_DIR", subprocess.check_output([find_uv_bin(), "cache", "dir"], text=True).strip())
