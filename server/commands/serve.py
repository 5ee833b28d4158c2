"""Open Whyboard in the browser, on a model and a table if they are named."""

import logging
import os
import signal
import sys
import webbrowser
from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

from explainers.methods.profile import ProfileSettings
from models.errors import Refusal
from server.commands import project_from
from workspace.cache import fingerprint
from workspace.config import Config
from workspace.jobs.job import Priority
from workspace.projects import LARGEST_FILE, Project
from workspace.results import Workspace


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", type=Path, metavar="MODEL ... DATA")
    parser.add_argument("--target", metavar="COLUMN")
    parser.add_argument("--no-browser", action="store_true")


def run(flags: Namespace, config: Config) -> None:
    if len(flags.files) == 1:
        raise Refusal("Name the model's files and then the table, or no files at all.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    with closing(Workspace(config)) as workspace:
        # The model opens in a worker while Dash is imported here.
        project = _open(workspace, flags) if flags.files else None
        import waitress

        from server.access import owner_token
        from server.api import THREADS

        token = owner_token(config)
        try:
            server = waitress.create_server(
                flags.build(workspace, token).server,
                host=config.host,
                port=config.port,
                threads=THREADS,
                connection_limit=500,
                max_request_body_size=3 * LARGEST_FILE,
                ident="whyboard",
            )
        except (OSError, ValueError) as error:
            raise Refusal(f"Cannot listen on {config.host}:{config.port}: {error}. Choose another --port.") from error
        host = (
            "127.0.0.1"
            if config.host in ("0.0.0.0", "::")
            else f"[{config.host}]"
            if ":" in config.host
            else config.host
        )
        page = f"http://{host}:{getattr(server, 'effective_port', config.port)}/" + ("overview" if project else "")
        query = {"project": project.id} if project else {}
        link = f"{page}?{urlencode(query | {'token': token})}"
        # Whoever set the token knows it, and their output may be a log.
        shown = f"{page}?{urlencode(query)}".rstrip("?") if os.environ.get("WHYBOARD_TOKEN") else link
        print(f"Whyboard is at {shown}", flush=True)
        if not flags.no_browser:
            webbrowser.open(link)
        server.run()


def _open(workspace: Workspace, flags: Namespace) -> Project:
    """The same files give the same project, with what was kept in it."""
    new = project_from(workspace.projects, flags.files[:-1], flags.files[-1], flags.target)
    project = [each for each in workspace.projects if fingerprint(each.manifest) == fingerprint(new.manifest)][-1]
    if project.id != new.id:
        workspace.projects.delete(new)
    workspace.start(project, ProfileSettings(), Priority.FIRST)
    return project
