"""Print one method's result as JSON, as the API gives it. With --out, write Shapley values for a whole table."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

import msgspec

from explainers.methods.shap import ShapSettings
from explainers.packing import as_json
from explainers.registry import method_named
from models.errors import Refusal
from server.commands import add_files, files_in, project_from, reading_from
from workspace.config import Config
from workspace.projects import Projects
from workspace.results import Workspace


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("method", help="such as predict, shap, ice, importance or lime")
    add_files(parser, required=True)
    parser.add_argument("--settings", default="{}", metavar="JSON")
    parser.add_argument("--out", type=Path, metavar="PARQUET", help="for shap on a Parquet table of any length")
    parser.add_argument("--chunk-rows", type=int, metavar="N", help="with --out; by default, by the model's speed")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="with --out: run the chunks on this Dask cluster")


def run(flags: Namespace, config: Config) -> None:
    try:
        settings = method_named(flags.method).parse(msgspec.json.decode(flags.settings))
    except msgspec.DecodeError as error:
        raise Refusal(f"The settings are not JSON: {error}") from error
    if flags.out or flags.scheduler or flags.chunk_rows is not None:
        if not flags.out or not isinstance(settings, ShapSettings):
            raise Refusal("A table is explained in chunks only by the method shap, and with --out.")
        return _in_chunks(flags, settings, config)
    with closing(Workspace(config)) as workspace, workspace.projects.scratch() as unlisted:
        project = project_from(Projects(unlisted), flags.model, flags.data, reading_from(flags))
        sys.stdout.buffer.write(as_json(settings, workspace.result(project, settings)) + b"\n")
    return None


def _in_chunks(flags: Namespace, settings: ShapSettings, config: Config) -> None:
    from workspace.batch.running import write_shapley_values

    if flags.chunk_rows is not None and flags.chunk_rows < 1:
        raise Refusal("--chunk-rows must be at least 1.")
    write_shapley_values(
        files_in(flags.model),
        flags.data,
        flags.out,
        reading=reading_from(flags),
        settings=settings,
        policy=config.policy,
        chunk_rows=flags.chunk_rows,
        scheduler=flags.scheduler,
    )
    print(f"Wrote {flags.out}", file=sys.stderr)
