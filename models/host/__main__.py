"""A host: `python models/host/__main__.py SETTINGS`. It sends one line of greeting, then answers on standard output."""

# ruff: noqa: E402
import sys

del sys.path[0]  # this folder, whose modules must not shadow others

import importlib
import importlib.util
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

PACKAGE = "_whyboard_host"


def main(settings: Any) -> None:
    # Libraries print, so messages get descriptors of their own.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    # Under a name of its own, this package cannot shadow a module that a pickle names, such as `models`.
    spec = importlib.util.spec_from_file_location(PACKAGE, Path(__file__).with_name("__init__.py"))
    assert spec
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)

    greeting, session = {}, None
    try:
        confinement = importlib.import_module(PACKAGE + ".confinement")
        confinement.end_with(settings["parent"])
        paths = (Path(settings[name]) for name in ("model", "scratch", "outside"))
        greeting["unconfined"] = confinement.confine(*paths, settings["memory_mb"], settings["editable"])
        session = importlib.import_module(PACKAGE + ".session")
        for module in settings["imports"]:
            with suppress(Exception):  # loading says what is wrong, if the model needs it
                importlib.import_module(module, PACKAGE)
    except Exception as error:
        greeting["error"] = type(error).__name__ + ": " + str(error)
    replies.write(json.dumps(greeting).encode() + b"\n")
    replies.flush()
    if session:
        session.serve(requests, replies)
    os._exit(0)  # a model's threads and exit handlers get no say


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
