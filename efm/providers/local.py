"""The default embedder: a small ONNX model, run in this process."""

from __future__ import annotations

import os

from efm.providers import ProviderError, hub
from efm.providers.embedding import Embedder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from efm.schema.config import Config
    from efm.schema.sections.providers import LocalEmbedder as Settings

_MAX_TOKENS = 256  # MiniLM was trained on no more
_MAX_CHARACTERS = _MAX_TOKENS * 16
_MAX_THREADS = 4

_loaded: dict[str, _Model] = {}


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
        self._settings = settings
        self.name = settings.model or hub.DEFAULT_MODEL
        self._folder, self._weights, self._version = _locate(root, self.name, announce)
        self.identity = repr((self._version, settings.pooling, settings.document_prefix))

    def baseline(self, deadline: float | None = None) -> float:
        """The default model defines the scale on which thresholds are stated."""
        return 0.0 if self.name == hub.DEFAULT_MODEL else super().baseline(deadline)

    def _embed(self, texts: Sequence[str], *, query: bool, deadline: float | None) -> Sequence[Any]:
        prefix = self._settings.query_prefix if query else self._settings.document_prefix
        try:
            if self._version not in _loaded:
                _loaded[self._version] = _Model(self._folder, self._weights)
            model = _loaded[self._version]
            return _each(lambda text: model.embed(prefix + text, self._settings.pooling), texts)
        except Exception as error:  # onnxruntime and tokenizers raise classes with no narrower base
            cause = str(error).strip().partition("\n")[0][-160:]
            raise ProviderError(
                f"the model in {self._folder} cannot be run ({cause}); delete it, then run `efm sync`"
            ) from error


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
    if announce and not hub.cached(model):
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


class _Model:
    def __init__(self, folder: str, weights: str) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # official builds report to Microsoft unless told not to
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [spec.name for spec in self._session.get_inputs()]
        self._tokenizer = _tokenizer(os.path.join(folder, hub.TOKENIZER))

    def embed(self, text: str, pooling: str) -> Any:
        """One text a run. The model scales its integers by the whole input, so in a batch a vector would
        depend on its neighbours; and with no padding to compute, this is no slower."""
        import numpy as np

        clean = text[:_MAX_CHARACTERS].encode("utf-8", "replace").decode()  # no lone surrogates
        ids = np.array([self._tokenizer.encode(clean).ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        if output.ndim == 1:  # the model pools by itself
            return output
        return output[0] if pooling == "cls" else output.mean(axis=0)


def _tokenizer(path: str) -> Any:
    import tokenizers

    tokenizer: Any = tokenizers.Tokenizer.from_file(path)
    if not hasattr(tokenizer, "compile"):  # before tokenizers 1.0
        tokenizer.no_padding()
        tokenizer.enable_truncation(_MAX_TOKENS)
        return tokenizer
    tokenizer.padding = None
    tokenizer.truncation = tokenizers.Truncation(max_length=_MAX_TOKENS)
    return tokenizer.compile()
