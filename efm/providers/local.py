"""The default embedder: a small ONNX model, run in this process."""

from __future__ import annotations

import os
from importlib.util import find_spec

from efm.providers import ProviderError, hub
from efm.providers.embedding import Embedder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from efm.providers.onnx import Model
    from efm.schema.config import Config
    from efm.schema.sections.providers import LocalEmbedder as Settings

_MAX_THREADS = 4

_loaded: dict[tuple[str, bool], Model] = {}


def fetch(config: Config, announce: Callable[[str], None], root: str = ".") -> bool:
    """Download the local model if the settings use it and it is missing. False if it is not ready."""
    settings = config.embedding
    if not settings.enabled or "local" not in (settings.provider, *settings.fallback):
        return False
    try:
        LocalEmbedder(root, settings.providers.local, announce)
    except ProviderError as error:
        announce(f"Search works by keyword for now: {error}.")
        return False
    return True


class LocalEmbedder(Embedder):
    batch_size = 64

    def __init__(self, root: str, settings: Settings, announce: Callable[[str], None] | None = None) -> None:
        _require_runtime()
        self._settings = settings
        self.name = settings.model or hub.DEFAULT_MODEL
        self._folder, self._weights, self._version = _locate(root, self.name, announce)
        self.identity = repr((self._version, settings.pooling, settings.document_prefix))

    def baseline(self, deadline: float | None = None) -> float:
        """The default model defines the scale on which thresholds are stated."""
        return 0.0 if self.name == hub.DEFAULT_MODEL else super().baseline(deadline)

    def _embed(self, texts: Sequence[str], *, query: bool, deadline: float | None) -> Sequence[Any]:
        try:
            from efm.providers.onnx import Model
        except ImportError as error:
            raise ProviderError(f"the local embedder cannot be loaded ({error}); reinstall EFM") from error
        prefix = self._settings.query_prefix if query else self._settings.document_prefix
        try:
            if (key := (self._weights + self._version, query)) not in _loaded:
                _loaded[key] = Model(self._weights, os.path.join(self._folder, hub.TOKENIZER), query=query)
            model = _loaded[key]
            return _each(lambda text: model.embed(prefix + text, self._settings.pooling), texts)
        except Exception as error:  # onnxruntime and tokenizers raise classes with no narrower base
            cause = str(error).strip().partition("\n")[0][-160:]
            raise ProviderError(
                f"the model in {self._folder} cannot be run ({cause}); delete it, then run `efm sync`"
            ) from error


def _require_runtime() -> None:
    """onnxruntime has no build for some systems and for each new Python. EFM runs there without it."""
    if not find_spec("onnxruntime"):
        raise ProviderError(
            "the local model needs onnxruntime, which is not installed; "
            "install EFM with its `local` extra if this system has a build (docs/providers.md lists them), "
            "or set embedding.provider"
        )


def _locate(root: str, model: str, announce: Callable[[str], None] | None) -> tuple[str, str, str]:
    """The model's folder, its ONNX file, and a name that changes when the model does."""
    if model.replace("\\", "/").startswith("//"):  # on Windows even a look at such a path contacts the host
        raise ProviderError(f"{model} is a network path; copy the model to a local folder")
    folder = os.path.join(root, os.path.expanduser(model))
    if model != hub.DEFAULT_MODEL and (os.path.isdir(folder) or not hub.is_hub_name(model)):
        if not (weights := hub.weights_in(folder)):
            raise ProviderError(
                f"{folder} lacks tokenizer.json or model.onnx (embedding.providers.local.model)"
            )
        stat = os.stat(weights)
        return folder, weights, f"{model} {stat.st_size} {stat.st_mtime_ns}"
    if announce and not hub.is_downloaded(model):
        hub.download(model, announce)
    if (snapshot := hub.cached(model)) and (weights := hub.weights_in(snapshot)):
        return snapshot, weights, f"{model} {os.path.relpath(weights, os.path.dirname(snapshot))}"
    raise ProviderError(f"{model} is not downloaded yet; `efm sync` fetches it")


def _each(work: Callable[[str], Any], texts: Sequence[str]) -> list[Any]:
    threads = min(len(texts), os.cpu_count() or 1, _MAX_THREADS)
    if threads < 2:
        return [work(text) for text in texts]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, texts))
