import gzip
import re
from argparse import Namespace

import flask_compress
import pytest
from flask import Flask

from models.errors import Refusal
from server import compression
from tests.serving import ROOT
from workspace.config import Config, configured


def test_the_table_of_settings_is_complete():
    listed = re.findall(r"^\| `--([\w-]+)` \| `WHYBOARD_(\w+)`", (ROOT / "docs" / "hosting.md").read_text(), re.M)
    assert sorted(listed) == sorted((name.replace("_", "-"), name.upper()) for name in Config.__struct_fields__)


def test_a_flag_wins_over_its_variable_and_a_bad_value_is_named(monkeypatch):
    monkeypatch.setenv("WHYBOARD_CACHE_MB", "7")
    assert (configured(Namespace()).cache_mb, configured(Namespace(cache_mb="9")).cache_mb) == (7, 9)
    with pytest.raises(Refusal, match="url"):
        configured(Namespace(url="example.org/whyboard"))


def test_a_proxy_makes_a_loopback_server_a_hosted_one():
    assert Config().loopback and Config().prefix == "/"
    hosted = Config(url="https://example.org/tools/why")
    assert hosted.prefix == "/tools/why/" and not hosted.loopback and not hosted.policy.loopback


def test_scripts_are_compressed_once_and_no_other_answer_is_reused():
    server, answers = Flask("test"), iter(range(100))
    server.config.update(compression.SETTINGS)
    flask_compress.Compress(server)
    server.add_url_rule("/<path:path>", "any", lambda path: f"{next(answers):1000}")

    def twice(path):
        replies = [server.test_client().get(path, headers={"Accept-Encoding": "gzip"}) for _ in range(2)]
        return [int(gzip.decompress(reply.data)) for reply in replies]

    assert twice("/_dash-component-suites/plotly/plotly.min.js") == [0, 0]
    assert twice("/api/projects") == [2, 3]
