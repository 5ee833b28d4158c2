"""A worker process: it keeps a few projects open, and runs each job in a thread."""

import errno
import importlib
import logging
import os
import signal
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from explainers.registry import Settings, methods
from models import process, trees
from models.errors import Refusal
from workspace.cache import Cache, fingerprint
from workspace.config import Config
from workspace.jobs.bench import Bench, CachedStudy
from workspace.jobs.job import Cancelled, Fault, Priority
from workspace.jobs.turns import Stop, Turn
from workspace.projects import Project

OPEN_PROJECTS = 3
IDLE_SECONDS = 900
REST = 1.5  # seconds without a job, after which time counts as idle
FULL = "The server's disk is too full to open the model. Free some space, such as by deleting a project."
LIBRARIES = (
    "sklearn.metrics",
    "sklearn.linear_model",
    "lime.lime_base",
    "sklearn.ensemble",
    "sklearn.cluster",
    "shap",
    "lime.lime_image",
)


class Worker:
    def __init__(self, pipe: Connection, config: Config) -> None:
        self.pipe, self.config, self.sending = pipe, config, threading.Lock()
        self.cache = Cache(config.folder / "cache", config.cache_mb)
        self.benches: dict[tuple[str, str], Bench] = {}
        self.turns: dict[int, Turn] = {}
        self.lock = threading.RLock()

    def serve(self) -> None:
        threading.Thread(target=self._use_idle_time, daemon=True).start()
        with suppress(EOFError, OSError):
            while True:
                order, *arguments = self.pipe.recv()
                getattr(self, order)(*arguments)
        for bench in list(self.benches.values()):
            bench.close()

    def run(self, number: int, project: Project, settings: Settings, priority: Priority) -> None:
        with self.lock:
            bench = self.benches.setdefault((project.id, fingerprint(project.manifest)), Bench())
            bench.users += 1
            self.turns[number] = Turn(priority)
        threading.Thread(target=self._run, args=(number, bench, project, settings), daemon=True).start()

    def promote(self, number: int, priority: Priority) -> None:
        if turn := self.turns.get(number):
            turn.priority = priority

    def cancel(self, number: int) -> None:
        if turn := self.turns.get(number):
            turn.cancelled = True

    def forget(self, project: str) -> None:
        with self.lock:
            for name in [name for name in self.benches if name[0] == project]:
                self._close(name)

    def _close(self, name: tuple[str, str]) -> None:
        self.benches.pop(name).close()
        self._send("closed", *name)

    def _send(self, *message: Any) -> None:
        with self.sending, suppress(OSError):
            self.pipe.send(message)

    def _run(self, number: int, bench: Bench, project: Project, settings: Settings) -> None:
        def report(share: float, doing: str) -> None:
            self._send("progress", number, share, doing)

        try:
            opened = bench.open(project, self.config.policy, lambda doing: report(0, doing))
            self._send("opened", number, opened[0].about.libraries)
            with bench.turns.held(self.turns[number]):
                study = CachedStudy(opened, bench, project, self.cache, report)
                study.progress(0)
                content = study.packed(settings)
            self._send("done", number, content)
        except Stop:
            self._send("failed", number, Cancelled())
        except Refusal as refusal:
            self._send("failed", number, refusal)
        except MemoryError:
            self._send("failed", number, Refusal("This needs more memory than there is. Ask for fewer rows."))
        except Exception as error:
            # An error's message may quote the table, so the log gets only the place.
            place = "".join(traceback.format_tb(error.__traceback__))
            full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
            self._send("failed", number, Refusal(FULL) if full else Fault(f"{type(error).__name__}: {error}", place))
        finally:
            with self.lock:
                del self.turns[number]
                bench.users, bench.last_used = bench.users - 1, time.monotonic()
                if not bench.users and bench not in self.benches.values():  # it was forgotten, and has opened since
                    bench.close()
            self._close_unused()

    def _close_unused(self) -> None:
        with self.lock:
            recent_first = sorted(self.benches.items(), key=lambda item: -item[1].last_used)
            for place, (name, bench) in enumerate(recent_first):
                stale = place >= OPEN_PROJECTS or time.monotonic() - bench.last_used > IDLE_SECONDS
                if not bench.users and (stale or not bench.opened):
                    self._close(name)

    def _use_idle_time(self) -> None:
        """Import and load ahead, so that no user waits for it."""
        trees.warm_up()  # the first chart of a tree model needs this, and nothing that follows
        chores: list[Callable[[], object]] = [load_kernels, self._report_confinement]
        chores += [partial(importlib.import_module, name) for name in LIBRARIES if self.config.prefetch]
        while True:
            time.sleep(0.25)
            self._close_unused()
            # Between the jobs of one page there is no time to spare.
            if not self.turns and all(time.monotonic() - each.last_used > REST for each in list(self.benches.values())):
                self._keep_spare()
                if chores:
                    chores.pop(0)()

    def _report_confinement(self) -> None:
        with suppress(Refusal, OSError):  # a job that meets the same trouble reports it
            if gap := process.confinement_gap(self.config.policy):
                logging.getLogger("whyboard").warning("Models cannot be confined here: %s.", gap)

    def _keep_spare(self) -> None:
        with suppress(Refusal, OSError):  # such as a full disk, which a job then reports
            process.prepare(self.config.policy)


def load_kernels() -> None:
    """Compile numba's kernels, or load them from its cache."""
    from explainers import gower, rule_search

    trees.warm_up()
    gower.warm_up()
    rule_search.warm_up()


def main(pipe: Connection, config: Config) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the web process decides when to stop
    warnings.simplefilter("ignore")  # libraries' warnings may quote the table
    methods()
    Worker(pipe, config).serve()
    os._exit(0)  # without waiting for kernels' thread pools
