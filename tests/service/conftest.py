import pytest

from clinsts.service.gateway import create_app
from tests.service.servers import Client, running


@pytest.fixture(scope="session")
def client(worker):
    with running(create_app(worker.call)) as url:
        yield Client(url)


@pytest.fixture(scope="session")
def guarded(worker):
    """With the token, of a server that needs it."""
    with running(create_app(worker.call, token="s3cret")) as url:
        yield Client(url, "s3cret")
