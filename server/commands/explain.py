"""Print one method's result as JSON, as the API gives it."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

import msgspec

from explainers.packing import as_json
from explainers.registry import method_named
from models.errors import Refusal
from server.commands import project_from
from workspace.config import Config
from workspace.projects import Projects
from workspace.results import Workspace


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("method", help="such as predict, shap, ice, importance or lime")
    parser.add_argument("--model", type=Path, action="append", required=True, help="repeat it for several files")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--target", metavar="COLUMN")
    parser.add_argument("--settings", default="{}", metavar="JSON")


def run(flags: Namespace, config: Config) -> None:
    try:
        settings = method_named(flags.method).parse(msgspec.json.decode(flags.settings))
    except msgspec.DecodeError as error:
        raise Refusal(f"The settings are not JSON: {error}") from error
    with closing(Workspace(config)) as workspace, workspace.projects.scratch() as unlisted:
        project = project_from(Projects(unlisted), flags.model, flags.data, flags.target)
        sys.stdout.buffer.write(as_json(settings, workspace.result(project, settings)) + b"\n")
