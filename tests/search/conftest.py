from tests.providers.fixtures import model, server

__all__ = ["model", "server"]
