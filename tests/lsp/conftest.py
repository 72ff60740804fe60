import pytest

from tests.support.lsp_client import LspClient
from tests.support.paths import ORDERS


@pytest.fixture(scope="module")
def running_server():
    with LspClient() as client:
        client.initialize(ORDERS)
        yield client


@pytest.fixture
def client(running_server):
    """With the sample trace newly opened."""
    running_server.opened = running_server.request("hotlens/open", {"path": str(ORDERS / "cpu-gc.nettrace")})
    running_server.received.clear()
    return running_server
