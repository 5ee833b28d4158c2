"""What users keep with a project and every page respects."""

from typing import Any

import msgspec
from msgspec import Struct

from explainers.selection import Cohort, Groups
from workspace.projects import Project


class Wording(Struct, frozen=True, kw_only=True):
    name: str = ""
    unit: str = ""
    reason: str = ""  # how a notice words this feature as a reason


class Preferences(Struct, frozen=True, kw_only=True):
    cohorts: dict[str, Cohort] = {}
    threshold: float | None = None
    groups: Groups = {}
    wording: dict[str, Wording] = {}
    protected: tuple[str, ...] = ()


def prefer(project: Project, **fields: Any) -> None:
    project.update(Preferences, lambda old: msgspec.structs.replace(old, **fields))
