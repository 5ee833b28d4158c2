"""Read-only links to a project."""

import hmac
import secrets
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct

from models.errors import Refusal
from workspace.projects import Project, Projects

Kind = Literal["explore", "pins"]  # the whole project with all its rows, or only what was pinned


class Link(Struct, frozen=True, kw_only=True):
    id: str
    token: str
    kind: Kind
    label: str  # whom it was made for
    page: str
    params: dict[str, str]
    created: datetime

    @property
    def project(self) -> str:
        return self.token.partition(".")[0]


class Links(Struct, frozen=True):
    links: tuple[Link, ...] = ()


def create(project: Project, kind: Kind, label: str, page: str, params: dict[str, str]) -> Link:
    link = Link(
        id=secrets.token_hex(4),
        token=f"{project.id}.{secrets.token_urlsafe(24)}",
        kind=kind,
        label=label,
        page=page,
        params=params,
        created=datetime.now(UTC),
    )
    project.update(Links, lambda old: Links((*old.links, link)))
    return link


def revoke(project: Project, id: str) -> None:
    project.update(Links, lambda old: Links(tuple(link for link in old.links if link.id != id)))


def find(projects: Projects, token: str) -> Link | None:
    """Read from disk for each request, so that revoking takes effect at once."""
    with suppress(Refusal):
        links = projects.get(token.partition(".")[0]).document(Links).links
        return next((link for link in links if hmac.compare_digest(link.token.encode(), token.encode())), None)
    return None
