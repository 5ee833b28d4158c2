"""Pins and reports: views that are kept with the project, together with the results that they show."""

import secrets
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from workspace.audit import Hash
from workspace.projects import Manifest, Project, ProjectId, write_atomically

RESULTS = "results"  # a folder of packed results, each named by its SHA-256
State = Literal["computed", "unverified", "verified", "differs"]  # the last three only after an import or a check
Contents = Mapping[str, bytes]


class Source(Struct, frozen=True):
    """A project as a view read it."""

    manifest: Manifest
    documents: dict[str, Any]


class Stored(Struct, frozen=True, kw_only=True):
    source: ProjectId
    method: str
    version: int
    settings: dict[str, Any]
    file: Hash | None = None
    refusal: str = ""  # in place of a file
    inapplicable: bool = False
    state: State = "computed"


class Kept(Struct, frozen=True, kw_only=True):
    """All that it takes to draw a card again as it was. Projects go by the ids that they had then."""

    card: str
    params: dict[str, str]
    sources: dict[ProjectId, Source]
    results: tuple[Stored, ...]
    environment: dict[str, str]


class Pin(Struct, frozen=True):
    id: ProjectId
    created: datetime
    note: str
    view: Kept


class Pins(Struct, frozen=True):
    pins: tuple[Pin, ...] = ()


class Report(Struct, frozen=True, kw_only=True):
    id: ProjectId
    created: datetime
    title: str
    question: str
    pins: tuple[Pin, ...]
    sections: dict[str, tuple[Kept, ...]]

    @property
    def views(self) -> list[Kept]:
        return [*(pin.view for pin in self.pins), *(view for views in self.sections.values() for view in views)]


class Reports(Struct, frozen=True):
    reports: tuple[Report, ...] = ()


class Brief(Struct, frozen=True):
    question: str = ""  # what the report should answer


def views(project: Project) -> Iterator[Kept]:
    yield from (pin.view for pin in project.document(Pins).pins)
    yield from (view for report in project.document(Reports).reports for view in report.views)


def add_pin(project: Project, view: Kept, contents: Contents, note: str) -> Pin:
    pin = Pin(secrets.token_hex(6), datetime.now(UTC), note, view)
    _keep(project, contents, Pins, lambda old: Pins((*old.pins, pin)))
    return pin


def change_pins(project: Project, change: Callable[[list[Pin]], list[Pin]]) -> None:
    _keep(project, {}, Pins, lambda old: Pins(tuple(change(list(old.pins)))))


def add_report(project: Project, sections: dict[str, tuple[Kept, ...]], contents: Contents) -> Report:
    """One that says just what an earlier one did is that one."""
    new = Report(
        id=secrets.token_hex(6),
        created=datetime.now(UTC),
        title=project.manifest.name,
        question=project.document(Brief).question,
        pins=project.document(Pins).pins,
        sections=sections,
    )
    with project.locked():
        for old in project.document(Reports).reports:
            if replace(new, id=old.id, created=old.created) == old:
                return old
        _keep(project, contents, Reports, lambda old: Reports((*old.reports, new)))
    return new


def remove_report(project: Project, id: str) -> None:
    _keep(project, {}, Reports, lambda old: Reports(tuple(report for report in old.reports if report.id != id)))


def change_views(project: Project, change: Callable[[Kept], Kept]) -> None:
    """Those of every pin and report."""

    def pins(old: tuple[Pin, ...]) -> tuple[Pin, ...]:
        return tuple(replace(pin, view=change(pin.view)) for pin in old)

    def report(old: Report) -> Report:
        sections = {title: tuple(map(change, views)) for title, views in old.sections.items()}
        return replace(old, pins=pins(old.pins), sections=sections)

    project.update(Pins, lambda old: Pins(pins(old.pins)))
    project.update(Reports, lambda old: Reports(tuple(map(report, old.reports))))


def _keep(project: Project, contents: Contents, kind: Any, change: Callable[[Any], Any]) -> None:
    """Results are written before the document that names them, and go only after it has stopped naming them."""
    folder = project.folder / RESULTS
    with project.locked():
        folder.mkdir(exist_ok=True)
        try:
            for name, content in contents.items():
                if not (folder / name).exists():
                    write_atomically(folder / name, content)
            project.update(kind, change)
        finally:
            named = {result.file for view in views(project) for result in view.results}
            for file in folder.iterdir():
                if file.name not in named:
                    file.unlink()
