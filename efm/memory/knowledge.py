"""Following entries by their connections, and taking them elsewhere."""

from __future__ import annotations

import os

from efm.memory.base import Base

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.record import Json

_KEY_FACTS = 10


class KnowledgeMethods(Base):
    def graph(self, term: str) -> Json:
        """What a term connects to. It may be an id, a title, a tag, a cited file or a search.

        Has `matches`, `links`, `backlinks`, `related` and `second_degree`, each neighbour with the `path` to
        it and the `via` of each step; and `topic`, if the term is a tag.
        """
        from efm.capture.plans.harvest import open_notes
        from efm.search.graph import Graph, notes_on

        store = self._store
        graph = Graph(store.records(retired=True, all_scopes=True))
        tag, topic = term.strip().removeprefix("#").lower(), None
        members = graph.topics.get(tag) or graph.citing(store.project.relative(term) or "")
        if named := graph.names.resolve(term):
            ids = [named]
        else:
            ids = [found.id for found in members[: store.config.search.max_results] or store.search(term)]
        if tag in graph.topics:
            topic = {
                "name": tag,
                "entries": len(members),
                "key_facts": [{**graph.brief(r.id), "rule": r.rule} for r in members[:_KEY_FACTS]],
                "connected": [{"name": name, "entries": n} for name, n in graph.connected_topics(tag)],
                "open_notes": notes_on(tag, open_notes(store)),
            }
        return {"term": term, **graph.around([name for name in ids if name in graph.records]), "topic": topic}

    def export(self, folder: str | os.PathLike[str], *, all_scopes: bool = False) -> Json:
        """Write a Markdown vault. Returns the paths `written`, `removed`, and `skipped` as edited.

        Only the project's entries go into it, unless `all_scopes`.
        """
        from efm.capture.plans.harvest import open_notes
        from efm.drafts.pending import Drafts
        from efm.export.vault.export import export

        store = self._store
        records = store.records(retired=True, all_scopes=all_scopes)
        return export(folder, records, Drafts(store).pending(), open_notes(store))

    def report(self, path: str | os.PathLike[str] | None = None, *, all_scopes: bool = False) -> str:
        """Write one self-contained HTML page, by default in the git-ignored cache, and return its path."""
        from efm.core.errors import InvalidError
        from efm.core.files import write_atomic
        from efm.export.report.facts import gather
        from efm.export.report.page import render

        store = self._store
        path = os.path.abspath(path or os.path.join(store.project.make_cache(), "report.html"))
        if os.path.exists(path) and not (os.path.isfile(path) and path.lower().endswith((".html", ".htm"))):
            raise InvalidError(f"{path} exists and is not an HTML page. Name a file such as memory.html.")
        write_atomic(path, render(gather(store, all_scopes=all_scopes)))
        return path
