"""Copilot in VS Code, as its maker documents it."""
