import pytest

from efm.core.project import Project
from efm.providers import ProviderError, hub
from efm.store import Store
from tests.providers.servers import Provider


@pytest.fixture
def server():
    with Provider() as provider:
        yield provider


@pytest.fixture(scope="session")
def model():
    """The folder of the real default model, downloaded if need be."""
    pytest.importorskip("onnxruntime", reason="onnxruntime has no build for this Python")
    if not hub.cached(hub.DEFAULT_MODEL):
        try:
            hub.download(hub.DEFAULT_MODEL, print)
        except ProviderError as error:
            pytest.skip(str(error))
    return hub.cached(hub.DEFAULT_MODEL)


def store_of(repo):
    return Store(Project(repo.root))
