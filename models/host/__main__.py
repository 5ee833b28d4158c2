"""Start a host: `python -I models/host/__main__.py`, talking on standard input and output."""

import importlib
import importlib.util
import os
import sys
from pathlib import Path

PACKAGE = "_whyboard_host"


def main() -> None:
    # Libraries print, so messages get descriptors of their own.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    # Under a name of its own, this package cannot shadow a module that a pickle names, such as `models`.
    spec = importlib.util.spec_from_file_location(PACKAGE, Path(__file__).with_name("__init__.py"))
    assert spec
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
    importlib.import_module(PACKAGE + ".session").serve(requests, replies)


if __name__ == "__main__":
    main()
