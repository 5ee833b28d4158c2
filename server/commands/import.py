"""Make a new project of an archive, and print its id."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from workspace.archives import restore
from workspace.config import Config
from workspace.projects import Projects


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("archive", type=Path)


def run(flags: Namespace, config: Config) -> None:
    with flags.archive.open("rb") as file:
        print(restore(Projects(config.folder / "projects"), file).id)
