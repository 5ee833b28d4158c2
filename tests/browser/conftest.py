import pytest

from tests.browser.visiting import Visitor, chromium


@pytest.fixture(scope="session")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def visitor(browser, server):
    """The test fails if anything went wrong in the browser."""
    person = Visitor(browser, server.url)
    yield person
    person.context.close()
    assert person.problems == []
