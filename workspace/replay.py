"""Two stand-ins for the workspace: one notes all that a card reads, and the other gives it the same again."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace

from explainers.packing import pack, unpack
from explainers.registry import R, Result, Settings, method_for, method_named
from models.errors import Inapplicable, Refusal
from workspace.cache import environment
from workspace.jobs.job import Cancelled, Fault
from workspace.keeping import RESULTS, Kept, Source, Stored
from workspace.projects import Manifest, Project, T, UnknownProject
from workspace.results import Workspace


def portable(manifest: Manifest) -> Manifest:
    """Without what holds only on this machine: an interpreter's path, and the owner's trust."""
    return replace(manifest, opening=replace(manifest.opening, python=None, trusted=False))


def read(project: Project, stored: Stored) -> Result:
    method = method_named(stored.method)
    try:
        content = (project.folder / RESULTS / str(stored.file)).read_bytes()
        if hashlib.sha256(content).hexdigest() != stored.file:
            raise ValueError("its file has changed")
        return unpack(content, method.result)
    except (FileNotFoundError, EOFError, ValueError, msgspec.DecodeError) as error:
        cause = error if stored.version == method.version else "another version of Whyboard stored it"
        cause = "its file is missing" if isinstance(error, FileNotFoundError) else cause
        raise Refusal(f"A stored result of {stored.method} cannot be read: {cause}.") from error


def key_of(source: str, method: str, settings: Any) -> bytes:
    return msgspec.json.encode((source, method, settings), order="sorted")


@dataclass(frozen=True)
class Snapshot(Project):
    """Its documents stay as they were first read."""

    documents: dict[str, Any]
    live: Project | None = None

    def document(self, kind: type[T]) -> T:
        if kind.__name__ not in self.documents and self.live:
            # Through JSON, so that it equals what is read back.
            self.documents[kind.__name__] = msgspec.json.decode(msgspec.json.encode(self.live.document(kind)))
        return msgspec.convert(self.documents.get(kind.__name__, {}), kind, str_keys=True)


class _Snapshots(dict[str, Snapshot]):
    def get(self, id: str) -> Snapshot:  # type: ignore[override]
        return self[id]

    def __missing__(self, id: str) -> Snapshot:
        raise UnknownProject


class _LiveSnapshots(_Snapshots):
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def __missing__(self, id: str) -> Snapshot:
        live = self.workspace.projects.get(id)
        return self.setdefault(id, Snapshot(live.folder, portable(live.manifest), {}, live))


class Recorder:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.config, self.projects = workspace, workspace.config, _LiveSnapshots(workspace)
        self.outcomes: dict[bytes, tuple[str, Settings, Result | Exception]] = {}

    def result(self, project: Any, settings: Settings[R], *more: Any, **options: Any) -> R:
        try:
            result = self.workspace.result(project.live, settings, *more, **options)
        except (Refusal, Fault) as error:
            if not isinstance(error, Cancelled):
                self._note(project, settings, error)
            raise
        self._note(project, settings, result)
        return result

    def has(self, project: Any, settings: Settings) -> bool:
        return self.workspace.has(project.live, settings)

    def prefetch(self, project: Project, settings: Settings) -> None:
        pass

    def _note(self, project: Project, settings: Settings, outcome: Result | Exception) -> None:
        self.outcomes[key_of(project.id, method_for(settings).name, settings)] = project.id, settings, outcome

    def kept(self, card: str, params: dict[str, str]) -> tuple[Kept, dict[str, bytes]]:
        """The view, and its results' files."""
        results, contents = [], {}
        for source, settings, outcome in self.outcomes.values():
            method, fields = method_for(settings), msgspec.json.decode(msgspec.json.encode(settings))
            stored = Stored(source=source, method=method.name, version=method.version, settings=fields)
            if isinstance(outcome, Exception):
                results.append(replace(stored, refusal=outcome.args[0], inapplicable=isinstance(outcome, Inapplicable)))
            else:
                content = pack(outcome)
                contents[name := hashlib.sha256(content).hexdigest()] = content
                results.append(replace(stored, file=name))
        # The runtime's versions are known only now, if this view was the first to open the model.
        sources = {
            id: Source(replace(each.manifest, libraries=Project.read(each.folder).manifest.libraries), each.documents)
            for id, each in self.projects.items()
        }
        kept = Kept(card=card, params=params, sources=sources, results=tuple(results), environment=environment())
        return kept, contents


class Replayer:
    """It reaches no live project and starts no work, so even an imported view can show only what it brought."""

    def __init__(self, workspace: Workspace, keeper: Project, kept: Kept) -> None:
        self.config, self.keeper = workspace.config, keeper
        nowhere = keeper.folder / RESULTS
        self.projects = _Snapshots(
            {id: Snapshot(nowhere / id, source.manifest, source.documents) for id, source in kept.sources.items()}
        )
        self.stored = {key_of(each.source, each.method, each.settings): each for each in kept.results}
        for each in kept.results:  # a method may have gained settings since, which then take their defaults
            with suppress(Refusal):
                self.stored[key_of(each.source, each.method, method_named(each.method).parse(each.settings))] = each
        self.results: dict[str, Any] = {}

    def result(self, project: Project, settings: Settings[R], *_: Any, **__: Any) -> R:
        stored = self.stored.get(key_of(project.id, method_for(settings).name, settings))
        if stored is None:
            raise Refusal("This view was kept by another version of Whyboard, which showed other results.")
        if stored.file is None:
            raise (Inapplicable if stored.inapplicable else Refusal)(stored.refusal)
        if stored.file not in self.results:
            self.results[stored.file] = read(self.keeper, stored)
        return self.results[stored.file]

    def has(self, project: Project, settings: Settings) -> bool:
        return key_of(project.id, method_for(settings).name, settings) in self.stored

    def prefetch(self, project: Project, settings: Settings) -> None:
        pass
