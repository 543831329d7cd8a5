"""An entry as the reading side sees it: typed attributes over the stored object, and no pydantic."""

from __future__ import annotations

from efm.core.sources import Source, parse_source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

TYPES = ("decision", "lesson", "constraint", "risk", "fact")
SEVERITIES = ("S1", "S2", "S3")


def is_private_to(scope: str, readers_scope: str) -> bool:
    """Whether an entry of `scope` is out of reach for some who read one of `readers_scope`."""
    return scope in ("local", "user") and readers_scope == "project"


class Record:
    """Wraps an object that `efm.core.tolerant.normalise` has passed. `data` is that object, whole."""

    def __init__(self, data: Json) -> None:
        self.data = data
        get = data.get
        self.id: str = get("id") or ""
        self.type: str = get("type") or "fact"
        self.hard: bool = get("classification") == "hard"
        self.severity: str | None = get("severity")
        self.title: str = get("title") or ""
        self.content: list[str] = get("content") or []
        self.rule: str | None = get("rule")
        self.implication: str | None = get("implication")
        self.verify: str | None = get("verify")
        self.source: list[str] = get("source") or []
        self.tags: list[str] = get("tags") or []
        self.paths: list[str] = get("paths") or []
        self.triggers: list[str] = get("triggers") or []
        self.links: list[str] = get("links") or []
        self.guard: Json | None = get("guard")
        self.created_at: str | None = get("created_at")
        self.last_verified: str | None = get("last_verified")
        self.deprecated: bool = bool(get("deprecated"))
        self.meta: Json = get("_meta") or {}

    @property
    def in_force(self) -> bool:
        return not self.deprecated and not self.archived

    @property
    def situations(self) -> list[str]:
        """Moments at which it matters. EFM 4.0 stores anything under this name; only text counts."""
        given = self.data.get("situations")
        items = given if isinstance(given, list) else [given]
        return [text for item in items if isinstance(item, str) and (text := item.strip())]

    @property
    def archived(self) -> bool:
        """Finished but still true: searchable, and otherwise out of the way."""
        return bool(self.meta.get("archived"))

    @property
    def scope(self) -> str:
        """Whose memory it is in: "project", "local", "user", or the name of a shared store."""
        return str(self.meta.get("scope") or "project")

    @property
    def elsewhere(self) -> bool:
        """Its sources are in another repository (`_meta.repository`), so they cannot be checked here."""
        return bool(self.meta.get("elsewhere"))

    @property
    def superseded_by(self) -> str | None:
        successor = self.meta.get("superseded_by")
        return successor if isinstance(successor, str) else None

    @property
    def pins(self) -> dict[str, Json]:
        """What each source held when it was cited, by source. A pin's contents may be anything."""
        pins = self.meta.get("pins")
        return {k: v for k, v in pins.items() if isinstance(v, dict)} if isinstance(pins, dict) else {}

    @property
    def urgency(self) -> int:
        """Sorts hard before soft, then S1 first: 0 is a hard S1, 7 a soft entry with no severity."""
        level = SEVERITIES.index(self.severity) if self.severity in SEVERITIES else len(SEVERITIES)
        return level if self.hard else level + len(SEVERITIES) + 1

    @property
    def text(self) -> str:
        """All that the entry says, one statement a line."""
        return "\n".join(filter(None, [self.title, self.rule, *self.content, self.implication]))

    @property
    def substance(self) -> tuple[object, ...]:
        """What it says, how firmly, and where and when it applies: all that a merge must keep."""
        return self.text, self.urgency, self.triggers + self.situations, self.paths, self.guard

    @property
    def topics(self) -> list[str]:
        """Its tags as they are compared: in lower case, each once."""
        return list(dict.fromkeys(tag.lower() for tag in self.tags))

    def sources(self) -> list[Source]:
        return [parse_source(source) for source in self.source]

    def cited_files(self) -> list[str]:
        """The files and folders of this repository among its sources, each once."""
        return [] if self.elsewhere else list(dict.fromkeys(s.path for s in self.sources() if s.path))

    def __repr__(self) -> str:
        return f"Record({self.id!r})"
