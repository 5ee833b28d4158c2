"""The `whyboard` command."""

import importlib
import sys
from pathlib import Path

INSTALLED = Path(__file__).with_name("_app")
APPLICATION = INSTALLED if INSTALLED.is_dir() else Path(__file__).parents[1]


def main() -> None:
    # The application's folders have plain names, such as `models`, so only this process gets them on its path.
    sys.path.insert(0, str(APPLICATION))
    importlib.import_module("app").main()
