"""The one way to a result: from memory, from the cache, or through a job."""

import threading
import time
from contextlib import suppress

import msgspec
from cachetools import LRUCache, TTLCache

from explainers.methods.profile import ProfileSettings
from explainers.packing import unpack
from explainers.registry import R, Result, Settings, method_for
from models.errors import Refusal
from workspace.allowance import Allowance, Busy
from workspace.audit import Audit
from workspace.cache import Cache, result_key
from workspace.callers import OWNER, Caller, Forbidden
from workspace.config import Config
from workspace.jobs.job import Fault, Job, Priority
from workspace.jobs.scheduler import Scheduler
from workspace.projects import Project, Projects

RECENT_BYTES = 128 << 20
FAILURE_SECONDS = 60  # long enough for every page that polls a job to learn how it ended


class Pending(Exception):
    """The result is not ready yet."""

    def __init__(self, job: Job) -> None:
        self.job = job


class Workspace:
    def __init__(self, config: Config) -> None:
        self.config = config
        config.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.projects = Projects(config.folder / "projects")
        self.cache = Cache(config.folder / "cache", config.cache_mb)
        self.lock = threading.RLock()
        self.recent: LRUCache[str, tuple[Result, int]] = LRUCache(RECENT_BYTES, lambda entry: entry[1])
        self.running: dict[str, Job] = {}
        self.failed: TTLCache[str, Job] = TTLCache(1000, FAILURE_SECONDS)
        self.audit, self.allowance = Audit(), Allowance(config.link_seconds, self._overdue)
        self.scheduler = Scheduler(config, self._opened, self._finished)

    def result(
        self,
        project: Project,
        settings: Settings[R],
        caller: Caller = OWNER,
        *,
        wait: float | None = None,
        priority: Priority = Priority.NORMAL,
        retry: bool = True,
    ) -> R:
        """Raises Pending after `wait` seconds. Without `retry`, a recent failure is raised, not tried again."""
        caller.admit("explore", project.id)
        deadline = time.monotonic() + (wait or 0)
        while True:
            try:
                job = self.start(project, settings, priority, retry, caller)
                break
            except Busy:
                if wait is None:
                    raise
                if time.monotonic() >= deadline:
                    raise Pending(Job("", project, settings, priority, doing="Waiting for other readers")) from None
                time.sleep(0.02)
        with self.lock:
            job.waiters += wait is None and caller.owner
        if not job.ended.wait(None if wait is None else max(deadline - time.monotonic(), 0)):
            raise Pending(job)
        if job.error:
            raise job.error.with_traceback(None)
        self.audit.note(project, job.key, settings, job.result, caller)  # type: ignore[arg-type]
        return job.result  # type: ignore[return-value]

    def has(self, project: Project, settings: Settings) -> bool:
        """Whether the result is ready, so that asking for it starts nothing."""
        key = result_key(project.manifest, settings)
        with self.lock:
            return key in self.recent or key in self.cache

    def prefetch(self, project: Project, settings: Settings) -> None:
        if self.config.prefetch:
            self.start(project, settings, Priority.IDLE, retry=False)

    def cancel(self, job: Job) -> None:
        if not job.waiters and not job.ended.is_set():
            self.scheduler.cancel(job)

    def delete(self, project: Project) -> None:
        self.projects.delete(project)
        with self.lock:
            jobs = [job for job in self.running.values() if job.project.id == project.id]
            self.recent.clear()
        for job in jobs:
            self.scheduler.cancel(job)
        self.scheduler.forget(project)
        self.cache.evict(project.id)

    def close(self) -> None:
        self.scheduler.close()

    def start(
        self, project: Project, settings: Settings, priority: Priority, retry: bool = True, caller: Caller = OWNER
    ) -> Job:
        """The job for this result, which may be shared or have ended already."""
        key = result_key(project.manifest, settings)
        job = Job(key, project, settings, priority)
        with self.lock:
            if key in self.recent:
                job.end(self.recent[key][0])
                return job
            failed = self.failed.get(key)
            if failed and (not retry or (isinstance(failed.error, Forbidden) and not caller.owner)):
                return failed
            shared = self.running.get(key, job)
            if caller.owner:
                self.allowance.release(shared)
            elif shared is job:
                if not self.allowance.has_room(job):
                    raise Busy("This project's readers have many results in the making. Try again shortly.")
                self.allowance.charge(job)
            self.running[key] = shared
            self.failed.pop(key, None)  # so that polls follow the new try
        if shared is not job:
            if priority < shared.priority:
                self.scheduler.promote(shared, priority)
        elif (content := self.cache.get(key)) is not None:
            self._finished(job, content)
        else:
            if priority < Priority.IDLE:
                self.scheduler.spread(Job("", project, ProfileSettings(), Priority.IDLE))
            self.scheduler.submit(job)
        return shared

    def _overdue(self, job: Job) -> None:
        with self.lock:
            charged = job in self.allowance.timers
        if charged:
            self.scheduler.cancel(job, self.allowance.overdue())

    def _opened(self, job: Job, libraries: dict[str, str]) -> None:
        """Keys name the runtime's versions, which are known only once a worker has opened the model."""
        if libraries != job.project.manifest.libraries:
            with suppress(Refusal, OSError):
                job.project.change(libraries=libraries)

    def _finished(self, job: Job, outcome: bytes | Exception) -> None:
        result = None
        if isinstance(outcome, bytes):
            try:
                result = unpack(outcome, method_for(job.settings).result)
            except (msgspec.DecodeError, ValueError) as error:
                self.cache.drop(job.key)
                outcome = Fault(f"A result could not be read: {error}")
        with self.lock:
            if job.ended.is_set():  # it was cancelled just as it ended
                return
            self.allowance.release(job)
            if self.running.get(job.key) is job:
                del self.running[job.key]
            if isinstance(outcome, Exception):
                self.failed[job.key] = job
            elif job.key and len(outcome) < RECENT_BYTES // 4:
                self.recent[job.key] = result, len(outcome)  # type: ignore[assignment]
            job.end(result, outcome if isinstance(outcome, Exception) else None)
