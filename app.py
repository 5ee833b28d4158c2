"""Whyboard's command line, and the Dash app that it serves.

Workers import this file again when they start, so everything else is imported inside the functions.
"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dash import Dash

    from workspace.results import Workspace


def build(workspace: "Workspace", token: str) -> "Dash":
    import dash
    from flask import Flask

    from pages import frame
    from server import access, api, compression, downloads, notices, sharing, uploads, values

    dash._dash_renderer._set_react_version("19.2.4")  # Mantine shows a blank page on Dash's default
    config, server = workspace.config, Flask("whyboard", static_folder=None)
    server.extensions["workspace"] = workspace
    server.config.update(compression.SETTINGS)
    for routes in (api.api, uploads.uploads, downloads.downloads, notices.notices, sharing.sharing, values.values):
        server.register_blueprint(routes)
    app = dash.Dash(
        "whyboard",
        server=server,
        title="Whyboard",
        update_title=None,
        assets_folder=str(Path(__file__).parent / "assets"),
        routes_pathname_prefix="/",
        requests_pathname_prefix=config.prefix,
        suppress_callback_exceptions=True,
        compress=not config.loopback,
        health_endpoint="health",
        enable_mcp=False,
    )
    frame.install(app)
    access.guard(app, config, token)
    return app


def main() -> None:
    from models.errors import Refusal
    from server import commands
    from workspace.config import configured
    from workspace.jobs.job import Fault

    command, flags = commands.parse(sys.argv[1:])
    flags.build = build
    try:
        command.run(flags, configured(flags))
    except (Refusal, Fault) as error:
        sys.exit(f"whyboard: {error.args[0]}")
    except OSError as error:
        sys.exit(f"whyboard: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
