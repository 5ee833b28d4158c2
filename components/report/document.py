"""A stored report as one HTML file that needs no network."""

import base64
import hashlib
from collections.abc import Iterator
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

from dash import html
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from components.figures.base import CONFIG
from components.parts import Figure, finding, quiet
from components.report.evidence import Evidence
from components.report.markup import markup
from components.report.still import preface, still, unlinked
from components.report.views import doubt_about, replay, title_of
from workspace.keeping import Kept, Pin, Report
from workspace.projects import Project
from workspace.results import Workspace

ASSETS = Path(__file__).parents[2] / "assets"
DRAW = """
const { figures, config } = JSON.parse(document.getElementById("figures").textContent);
document.querySelectorAll(".plot").forEach((plot, k) => Plotly.newPlot(plot, { ...figures[k], config }));
"""
PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">
<title>{title}</title><style>{style}</style></head>
<body class="report">{body}
<script id="figures" type="application/json">{figures}</script>
<script>{script}</script></body></html>
"""


@cache
def _script() -> str:
    return get_plotlyjs() + ";" + DRAW


@cache
def policy() -> str:
    """One script runs, and nothing is fetched."""
    digest = base64.b64encode(hashlib.sha256(_script().encode()).digest()).decode()
    return f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data: blob:"


def render(workspace: Workspace, project: Project, report: Report) -> bytes:
    """From stored results alone, so that the file holds just what can be verified."""
    evidence, figures = Evidence(project, report), []

    def graph(figure: Figure) -> Any:
        # WebGL does not print, and a page may have only a few such charts.
        traces = [
            trace | {"type": "scatter"} if trace.get("type") == "scattergl" else trace for trace in figure["data"]
        ]
        figures.append(unlinked(figure | {"data": traces}))
        return html.Div(className="plot", style={"height": figure["layout"]["height"]})

    def block(kept: Kept, pin: Pin | None = None) -> Any:
        shown = replay(workspace, project, kept)
        title = title_of(kept) if pin else shown.title
        own = [html.P(pin.note, className="note") if pin.note else None, *preface(shown)] if pin else []
        content = [html.H3(title) if title else None, *own, *still(shown, graph)]
        return html.Section(content, className=None if title else "lead-in")

    def body() -> Iterator[Any]:
        yield from (html.H1(report.title), quiet(f"A Whyboard report, made on {report.created:%Y-%m-%d at %H:%M} UTC."))
        if doubt := doubt_about(*report.views):
            yield finding("warning", doubt.replace("these numbers", "some numbers").replace("These", "Some"))
        yield from (html.H2("The question"), *evidence.question())
        if scope := replay(workspace, project, evidence.first).scope:
            yield html.P(f"{scope}.")
        if report.pins:
            yield from (html.H2("Pinned views"), *(block(pin.view, pin) for pin in report.pins))
        for title, views in report.sections.items():
            yield from (html.H2(title), *map(block, views))
        yield from (html.H2("What the evidence does not establish"), *evidence.limits())
        yield from (html.H2("The record"), *evidence.record())

    content = markup(html.Article(list(body())))
    return PAGE.format(
        policy=policy(),
        title=escape(report.title),
        style="".join(sheet.read_text("utf-8") for sheet in sorted(ASSETS.glob("*.css"))),
        body=content,
        figures=to_json_plotly({"figures": figures, "config": CONFIG}),  # which escapes `<`
        script=_script(),
    ).encode()
