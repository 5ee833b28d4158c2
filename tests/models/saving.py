"""Small tables, saved files, and quick ways to open them."""

import os
import pickle
import sys
from contextlib import chdir
from unittest import mock

import numpy as np
import pandas as pd

from models.binding import Source
from models.host.formats.survey import survey
from models.host.session import Session
from models.hosted import HostedModel
from tests.hosting import LocalHost

_rng = np.random.default_rng(0)
X = pd.DataFrame(_rng.normal(size=(120, 3)).round(3), columns=["age", "income", "debt"])
WORDS = X.assign(city=pd.Series(_rng.choice(["Bonn", "Lyon", "Oslo"], len(X)), dtype=object))
NUMBER = (2 * X.age + X.income * X.debt).to_numpy()
BINARY = (NUMBER > 0).astype(int)
LABELS = np.array(["low", "mid", "high"])[np.digitize(NUMBER, [-1, 1])]


def saved(path, thing, dump=pickle.dump, **options):
    with path.open("wb") as file:
        dump(thing, file, **options)
    return path


def written(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def model_of(host, loaded, table):
    """Takes the table's columns by name where the model has names."""
    names = [each["name"] for each in loaded["description"]["inputs"] or ()]
    table = table[names] if names and all(names) else table
    return HostedModel(host, loaded, tuple(Source(name, j) for j, name in enumerate(table)), table)


def predictions(host, loaded, table):
    model = model_of(host, loaded, table)
    return model.predict(model.sample)


def surveyed(*files):
    return survey(str(files[0].parent), [file.name for file in files])


def opened_here(*files, chain=None):
    """Surveys and loads in the test's own process, which saves starting a host. Only for files without scripts."""
    host = LocalHost.__new__(LocalHost)
    host.session = Session()
    arguments = {"folder": str(files[0].parent), "findings": surveyed(*files), "chain": chain}
    main = sys.modules["__main__"]
    try:
        with chdir(os.curdir), mock.patch.object(sys, "path", list(sys.path)):
            return host, host.call({"question": "loading.load", "arguments": arguments})
    finally:
        sys.modules["__main__"] = main
