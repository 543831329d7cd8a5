"""Finding entries by meaning."""

from __future__ import annotations

from efm.core.errors import StorageError
from efm.core.project import Project
from efm.index.reader import ARCHIVED, Index
from efm.providers import ProviderError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from efm.index.vectors import Space
    from efm.schema.config import Config

_FIRST_LOOK = 128
_MOST_PARAMETERS = 900  # older SQLite builds take 999


class Similarities:
    """How alike one text and every stored vector are.

    A similarity is the cosine under the default model. Other models' cosines are put on the same scale,
    where unrelated texts are near 0, so that one threshold serves all.
    """

    def __init__(self, space: Space, text: str, skipped: list[str]) -> None:
        self.model = space.embedder.name
        self.skipped = skipped  # why the embedders before this one did not answer
        query = space.embedder.query(text)
        if len(query) != space.file.dimensions:
            try:
                space.resize(len(query))
            except StorageError:
                pass  # a read-only store still answers by keyword
            raise ProviderError(f"{self.model} now gives vectors of another length; run `efm sync`")
        self._keys, cosines = space.file.cosines(query)
        baseline = space.baseline or 0.0
        self._scores = (cosines - baseline) / (1 - baseline)

    def nearest(self, index: Index, limit: int, last_state: int = ARCHIVED) -> dict[str, float]:
        """The most similar entries, by id, best first."""
        order = (-self._scores).argsort()
        found: dict[str, float] = {}
        start, size = 0, _FIRST_LOOK
        while len(found) < limit and start < len(order):  # many rows may be of text that no entry has now
            rows = order[start : start + size]
            keys = [key.decode("latin-1") for key in self._keys[rows].tolist()]
            scores = dict(zip(keys, self._scores[rows].tolist(), strict=True))
            found |= {name: scores[key] for name, key in index.with_text_keys(keys, last_state).items()}
            start, size = start + size, _MOST_PARAMETERS
        return dict(sorted(found.items(), key=lambda item: (-item[1], item[0]))[:limit])

    def of(self, text_keys: Iterable[str]) -> dict[str, float]:
        """By text key, for those that have a vector."""
        wanted = {key.encode() for key in text_keys}
        rows = [(row, key) for row, key in enumerate(self._keys.tolist()) if key in wanted]
        return {key.decode(): float(self._scores[row]) for row, key in rows}


def compare(project: Project, config: Config, text: str) -> Similarities:
    """With the first embedder that has vectors here and answers. Never downloads."""
    if not config.embedding.enabled:
        raise ProviderError("embeddings are off (embedding.enabled)")
    from efm.index.vectors import usable
    from efm.providers.chain import embedders

    chain, reasons = embedders(project, config)
    spaces = usable(project, chain)
    if chain and not spaces:
        reasons.append("no entry has a vector yet; `efm sync` makes them")
    elif spaces and spaces[0].embedder is not chain[0]:
        reasons.append(f"the vectors of {chain[0].name} are not complete; `efm sync` makes them")
    for space in spaces:
        try:
            return Similarities(space, text, reasons)
        except (ProviderError, OSError) as error:
            reasons.append(str(error))
    raise ProviderError("; ".join(reasons))


def similar(project: Project, config: Config, index: Index, text: str, limit: int) -> list[tuple[str, float]]:
    """The live and archived entries most like the text: id and similarity, best first."""
    return list(compare(project, config, text).nearest(index, limit).items())
