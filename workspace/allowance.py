"""What read-only links may spend, whatever the method: a few jobs at a time, each for a limited time."""

import threading
from collections.abc import Callable

from models.errors import Refusal
from workspace.callers import Forbidden
from workspace.jobs.job import Job

JOBS_AT_ONCE = 16  # for all links to one project, at each priority


class Busy(Refusal):
    """There is no room for another job just now."""


class Allowance:
    """The jobs that only links have asked for. Use it under the workspace's lock."""

    def __init__(self, seconds: float, stop: Callable[[Job], None]) -> None:
        self.seconds, self.stop = seconds, stop
        self.timers: dict[Job, threading.Timer] = {}

    def has_room(self, job: Job) -> bool:
        """Side cards never keep a page's main chart out."""
        rivals = (other for other in self.timers if other.project.id == job.project.id)
        return sum(other.priority <= job.priority for other in rivals) < JOBS_AT_ONCE

    def charge(self, job: Job) -> None:
        self.timers[job] = timer = threading.Timer(self.seconds, self.stop, [job])
        timer.daemon = True
        timer.start()

    def release(self, job: Job) -> None:
        """The job has ended, or the owner wants it too."""
        if timer := self.timers.pop(job, None):
            timer.cancel()

    def overdue(self) -> Forbidden:
        return Forbidden(
            f"This takes longer than the {self.seconds:g} seconds that a read-only link may spend. "
            "Once the owner has opened this view, it shows here too."
        )
