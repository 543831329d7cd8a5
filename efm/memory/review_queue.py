"""All that waits for a person, in one list."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING

from efm.analysis import reasoning
from efm.analysis.advice import command
from efm.checks.verification import DOUBTFUL, evidence_of
from efm.checks.verify import chosen
from efm.core import globs, links, times
from efm.core.errors import InvalidError, NotFoundError
from efm.core.places import places
from efm.core.record import Record
from efm.delivery.usage import Usage, by_entry
from efm.drafts.file_format import replaced_by
from efm.drafts.pending import Drafts
from efm.drafts.recheck import proposal_of, recheck
from efm.evidence.locate import Evidence
from efm.log.files import WRITABLE_SCOPES
from efm.memory.results import entry_of
from efm.schema.entry import Entry
from efm.store import Store, undoing
from efm.text.claims.claim import Claim
from efm.text.claims.verdict import judge

if TYPE_CHECKING:
    from efm.core.record import Json

# Among equally severe entries, in this order. A conflict must be settled before evidence can be confirmed.
KINDS = ("conflict", "contradiction", "evidence", "draft")


@dataclass
class ReviewItem:
    """One thing to decide, of `kind` conflict, contradiction, evidence or draft."""

    kind: str
    records: list[Record]
    sides: dict[str, list[object]] = field(default_factory=dict)
    """By field in conflict, its values, with the one in force first."""
    reason: str = ""
    """How two entries contradict each other, or why evidence cannot be confirmed yet."""
    evidence: list[Evidence] = field(default_factory=list)
    """The sources that have changed or gone."""
    expires: str | None = None
    """When a draft will expire, if that is soon."""
    usage: dict[str, Usage] = field(default_factory=dict)

    @property
    def ids(self) -> list[str]:
        """One, or for a contradiction the older and the newer."""
        return [record.id for record in self.records]

    @property
    def entries(self) -> list[Entry]:
        return [entry_of(record) for record in self.records]

    @property
    def commands(self) -> dict[str, str]:
        """The commands that decide it, by what each does."""
        name = self.ids[0]
        if self.kind == "draft":
            return {verb: command("drafts", verb, name) for verb in ("approve", "reject")}
        if self.kind == "contradiction":
            newer = self.records[1]
            return {
                "keep 1": command("deprecate", newer.id, "--by", name),
                "keep 2": command("deprecate", name, "--by", newer.id),
                "confirm": command("update", newer.id, *(f"--link={to}" for to in [*newer.links, name])),
            }
        found = {}
        for number in range(1, max(map(len, self.sides.values()), default=0) + 1):
            flags = [f"--take={key}={min(number, len(values))}" for key, values in self.sides.items()]
            found[f"take {number}"] = command("update", name, *flags)
        if self.evidence and not self.reason:
            found["confirm"] = command("verify", name, "--confirm")
        return found | {"retire": command("deprecate", name)}

    def to_dict(self) -> Json:
        """As `efm review --list --json` prints it."""
        return {
            "kind": self.kind,
            "ids": self.ids,
            "entries": [entry.to_dict() for entry in self.entries],
            "sides": self.sides,
            "reason": self.reason,
            "evidence": [
                {"source": e.source, "state": e.state, "now": e.now, "detail": e.detail}
                for e in self.evidence
            ],
            "expires": self.expires,
            "usage": {name: asdict(usage) for name, usage in self.usage.items()},
            "commands": self.commands,
        }


class ReviewQueue(list[ReviewItem]):
    """The items, the most severe first. `warnings` name unreadable drafts, and those that expire."""

    def __init__(
        self, open_store: Callable[[], Store], kinds: Collection[str], source: str | None, path: str | None
    ) -> None:
        if unknown := set(kinds) - set(KINDS):
            raise InvalidError(f"{min(unknown)!r} is no kind. Choose from {', '.join(KINDS)}.")
        self._open_store = open_store
        store = open_store()
        pattern = None if path is None else store.project.relative(path)
        if path is not None and pattern is None:
            raise InvalidError(f"{path} is outside {store.project.root}. Name a file, folder or glob in it.")

        def wanted(record: Record) -> bool:
            return (not source or _comes_from(record, source)) and (not pattern or _concerns(record, pattern))

        finders = {
            "conflict": _conflicts,
            "contradiction": _contradictions,
            "evidence": _doubts,
            "draft": _drafts,
        }
        items = [item for kind in KINDS if kind in (kinds or KINDS) for item in finders[kind](store)]
        items = [item for item in items if any(map(wanted, item.records))]
        super().__init__(sorted(items, key=lambda item: min(record.urgency for record in item.records)))
        usage = by_entry(store.project)
        for item in self:
            item.usage = {name: usage.get(name, Usage()) for name in item.ids if item.kind != "draft"}
        self.warnings = [str(notice) for notice in dict.fromkeys(store.notices)]

    def current(self, item: ReviewItem) -> ReviewItem | None:
        """The item as it is now, or None if it has been dealt with."""
        store = self._open_store()
        if item.kind == "draft":
            with suppress(NotFoundError):
                return replace(item, records=[Drafts(store).get(item.ids[0])])
            return None
        found = {record.id: record for record in store.read(lambda index: index.many(item.ids))}
        records = [found[name] for name in item.ids if name in found]
        if item.kind == "conflict":
            again = [each for each in _conflicts(store) if each.ids == item.ids]
        elif len(records) < len(item.ids) or not all(record.in_force for record in records):
            return None
        elif item.kind == "evidence":
            again = _doubts(store, records)
        else:
            again = _contradiction(store, *records)
        return replace(again[0], usage=item.usage) if again else None

    @contextmanager
    def undoable(self, item: ReviewItem) -> Iterator[Callable[[], None]]:
        """Decide the item inside the block. Afterwards, the function that it gave takes the decision back."""
        store, ids = self._open_store(), item.ids
        draft_files = Drafts(store).files_of(ids[0]) if item.kind == "draft" else []
        for _, draft in draft_files:
            ids += replaced_by(draft)
            with suppress(InvalidError):  # a draft of EFM 3.2 gets its id on approval
                ids.append(recheck(store, Record({**draft.data, "guard": None}), {}).id)
        before = undoing.standings(store, ids)
        after = dict(before)

        def undo() -> None:
            store = self._open_store()
            undoing.go_back(store, before, after)
            Drafts(store).put_back(draft_files)

        yield undo
        after.update(undoing.standings(store, ids))


def _conflicts(store: Store) -> list[ReviewItem]:
    sides = defaultdict[str, dict[str, list[object]]](dict)
    with store.reading() as index:
        for conflict in index.conflicts():
            sides[conflict["id"]].setdefault(conflict["field"], [conflict["kept"]]).append(conflict["other"])
        records = [record for record in index.many(sides) if record.scope in WRITABLE_SCOPES]
    return [ReviewItem("conflict", [record], sides=sides[record.id]) for record in records]


def _contradictions(store: Store) -> list[ReviewItem]:
    pairs = reasoning.report(store, ["contradictions"], llm=False).contradictions or []
    return [item for pair in pairs for item in _contradiction(store, *map(store.get, pair.ids))]


def _contradiction(store: Store, older: Record, newer: Record) -> list[ReviewItem]:
    """A link between the two is a person's word that both hold."""
    verdict = judge(Claim(older), Claim(newer), threshold=store.config.automation.dedup_threshold)
    if verdict.kind != "contradiction" or links.are_linked(older, newer):
        return []
    return [ReviewItem("contradiction", [older, newer], reason=verdict.reason)]


