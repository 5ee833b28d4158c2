"""What a request's code can reach."""

from collections.abc import Callable
from typing import Any, TypeVar

from flask import current_app, g

from workspace.callers import Caller
from workspace.results import Workspace

Handler = TypeVar("Handler", bound=Callable[..., Any])


def workspace() -> Workspace:
    return current_app.extensions["workspace"]


def caller() -> Caller:
    return g.caller


def for_links(handler: Handler) -> Handler:
    """Open a route or a callback to read-only links. It must check the project, as `View` and `Workspace.result` do."""
    handler.for_links = True  # type: ignore[attr-defined]
    return handler
