"""Open a table for a model that lives in the test's own process."""

import pandas as pd

from tests.hosting import LocalHost
from workspace.tables.opening import open_table
from workspace.tables.reading import Reading


def opened(folder, estimator, table, **reading):
    """`table` is a frame, text, bytes or a path."""
    path = folder / "table.csv"
    if isinstance(table, pd.DataFrame):
        table.to_csv(path, index=False)
    elif isinstance(table, str | bytes):
        path.write_bytes(table.encode() if isinstance(table, str) else table)
    else:
        path = table
    host = LocalHost(estimator)
    return open_table(path, Reading(**reading), host, host.loaded)
