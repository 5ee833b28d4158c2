import os
from pathlib import Path

import pytest

from tests.serving import serving


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("home")) as running:
        yield running


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets and published models, which is not part of the project."""
    if not os.environ.get("WHYBOARD_TEST_DATA"):
        pytest.skip("WHYBOARD_TEST_DATA is not set")
    return Path(os.environ["WHYBOARD_TEST_DATA"])
