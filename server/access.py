"""Who may talk to the server: the owner's token, read-only links, and no other site or rebound host name."""

import hashlib
import hmac
import os
import secrets
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode, urlsplit

from flask import Response, g, jsonify, redirect, request
from flask.typing import ResponseReturnValue

from server.context import workspace
from workspace import links
from workspace.callers import OWNER, Caller
from workspace.config import Config, is_loopback
from workspace.projects import write_atomically

if TYPE_CHECKING:
    from dash import Dash

COOKIE_SECONDS = 30 * 24 * 3600
LINK_COOKIE = "whyboard-link-"  # and the project's id
LARGEST_LINK_REQUEST = 4 << 20
CALLBACKS = "/_dash-update-component"
CALLBACK_FIELDS = {"output", "outputs", "inputs", "state", "changedPropIds", "parsedChangedPropsIds"}
# Dash's routes that hold nothing of any project, by endpoint.
SHELL = (
    "/",
    "/<path:path>",
    "/_dash-component-suites/<string:package_name>/<path:fingerprinted_path>",
    "/_dash-dependencies",
    "/_dash-layout",
    "/_favicon.ico",
    "_dash_assets.static",
)
# Plotly's WebGL charts need eval. Nothing may be loaded from, or sent to, another origin.
POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-eval' {scripts}; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; font-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
)
SIGN_IN = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Whyboard</title>
<body style="font: 16px system-ui; max-width: 28rem; margin: 20vh auto"><h1>Whyboard</h1>
<p>Open the link that the server printed when it started, or paste its token.</p>
<p>If someone shared a link with you, it may have been revoked.</p>
<form><input name="token" type="password" aria-label="Token" autofocus> <button>Open</button></form></html>"""


def owner_token(config: Config) -> str:
    if token := os.environ.get("WHYBOARD_TOKEN"):
        return token
    path = config.folder / "token"
    if not path.exists() or not path.read_text().strip():
        write_atomically(path, secrets.token_urlsafe(24).encode())
        path.chmod(0o600)
    return path.read_text().strip()


def guard(app: "Dash", config: Config, token: str) -> None:
    # Cookies ignore ports, so each token has a cookie of its own.
    cookie = "whyboard-" + hashlib.sha256(token.encode()).hexdigest()[:8]
    policy = POLICY.format(scripts=" ".join(app.csp_hashes()))

    def bearing(*given: str | None) -> Caller | None:
        tokens = [each for each in given if each]
        if any(hmac.compare_digest(each.encode(), token.encode()) for each in tokens):
            return OWNER
        found = tuple(filter(None, (links.find(workspace().projects, each) for each in tokens)))
        return Caller(links=found) if found else None

    @app.server.before_request
    def admit() -> ResponseReturnValue | None:
        if request.path == "/health":
            return None
        if not _known_host(config):
            return jsonify(error="This server does not answer under that name. Behind a proxy, set its --url."), 403
        caller = bearing(request.authorization.token if request.authorization else None)
        if not caller:
            if request.method == "GET" and (visitor := bearing(request.args.get("token"))):
                return _welcome(cookie if visitor.owner else LINK_COOKIE + visitor.links[0].project, config)
            held = (value for name, value in request.cookies.items() if name == cookie or name.startswith(LINK_COOKIE))
            if not (caller := bearing(*held)):
                return _turn_away()
            if request.method not in ("GET", "HEAD") and _cross_site(config):
                return jsonify(error="Requests from other sites are refused."), 403
        g.caller = caller
        if not caller.owner and not _open_to_links(app):
            caller.admit("owner")
        return None

    @app.server.after_request
    def protect(response: Response) -> Response:
        response.headers.setdefault("Content-Security-Policy", policy)
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        if request.endpoint not in SHELL or response.status_code >= 300:
            response.headers["Cache-Control"] = "no-store"  # a proxy must not hand one caller's answer to another
        return response


def _open_to_links(app: "Dash") -> bool:
    """Only what is marked with `for_links`, so that a new route or callback starts out closed."""
    request.max_content_length = LARGEST_LINK_REQUEST
    if request.endpoint in SHELL:
        return True
    handler = app.server.view_functions.get(request.endpoint)
    if request.endpoint == CALLBACKS:
        body = None if "Content-Encoding" in request.headers else request.get_json(silent=True)
        plain = isinstance(body, dict) and body.keys() <= CALLBACK_FIELDS
        handler = app.callback_map.get(str(body.get("output")), {}).get("callback") if body and plain else None
    return getattr(handler, "for_links", False)


def _known_host(config: Config) -> bool:
    """A page elsewhere can point a name of its own at the loopback address."""
    name = urlsplit(f"//{request.host}").hostname or ""
    return not is_loopback(config.host) or is_loopback(name) or name == urlsplit(config.url).hostname


def _cross_site(config: Config) -> bool:
    if site := request.headers.get("Sec-Fetch-Site"):
        return site != "same-origin"
    origin = urlsplit(request.headers.get("Origin", "")).netloc
    return not origin or origin not in (request.host, urlsplit(config.url).netloc)


def _welcome(cookie: str, config: Config) -> ResponseReturnValue:
    """Swap the token in the address for a cookie."""
    query = urlencode([(name, value) for name, value in request.args.items() if name != "token"])
    response = redirect("./" + quote(request.path.rpartition("/")[2]) + (f"?{query}" if query else ""))
    secure = config.url.startswith("https:")
    response.set_cookie(
        cookie, request.args["token"], COOKIE_SECONDS, path=config.prefix, httponly=True, samesite="Lax", secure=secure
    )
    return response


def _turn_away() -> ResponseReturnValue:
    if request.method == "GET" and not request.path.startswith(("/api/", "/_")):
        return SIGN_IN, 401
    return jsonify(error="A valid token is needed: send it as `Authorization: Bearer`."), 401
