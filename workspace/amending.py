"""Changing a project's files, so that an upload that lacks something need not be made again."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from models.errors import Refusal
from workspace.projects import Project, Upload, store
from workspace.results import Workspace
from workspace.tables.reading import Reading


def amend(
    workspace: Workspace, id: str, models: Sequence[Upload] = (), data: Upload | None = None, without: str | None = None
) -> Project:
    """Add model files or replace those of the same name, replace the table, or take one model file away."""
    with workspace.projects.scratch() as draft:
        added = [store(upload, draft / "model") for upload in models]
        table = store(data, draft / "data") if data else None
        with workspace.projects.get(id).locked():
            old = workspace.projects.get(id)
            files = {file.name: file for file in (*old.manifest.models, *added) if file.name != without}
            if not files:
                raise Refusal("A project needs a model. Add the right file before you remove this one.")
            changes: dict[str, Any] = {}
            if added or without:
                # The owner's trust was in other files, and the chain was of other parts.
                opening = replace(old.manifest.opening, trusted=old.manifest.opening.trusted and not added, chain=None)
                changes |= {"models": tuple(files.values()), "opening": opening, "libraries": {}}
            if table:
                changes |= {"data": table, "reading": Reading(), "trained_on_rows": None, "note": ""}
            for file in draft.glob("*/*"):
                file.replace(old.folder / file.relative_to(draft))
            new = old.change(**changes)
            for file in {*old.model_files, old.data_file} - {*new.model_files, new.data_file}:
                file.unlink(missing_ok=True)
    workspace.scheduler.forget(old)
    workspace.cache.evict(id)
    return new
