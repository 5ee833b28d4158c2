"""Errors of the host that are already worded for users."""


class Refused(Exception):
    """Its message reaches the user as it is."""
