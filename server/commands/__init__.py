"""The command line. Each module here is a command, with `arguments(parser)` and `run(flags, config)`."""

import importlib
import pkgutil
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from models.errors import Refusal
from models.opening import Opening
from workspace.config import add_flags

if TYPE_CHECKING:
    from workspace.projects import Project, Projects


def parse(words: list[str]) -> tuple[ModuleType, Namespace]:
    """The command that these words name, `serve` by default, and its flags."""
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    name, rest = (words[0], words[1:]) if words and words[0] in names else ("serve", words)
    command = importlib.import_module(f"{__name__}.{name}")
    parser = ArgumentParser(
        prog=Path(sys.argv[0]).name + ("" if name == "serve" else f" {name}"),
        description=command.__doc__,
        epilog=f"Commands, each with its own --help: {', '.join(names)}.",
    )
    command.arguments(parser)
    add_flags(parser)
    return command, parser.parse_args(rest)


def project_from(
    projects: "Projects", models: list[Path], data: Path, target: str | None, python: str | None = None
) -> "Project":
    """A project of files named on the command line, which therefore always open. A folder stands for its files."""
    from workspace.tables.reading import Reading

    files = [
        file for path in models for file in (sorted(path.iterdir()) if path.is_dir() else [path]) if not file.is_dir()
    ]
    with ExitStack() as stack:
        try:
            *opened, table = [(path.name, stack.enter_context(path.open("rb"))) for path in (*files, data)]
        except OSError as error:
            raise Refusal(f"{error.filename} could not be read: {error.strerror}.") from error
        if not opened:
            raise Refusal("No model file was found there.")
        return projects.create(
            opened, table, reading=Reading(target=target), opening=Opening(trusted=True, python=python)
        )
