"""Tree models in one flat format, with kernels for prediction, Shapley values and ICE.

Importing this package does not import numba; its modules do. `Trees` is in `models.trees.ensemble`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from models.errors import Refusal
from models.process import HostDied

if TYPE_CHECKING:
    from models.hosted import HostedModel
    from models.trees.ensemble import Trees as Trees


def checked_trees(model: HostedModel) -> Trees | None:
    """The model's trees, if it has any and they reproduce its output."""
    try:
        read = model.ask("trees.read", model.sample, scales=model.probe.scales)
        if read is None:
            return None
        from models.trees.checking import checked

        return checked(model, read)
    except HostDied:
        raise
    except (
        Refusal,
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
    ):  # the answer is untrusted, and may be anything
        return None


def warm_up() -> None:
    """Compile every kernel, or load it from numba's cache, by running it on one small tree."""
    from models.trees import checking, lookup, predicting, shapley  # noqa: F401
    from models.trees.flat import Flat

    zeros, none = np.zeros(3, np.int32), np.empty(0, np.int32)
    stump = {
        **dict.fromkeys(("roots", "output"), zeros[:1]),
        **dict.fromkeys(("set_nodes", "set_sizes", "set_codes"), none),
        "left": np.array([1, -1, -1], np.int32),
        "right": zeros + 2,
        "column": zeros,
        "threshold": np.zeros(3),
        "missing_left": zeros > 0,
        "count": np.ones(3, np.float32),
        "value": np.ones((3, 1)),
        "divisor": 1,
    }
    flat, rows = Flat(stump, np.zeros(1, int), 1), np.zeros((1, 2))
    donors = predicting.Donors(flat, rows)
    for donors.tables in (None, lookup.lookup(flat, rows)):
        donors.sums(np.zeros((2, 1), int))
    predicting.swept_sums(flat, rows, 0, rows)
    shapley.values(flat, rows, rows, np.zeros(1, int), pairs=False)
