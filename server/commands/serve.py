"""Open Whyboard in the browser, on a model and a table if they are named."""

import logging
import os
import signal
import sys
import threading
import webbrowser
from argparse import SUPPRESS, ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from explainers.methods.profile import ProfileSettings
from models.errors import Refusal
from server.commands import add_reading, kept_project, reading_from
from workspace.config import Config
from workspace.jobs.job import Priority
from workspace.projects import LARGEST_FILE
from workspace.results import Workspace


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", type=Path, metavar="MODEL ... DATA")
    add_reading(parser)
    parser.add_argument("--no-browser", action="store_true")
    parser.add_argument("--notebook", metavar="PYTHON", help=SUPPRESS)  # for `whyboard.show`


def run(flags: Namespace, config: Config) -> None:
    if len(flags.files) == 1:
        raise Refusal("Name the model's files and then the table, or no files at all.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    if flags.notebook:
        threading.Thread(target=_end_with_caller, daemon=True).start()
    with closing(Workspace(config)) as workspace:
        project = None
        if flags.files:
            *models, data = flags.files
            project = kept_project(workspace.projects, models, data, reading_from(flags), flags.notebook)
            workspace.start(project, ProfileSettings(), Priority.FIRST)  # in a worker, while Dash is imported here
        from server.access import owner_token

        token = owner_token(config)
        server = _listen(flags.build(workspace, token).server, config)
        page = _address(config, getattr(server, "effective_port", config.port)) + ("overview" if project else "")
        query = {"project": project.id} if project else {}
        link, bare = f"{page}?{urlencode(query | {'token': token})}", f"{page}?{urlencode(query)}".rstrip("?")
        # Whoever set the token knows it. A hosted server's output is a log, which must not hold it.
        if os.environ.get("WHYBOARD_TOKEN"):
            print(f"Whyboard is at {bare}", flush=True)
        elif config.loopback or sys.stdout.isatty():
            print(f"Whyboard is at {link}", flush=True)
        else:
            print(f"Whyboard is at {bare}\nIts token is in {config.folder / 'token'}", flush=True)
        threading.Thread(target=workspace.projects.sweep, daemon=True).start()
        if not flags.no_browser:
            webbrowser.open(link)
        server.run()


def _listen(application: Any, config: Config) -> Any:
    import waitress

    from server.api import THREADS

    try:
        return waitress.create_server(
            application,
            host=config.host,
            port=config.port,
            url_prefix=config.prefix.rstrip("/"),  # so that the proxy may strip it or leave it
            threads=THREADS,
            connection_limit=500,
            max_request_body_size=3 * LARGEST_FILE,
            outbuf_overflow=16 << 20,  # pages load on a full disk too
            ident="whyboard",
        )
    except (OSError, ValueError) as error:
        raise Refusal(f"Cannot listen on {config.host}:{config.port}: {error}. Choose another --port.") from error


def _address(config: Config, port: int) -> str:
    host = "127.0.0.1" if config.host in ("0.0.0.0", "::") else config.host
    return (config.url.rstrip("/") or f"http://{f'[{host}]' if ':' in host else host}:{port}") + "/"


def _end_with_caller() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the other end closes, however its process ends
    os.kill(os.getpid(), signal.SIGTERM)
