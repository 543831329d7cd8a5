"""Heads: the versions of an entry that no other succeeds, and their field-by-field merge."""

from __future__ import annotations

import json

from efm.log.versions import Version, plain_line, seal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.record import Json

    # The revision that set a field, and the hash of the version that did. Concurrent deprecations are all
    # named, joined by "+", since a restore undoes only those that it has seen.
    Stamp = tuple[int, str]

UNSET: Stamp = (0, "")  # as the entry was created
_META = "_meta."
# What a line says of itself, and what the index adds; none of it is a field of the entry.
_BOOKKEEPING = frozenset(
    {"ancestors", "revisions", "version", "tombstone", "updated_at", "updated_by", "scope", "elsewhere"}
)
# Values that only make sense together win or lose together.
_FIELD_OF = {"_meta.pins": "source", "_meta.superseded_by": "deprecated"}
_KEYS_OF = {field: (field, key) for key, field in _FIELD_OF.items()}


class Head:
    """`values` is the entry, flat: `_meta.x` is a key of its own. A `partial` head holds only some fields."""

    __slots__ = ("lineage", "partial", "stamps", "values", "version")

    def __init__(
        self, values: Json, stamps: dict[str, Stamp], lineage: set[str], version: Version | None = None
    ) -> None:
        self.values = values
        self.stamps = stamps
        self.lineage = lineage  # its own hash and its ancestors'
        self.version = version
        self.partial = not values.get("title") or (version is not None and version.tombstone)

    @classmethod
    def of(cls, version: Version) -> Head:
        """As the line itself says."""
        own = version.claims or version.hash
        values = flatten(version.data)
        if version.tombstone:
            values["deprecated"] = True
        stamps = read_stamps(version.meta.get("revisions"), own)
        return cls(values, stamps, {version.hash, own, *version.ancestors}, version)

    @property
    def revision(self) -> int:
        return max(self.stamps.values(), default=UNSET)[0]

    def value(self, field: str) -> list[object]:
        """Absent, null, false and empty all mean the same."""
        found = (self.values.get(key) for key in _KEYS_OF.get(field, (field,)))
        return [value if value or type(value) in (int, float) else None for value in found]

    def fields(self) -> set[str]:
        return {_FIELD_OF.get(key, key) for key in self.values}

    def differences(self, other: Head) -> list[str]:
        mine, theirs = self.values, other.values
        unequal = {_FIELD_OF.get(key, key) for key in mine | theirs if mine.get(key) != theirs.get(key)}
        return sorted(field for field in unequal if self.value(field) != other.value(field))

    def take(self, field: str, other: Head) -> None:
        for key in _KEYS_OF.get(field, (field,)):
            if key in other.values:
                self.values[key] = other.values[key]
            else:
                self.values.pop(key, None)

    def successor(self, values: Json, **about: str) -> bytes:
        """The line of a version that descends from this head and holds `values`."""
        changed = (
            Head(values, {}, set()).differences(self) if self.lineage and values is not self.values else []
        )
        revisions: Json = {**self.stamps, **{field: [self.revision + 1] for field in changed}}
        data = unflatten(values)
        data["_meta"].update(about, ancestors=sorted(self.lineage), revisions=revisions)
        return seal(data)


def flatten(entry: Json) -> Json:
    values = dict(entry)
    meta = values.pop("_meta", None)
    if meta:
        values.update((_META + key, value) for key, value in meta.items() if key not in _BOOKKEEPING)
    return values


def unflatten(values: Json) -> Json:
    entry: Json = {}
    meta: Json = {}
    for key, value in values.items():
        if key.startswith(_META):
            meta[key[len(_META) :]] = value
        else:
            entry[key] = value
    entry["_meta"] = meta
    return entry


def read_stamps(revisions: object, own: str) -> dict[str, Stamp]:
    """`[3, "<hash>"]` names the ancestor that set a field; `[3]` means the line itself, which is `own`."""
    if not revisions or not isinstance(revisions, dict):
        return {}
    return {
        field: (stamp[0], str(stamp[1]) if len(stamp) > 1 else own)
        for field, stamp in revisions.items()
        if isinstance(stamp, list) and stamp and isinstance(stamp[0], int) and stamp[0] > 0
    }


def tombstone(version: Version) -> bytes:
    """What stands for a deprecated version in the compacted log. Every clone makes the same line.

    It keeps any edit that the deprecation may not have seen, since a restore on another branch lacks it.
    """
    head = Head.of(version)
    revision, setter = head.stamps.get("deprecated", UNSET)
    if setter != version.hash and "updated_at" in version.meta:
        revision = 0  # an update after the deprecation may have merged in edits of any revision
    kept = {f: stamp for f, stamp in head.stamps.items() if stamp[0] > revision or f == "deprecated"}
    stub = Head({"id": version.id}, {}, set())
    for field in sorted({"deprecated", *kept}):
        stub.take(field, head)
    data = unflatten(stub.values)
    revisions = dict(sorted(kept.items()))
    data["_meta"].update(
        tombstone=True, ancestors=version.ancestors, revisions=revisions, version=version.hash
    )
    return plain_line(data)


def merge(heads: list[Head]) -> tuple[Head, list[Json]]:
    """One head that descends from all, and the fields on which they conflict."""
    if len(heads) == 1:
        return heads[0], []
    newest = max(heads, key=lambda head: (head.revision, sorted(head.lineage)))
    merged = Head({}, {}, set().union(*(head.lineage for head in heads)), newest.version)
    conflicts = []
    for field in sorted(set().union(*(head.fields() | head.stamps.keys() for head in heads))):
        holders = [head for head in heads if not head.partial or field in head.fields()] or heads
        rivals = [head for head in holders if _standing(field, head, holders)] or holders
        winner = max(rivals, key=lambda head: _precedence(field, head))
        merged.take(field, winner)
        if field in winner.stamps:
            merged.stamps[field] = winner.stamps[field]
            retired = [head for head in rivals if field == "deprecated" and head.values.get(field)]
            if setters := set().union(*(_standing(field, head, holders) for head in retired)):
                merged.stamps[field] = (winner.stamps[field][0], "+".join(sorted(setters)))
        lost = {_text(head.value(field)): head for head in rivals if head.value(field) != winner.value(field)}
        if field != "created_at" and not field.startswith(_META):
            conflicts += [
                {"field": field, "kept": shown(field, winner), "other": shown(field, lost[key])}
                for key in sorted(lost)
                if shown(field, winner) != shown(field, lost[key])
            ]
    merged.partial = all(head.partial for head in heads)
    return merged, conflicts


def _setters(field: str, head: Head) -> set[str]:
    return set(head.stamps[field][1].split("+")) if field in head.stamps else set()


def _standing(field: str, head: Head, heads: list[Head]) -> set[str]:
    """The versions behind the head's value that no other head has seen and then moved on from."""
    moved_on = (other.lineage - _setters(field, other) for other in heads if field in other.stamps)
    return _setters(field, head).difference(*moved_on)


def _precedence(field: str, head: Head) -> tuple[bool, Stamp, str]:
    retired = field == "deprecated" and bool(head.values.get(field))
    return retired, head.stamps.get(field, UNSET), _text(head.value(field))


def shown(field: str, head: Head) -> object:
    """The value as a conflict reports it."""
    if field == "deprecated" and head.values.get(field) and (by := head.values.get("_meta.superseded_by")):
        return f"by {by}"
    return head.values.get(field)


def _text(value: object) -> str:
    return json.dumps(value, sort_keys=True)
