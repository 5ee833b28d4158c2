"""Why this row and not that one: the choice of the other row, and both side by side."""

from collections.abc import Iterator
from typing import Any

import dash_mantine_components as dmc
from dash import html

from components import controls
from components.cards import card
from components.parts import Tools, joined, link, quiet, table
from components.reasons import reasons
from components.view import View
from components.words import capital, counted, shortened
from explainers.methods.counterparts import CounterpartsSettings
from explainers.methods.rows import ListingSettings, RowSettings

MOST_LINES, MATCHES = 40, 6


def other_row(view: View) -> int | None:
    background = view.row_shap.background if view.get("against").startswith("row:") else None
    return background[0] if isinstance(background, tuple) else None


def _choices(rows: Any, labels: tuple[str, ...]) -> list[Any]:
    links = [
        link(shortened(label, 30), against=f"row:{row}", find=None) for row, label in zip(rows, labels, strict=True)
    ]
    return joined(links, "or")


@card("row", "Both rows side by side", region="main", order=2, media=("table",))
def both_rows(view: View) -> Iterator[Any]:
    if (position := other_row(view)) is None:
        return
    text = view.get("find")[:200]
    hint = "Find the other row"
    finder = dmc.TextInput(
        id=controls.bound(view, "find"), value=text, placeholder=hint, debounce=True, **{"aria-label": hint}
    )
    yield Tools([finder], "title")
    row, words = view.row, view.words
    if text:
        found = view.ask(ListingSettings(search=text, count=MATCHES))
        more = f" {found.total - MATCHES:,} more match." if found.total > MATCHES else ""
        yield ["Compare with ", *_choices(found.rows, found.labels), f".{more}"] if found.total else "No row matches."
    elif len((near := view.ask(CounterpartsSettings(row.row, view.output, view.threshold))).rows):
        yield [f"Much like {row.label}, but with another result: ", *_choices(near.rows, near.labels), "."]

    other, shap = view.ask(RowSettings(position, threshold=view.threshold)), view.ask(view.row_shap)
    ranked = reasons(view, shap, row.values)
    ends = [html.Strong(words.amount(float(view.pick(end)))) for end in (shap.predictions[0], shap.base)]
    lines = [
        [html.Strong(capital(words.quantity)), *ends, html.Strong(words.shift(sum(each.shift for each in ranked)))]
    ]
    if row.decision is not None and other.decision is not None:
        lines.append(["Decision", words.choice(row.decision), words.choice(other.decision), ""])
    same = 0
    for reason in ranked:
        members = view.preferences.groups.get(reason.feature, (reason.feature,))
        if all(row.values[name] == other.values[name] for name in members):
            same += 1
            continue
        cells = [
            shortened(", ".join(words.value(name, each.values[name]) for name in members), 80) for each in (row, other)
        ]
        lines.append(
            [link(words.name(reason.feature), "effects", feature=reason.feature), *cells, words.shift(reason.shift)]
        )
    swap = link(other.label, row=position, against=f"row:{row.row}")
    yield table(["", row.label, swap, "Share of the gap"], lines[:MOST_LINES], numeric=(3,))
    hidden = f" {len(lines) - MOST_LINES:,} smaller differences are not shown." if len(lines) > MOST_LINES else ""
    agree = f" None of the gap comes from the {counted(same, 'feature')} in which the rows agree." if same else ""
    yield quiet(f"In {words.unit}.{agree}{hidden}")
