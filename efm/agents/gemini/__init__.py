"""Gemini CLI."""

ATTACHED_FILES = "\n--- Content from referenced files ---"  # it ends what was typed in a prompt
