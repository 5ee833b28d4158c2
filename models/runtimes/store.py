"""The runtimes on disk. Several workers share them, so file locks say who builds and who uses each."""

import json
import secrets
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from packaging.version import Version

from models.runtimes.libraries import INTERPRETER, LIBRARIES
from models.runtimes.needs import Needs

RECORD = "runtime.json"  # written last, so a folder without it is unfinished; touched at each use


@dataclass(frozen=True)
class Runtime:
    folder: Path
    versions: dict[str, str]
    megabytes: int

    @property
    def python(self) -> str:
        return str(self.folder / INTERPRETER)


class Lease:
    """A folder for one host. While it is held, the runtime that it names is in use."""

    def __init__(self, root: Path, runtime: str = "own") -> None:
        self.folder = root.absolute() / ".hosts" / f"{runtime}@{secrets.token_hex(6)}"
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.lock = _lock_of(self.folder)
        self.lock.acquire()
        self.folder.mkdir()

    def release(self) -> None:
        _clear(self.folder, self.lock)


def leased(root: Path) -> set[str]:
    """The runtimes in use. What killed workers left behind is cleared on the way."""
    names = set()
    for folder in root.glob(".hosts/*/"):
        lock = _lock_of(folder)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            names.add(folder.name.partition("@")[0])
        else:
            _clear(folder, lock)
    return names


def _lock_of(folder: Path) -> FileLock:
    return FileLock(f"{folder}.lock", thread_local=False)


def _clear(folder: Path, lock: FileLock) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()


def built(root: Path) -> list[Runtime]:
    """From the least recently used."""
    found = []
    for record in root.absolute().glob(f"*/{RECORD}"):
        with suppress(OSError, ValueError, TypeError):
            found.append((record.stat().st_mtime, Runtime(record.parent, **json.loads(record.read_bytes()))))
    return [runtime for _, runtime in sorted(found, key=lambda pair: pair[0])]


def obtain(needs: Needs, root: Path, megabytes: int, say: Callable[[str], None]) -> tuple[Runtime, Lease]:
    """A runtime that meets the needs, built if there is none."""
    if found := _take(needs, root):
        return found
    building = FileLock(root / ".building.lock")
    try:
        building.acquire(blocking=False)
    except Timeout:
        say("Waiting for another model's libraries to be installed")
        building.acquire()
    try:
        found = _take(needs, root) or _build(needs, root, say)
        _make_room(root, megabytes)
        return found
    finally:
        building.release()


def _take(needs: Needs, root: Path) -> tuple[Runtime, Lease] | None:
    def newness(runtime: Runtime) -> list[Version]:
        return [Version(runtime.versions[library]) for library in LIBRARIES if library in needs.libraries]

    with FileLock(root / ".choosing.lock"):
        fitting = [each for each in built(root) if needs.met_by(each.versions) and Path(each.python).exists()]
        if not fitting:
            return None
        # Beside a named release, the libraries nearest its time. Later ones serve when those fail to read the file.
        runtime = (min if needs.exactly else max)(fitting, key=newness)
        (runtime.folder / RECORD).touch()
        return runtime, Lease(root, runtime.folder.name)


def _build(needs: Needs, root: Path, say: Callable[[str], None]) -> tuple[Runtime, Lease]:
    from models.runtimes.building import Builder

    root = root.absolute()
    for unfinished in root.glob("runtime-*/"):
        if not (unfinished / RECORD).exists():
            shutil.rmtree(unfinished, ignore_errors=True)
    folder, workshop = root / f"runtime-{secrets.token_hex(4)}", Lease(root)
    try:
        versions = Builder(needs, workshop.folder, root / ".pythons", say).build(folder)
        size = sum(path.lstat().st_size for path in folder.rglob("*")) >> 20
        (workshop.folder / RECORD).write_text(json.dumps({"versions": versions, "megabytes": size}))
        (workshop.folder / RECORD).replace(folder / RECORD)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    finally:
        workshop.release()
    return Runtime(folder, versions, size), Lease(root, folder.name)


def _make_room(root: Path, megabytes: int) -> None:
    with FileLock(root / ".choosing.lock"):
        runtimes, in_use = built(root), leased(root)
        excess = sum(runtime.megabytes for runtime in runtimes) - megabytes
        for runtime in runtimes:
            if excess > 0 and runtime.folder.name not in in_use:
                (runtime.folder / RECORD).unlink()
                shutil.rmtree(runtime.folder, ignore_errors=True)
                excess -= runtime.megabytes
