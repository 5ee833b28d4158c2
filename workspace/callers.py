"""Who is asking, and what they may see."""

from dataclasses import dataclass
from typing import Literal

from models.errors import Refusal
from workspace.links import Kind, Link

Audience = Literal["owner"] | Kind  # each also admits those before it: the owner, explore links, pins links


class Forbidden(Refusal):
    """The caller is known, but may not do this."""


@dataclass(frozen=True)
class Caller:
    owner: bool = False
    links: tuple[Link, ...] = ()  # a browser may have opened links to several projects

    def link_to(self, project: str) -> Link | None:
        return next((link for link in self.links if link.project == project), None)

    def among(self, audience: Audience, project: str) -> bool:
        link = self.link_to(project)
        return self.owner or (link is not None and audience in ("pins", link.kind))

    def admit(self, audience: Audience, project: str = "") -> None:
        """The answer never says whether a project exists."""
        if self.among(audience, project):
            return
        if audience == "owner":
            raise Forbidden("This link is read-only, and this is for the owner alone.")
        if self.link_to(project):
            raise Forbidden("This link shows only what was pinned.")
        raise Forbidden("This link does not open that project.")


OWNER = Caller(owner=True)
