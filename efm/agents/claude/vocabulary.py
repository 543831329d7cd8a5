"""What Claude Code's hook payloads and its transcripts have in common."""

from efm.agents.wire import text_of

EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
SHELLS = ("Bash", "PowerShell")
# How text starts that the client, and no person, puts into a prompt.
MACHINE_TEXT = (
    *("<task-notification", "<system-", "<command-", "<local-command", "<bash-", "<ide_", "<teammate-"),
    *("<user-prompt", "[Request interrupted", "Stop hook feedback", "Caveat: The messages below"),
    "This session is being continued",
)
NO_TASK = ("<task-notification", "/memory-", "/efm:")  # prompts that are nothing to plan for


def file_of(tool_input: object) -> str:
    return text_of(tool_input, "file_path") or text_of(tool_input, "notebook_path")
