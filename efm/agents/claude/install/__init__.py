"""What `efm init` writes for Claude Code, and how to tell that it is there."""
