"""Write a project as one archive."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from server.commands import project_named
from workspace.archives import export
from workspace.config import Config
from workspace.projects import Projects, replacing


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("project", help="its id or name")
    parser.add_argument("--out", type=Path, required=True, metavar="ZIP")


def run(flags: Namespace, config: Config) -> None:
    project = project_named(Projects(config.folder / "projects"), flags.project)
    with replacing(flags.out) as file:
        export(project, file)
