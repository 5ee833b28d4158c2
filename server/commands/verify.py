"""Compute the results of a project's pins and reports again, and report any difference."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

import msgspec

from server.commands import project_named
from workspace.archives import restore
from workspace.config import Config
from workspace.projects import Projects
from workspace.verification import verify


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("project", help="its id or name; or an archive, which is checked without being imported")


def run(flags: Namespace, config: Config) -> None:
    projects, states = Projects(config.folder / "projects"), Counter[str]()
    with projects.scratch() as unlisted:
        if Path(flags.project).is_file():
            with Path(flags.project).open("rb") as file:
                project = restore(Projects(unlisted), file)
        else:
            project = project_named(projects, flags.project)
        for verdict in verify(project, list(projects), config.policy):
            states[verdict.state] += 1
            settings = msgspec.json.encode(verdict.stored.settings).decode()[:100]
            line = f"{verdict.state:<10} {verdict.stored.method} {settings}: {verdict.detail}"
            print("".join(filter(str.isprintable, line)), flush=True)  # an archive's text must not steer the terminal
    print(f"{states['verified']} verified, {states['differs']} differ, {states['unverified']} could not be checked.")
    sys.exit(states["verified"] < states.total())
