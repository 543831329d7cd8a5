"""Connecting a project to Claude Code: `efm init`, `uninstall` and `doctor`."""
