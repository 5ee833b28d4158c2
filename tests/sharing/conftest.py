import pytest

from tests.sharing.scenes import fitted, rows


@pytest.fixture(scope="package")
def project(server):
    return server.create(fitted(), rows(), "outcome")


@pytest.fixture(scope="package")
def secret(server):
    """A project to which nobody has a link. Its name and its rows' IDs say `hidden`."""
    id = server.create(fitted(seed=1), rows(prefix="hidden"), "outcome")
    server.projects.get(id).change(name="hidden")
    return id
