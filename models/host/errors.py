"""Errors of the host that are already worded for users."""

from __future__ import annotations

from typing import Any


class Refused(Exception):
    """Its message reaches the user as it is; `details` are plain values for the worker."""

    def __init__(self, message: str, **details: Any) -> None:
        super().__init__(message)
        self.details = details


def worded(error: BaseException) -> str:
    """What a library or the model's own code raised, in one line, with the way forward where there is one."""
    told = f"{type(error).__name__}: {' '.join(str(error).split('Stack trace:')[0].split())[:600]}"
    if isinstance(error, ModuleNotFoundError) and "." not in str(error.name):
        return f"{told}. Upload that module as a .py file, or ask the operator to name an interpreter that has it."
    if isinstance(error, NameError):
        return f"{told}. Upload a .py file that defines it beside the model."
    if isinstance(error, PermissionError):
        return f"{told}. A model cannot reach the network, other programs, or files that were not uploaded with it."
    return told
