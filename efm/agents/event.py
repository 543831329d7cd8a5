"""What a client reports and what EFM answers, in terms that belong to no client."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Literal

    from efm.core.project import Project

    # A read, an edit or a command has yet to run. A command ends as "ran", or else as a failure.
    Tool = Literal["read", "search", "edit", "command", "ran", "failure"]
    Work = Tool | Literal["prompt", "plan_started", "plan_approved"]
    Kind = Work | Literal["start", "subagent", "loaded", "stop", "compact", "end", "other"]


class Edit:
    """One file's part in an edit: its whole `content`, a notebook's `cell`, or else `replacements`."""

    content: str | None = None
    cell: tuple[str, str, str] | None = None  # its id or position; replace, insert or delete; its source
    replacements: Sequence[tuple[str, str, bool]] = ()  # old, new, and whether everywhere

    def __init__(self, path: str) -> None:
        self.path = path

    def fragments(self) -> tuple[str, str]:
        """The text that goes, and the text that comes."""
        if self.cell:
            return "", self.cell[2]
        old = "\n".join(old for old, _, _ in self.replacements)
        return old, self.content or "\n".join(new for _, new, _ in self.replacements)


class Event:
    """A client's subclass fills in what its payload has, and answers what only the client knows."""

    kind: Kind = "other"
    name = ""  # the client's word for it, to report a failure by
    session = ""
    agent = ""  # empty outside a subagent
    folder = ""  # where the agent stands; paths may be relative to it
    first_folder = ""  # where the conversation was started, if the client tells
    transcript = ""
    call_id = ""
    skill_mark = "/"  # what a person types before the name of a command or skill
    asks = False  # whether the client can put a question to a person
    drafts_saves = False  # whether `efm add` can tell that this client's agent runs it; see `agent_env`
    hears_late = False  # whether the client drops words for the model at some events that have them
    overlaps_start = False  # whether the first prompt's hook may run before the start's has ended
    reaches_model = True  # whether it takes them now
    reaches_user = False  # whether it shows a message now
    loads_rules = False  # whether the client gives the model the rule files that apply here
    origin: Literal["new", "resumed", "compacted"] = "new"  # of a start, or of a compaction with none
    text = ""  # the person's own prompt, a failure's output, the approved plan, or the last reply
    planning = False  # whether the prompt asks for a plan
    path = ""  # the file that is read, or that the client has loaded
    found: Sequence[str] = ()  # what may be the names of the files in which a search has found something
    edits: Sequence[Edit] = ()
    command = ""
    interrupted = False  # by the user
    in_doubt = False  # whether the client leaves open if the command failed

    @property
    def has_forgotten(self) -> bool:
        """At a start, whether the context has lost what it was told."""
        return self.origin != "resumed"

    def end_command(self, exit_code: object) -> None:
        """For a client that has one event for both ends. None if it does not tell."""
        self.in_doubt = exit_code is None
        self.kind = "failure" if exit_code or (self.in_doubt and self.text) else "ran"

    def request(self) -> str:
        """What the user last asked for."""
        return self.text

    def sent_with(self, call_id: str) -> bool:
        """Whether the model is known to have written this call and that one before it heard of either."""
        return False

    def skips(self, project: Project, rule_file: str) -> bool:
        """Whether the client will not load this file."""
        return False

    def missing_hooks(self, project: Project) -> list[str]:
        """Those that have dropped out of the client's settings."""
        return []


class Reply:
    def __init__(self) -> None:
        self.for_model: list[str] = []
        self.for_user: list[str] = []
        self.reasons: dict[str, list[str]] = {}  # by decision
        self.guard_ids: list[str] = []  # the entries that it spells out as broken
        self.still_broken: dict[str, list[str]] = {}  # by file, those whose old violations an edit rewrites

    @property
    def decision(self) -> str | None:
        """The strictest so far."""
        return next((decision for decision in ("deny", "ask") if decision in self.reasons), None)
