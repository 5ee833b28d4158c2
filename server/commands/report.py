"""Write the offline report of a project, or of a model and a table. It is also stored with the project."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

from components.report import document, outline
from models.errors import Refusal
from server.commands import add_files, kept_project, project_named, reading_from
from workspace.config import Config
from workspace.projects import write_atomically
from workspace.results import Workspace


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("project", nargs="?", help="its id or name; or give --model and --data")
    add_files(parser, required=False)
    parser.add_argument("--out", type=Path, default=Path("report.html"), metavar="FILE")
    for name in outline.CHOICES:
        parser.add_argument(f"--{name}", help="as in a page's address")


def run(flags: Namespace, config: Config) -> None:
    if not bool(flags.model) == bool(flags.data) != bool(flags.project):
        raise Refusal("Name a project, or give --model and --data.")
    with closing(Workspace(config)) as workspace:
        if flags.project:
            project = project_named(workspace.projects, flags.project)
        else:
            project = kept_project(workspace.projects, flags.model, flags.data, reading_from(flags))
        flags.build(workspace, "")  # which registers the pages' cards
        write_atomically(flags.out, document.render(workspace, project, outline.make(workspace, project, vars(flags))))
    print(f"Wrote {flags.out}, of project {project.id}", file=sys.stderr)
