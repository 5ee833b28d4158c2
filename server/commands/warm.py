"""Compile the kernels ahead of time, so that no user waits for it."""

from argparse import ArgumentParser, Namespace

from workspace.config import Config


def arguments(parser: ArgumentParser) -> None:
    pass


def run(flags: Namespace, config: Config) -> None:
    from workspace.jobs.worker import load_kernels

    load_kernels()
