"""What a request's code can reach."""

from flask import current_app, g

from workspace.callers import Caller
from workspace.results import Workspace


def workspace() -> Workspace:
    return current_app.extensions["workspace"]


def caller() -> Caller:
    return g.caller
