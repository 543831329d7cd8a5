"""What every embedder has in common: batching, checking replies, and normalising."""

from __future__ import annotations

from efm.providers import ProviderError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    import numpy as np
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]

# Sentences with nothing in common. How alike a model finds them is what "unrelated" means on its scale.
_STRANGERS = (
    "Rotate the signing certificate before it expires",
    "Simmer the lentils until they are soft",
    "The parser rejects a trailing comma",
    "Which glaciers retreated fastest last century?",
    "Buttons in the sidebar need a visible focus ring",
    "A violin has four strings tuned in fifths",
)


class Embedder:
    """Making one is cheap: nothing is loaded or contacted until a text is embedded."""

    name: str
    """The provider and the model, for people."""
    identity: str
    """Everything that decides what a vector means. Vectors of two identities are never compared."""
    batch_size: int
    remote = False

    def documents(self, texts: Sequence[str], deadline: float | None = None) -> Vectors:
        """One unit row for each text, in order. `deadline` is a `time.monotonic()`."""
        rows: list[Any] = []
        for start in range(0, len(texts), self.batch_size):
            batch = texts[start : start + self.batch_size]
            rows += self._counted(batch, query=False, deadline=deadline)
        return self._unit(rows)

    def query(self, text: str) -> Vectors:
        """A unit vector."""
        return self._unit(self._counted([text], query=True, deadline=None)).reshape(-1)

    def baseline(self, deadline: float | None = None) -> float:
        """The cosine of unrelated texts: near 0 for MiniLM, and above 0.5 for some other models."""
        rows = self.documents(_STRANGERS, deadline)
        pairs = len(rows) * (len(rows) - 1)
        return min(max((float((rows @ rows.T).sum()) - len(rows)) / pairs, 0.0), 0.9)

    def _embed(self, texts: Sequence[str], *, query: bool, deadline: float | None) -> Sequence[Any]:
        raise NotImplementedError

    def _counted(self, texts: Sequence[str], *, query: bool, deadline: float | None) -> Sequence[Any]:
        rows = self._embed(texts, query=query, deadline=deadline)
        if len(rows) != len(texts):
            raise ProviderError(f"{self.name} was sent {len(texts)} texts and returned {len(rows)} vectors")
        return rows

    def _unit(self, rows: Sequence[Any]) -> Vectors:
        import numpy as np

        try:
            vectors = np.array(rows, dtype=np.float32)
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        except (ValueError, TypeError):
            raise ProviderError(f"{self.name} returned vectors of different lengths, or no numbers") from None
        if vectors.ndim != 2 or not (np.isfinite(lengths).all() and lengths.all()):
            raise ProviderError(f"{self.name} returned an empty or invalid vector")
        vectors /= lengths
        return vectors
