"""What `Memory` returns for entries and drafts."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from efm.core.notices import Notice
    from efm.core.record import Record
    from efm.drafts.recheck import Exhibit
    from efm.schema.entry import Entry


def entry_of(record: Record) -> Entry:
    from efm.schema.entry import Entry

    return Entry.model_validate(record.data)


class Saved:
    """The stored `entry`, whether anything was `written`, and `remarks` for whoever saved it."""

    def __init__(self, record: Record, written: bool) -> None:
        self.entry = entry_of(record)
        self.written = written
        self.remarks: list[Notice] = []

    @property
    def warnings(self) -> list[str]:
        """The remarks as text."""
        return [str(notice) for notice in self.remarks]

    def __repr__(self) -> str:
        return f"Saved({self.entry.id!r}, written={self.written})"


def saved(stored: list[tuple[Record, bool]], notices: list[Notice]) -> list[Saved]:
    """A notice goes with the entry that it names, and any other with the last."""
    results = [Saved(record, written) for record, written in stored]
    by_id: dict[str | None, Saved] = {result.entry.id: result for result in results}
    for notice in dict.fromkeys(notices):
        by_id.get(notice.entry_id, results[-1]).remarks.append(notice)
    return results


class Entries(list["Entry"]):
    """Drafts or entries, with `remarks` on what was left out. `warnings` and `notices` have those as text."""

    def __init__(self, records: Iterable[Record], remarks: Iterable[Notice]) -> None:
        super().__init__(map(entry_of, records))
        self.remarks = list(dict.fromkeys(remarks))
        self.warnings = self.notices = [str(notice) for notice in self.remarks]


def drafted(drafts: Iterable[Record], left_out: list[str], notices: list[Notice]) -> Entries:
    """Of a scan or an import. Remarks on single drafts would be many, and can wait for the review."""
    from efm.core.notices import Notice

    refused = [notice for notice in notices if notice.kind == "refused"]
    return Entries(drafts, [Notice("skipped", text) for text in left_out] + refused)


class Dossier:
    """A draft's `entry`, with what a reviewer needs: its `evidence` now, `similar` saved entries,
    `remarks` on how its guard fares in today's code, and the `reach` that it would have."""

    def __init__(
        self,
        draft: Record,
        evidence: list[Exhibit],
        similar: Iterable[Record],
        remarks: Iterable[Notice] = (),
        reach: str = "",
    ) -> None:
        self.reach = reach
        self.remarks = list(remarks)
        self.entry = entry_of(draft)
        self.evidence = evidence
        self.similar = [entry_of(record) for record in similar]
