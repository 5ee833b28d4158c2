"""A small project, and ways to talk to a server as its pages do."""

import hashlib
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pandas as pd
import psutil
import requests
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tests.serving import ROOT

FEATURES = ["debt", "age", "town"]
DRAWN = [("body", "children"), ("status", "children"), ("state", "data")]


def rows(count=120, seed=0, prefix="case"):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "id": [f"{prefix}-{row}" for row in range(count)],
            "debt": rng.normal(size=count).round(3),
            "age": rng.integers(20, 70, count) / 10,
            "town": rng.choice(["north", "south", "west"], count),
        }
    )
    merit = 0.3 * table["age"] - 2 * table["debt"] + (table["town"] == "west") + rng.normal(size=count)
    return table.assign(outcome=np.where(merit > 1.6, "granted", "refused"))


def fitted(estimator=None, seed=0):
    table = rows(300, seed + 100)
    encoder = make_column_transformer((OneHotEncoder(sparse_output=False), ["town"]), remainder="passthrough")
    return make_pipeline(encoder, LogisticRegression() if estimator is None else estimator).fit(
        table[FEATURES], table["outcome"]
    )


def client(token=None):
    http = requests.Session()
    http.trust_env = False
    http.headers.update({"Authorization": f"Bearer {token}"} if token else {})
    return http


def new_link(server, project, kind="explore", **fields):
    reply = server.post(project, "links", kind=kind, **fields)
    assert reply.status_code == 201, reply.text
    return reply.json()


def new_pin(server, project, card, note="", **params):
    reply = server.post(project, "pins", card=card, note=note, params=params)
    assert reply.status_code == 201, reply.text
    return reply.json()["id"]


def card_request(card, params):
    def each(kind, name):
        return {"card": name, "type": kind}

    ids = (f"{json.dumps(each(kind, ['MATCH']), separators=(',', ':'))}.{prop}" for kind, prop in DRAWN)
    return {
        "output": f"..{'...'.join(ids)}..",
        "outputs": [{"id": each(kind, card), "property": prop} for kind, prop in DRAWN],
        "inputs": [{"id": each("ask", card), "property": "data", "value": {"params": params}}],
        "changedPropIds": [],
    }


def drawn(http, url, card, **params):
    """The card's body and status, once it waits no longer."""
    while True:
        reply = http.post(f"{url}/_dash-update-component", json=card_request(card, params), timeout=300)
        assert reply.status_code == 200, reply.text
        body, status, state = (next(iter(each.values())) for each in reply.json()["response"].values())
        if not state["pending"]:
            return body, status


def text_of(node):
    if isinstance(node, dict):
        return text_of(node.get("props", {}).get("children"))
    return " ".join(map(text_of, node)) if isinstance(node, list) else "" if node is None else str(node)


def stored(folder):
    """Every file's hash, but for the audit log's, which grows with each look."""
    files = (file for file in folder.rglob("*") if file.is_file() and not file.name.startswith("."))
    kept = (file for file in files if file.name != "audit.jsonl" and file.parent.name != "backgrounds")
    return {str(file.relative_to(folder)): hashlib.sha256(file.read_bytes()).hexdigest() for file in kept}


def command(home, *words):
    env = os.environ | {"WHYBOARD_HOME": str(home), "WHYBOARD_PREFETCH": "0"}
    return subprocess.run(
        [sys.executable, "app.py", *map(str, words)], cwd=ROOT, env=env, capture_output=True, text=True
    )


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def until(happened):
    deadline = time.monotonic() + 240
    while not (outcome := happened()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return outcome
