"""The fold: an entry's state as a function of its lines.

Among sealed lines neither order nor repeats count, so no merge can undo a decision. Order counts only for
a line that EFM did not write as it stands: it succeeds what comes before it.
"""

from __future__ import annotations

from efm.log.heads import UNSET, Head, merge, read_stamps, tombstone, unflatten
from efm.log.versions import Version

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.record import Json

_DEFAULTS: Json = {
    "id": None,
    "type": "fact",
    "classification": "soft",
    "severity": None,
    "title": "",
    "content": [],
    "rule": None,
    "implication": None,
    "verify": None,
    "source": [],
    "tags": [],
    "created_at": None,
    "last_verified": None,
    "deprecated": False,
}


class State:
    """What the lines of one id come to.

    `entry` is None if they hold no entry. `void` are the versions that a purge has ruled out, and
    `conflicts` the fields that two heads set differently.
    """

    __slots__ = ("conflicts", "heads", "merged", "purges", "void")

    def __init__(self, versions: list[Version]) -> None:
        self.purges = list({version.raw: version for version in versions if version.purged}.values())
        self.void: list[Version] = []
        if self.purges:
            purged = {name for marker in self.purges for name in marker.purged}
            versions = [version for version in versions if not version.purged]
            self.void = [v for v in versions if not purged.isdisjoint([v.hash, v.claims, *v.ancestors])]
            versions = [version for version in versions if version not in self.void]
        self.heads = _heads(versions)
        self.merged, self.conflicts = merge(self.heads) if self.heads else (Head({}, {}, set()), [])

    @property
    def entry(self) -> Json | None:
        values = self.merged.values
        title = values.get("title") or values.get("rule") or "".join(values.get("content", [])[:1])
        if not title and not values.get("deprecated"):
            return None
        entry = {**_DEFAULTS, **unflatten(values), "title": title}
        if self.merged.version:
            meta = self.merged.version.meta
            entry["_meta"].update((key, meta[key]) for key in ("updated_at", "updated_by") if key in meta)
        return entry

    @property
    def ancestry(self) -> Json:
        """With the entry, all that `resume` needs to write the next version without reading the log."""
        return {"lineage": sorted(self.merged.lineage), "stamps": self.merged.stamps}

    def tombstones(self) -> set[str]:
        """Hashes of the heads whose text is only in the archive."""
        return {head.version.hash for head in self.heads if head.version and head.version.tombstone}

    def compacted(self) -> tuple[list[bytes], list[Version]]:
        """The fewest lines with the same state, and the new full versions that are left to the archive."""
        kept, buried = [marker.raw for marker in self.purges], []
        for head in self.heads:
            assert head.version is not None
            version = head.version
            if not version.sealed:  # its meaning depends on its place, so a sealed version adopts it
                line = head.successor(head.values)
                if not head.values.get("deprecated"):
                    kept.append(line)
                    continue
                buried.append(version := Version(line))
            retired = head.values.get("deprecated") and not version.tombstone
            kept.append(tombstone(version) if retired else version.raw)
        return sorted(kept), buried


def resume(values: Json, ancestry: Json) -> Head:
    return Head(values, read_stamps(ancestry["stamps"], ""), set(ancestry["lineage"]))


def _heads(versions: list[Version]) -> list[Head]:
    if len(versions) == 1:
        return [Head.of(versions[0])]
    buried = {name for version in versions if version.sealed for name in version.ancestors}
    sealed = {v.hash: v for v in sorted(versions, key=lambda v: not v.tombstone) if v.sealed}
    if all(version.sealed or version.hash in buried for version in versions):
        return [Head.of(version) for name, version in sealed.items() if name not in buried]

    revision = max((Head.of(version).revision for version in sealed.values()), default=0)
    heads: list[Head] = []
    for version in _without_repeats(versions):
        if version.sealed or version.hash in buried:
            if any(version.hash in head.lineage for head in heads) or (heads and not version.sealed):
                continue  # an ancestor that a merge brought back
            head = Head.of(sealed.get(version.hash, version))
        else:
            revision += 1
            head = _unsealed(version, heads, sealed.get(version.claims or ""), revision)
        heads = [*(other for other in heads if _name(other) not in head.lineage), head]
    heads = [head for head in heads if _name(head) not in buried]
    _credit_edits(heads, revision + 1)
    return heads


def _name(head: Head) -> str:
    assert head.version is not None
    return head.version.hash


def _is_sealed(head: Head) -> bool:
    return head.version is not None and head.version.sealed


def _without_repeats(versions: list[Version]) -> list[Version]:
    """A line that is typed again counts at its last place, unless that would undo a deprecation."""
    ordered: dict[str, Version] = {}
    retired = False
    for version in versions:
        if not version.sealed and not retired:
            ordered.pop(version.hash, None)
        if version.hash not in ordered:
            ordered[version.hash] = version
            retired = bool(version.data.get("deprecated"))
    return list(ordered.values())


def _unsealed(version: Version, before: list[Head], original: Version | None, revision: int) -> Head:
    """The head for a typed or edited line, with the fields that it changes stamped as its own."""
    head = Head.of(version)
    if version.claims:  # an edited line names its parent, which is better than guessing from its place
        head.lineage.update(*(other.lineage for other in before if not _is_sealed(other)))
        parents = [Head.of(original)] if original and not original.tombstone else []
    else:
        parents = [other for other in before if not (other.version and other.version.tombstone)]
    if not parents:
        if not version.claims and head.values.get("deprecated"):
            head.stamps["deprecated"] = (revision, version.hash)
        return head

    parent = merge(parents)[0]
    if head.partial:  # a stub, such as a deprecation by EFM 3.2
        head.values, head.partial = {**parent.values, **head.values}, parent.partial
    elif head.values.get("source") == parent.values.get("source") and "_meta.pins" not in head.values:
        head.take("source", parent)
    retired_by_efm = any(_is_sealed(other) and other.values.get("deprecated") for other in parents)
    if retired_by_efm and not version.claims and not head.values.get("deprecated"):
        head.take("deprecated", parent)  # only a restore undoes that
    head.stamps = {**parent.stamps, **dict.fromkeys(head.differences(parent), (revision, version.hash))}
    head.lineage |= parent.lineage
    return head


def _credit_edits(heads: list[Head], revision: int) -> None:
    """A line edited in place has no original to compare with, but another head may show what changed."""
    for head in heads:
        if not _is_sealed(head):
            for other in filter(_is_sealed, heads):
                for field in head.differences(other):
                    same_origin = head.stamps.get(field, UNSET) == other.stamps.get(field, UNSET)
                    if same_origin and field in head.fields() and not other.partial and field != "deprecated":
                        head.stamps[field] = (revision, _name(head))
