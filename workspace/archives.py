"""A project as one zip file, out and in again."""

import re
import zipfile
import zlib
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

import msgspec
from msgspec.structs import replace

from models.errors import Refusal
from workspace import audit, keeping
from workspace.keeping import Kept, Source
from workspace.preferences import Preferences
from workspace.projects import FORMAT, LARGEST_FILE, Manifest, Project, Projects, StoredFile, store
from workspace.replay import portable

MANIFEST = "manifest.json"
LARGEST_TOTAL = 3 * LARGEST_FILE  # as for an upload
LARGEST_DOCUMENT = 64 << 20
MOST_FILES = 100_000
DOCUMENT = re.compile(r"(?!links\.|manifest\.)[a-z]+\.json")
HASHED = re.compile(rf"({keeping.RESULTS}|{audit.BACKGROUNDS})/[0-9a-f]{{64}}")
NOT_AN_ARCHIVE = "This is not a project archive, or it is damaged ({}). Export the project again."


def export(project: Project, file: IO[bytes]) -> None:
    """All but its links, which are secrets."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        archive.writestr(MANIFEST, msgspec.json.format(msgspec.json.encode(portable(project.manifest))))
        for path in (*project.model_files, project.data_file):
            archive.write(path, path.relative_to(project.folder))
        with project.locked():  # so that pins and their results agree
            for path in sorted(project.folder.rglob("*")):
                name = path.relative_to(project.folder).as_posix()
                if DOCUMENT.fullmatch(name) or HASHED.fullmatch(name) or name == audit.LOG:
                    archive.write(path, name)


def restore(projects: Projects, file: IO[bytes]) -> Project:
    """A new project. Only members of known kinds are taken, and none says where it is written."""
    try:
        with zipfile.ZipFile(file) as archive, projects.scratch() as draft:
            _check_sizes(archive.infolist())
            manifest = _manifest(archive)
            models = tuple(_upload(archive, "model", each, draft) for each in manifest.models)
            manifest = replace(manifest, models=models, data=_upload(archive, "data", manifest.data, draft))
            for name in dict.fromkeys(archive.namelist()):
                _take(archive, name, draft)
            project = Project(draft, manifest)
            project.document(Preferences)
            keeping.change_views(project, _unverified)
            return projects.adopt(draft, manifest)
    except KeyError as error:
        raise Refusal(NOT_AN_ARCHIVE.format(str(error.args[0]).lower()[:200])) from error
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, msgspec.DecodeError) as error:
        raise Refusal(NOT_AN_ARCHIVE.format(str(error)[:200])) from error


def _check_sizes(members: list[zipfile.ZipInfo]) -> None:
    """zipfile reads no more of a stored or deflated member than it declares."""
    if len(members) > MOST_FILES or sum(member.file_size for member in members) > LARGEST_TOTAL:
        raise Refusal(f"Unpacked, the archive is over the limit of 3 GiB or {MOST_FILES:,} files.")
    for member in members:
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("it was packed again by another method")
        document = member.filename == MANIFEST or DOCUMENT.fullmatch(member.filename)
        if member.file_size > (most := LARGEST_DOCUMENT if document else LARGEST_FILE):
            raise Refusal(f"{member.filename[:200]} is larger than its limit of {most >> 20:,} MiB.")


def _manifest(archive: zipfile.ZipFile) -> Manifest:
    with archive.open(MANIFEST) as member:
        manifest = msgspec.json.decode(member.read(LARGEST_DOCUMENT), type=Manifest)
    if manifest.format > FORMAT:
        raise Refusal("This project was exported by a newer Whyboard. Upgrade to import it.")
    if not manifest.models:
        raise ValueError("it names no model")
    return replace(portable(manifest), libraries={}, created=datetime.now(UTC))


def _upload(archive: zipfile.ZipFile, part: str, named: StoredFile, draft: Path) -> StoredFile:
    with archive.open(f"{part}/{named.name}") as member:
        stored = store((named.name, member), draft / part)
    if stored.sha256 != named.sha256:
        raise ValueError(f"{named.name} is not the file that was exported")
    return stored


def _take(archive: zipfile.ZipFile, name: str, draft: Path) -> None:
    with archive.open(name) as member:
        if name == audit.LOG:
            lines = iter(lambda: member.readline(LARGEST_DOCUMENT), b"")
            audit.append(draft, (replace(record, imported=True) for record in audit.parsed(lines)))
        elif DOCUMENT.fullmatch(name):
            store((name, member), draft)
        elif HASHED.fullmatch(name):
            folder, digest = name.split("/")
            if store((digest, member), draft / folder).sha256 != digest:
                raise ValueError("a stored result is not the one that was exported")


def _unverified(view: Kept) -> Kept:
    sources = {id: Source(portable(each.manifest), each.documents) for id, each in view.sources.items()}
    return replace(view, sources=sources, results=tuple(replace(each, state="unverified") for each in view.results))
