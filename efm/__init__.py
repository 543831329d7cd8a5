"""EFM: evidence-first project memory for Claude Code."""

__version__ = "4.0.0"
