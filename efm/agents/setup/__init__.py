"""Connecting a project to its clients: `efm init`, `uninstall` and `doctor`."""
