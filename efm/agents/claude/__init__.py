"""The door for Claude Code: hooks and their installer."""
