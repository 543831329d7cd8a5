"""The vault's pages: a note for each entry and draft, a map of content for each topic, and an index."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from efm.core.record import Record
from efm.core.text import count
from efm.export.vault import note
from efm.export.vault.folder import Folder
from efm.export.vault.names import Namer
from efm.search.graph import Graph, notes_on

if TYPE_CHECKING:
    from efm.core.record import Json


def export(
    path: str | os.PathLike[str], entries: list[Record], drafts: list[Record], notes: list[str]
) -> Json:
    folder = Folder(path)
    return folder.update(_Pages(Namer(folder.is_foreign), entries, drafts, notes).all())


class _Pages:
    def __init__(
        self, namer: Namer, entries: list[Record], drafts: list[Record], open_notes: list[str]
    ) -> None:
        # Oldest first, so that a note keeps its name when a later one has the same title.
        self.entries = sorted((r for r in entries if r.title), key=lambda r: (r.created_at or "", r.id))
        saved = {record.id for record in self.entries}
        self.drafts = [draft for draft in drafts if draft.id not in saved]
        self.open_notes = open_notes
        self.graph = Graph(self.entries)
        self.index = namer.name("index", "memory")
        self.names = {r.id: namer.name(r.title, r.id[-8:]) for r in self.entries + self.drafts}
        self.topics = {tag: namer.name(tag, "topic") for tag in sorted(self.graph.topics)}

    def all(self) -> dict[str, str]:
        pages = {f"{self.index}.md": self._index()}
        pages |= {f"topics/{name}.md": self._topic(tag) for tag, name in self.topics.items()}
        for record in self.entries:
            folder = "archive" if record.deprecated or record.archived else "notes"
            pages[f"{folder}/{self.names[record.id]}.md"] = self._note(record)
        return pages | {f"inbox/{self.names[draft.id]}.md": self._note(draft) for draft in self.drafts}

    def _note(self, record: Record) -> str:
        graph = self.graph
        edges = [*graph.links.get(record.id, []), *graph.backlinks.get(record.id, [])]
        lines = [f"{edge.via.capitalize()} [[{self.names[edge.id]}]]" for edge in edges]
        if topics := [f"[[{self.topics[tag]}]]" for tag in record.topics if tag in self.topics]:
            lines.append(f"Topics: {', '.join(topics)}")
        return note.render(
            record, lambda target: self.names.get(graph.names.resolve(target) or target), lines
        )

    def _topic(self, tag: str) -> str:
        facts = [
            f"[[{self.names[record.id]}]]" + (f": {note.escape(record.rule)}" if record.rule else "")
            for record in self.graph.topics[tag]
        ]
        connected = [f"[[{self.topics[other]}]]" for other, _ in self.graph.connected_topics(tag)]
        lines = [
            f"# {note.escape(tag)}",
            *_section("Key facts", facts),
            *_section("Connected topics", connected),
        ]
        lines += _section("Open notes", [note.escape(line) for line in notes_on(tag, self.open_notes)])
        return note.page({"efm_page": "topic"}, lines)

    def _index(self) -> str:
        def listed(records: list[Record]) -> list[str]:
            return [f"[[{self.names[record.id]}]]" for record in records]

        live = [record for record in self.entries if record.in_force]
        topics = [f"[[{name}]] ({len(self.graph.topics[tag])})" for tag, name in self.topics.items()]
        lines = ["# Project memory", "", f"{count(len(live), 'live entry')}, exported by `efm export`."]
        lines += _section("Topics", topics)
        lines += _section("Without a topic", listed([record for record in live if not record.tags]))
        lines += _section("Inbox: drafts to review", listed(self.drafts))
        lines += _section("Archive", listed([r for r in self.entries if r.deprecated or r.archived]))
        return note.page({"efm_page": "index"}, lines)


def _section(heading: str, items: list[str]) -> list[str]:
    return ["", f"## {heading}", "", *(f"- {item}" for item in items)] if items else []
