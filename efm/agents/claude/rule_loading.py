"""The rule files that Claude Code is set up to skip. In doubt it skips one: better told twice than never."""

from __future__ import annotations

import os
from itertools import pairwise

from efm.agents.claude.install import wiring
from efm.core import agent_env, globs, quick

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from efm.core.project import Project
    from efm.core.record import Json

_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")


def exclusions(project: Project, session: str) -> list[str]:
    """Patterns for the absolute paths of the files that the client leaves out."""
    options = _options(session)
    start = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or project.root)
    one, other = (os.path.join(folder, "") for folder in (start, os.path.realpath(project.root)))
    if (
        os.environ.get("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "0").lower() not in ("", "0", "false")
        or "project" not in options.get("--setting-sources", "project")
        or not (one.startswith(other) or other.startswith(one))
    ):
        return ["**"]
    paths = [
        *wiring.settings_files(project),
        *(os.path.join(start, name) for name in (wiring.LOCAL_SETTINGS, wiring.SHARED_SETTINGS)),
        *(os.path.join(folder, "managed-settings.json") for folder in _MANAGED),
        os.path.join(start, options.get("--settings", "")),
    ]
    settings = [*map(wiring.read_settings, dict.fromkeys(paths)), _inline(options.get("--settings", ""))]
    return [pattern for each in settings for pattern in _patterns(each)]


def excludes(pattern: str, path: str) -> bool:
    """The client matches the whole path, so neither a relative pattern nor a bare folder has an effect."""
    path = path.replace("\\", "/").lstrip("/")
    if any(sign in pattern for sign in "[(!"):  # syntax that `globs` does not read
        return True
    if not (os.path.isabs(pattern) or pattern.startswith(("**", "{"))):
        return False
    names_folder = not pattern.endswith("*") and globs.matches(pattern, path.rpartition("/")[0])
    return globs.matches(pattern, path) and not names_folder


def _patterns(settings: Json) -> Iterator[str]:
    listed = settings.get("claudeMdExcludes")
    return (item for item in (listed if isinstance(listed, list) else []) if isinstance(item, str))


def _inline(text: str) -> Json:
    try:
        return dict(quick.loads(text)) if text.startswith("{") else {}
    except ValueError:
        return {}


def _options(session: str) -> dict[str, str]:
    """The client's own, which no payload has. Only Linux shows them without starting a program."""
    pid = os.environ.get("CLAUDE_PID", "")
    if session != os.environ.get(agent_env.SESSION_VARIABLES["claude"]) or not pid.isdigit():
        return {}
    try:
        with open(f"/proc/{pid}/cmdline", "rb") as file:
            words = os.fsdecode(file.read()).split("\0")
    except OSError:
        return {}
    found = {}
    for word, following in pairwise(words):
        name, sign, value = word.partition("=")
        if name in ("--setting-sources", "--settings"):
            found[name] = value if sign else following
    return found
