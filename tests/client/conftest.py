from tests.client.fixtures import claude, installation, project, real_client

__all__ = ["claude", "installation", "project", "real_client"]
