"""Doors besides the command line and Claude Code. Each is a thin view of Memory."""
