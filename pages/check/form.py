"""The controls that the check screen has both when a project opens and when it does not."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, ClientsideFunction, Input, clientside_callback, html

from components import controls
from components.parts import details, quiet, table
from components.view import View
from models.runtimes.libraries import MODELLING
from pages.check import corrections
from pages.dropping import drop_zone, size_of

clientside_callback(
    ClientsideFunction("upload", "corrected"),
    Input({"type": "field", "card": "check.screen", "name": ALL}, "value"),
    prevent_initial_call=True,
)


def box(title: str, *content: Any) -> html.Section:
    return html.Section([html.H2(title), *content], className="card")


def tools(*content: Any) -> html.Div:
    return html.Div(list(content), className="tools")


class Form:
    def __init__(self, view: View) -> None:
        self.view, self.manifest = view, view.project.manifest
        self.saved: dict[str, Any] = {}  # what the fields that apply at once show
        self.values: list[str] = []  # of the target, in the order of their fields

    def button(
        self, label: str, act: Callable[..., Any], arguments: Mapping[str, Any] | None = None, **props: Any
    ) -> Any:
        return controls.button(self.view, label, act, arguments, **props)

    def select(self, name: str, label: str, options: Iterable[str], value: Any, **props: Any) -> Any:
        """A list for a value makes it a choice of several, which keeps the order of choosing."""
        named = options if isinstance(options, Mapping) else {option: option for option in options}
        kind = dmc.MultiSelect if isinstance(value, list) else dmc.Select
        usual = {"label": label, "searchable": len(named) > 8, "limit": 200, "w": 220, "aria-label": label}
        return kind(id=controls.field(self.view, name), data=controls.choices(named), value=value, **usual | props)

    def instant(self, name: str, label: str, options: Iterable[str], value: str | None, **props: Any) -> Any:
        self.saved[name] = value
        return self.select(name, label, options, value, allowDeselect=False, **props)

    def applier(self) -> html.Div:
        """The button that the browser presses when an instant field has changed."""
        button = self.button("Apply", corrections.apply, {"saved": self.saved, "values": self.values})
        return html.Div(button, hidden=True, **{"data-saved": json.dumps(self.saved)})

    def labels(
        self, columns: Sequence[str], targets: Sequence[str], id_column: str | None, outputs: int = 1, ids: bool = True
    ) -> html.Div:
        optional = {"clearable": True, "placeholder": "None", "clearButtonProps": {"aria-label": "Clear"}}
        if outputs > 1:
            label = "True outcomes, one column for each output"
            target = [
                self.select("targets", label, columns, list(targets), w=320),
                self.button("Apply", corrections.choose_targets),
            ]
        else:
            target = [self.instant("target", "True outcome (target)", columns, next(iter(targets), None), **optional)]
        naming = self.instant("id_column", "Name of each row (ID)", columns, id_column, **optional) if ids else None
        return tools(*target, naming)

    def class_choice(self, k: int, value: str, classes: Sequence[str], position: int | None, instant: bool) -> Any:
        options = {str(j): name for j, name in enumerate(classes)} | {corrections.NO_CLASS: "No class"}
        shown = corrections.NO_CLASS if position is None else str(position)
        make = self.instant if instant else self.select
        return make(f"class {k}", "", options, shown, w=160, **{"aria-label": f"Class of {value}"})

    def ordered_columns(self, columns: Sequence[str], chosen: Sequence[str]) -> html.Div:
        choice = self.select(
            "features", "The model's columns, in its order", columns, list(chosen), w="100%", clearable=True
        )
        return tools(choice, self.button("Use these columns", corrections.order_columns))

    def chain(self, parts: Sequence[str], chosen: Sequence[str]) -> html.Div:
        choice = self.select(
            "chain", "The objects to run, in order, ending with the model", parts, list(chosen), w="100%"
        )
        return tools(choice, self.button("Use this chain", corrections.choose_chain))

    def version(self, first: Sequence[str] = ()) -> html.Details:
        named = self.manifest.opening.versions
        libraries = list(dict.fromkeys([*first, *named, *MODELLING, "python", "pandas", "numpy"]))
        version = dmc.TextInput(id=controls.field(self.view, "version"), label="Version", placeholder="1.3.2", w=90)
        row = tools(
            self.select("library", "Library", libraries, libraries[0], w=150),
            version,
            self.button("Use it", corrections.name_version),
        )
        chosen = ", ".join(f"{library} {release}" for library, release in named.items())
        told = quiet(f"You named {chosen}. An empty version takes that back.") if named else None
        return details("Name the version that saved the model", told, html.Div(row, **{"data-form": ""}))

    def reading(self, sheets: Sequence[str]) -> html.Details:
        reading, automatic = self.manifest.reading, {"clearable": True, "placeholder": "Automatic", "w": 150}
        told = {None: None, True: "yes", False: "no"}
        return details(
            "Change how the table is read",
            tools(
                self.instant("sheet", "Sheet", sheets, reading.sheet, **automatic) if len(sheets) > 1 else None,
                self.instant(
                    "header", "First row", {"yes": "Column names", "no": "Data"}, told[reading.header], **automatic
                ),
                self.instant(
                    "decimal", "Decimal mark", {".": "Point: 1.5", ",": "Comma: 1,5"}, reading.decimal, **automatic
                ),
                self.instant(
                    "day_first",
                    "Dates",
                    {"yes": "Day first", "no": "Month first"},
                    told[reading.day_first],
                    **automatic,
                ),
            ),
        )

    def files(self) -> html.Section:
        models = self.manifest.models
        rows = [
            [
                file.name,
                size_of(file),
                self.button("Remove", corrections.remove_file, {"name": file.name}, variant="subtle", size="compact-xs")
                if len(models) > 1
                else "",
            ]
            for file in models
        ]
        rows.append([self.manifest.data.name, size_of(self.manifest.data), ""])
        hint = "a scaler, an encoder, a .py file, or another table"
        return box(
            "Files",
            table(["Name", "Size", ""], rows, [1, 2]),
            drop_zone("Add or replace a file", hint, self.view.project.id),
        )

    def undo(self) -> Any:
        reading, opening = self.manifest.reading, self.manifest.opening
        corrected = reading != type(reading)() or opening.versions or opening.chain
        return self.button("Undo all corrections", corrections.reset, variant="subtle") if corrected else None
