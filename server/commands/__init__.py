"""The command line. Each module here is a command, with `arguments(parser)` and `run(flags, config)`."""

import importlib
import pkgutil
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType

from models.errors import Refusal
from models.opening import Opening
from workspace.cache import fingerprint
from workspace.config import add_flags
from workspace.projects import Project, Projects
from workspace.tables.reading import Reading, parse_reading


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


def add_files(parser: ArgumentParser, required: bool) -> None:
    parser.add_argument("--model", type=Path, action="append", required=required, help="repeat it for several files")
    parser.add_argument("--data", type=Path, required=required)
    add_reading(parser)


def add_reading(parser: ArgumentParser) -> None:
    parser.add_argument("--target", metavar="COLUMN")
    parser.add_argument("--reading", default="{}", metavar="JSON", help="how to read the table, as on the check screen")


def reading_from(flags: Namespace) -> Reading:
    return parse_reading(flags.reading, flags.target)


def files_in(paths: list[Path]) -> list[Path]:
    """A folder stands for its files."""
    files = [
        file for path in paths for file in (sorted(path.iterdir()) if path.is_dir() else [path]) if not file.is_dir()
    ]
    if not files:
        raise Refusal("No model file was found there.")
    return files


def project_from(
    projects: Projects, models: list[Path], data: Path, reading: Reading, python: str | None = None
) -> Project:
    """A project of files named on the command line, which therefore always open."""
    with ExitStack() as stack:
        try:
            *opened, table = [(path.name, stack.enter_context(path.open("rb"))) for path in (*files_in(models), data)]
        except OSError as error:
            raise Refusal(f"{error.filename} could not be read: {error.strerror}.") from error
        return projects.create(opened, table, reading=reading, opening=Opening(trusted=True, python=python))


def kept_project(
    projects: Projects, models: list[Path], data: Path, reading: Reading, python: str | None = None
) -> Project:
    """The same files give the same project, with what was kept in it."""
    new = project_from(projects, models, data, reading, python)
    project = [each for each in projects if fingerprint(each.manifest) == fingerprint(new.manifest)][-1]
    if project.id != new.id:
        projects.delete(new)
    return project


def project_named(projects: Projects, word: str) -> Project:
    """By its id or its name."""
    found = [each for each in projects if word in (each.id, each.manifest.name)]
    if len(found) != 1:
        known = "; ".join(f"{each.id} ({each.manifest.name})" for each in found or projects) or "none"
        raise Refusal(f"{'More than one' if found else 'No'} project is called {word!r}. Choose an id from: {known}.")
    return found[0]
