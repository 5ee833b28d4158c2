"""The workspace with a scheduler that never finishes a job by itself."""

import io

import pytest

from explainers.methods.predict import PredictSettings
from workspace import links, results
from workspace.allowance import JOBS_AT_ONCE, Busy
from workspace.callers import Caller, Forbidden
from workspace.config import Config
from workspace.jobs.job import Cancelled
from workspace.results import Pending, Workspace


class Idle:
    def __init__(self, config, opened, finished):
        self.jobs, self.finished = [], finished
        self.submit = self.jobs.append

    def spread(self, job):
        pass

    def cancel(self, job, reason=None):
        self.finished(job, reason or Cancelled())


@pytest.fixture
def ask(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "Scheduler", Idle)
    workspace = Workspace(Config(home=str(tmp_path)))
    project = workspace.projects.create([("model", io.BytesIO(b"m"))], ("data", io.BytesIO(b"d")))
    reader = Caller(links=(links.create(project, "explore", "", "row", {}),))

    def ask(row, caller=reader, wait=0, retry=True):
        try:
            workspace.result(project, PredictSettings((row,)), caller, wait=wait, retry=retry)
        except Pending as pending:
            return pending.job

    ask.workspace = workspace
    return ask


def test_links_start_only_a_few_jobs_at_a_time_and_the_owner_is_not_held_up(ask):
    jobs = [ask(row) for row in range(JOBS_AT_ONCE + 5)]
    assert ask.workspace.scheduler.jobs == jobs[:JOBS_AT_ONCE]
    assert ask(0) is jobs[0]
    with pytest.raises(Busy):
        ask(99, wait=None)
    assert ask(98, Caller(owner=True)) in ask.workspace.scheduler.jobs
    ask.workspace.cancel(jobs[0])
    assert ask(99) in ask.workspace.scheduler.jobs


def test_a_links_job_is_stopped_at_its_limit_unless_the_owner_wants_it(ask):
    wanted = ask(0)
    assert ask(0, Caller(owner=True)) is wanted and not ask.workspace.allowance.timers
    ask.workspace.allowance.seconds = 0.01
    for _ in range(2):
        with pytest.raises(Forbidden, match="longer than"):
            ask(1, wait=None)
    assert len(ask.workspace.scheduler.jobs) == 2  # asking again does not start it again
    assert not wanted.ended.is_set()
    again = ask(1, Caller(owner=True))
    assert not again.ended.is_set()
    assert ask(1, Caller(owner=True), retry=False) is again  # as the owner's page polls


def test_a_poll_follows_a_new_try_and_not_the_failure_before_it(ask):
    ask.workspace.cancel(ask(0))
    with pytest.raises(Cancelled):
        ask(0, retry=False)
    again = ask(0)
    assert ask(0, retry=False) is again
