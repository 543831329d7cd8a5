"""Which `efm` calls need a person's approval."""

from __future__ import annotations

# These ask even with review off: they change the rules of the game, or destroy history.
_ALWAYS = {
    "config": "changes the settings",
    "consent": "decides what may leave this machine",
    "init": "changes the settings",
    "purge": "erases an entry and its history",
    "stores": "changes which memories are read",
    "uninstall": "changes the settings",
}
_WRITERS = ("add", "update", "deprecate", "archive", "restore", "review", "compact", "repair")
_WRITING_FLAGS = {"verify": ("--fix", "--confirm"), "consolidate": ("--apply",)}
_PREVIEWS = {
    "init": ("--dry-run",),
    "uninstall": ("--dry-run",),
    "repair": ("--dry-run",),
    "review": ("--list",),
    "compact": ("--dry-run", "--stats"),
}
# With review on, none of these does more than read, refresh what is derived, or make drafts.
_HARMLESS = (
    *("search", "show", "list", "why", "status", "stats", "doctor", "check", "graph", "evolve", "reason"),
    *("sync", "rules", "pipeline", "export", "report", "mcp", "hook", "completion"),
    *("digest", "harvest", "import", "scan", "plan"),
)
COMMANDS = frozenset((*_ALWAYS, *_WRITERS, *_WRITING_FLAGS, *_HARMLESS, "drafts"))
ALLOWS_A_SECRET = "this would save what looks like a secret"


def objection(arguments: list[str], review: bool) -> str | None:
    """What the call does that needs approval, or None. A command that is not known here always does."""
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    name, *operands = [word for word in arguments if not word.startswith("-")] or [""]
    if name in ("", "help") or any(_has_flag(options, flag) for flag in ("--help", *_PREVIEWS.get(name, ()))):
        return None
    if name not in COMMANDS:
        return f"`efm {name:.40}` may change the memory"
    if "--allow-secret" in options:
        return ALLOWS_A_SECRET
    if name in _ALWAYS:
        return None if _only_shows(name, arguments) else f"`efm {name}` {_ALWAYS[name]}"
    # One repository's setting does not open the memory that all the user's projects share.
    if name == "add" and "--scope user" in " ".join(options).lower().replace("=", " "):
        return "`efm add --scope user` writes to the memory of all your projects"
    return _saving(name, options, operands) if review else None


def _saving(name: str, options: list[str], operands: list[str]) -> str | None:
    if name == "drafts" and operands and operands[0] not in ("add", "list", "show"):
        return f"`efm drafts {operands[0]:.40}` decides on a draft"
    if name in _WRITING_FLAGS:  # a variable may hold the flag
        flag = next((word for word in options if word in _WRITING_FLAGS[name] or "$" in word), None)
        return f"`efm {name} {flag:.40}` writes to the memory's log" if flag else None
    return f"`efm {name}` writes to the memory's log" if name in _WRITERS else None


def _has_flag(options: list[str], flag: str) -> bool:
    """After another option, the word may be that option's value."""
    before = options[options.index(flag) - 1] if flag in options[1:] else ""
    takes_no_value = ("--json", "--force", "--upgrade", "--team", "--stats", "--dry-run")
    return flag in options and (not before.startswith("-") or before in takes_no_value)


def _only_shows(name: str, arguments: list[str]) -> bool:
    words = [word for word in arguments if word != "--json"]
    if name != "config":
        return not words[1:] and name in ("consent", "stores")
    key = words[2:] if words[1:2] in (["get"], ["list"], ["show"]) else words[1:]
    return len(key) <= 1 and not any(sign in "".join(key) for sign in "=$`")
