"""The local model's files: finding them without the network, and downloading them once."""

from __future__ import annotations

import os
import re

from efm.core.files import read_text
from efm.providers import ProviderError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_PROBE_SECONDS = 15


def is_hub_name(model: str) -> bool:
    return re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model) is not None


def weights_in(folder: str) -> str | None:
    """The ONNX file, if the folder holds a whole model."""
    if not os.path.isfile(os.path.join(folder, TOKENIZER)):
        return None
    return next(filter(os.path.isfile, (os.path.join(folder, *name.split("/")) for name in _WEIGHTS)), None)


def cached(model: str) -> str | None:
    """The model's folder in the Hugging Face cache. Importing its client would double a search's time."""
    repository = os.path.join(_cache(), "models--" + model.replace("/", "--"))
    try:
        revisions = sorted(os.listdir(os.path.join(repository, "snapshots")))
        if os.path.isfile(main := os.path.join(repository, "refs", "main")):
            revisions.insert(0, read_text(main, lossless=True).strip())
    except OSError:
        return None
    return next(filter(weights_in, (os.path.join(repository, "snapshots", name) for name in revisions)), None)


def download(model: str, announce: Callable[[str], None]) -> None:
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "on", "yes", "true"):
        raise ProviderError(f"{model} is not downloaded, and HF_HUB_OFFLINE is set")
    if model != DEFAULT_MODEL:
        from efm.providers.consent import may_download

        if not may_download(model):
            raise ProviderError(f"{model} is not downloaded; allow that with `efm consent local`")
    try:
        _download(model, announce)
    except ProviderError:
        raise
    except Exception as error:  # the client raises its HTTP library's classes, which differ by version
        cause = str(error).strip().partition("\n")[0][:160] or type(error).__name__
        raise ProviderError(f"{model} could not be downloaded ({cause}); `efm sync` tries again") from error


def _download(model: str, announce: Callable[[str], None]) -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub
    from huggingface_hub.errors import HfHubHTTPError

    token = False if model == DEFAULT_MODEL else None  # only a model of the user's choice can be private
    for name in _WEIGHTS:
        # Asked first because a download retries for minutes when offline, whatever timeout it is given.
        try:
            url = hub.hf_hub_url(model, name)
            size = hub.get_hf_file_metadata(url, token=token, timeout=_PROBE_SECONDS).size or 0
        except HfHubHTTPError as error:
            if error.response.status_code in (401, 403, 404):
                continue
            raise
        announce(f"Downloading the search model {model} ({size / 1e6:.0f} MB), once, into {_cache()}")
        for file in (TOKENIZER, name):
            hub.hf_hub_download(model, file, token=token, cache_dir=_cache())
        return
    raise ProviderError(f"the hub has no ONNX model named {model}; check embedding.providers.local.model")


def _cache() -> str:
    get = os.environ.get
    home = get("HF_HOME") or os.path.join(get("XDG_CACHE_HOME") or os.path.join("~", ".cache"), "huggingface")
    folder = get("HF_HUB_CACHE") or get("HUGGINGFACE_HUB_CACHE") or os.path.join(home, "hub")
    return os.path.expandvars(os.path.expanduser(folder))
