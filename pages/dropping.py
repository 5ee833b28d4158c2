"""The place where files are dropped. `assets/upload.js` lists, sorts and sends them."""

from dash import html

from workspace.projects import StoredFile


def drop_zone(title: str, hint: str, project: str = "") -> html.Div:
    """With a project, the files are added to it."""
    target = html.Button([html.Strong(title), html.Span(hint)], className="drop", **{"data-choose": ""})
    return html.Div([target, html.Div(className="staged")], className="uploader", **{"data-upload": project})


def size_of(file: StoredFile) -> str:
    return f"{file.size / 1e6:,.1f} MB" if file.size >= 1e6 else f"{max(round(file.size / 1e3), 1)} kB"
