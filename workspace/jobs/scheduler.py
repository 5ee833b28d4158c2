"""Hands jobs to workers: equal jobs are shared, and a job whose worker or host dies gets one more try."""

import itertools
import logging
import multiprocessing
import os
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from models.errors import HostDied, Refusal
from workspace.cache import fingerprint
from workspace.config import Config
from workspace.jobs.job import Cancelled, Fault, Job, Priority
from workspace.projects import Project

TRIES = 2
BUSY_SECONDS = 1.0  # a worker whose job has run this long is worth a second host elsewhere
log = logging.getLogger("whyboard")


def _work(pipe: Connection, config: Config) -> None:
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # idle threads would spin on cores that hosts need
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from models import process

    with suppress(Refusal, OSError):  # a job that meets the same trouble reports it
        process.prepare(config.policy)  # the first host then imports its libraries while the worker imports its own
    from workspace.jobs import worker

    worker.main(pipe, config)


class Link:
    """The web process's end of one worker."""

    def __init__(self, config: Config, hear: Callable[..., None]) -> None:
        context = multiprocessing.get_context("spawn")  # a fork hangs once OpenMP has run
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_work, args=(theirs, config), daemon=True)
        self.process.start()
        theirs.close()
        self.jobs: dict[int, Job] = {}
        self.open: set[tuple[str, str]] = set()  # projects, as read, whose host it has or is starting
        self.ready: set[tuple[str, str]] = set()
        self.orders: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()  # so that no sender blocks on the pipe
        threading.Thread(target=self._send, daemon=True).start()
        threading.Thread(target=self._listen, args=(hear,), daemon=True).start()

    @property
    def load(self) -> float:
        now = time.monotonic()
        return sum(
            0.1 if job.priority == Priority.IDLE else 1 + min(now - job.started, 3) for job in self.jobs.values()
        )

    def _send(self) -> None:
        with suppress(OSError):
            while order := self.orders.get():
                self.pipe.send(order)

    def _listen(self, hear: Callable[..., None]) -> None:
        with suppress(EOFError, OSError):
            while True:
                hear(self, *self.pipe.recv())
        self.orders.put(())
        hear(self, "died")


class Scheduler:
    def __init__(
        self,
        config: Config,
        opened: Callable[[Job, dict[str, str]], None],
        finished: Callable[[Job, bytes | Exception], None],
    ) -> None:
        self.config, self.opened, self.finished = config, opened, finished
        self.lock, self.numbers, self.closing = threading.RLock(), itertools.count(), False
        self.links: list[Link] = []
        self.links.append(Link(config, self._hear))  # the others start when there is work for them

    def submit(self, job: Job) -> None:
        try:
            with self.lock:
                name = _name(job.project)
                holders = [link for link in self.links if name in link.ready] or [
                    link for link in self.links if name in link.open
                ]
                link = min(holders, key=lambda each: each.load) if holders else self._least_busy()
                self._start(link, job)
        except OSError as error:
            self.finished(job, Refusal(f"A worker could not be started: {error.strerror}. Try again."))

    def spread(self, job: Job) -> None:
        """Run this small job on one more worker, if all that have its project open are busy."""
        with self.lock, suppress(OSError):
            name = _name(job.project)
            holders = [link for link in self.links if name in link.open]
            if holders and all(name in link.ready and link.load > 1 + BUSY_SECONDS for link in holders):
                other = self._least_busy()
                if other not in holders:
                    self._start(other, job)

    def promote(self, job: Job, priority: Priority) -> None:
        job.priority = priority
        self._tell(job, "promote", priority)

    def cancel(self, job: Job, reason: Refusal | None = None) -> None:
        with self.lock:
            self._tell(job, "cancel")
            for link in self.links:
                link.jobs = {number: other for number, other in link.jobs.items() if other is not job}
        self.finished(job, reason or Cancelled())

    def forget(self, project: Project) -> None:
        with self.lock:
            for link in self.links:
                link.orders.put(("forget", project.id))

    def close(self) -> None:
        with self.lock:
            self.closing = True
        for link in self.links:
            link.process.kill()  # hosts end with their parent, and the cache is transactional
            link.process.join()

    def _least_busy(self) -> Link:
        if all(link.jobs for link in self.links) and len(self.links) < self.config.workers:
            self.links.append(Link(self.config, self._hear))
        return min(self.links, key=lambda link: (link.load, len(link.open)))

    def _start(self, link: Link, job: Job) -> None:
        number = next(self.numbers)
        job.tries += 1
        link.jobs[number] = job
        link.open.add(_name(job.project))
        link.orders.put(("run", number, job.project, job.settings, job.priority))

    def _tell(self, job: Job, order: str, *arguments: Any) -> None:
        with self.lock:
            for link in self.links:
                for number in [number for number, other in link.jobs.items() if other is job]:
                    link.orders.put((order, number, *arguments))

    def _hear(self, link: Link, news: str, *details: Any) -> None:
        if news == "died":
            return self._replace(link)
        with self.lock:
            if news == "closed":
                link.ready.discard(details)
                return link.open.discard(details)
            job = link.jobs.pop(details[0], None) if news in ("done", "failed") else link.jobs.get(details[0])
        if job is None:
            return None
        if news == "progress":
            job.share, job.doing = details[1:]
        elif news == "opened":
            link.ready.add(_name(job.project))
            self.opened(job, details[1])
        elif news == "done":
            self.finished(job, details[1])
        else:
            self._failed(job, details[1])
        return None

    def _failed(self, job: Job, error: Exception, again: bool = False) -> None:
        # Two threads that import one library at once can trip over each other.
        racing = isinstance(error, Fault) and error.args[0].startswith(("ImportError", "_DeadlockError"))
        if (again or racing or isinstance(error, HostDied)) and job.tries < TRIES:
            return self.submit(job)
        if isinstance(error, Fault):
            log.error("%s in a job:\n%s", error.args[0].partition(":")[0], error.args[1])
        return self.finished(job, error)

    def _replace(self, link: Link) -> None:
        with self.lock:
            if self.closing:
                return
            self.links.remove(link)
            jobs = list(link.jobs.values())
        link.process.join(1)
        for job in jobs:
            error = Refusal("The worker was stopped twice on this job, perhaps for lack of memory. Ask for fewer rows.")
            self._failed(job, error, again=True)


def _name(project: Project) -> tuple[str, str]:
    return project.id, fingerprint(project.manifest)
