"""The check screen of a project that did not open: the cause, and the control that mends it."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from dash import html

from components.parts import finding, headline, quiet, table
from components.words import counted
from models.errors import Refusal
from models.opening import NeedsChain, NeedsConfirmation
from pages.check import corrections, images
from pages.check.form import Form, box, tools
from workspace.cache import fingerprint

MOST_CHOICES = 40


def mending(form: Form, refusal: Refusal) -> Iterator[Any]:
    details, remedy = refusal.details, _remedy(form, refusal)
    yield headline(f"{form.manifest.name} {'needs an answer from you' if remedy else 'does not open yet'}")
    yield html.P("Your files are kept, so there is nothing to upload again.")
    again = html.Button("Try again", **{"data-ask": "again"})
    main = [html.Section([finding("warning", str(refusal)), *remedy], className="card concerns")]
    if "columns" in details:
        reading = form.manifest.reading
        targets = [reading.target] if isinstance(reading.target, str) else reading.target or ()
        labels = form.labels(
            details["columns"], targets, reading.id_column or None, details.get("outputs", len(targets))
        )
        main.append(box("Columns that are not features", labels))
    main.append(
        box(
            "Other things to try",
            form.reading(details.get("sheets", ())),
            form.version(),
            html.Div([again, form.undo()], className="tools last"),
        )
    )
    yield html.Div([html.Div(main), html.Div(form.files())], className="columns check")


def _remedy(form: Form, refusal: Refusal) -> list[Any]:
    details = refusal.details

    def offer(label: str, **changes: Any) -> Any:
        return form.button(label, corrections.read, changes, variant="filled")

    if isinstance(refusal, NeedsConfirmation):
        files = {"files": fingerprint(form.manifest)}
        return [
            tools(
                form.button("I trust these files: open them", corrections.trust, files, variant="filled", color="red")
            )
        ]
    if isinstance(refusal, NeedsChain):
        return [
            form.chain(refusal.parts, [part for part in form.manifest.opening.chain or () if part in refusal.parts])
        ]
    match details.get("fix"):
        case "leave_out_rows":
            return [tools(offer(f"Leave out {counted(details['rows'], 'row')}", leave_out_rows=True))]
        case "preparation":
            return [images.preparation(form, details.get("preparation", {}))]
        case "missing_words":
            return [
                tools(offer("Read as missing", missing_words=[*form.manifest.reading.missing_words, *details["words"]]))
            ]
        case "decimal":
            return [
                tools(
                    offer("A point: 1.5 is one and a half", decimal="."),
                    offer("A comma: 1,5 is one and a half", decimal=","),
                )
            ]
        case "day_first":
            return [
                tools(offer("The day comes first", day_first=True), offer("The month comes first", day_first=False))
            ]
        case "features" if len(details["columns"]) >= details.get("count", 0):
            return [form.ordered_columns(details["columns"], details.get("offered", ()))]
        case "columns" if details.get("spare"):
            return _column_choices(form, details["absent"], details["spare"])
        case "classes":
            rows = [
                [value, form.class_choice(k, value, details["classes"], None, False)]
                for k, value in enumerate(details["values"])
            ]
            use = form.button(
                "Use these classes", corrections.match_classes, {"values": details["values"]}, variant="filled"
            )
            return [html.Div(table(["In the table", "The model's class"], rows), className="mapping"), tools(use)]
    return []


def _column_choices(form: Form, absent: list[str], spare: list[str]) -> list[Any]:
    rows, shown = [], absent[:MOST_CHOICES]
    unclaimed = {column.lower(): column for column in spare}
    for k, name in enumerate(shown):
        likely = [unclaimed.pop(close) for close in get_close_matches(name.lower(), unclaimed, 1, 0.7)]
        props = {"aria-label": f"Column for {name}", "placeholder": "Choose a column", "clearable": True}
        rows.append([name, form.select(f"column {k}", "", spare, next(iter(likely), None), **props)])
    return [
        html.Div(table(["The model's input", "The table's column"], rows), className="mapping"),
        quiet(f"{len(absent) - len(shown):,} more follow after these.") if len(absent) > len(shown) else None,
        tools(form.button("Use these matches", corrections.match_columns, {"inputs": shown}, variant="filled")),
    ]
