"""What a Dask worker runs for `whyboard explain --scheduler`."""

import sys

from whyboard.launch import APPLICATION


def explain_chunk(order: bytes, first: int, chunk: bytes) -> bytes | str:
    if str(APPLICATION) not in sys.path:
        sys.path.insert(0, str(APPLICATION))
    from workspace.batch.cluster import resident

    return resident.explain(order, first, chunk)
