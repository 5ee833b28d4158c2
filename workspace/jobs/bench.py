"""A project that a worker has open, and the study that each of its jobs gets."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import msgspec
from cachetools import LRUCache
from filelock import FileLock, Timeout

from explainers.dataset import Dataset
from explainers.packing import pack, unpack
from explainers.registry import R, Settings, method_for
from explainers.study import REMEMBERED, Study
from models.hosted import HostedModel
from models.opening import Policy
from workspace.cache import Cache, result_key
from workspace.jobs.turns import Turns
from workspace.loading import load
from workspace.projects import Project

SECONDS_BETWEEN_REPORTS = 0.1


class Bench:
    def __init__(self) -> None:
        self.turns, self.opening = Turns(), threading.Lock()
        self.opened: tuple[HostedModel, Dataset] | None = None
        self.memory: LRUCache = LRUCache(REMEMBERED)
        self.users, self.last_used = 0, time.monotonic()

    def open(self, project: Project, policy: Policy, say: Callable[[str], None]) -> tuple[HostedModel, Dataset]:
        with self.opening:
            if self.opened is None or not self.opened[0].host.alive:
                say("Opening the model")
                self.close()
                model, data = load(project, policy, say, lambda: None)
                try:
                    project.check_files()
                except BaseException:
                    model.host.close()
                    raise
                model.pause = self.turns.pause  # only now: opening holds no turn that it could offer
                self.opened = model, data
            return self.opened

    def close(self) -> None:
        if self.opened:
            self.opened[0].host.close()
        self.opened, self.memory = None, LRUCache(REMEMBERED)


class CachedStudy(Study):
    def __init__(
        self,
        opened: tuple[HostedModel, Dataset],
        bench: Bench,
        project: Project,
        cache: Cache,
        report: Callable[[float, str], None],
    ) -> None:
        super().__init__(*opened, bench.memory)
        self.turns, self.project, self.cache, self.report = bench.turns, project, cache, report
        self.manifest = msgspec.structs.replace(project.manifest, libraries=self.model.about.libraries)
        self.reported = 0.0

    def result(self, settings: Settings[R]) -> R:
        return unpack(self.packed(settings), method_for(settings).result)  # type: ignore[return-value]

    def packed(self, settings: Settings) -> bytes:
        key = result_key(self.manifest, settings)
        with self._alone_on(key):
            content = self.cache.get(key)
            if content is None:
                content = pack(super().result(settings))
                if self.project.folder.exists():  # or else it was deleted meanwhile
                    self.cache.put(key, content, self.project.id)
        return content

    def progress(self, share: float, doing: str = "") -> None:
        self.turns.pause()
        if time.monotonic() - self.reported > SECONDS_BETWEEN_REPORTS:
            self.reported = time.monotonic()
            self.report(share, doing)

    @contextmanager
    def _alone_on(self, key: str) -> Iterator[None]:
        """Jobs that need the same result, in any worker, compute it once. A file lock ends with a killed holder."""
        path = self.cache.folder / "locks" / key
        lock = FileLock(path, blocking=False)
        while not lock.is_locked:
            try:
                lock.acquire()
            except Timeout:
                with self.turns.lent():
                    time.sleep(0.02)
                self.turns.pause()
            except OSError:  # a full disk: at worst the work is done twice
                break
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()
            lock.release()
