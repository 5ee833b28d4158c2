"""The check screen's actions. Each changes the manifest, after which the project is opened anew."""

from typing import Any

import msgspec

from components.cards import action
from components.parts import address
from components.view import View
from models.errors import Refusal
from workspace.amending import amend
from workspace.cache import fingerprint
from workspace.tables.reading import Reading

Fields = dict[str, Any]
NO_CLASS = "none"


def _changed(struct: Any, changes: dict[str, Any]) -> Any:
    try:
        return msgspec.convert(msgspec.to_builtins(struct) | changes, type(struct))
    except msgspec.ValidationError as error:
        raise Refusal(f"That choice is not valid: {error}") from error


def _read(view: View, **changes: Any) -> None:
    view.project.change(reading=_changed(view.project.manifest.reading, changes))


def _open(view: View, **changes: Any) -> None:
    view.project.change(opening=_changed(view.project.manifest.opening, changes))


def _numbered(fields: Fields, prefix: str) -> list[Any]:
    return [value for name, value in fields.items() if name.startswith(f"{prefix} ")]


def _class_positions(fields: Fields, values: list[str]) -> dict[str, int | None]:
    chosen = zip(values, _numbered(fields, "class"), strict=False)
    return {value: int(position) if str(position).isdecimal() else None for value, position in chosen}


@action
def read(view: View, fields: Fields, **changes: Any) -> None:
    _read(view, **changes)


@action
def apply(view: View, fields: Fields, saved: Fields, values: list[str]) -> None:
    """The fields that take effect at once. `saved` holds what they showed, and `values` the target's values."""
    changed = {name: fields.get(name) for name, value in saved.items() if fields.get(name) != value}
    changes: dict[str, Any] = {}
    if any(name.startswith("class ") for name in changed):
        positions = _class_positions(fields, values)
        # With two classes, moving one value means swapping both.
        if len(positions) == 2 and len(set(positions.values())) == 1 and len(changed) == 1:
            (moved,) = changed
            other = values[1 - int(moved.split()[1])]
            positions[other] = int(saved[moved]) if saved[moved].isdecimal() else None
        changes |= {"classes": positions, "target": saved["target"]}
    if "target" in changed:
        changes |= {"target": changed["target"] or (), "classes": None}
    if "id_column" in changed:
        changes["id_column"] = changed["id_column"] or ""
    for name in changed.keys() & {"sheet", "decimal"}:
        changes[name] = changed[name]
    for name in changed.keys() & {"header", "day_first"}:
        changes[name] = changed[name] and changed[name] == "yes"
    _read(view, **changes)


@action
def choose_targets(view: View, fields: Fields) -> None:
    _read(view, target=fields.get("targets") or (), classes=None)


@action
def match_classes(view: View, fields: Fields, values: list[str]) -> None:
    _read(view, classes=_class_positions(fields, values))


@action
def match_columns(view: View, fields: Fields, inputs: list[str] | None = None) -> None:
    """Without `inputs`, a field names the one input."""
    pairs = zip(inputs or [fields.get("input") or ""], _numbered(fields, "column"), strict=False)
    chosen = {name: column for name, column in pairs if name and column}
    if not chosen:
        raise Refusal("Choose a column of the table first.")
    earlier = {
        name: column for name, column in view.project.manifest.reading.columns.items() if column not in chosen.values()
    }
    _read(view, columns=earlier | chosen)


@action
def order_columns(view: View, fields: Fields) -> None:
    _read(view, features=fields.get("features") or None)


@action
def trained(view: View, fields: Fields, answer: bool | None) -> None:
    view.project.change(trained_on_rows=None if answer is None else bool(answer))


@action
def choose_chain(view: View, fields: Fields) -> None:
    _open(view, chain=fields.get("chain") or None)


@action
def name_version(view: View, fields: Fields) -> None:
    """An empty version takes the user's choice back."""
    library, version = fields.get("library"), str(fields.get("version") or "").strip()
    if not library:
        raise Refusal("Choose a library first.")
    versions = view.project.manifest.opening.versions | {library: version}
    _open(view, versions={name: each for name, each in versions.items() if each})


@action
def trust(view: View, fields: Fields, files: str) -> None:
    """`files` is the fingerprint of what the owner was told about."""
    if not view.workspace.config.loopback:
        raise Refusal("A server that listens beyond this machine opens such files only if its operator allows it.")
    if files != fingerprint(view.project.manifest):
        raise Refusal("The project has changed since this page was drawn. Reload it, and read the question again.")
    _open(view, trusted=True)


@action
def remove_file(view: View, fields: Fields, name: str) -> None:
    amend(view.workspace, view.project.id, without=name)


@action
def reset(view: View, fields: Fields) -> str:
    opening = msgspec.structs.replace(view.project.manifest.opening, versions={}, chain=None)
    view.project.change(reading=Reading(), opening=opening)
    return address("check")
