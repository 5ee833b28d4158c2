"""From a project's files to a model and a dataset."""

from collections.abc import Callable

import pandas as pd

from explainers.dataset import Dataset
from models.binding import Source
from models.examination import described
from models.hosted import HostedModel
from models.opening import Policy
from models.process import start
from workspace.projects import Project


def load(
    project: Project, policy: Policy, say: Callable[[str], None], pause: Callable[[], None]
) -> tuple[HostedModel, Dataset]:
    host, loaded = start(project.model_files, project.manifest.opening, policy, say)
    try:
        description, target = described(loaded), project.manifest.reading.target
        table = pd.read_csv(project.data_file)
        names = [str(each.name) for each in description.inputs or ()]
        frame = table[names].apply(lambda column: column.astype("category") if column.dtype == "str" else column)
        targets = None
        if target:
            classes = pd.Index(description.classes)
            targets = (classes.get_indexer(table[target]) if len(classes) else table[target].to_numpy())[:, None] * 1.0
        data = Dataset(frame, table.drop(columns=names), targets, (target,) if target else ())
        binding = tuple(Source(name, j) for j, name in enumerate(names))
        return HostedModel(host, loaded, binding, frame.head(200), pause), data
    except BaseException:
        host.close()
        raise
