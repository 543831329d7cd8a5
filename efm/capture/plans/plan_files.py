"""Plans on disk: a folder for each, and the conversation that it belongs to. Standard library only."""

from __future__ import annotations

import os
import time

from efm.capture.plans import plan_text
from efm.core import cache, files, quick
from efm.core.errors import InvalidError
from efm.core.lock import FileLock
from efm.core.migration import plan_in_utf_8
from efm.core.project import Project
from efm.core.text import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from efm.core.record import Json
    from efm.schema.config import Config

TASK, FINDINGS, PROGRESS = FILES = ("task_plan.md", "findings.md", "progress.md")
LEGACY = "legacy"
"""The name of the one plan that EFM 3.2 kept, directly in the working folder."""

_KEPT_DAYS = 14
_LOCK_SECONDS = 5


class Plan:
    """`state` has `session` (the owner), `taken` (since when) and what harvest has already read."""

    def __init__(self, project: Project, folder: str, name: str) -> None:
        self.project = project
        self.folder = folder
        self.name = name
        # The folder of a 3.2 plan may not be ignored by git, so nothing is added to it.
        self._state_file = project.cache("plan.json") if name == LEGACY else self.path(".plan.json")
        self.state = self._read_state()

    @property
    def session(self) -> str:
        return str(self.state.get("session") or "")

    @property
    def task(self) -> str:
        return plan_text.field(self.read(TASK), "task") or self.name

    @property
    def finished(self) -> bool:
        return plan_text.is_finished(self.read(TASK))

    @property
    def blank(self) -> bool:
        """Nothing has been written in it since it was started."""
        untouched = self.read(TASK).rstrip().endswith(plan_text.STEPS) and self.read(TASK).count("\n") <= 7
        return untouched and not plan_text.notes(f"{self.read(FINDINGS)}\n{self.read(PROGRESS)}")

    @property
    def changed(self) -> float:
        paths = filter(os.path.lexists, map(self.path, FILES))
        return max((os.lstat(path).st_mtime for path in paths), default=0)

    @property
    def signature(self) -> str:
        return " ".join(files.signature(self.path(name)) for name in FILES)

    @property
    def shown(self) -> str:
        """The folder, from the project's root."""
        return self.project.relative(self.folder) or self.folder

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def read(self, name: str) -> str:
        """Empty for a missing file, and for a link, which might lead out of the project."""
        path = self.path(name)
        if not os.path.isfile(path) or os.path.islink(path):
            return ""
        return plan_in_utf_8(files.read_text(path, lossless=True))

    def edit(self, name: str, change: Callable[[str], str]) -> None:
        with self._lock():
            before = self.read(name)
            if (after := change(before)) != before:
                files.write_atomic(self.path(name), after)

    def remember(self, **values: object) -> None:
        with self._lock():
            self.state = {**self._read_state(), **values}
            if os.path.isdir(self.folder):
                files.write_atomic(self._state_file, quick.dumps(self.state))

    def give_to(self, session: str) -> None:
        self.remember(session=session, taken=time.time())

    def remove(self) -> None:
        """Files that someone else put in the folder stay, and so then does the folder."""
        with self._lock():
            for path in (*map(self.path, (*FILES, ".compact_harvested")), self._state_file):
                files.remove(path)
            if (
                self.name != LEGACY
                and os.path.isdir(self.folder)
                and os.listdir(self.folder) in ([], [".gitignore"])
            ):
                files.remove(self.path(".gitignore"))
                os.rmdir(self.folder)

    def _lock(self) -> FileLock:
        return FileLock(os.path.join(self.project.make_cache(), "plans.lock"), _LOCK_SECONDS)

    def _read_state(self) -> Json:
        state: Json = cache.load(self._state_file, dict) or {}
        return state if isinstance(state.get("taken", 0), int | float) else {}


def working_folder(project: Project, config: Config) -> str:
    relative = project.relative(setting := config.v3.working_memory_dir)
    if relative in (None, "."):
        raise InvalidError(
            f"v3.working_memory_dir: {setting!r} is not a folder inside the project. Set it to "
            f".memory/working."
        )
    return project.absolute(relative or "")


def plans(project: Project, config: Config) -> list[Plan]:
    """Every plan, the one that was last started or resumed first."""
    top = working_folder(project, config)
    if not os.path.isdir(top):
        return []
    with os.scandir(top) as listing:
        folders = {each.name: each.path for each in listing if each.is_dir(follow_symlinks=False)}
    found = [
        Plan(project, folder, name)
        for name, folder in {**folders, LEGACY: top}.items()
        if any(os.path.isfile(os.path.join(folder, file)) for file in FILES)
    ]
    return sorted(found, key=lambda plan: -plan.state.get("taken", 0))


def owned(among: list[Plan], session: str) -> Plan | None:
    return next((plan for plan in among if plan.session == session), None)


def latest_unfinished(among: list[Plan]) -> Plan | None:
    """One with work in it comes first: a mere question asked in plan mode leaves a blank one."""
    unfinished = (plan for plan in among if not plan.finished)
    return min(unfinished, key=lambda plan: (plan.blank, -plan.changed), default=None)


def create(project: Project, config: Config, task: str, session: str) -> Plan:
    """A new plan. It replaces a blank one of the same conversation, as left by plan mode."""
    for plan in plans(project, config):
        if (session and plan.session == session and plan.blank) or _is_spent(plan):
            plan.remove()
    task = one_line(clean(task), 200)
    words = "".join(sign if sign.isascii() and sign.isalnum() else " " for sign in task.lower()).split()
    name = "-".join([*words[:4], os.urandom(3).hex()])[-48:].lstrip("-")
    plan = Plan(project, files.private_folder(os.path.join(working_folder(project, config), name)), name)
    plan.give_to(session)  # before the files exist, so that no other conversation ever sees it unowned
    files.write_atomic(plan.path(TASK), plan_text.new_plan(task, timestamp()))
    files.write_atomic(plan.path(FINDINGS), plan_text.new_findings())
    files.write_atomic(plan.path(PROGRESS), plan_text.new_progress(task))
    return plan


def _is_spent(plan: Plan) -> bool:
    """Long idle, and with nothing to lose: blank, or finished and harvested."""
    if time.time() - plan.changed < _KEPT_DAYS * 86400 or plan.name == LEGACY:
        return False
    return plan.blank or (plan.finished and plan.state.get("harvested") == plan.signature)


def clean(text: str) -> str:
    from efm.core.secrets import redact, strip_private

    return redact(strip_private(text))


def timestamp() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