def _doubts(store: Store, records: list[Record] | None = None) -> list[ReviewItem]:
    records = records or chosen(store, store.records(all_scopes=True), None)
    found = evidence_of(store.project, records, explain=True)
    conflicted = {conflict["id"] for conflict in store.read(lambda index: index.conflicts())}
    items = []
    for record in records:
        if doubtful := [evidence for evidence in found[record.id] if evidence.state in DOUBTFUL]:
            reason = "its merge conflict must be settled first" if record.id in conflicted else ""
            if any(evidence.state == "gone" for evidence in doubtful):
                reason = "a source is gone, so edit it to cite other evidence, or retire it"
            items.append(ReviewItem("evidence", [record], reason=reason, evidence=doubtful))
    return items


def _drafts(store: Store) -> list[ReviewItem]:
    drafts = Drafts(store)
    drafts.remark_on_expiry()
    soon = {name: times.stamp(moment) for name, moment in drafts.expiring().items()}
    return [ReviewItem("draft", [draft], expires=soon.get(draft.id)) for draft in drafts.pending()]


def _comes_from(record: Record, source: str) -> bool:
    origins = [proposal_of(record)["proposed_by"], *record.source]
    return any(source.strip().casefold() in origin.casefold() for origin in origins)


def _concerns(record: Record, pattern: str) -> bool:
    """Whether it applies to the file, or cites or applies to something within the folder or glob."""
    return any(
        globs.matches(place, pattern) or globs.matches(pattern, place)
        for place in [*places(record), *record.cited_files()]
    )
