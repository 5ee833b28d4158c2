"""From a project's files to a model and a dataset."""

from collections.abc import Callable

from explainers.dataset import Dataset
from models.hosted import HostedModel
from models.opening import NeedsChain, Policy
from models.process import start
from workspace.images.album import holds_images
from workspace.images.opening import open_images
from workspace.projects import Project
from workspace.tables.opening import offer, open_table


def load(
    project: Project, policy: Policy, say: Callable[[str], None], pause: Callable[[], None]
) -> tuple[HostedModel, Dataset]:
    try:
        host, loaded = start(project.model_files, project.manifest.opening, policy, say)
    except NeedsChain as refusal:
        raise NeedsChain(f"{refusal} {offer(project.data_file, project.manifest.reading)}", refusal.parts) from None
    try:
        if holds_images(project.data_file):
            say("Reading the images")
            return open_images(project.data_file, project.manifest.reading, host, loaded, pause)
        say("Reading the table")
        return open_table(project.data_file, project.manifest.reading, host, loaded, pause)
    except BaseException:
        host.close()
        raise
