"""What was shown, what is stored, and the project as an archive."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from dash import html

from components.cards import ALL_MEDIA, card
from components.parts import finding, headline, quiet, table
from components.report.evidence import in_short
from components.view import View
from components.words import counted
from pages.report.contents import download
from workspace import audit, keeping

SHOWN = 30


@card("report", region="head", order=20, tab="Audit", media=ALL_MEDIA)
def standing(view: View) -> Iterator[Any]:
    results = {(each.file, each.state) for kept in keeping.views(view.project) for each in kept.results if each.file}
    states, command = Counter(state for _, state in results), html.Code(f"whyboard verify {view.project.id}")
    yield headline("Each result that is shown is recorded with what it came from")
    yield f"Pins and reports keep {counted(len({file for file, _ in results}), 'result')} with the project."
    if states["differs"]:
        yield finding(
            "warning", [f"{states['differs']:,} could not be reproduced. ", command, " says how they differ."]
        )
    if states["unverified"]:
        yield finding(
            "warning", [f"{states['unverified']:,} came with an import, and are unverified. Run ", command, "."]
        )
    if states["verified"]:
        yield finding("good", f"{states['verified']:,} have been computed again, and agree.")


@card("report", "Model and table", region="main", order=21, tab="Audit", media=ALL_MEDIA)
def files(view: View) -> Iterator[Any]:
    manifest = view.project.manifest
    lines = [(file.name, html.Code(file.sha256)) for file in (*manifest.models, manifest.data)]
    yield table(["File", "SHA-256"], lines)
    yield quiet(f"Runs under {', '.join(f'{name} {release}' for name, release in view.about.libraries.items())}.")


@card("report", "Archive", region="side", order=22, tab="Audit", media=ALL_MEDIA)
def archive(view: View) -> Iterator[Any]:
    yield "One file with the model, the whole table, pins, reports and this log. Links stay behind."
    yield download(view, "Export the project", "archive.zip", prominent=True)


@card("report", "Results shown", order=23, tab="Audit", media=ALL_MEDIA)
def shown(view: View) -> Iterator[Any]:
    lines = [
        [
            html.Time(f"{record.at:%Y-%m-%d %H:%M}"),
            record.shown_to + (", before the import" if record.imported else ""),
            record.method,
            in_short(record.settings),
        ]
        for record in audit.latest(view.project, SHOWN)
    ]
    yield table(["Time (UTC)", "To", "Method", "Settings"], lines)
    whole = download(view, "Download the whole log", "audit.jsonl")
    yield quiet([f"The latest {len(lines)}. ", whole, ", with hashes, versions, background rows and thresholds."])


@card("", region="bare", order=9)
def importer(view: View) -> Iterator[Any]:
    button = html.Button("Import an exported project", className="plain", **{"data-import": ""})
    yield quiet([button, html.Span(className="importing", role="status")])
