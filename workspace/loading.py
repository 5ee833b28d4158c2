"""From a project's files to a model and a dataset."""

from collections.abc import Callable

from explainers.dataset import Dataset
from models.hosted import HostedModel
from models.opening import Policy
from models.process import start
from workspace.projects import Project
from workspace.tables.opening import open_table


def load(
    project: Project, policy: Policy, say: Callable[[str], None], pause: Callable[[], None]
) -> tuple[HostedModel, Dataset]:
    host, loaded = start(project.model_files, project.manifest.opening, policy, say)
    try:
        say("Reading the table")
        return open_table(project.data_file, project.manifest.reading, host, loaded, pause)
    except BaseException:
        host.close()
        raise
