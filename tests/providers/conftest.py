import pytest

from tests.providers.servers import Provider


@pytest.fixture
def server():
    with Provider() as provider:
        yield provider
