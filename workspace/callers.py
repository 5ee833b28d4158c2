"""Who is asking, and what they may see and spend."""

from dataclasses import dataclass

from explainers.registry import Settings
from models.errors import Refusal
from workspace.projects import Project


class Forbidden(Refusal):
    """The caller is known, but may not do this."""


@dataclass(frozen=True)
class Caller:
    owner: bool = False

    def admit(self, project: Project, settings: Settings) -> None:
        if not self.owner:
            raise Forbidden("Only the owner may ask for this.")


OWNER = Caller(owner=True)
