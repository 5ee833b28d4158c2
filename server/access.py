"""Who may talk to the server: the token, and protection against cross-site and rebound-host requests."""

import hashlib
import hmac
import os
import secrets
from urllib.parse import urlencode, urlsplit

from flask import Flask, Response, g, jsonify, redirect, request
from flask.typing import ResponseReturnValue

from workspace.callers import OWNER
from workspace.config import Config
from workspace.projects import write_atomically

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
COOKIE_SECONDS = 30 * 24 * 3600
# Plotly's WebGL charts need eval. Nothing may be loaded from, or sent to, another origin.
POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-eval' {scripts}; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; font-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
)
SIGN_IN = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Whyboard</title>
<body style="font: 16px system-ui; max-width: 28rem; margin: 20vh auto"><h1>Whyboard</h1>
<p>Open the link that the server printed when it started, or paste its token.</p>
<form><input name="token" type="password" aria-label="Token" autofocus> <button>Open</button></form></html>"""


def owner_token(config: Config) -> str:
    if token := os.environ.get("WHYBOARD_TOKEN"):
        return token
    path = config.folder / "token"
    if not path.exists():
        write_atomically(path, secrets.token_urlsafe(24).encode())
        path.chmod(0o600)
    return path.read_text().strip()


def guard(server: Flask, config: Config, token: str, scripts: list[str]) -> None:
    # Cookies ignore ports, so each token has a cookie of its own.
    cookie = "whyboard-" + hashlib.sha256(token.encode()).hexdigest()[:8]

    def valid(given: str | None) -> bool:
        return hmac.compare_digest((given or "").encode(), token.encode())

    @server.before_request
    def admit() -> ResponseReturnValue | None:
        if request.path == "/health":
            return None
        if config.loopback and urlsplit(f"//{request.host}").hostname not in (*LOOPBACK_NAMES, config.host):
            return jsonify(error="This server answers only under a loopback name, such as localhost."), 403
        bearer = request.authorization.token if request.authorization else None
        if not valid(bearer):
            if request.method == "GET" and valid(request.args.get("token")):
                return _welcome(cookie, token, config)
            if not valid(request.cookies.get(cookie)):
                return _turn_away()
            if request.method not in ("GET", "HEAD") and _cross_site():
                return jsonify(error="Requests from other sites are refused."), 403
        g.caller = OWNER
        return None

    @server.after_request
    def protect(response: Response) -> Response:
        response.headers.setdefault("Content-Security-Policy", POLICY.format(scripts=" ".join(scripts)))
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        return response


def _cross_site() -> bool:
    if site := request.headers.get("Sec-Fetch-Site"):
        return site != "same-origin"
    return urlsplit(request.headers.get("Origin", "")).netloc != request.host


def _welcome(cookie: str, token: str, config: Config) -> ResponseReturnValue:
    """Swap the token in the address for a cookie."""
    query = urlencode([(name, value) for name, value in request.args.items() if name != "token"])
    response = redirect("./" + request.path.rpartition("/")[2] + (f"?{query}" if query else ""))
    response.set_cookie(cookie, token, COOKIE_SECONDS, httponly=True, samesite="Lax", secure=request.is_secure)
    return response


def _turn_away() -> ResponseReturnValue:
    if request.method == "GET" and not request.path.startswith(("/api/", "/_")):
        return SIGN_IN, 401
    return jsonify(error="A valid token is needed: send it as `Authorization: Bearer`."), 401
