"""Evolution, consolidation and reasoning."""

from __future__ import annotations

from efm.memory.base import Base

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Sequence

    from efm.analysis.consolidation import Consolidation
    from efm.analysis.evolution import Evolution
    from efm.analysis.reasoning import Reasoning
    from efm.search.query import Hit


class UpkeepMethods(Base):
    def evolve(self, entry_id: str | None = None, *, parts: Collection[str] | None = None) -> Evolution:
        """The memory's health, or one entry's, with suggestions. The log is left as it is.

        `parts` chooses among "confidence", "duplicates", "deprecations" and "orphans"; the default is all.
        """
        from efm.analysis import evolution

        return evolution.report(self._store, evolution.PARTS if parts is None else parts, entry_id)

    def consolidate(self, ids: Sequence[str] = (), *, apply: bool = False) -> Consolidation:
        """Propose one entry for each group of older duplicates, or only for the groups of these ids.

        `apply` saves the proposals and supersedes their originals.
        """
        from efm.analysis import consolidation

        store = self._store
        planned = consolidation.preview(store, ids)
        return consolidation.apply(store, planned) if apply else planned

    def reason(
        self, *, parts: Collection[str] | None = None, risks: str | None = None, llm: bool = True
    ) -> Reasoning:
        """What the entries say about each other. The log is left as it is.

        `parts` chooses among "contradictions", "correlations" and "syntheses"; the default is all, or none
        if `risks` describes a task. `llm=False` keeps to stage one even where a language model is enabled.
        """
        from efm.analysis import reasoning

        if parts is None:
            parts = reasoning.PARTS if risks is None else ()
        return reasoning.report(self._store, parts, risks, llm=llm)

    def annotate(self, hits: Iterable[Hit]) -> dict[str, list[str]]:
        """By id, the reasons to doubt each hit: a contradiction, changed evidence, supersession or age."""
        from efm.analysis import risks

        return risks.annotate(self._store, [hit.id for hit in hits])
