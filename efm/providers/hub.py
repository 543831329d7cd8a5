"""The local model's files: finding them without the network, and downloading them once."""

from __future__ import annotations

import os
import re

from efm.core.files import read_text
from efm.core.text import one_line
from efm.providers import ProviderError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"  # thresholds were measured on this commit
TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_PROBE_SECONDS = 15
_SETTING = "embedding.providers.local.model"
# How ONNX stores the name of a file that holds a tensor: the key "location", then the name's length.
_LOCATION = rb"\n\x08location\x12([\x01-\x7f])"


def is_hub_name(model: str) -> bool:
    return re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model) is not None


def weights_in(folder: str) -> str | None:
    """The ONNX file, if the folder holds a whole model."""
    if not os.path.isfile(os.path.join(folder, TOKENIZER)):
        return None
    return next(filter(os.path.isfile, (os.path.join(folder, *name.split("/")) for name in _WEIGHTS)), None)


def missing_parts(weights: str) -> list[str]:
    """The files, such as `model.onnx_data`, that this ONNX file expects beside it and that are not there."""
    import mmap

    if not os.path.getsize(weights):
        return []
    with open(weights, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as graph:
        named = {graph[found.end() : found.end() + found[1][0]] for found in re.finditer(_LOCATION, graph)}
    parts = sorted(name.decode() for name in named if re.fullmatch(rb"\w[\w.-]*", name))
    return [part for part in parts if not os.path.isfile(os.path.join(os.path.dirname(weights), part))]


def is_downloaded(model: str) -> bool:
    weights = weights_in(folder) if (folder := cached(model)) else None
    return weights is not None and (model == DEFAULT_MODEL or not missing_parts(weights))


def cached(model: str) -> str | None:
    """The model's folder in the Hugging Face cache. Importing its client would double a search's time."""
    repository = os.path.join(_cache(), "models--" + model.replace("/", "--"))
    try:
        revisions = sorted(os.listdir(os.path.join(repository, "snapshots")))
        if os.path.isfile(main := os.path.join(repository, "refs", "main")):
            revisions.insert(0, read_text(main, lossless=True).strip())
    except OSError:
        return None
    if model == DEFAULT_MODEL:  # the others still serve: EFM 4.0 fetched whatever `main` was
        revisions.insert(0, DEFAULT_REVISION)
    return next(filter(weights_in, (os.path.join(repository, "snapshots", name) for name in revisions)), None)


def download(model: str, announce: Callable[[str], None]) -> None:
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "on", "yes", "true"):
        raise ProviderError(f"{model} is not downloaded, and HF_HUB_OFFLINE is set")
    if model != DEFAULT_MODEL:
        from efm.providers.consent import may_download

        if not may_download(model):
            raise ProviderError(f"{model} is not downloaded; allow that with `efm consent local`")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        _download(model, announce)
    except ProviderError:
        raise
    except Exception as error:  # the client raises its HTTP library's classes, which differ by version
        raise ProviderError(_describe(model, error)) from error


def _download(model: str, announce: Callable[[str], None]) -> None:
    import huggingface_hub as hub
    from huggingface_hub.errors import HfHubHTTPError

    token = False if model == DEFAULT_MODEL else None  # only a model of the user's choice can be private
    revision = DEFAULT_REVISION if model == DEFAULT_MODEL else None

    def megabytes(file: str) -> str:
        # Asked first because a download retries for minutes when offline, whatever timeout it is given.
        url = hub.hf_hub_url(model, file, revision=revision)
        return (
            f"{(hub.get_hf_file_metadata(url, token=token, timeout=_PROBE_SECONDS).size or 0) / 1e6:.0f} MB"
        )

    def fetch(file: str) -> str:
        return hub.hf_hub_download(model, file, revision=revision, token=token, cache_dir=_cache())

    for name in _WEIGHTS:
        try:
            size = megabytes(name)
        except HfHubHTTPError as error:
            if error.response.status_code == 404:
                continue
            raise
        announce(f"Downloading the search model {model} ({size}), once, into {_cache()}")
        for part in missing_parts(fetch(name)):
            file = name.removesuffix(os.path.basename(name)) + part
            announce(f"Downloading its weights, {part} ({megabytes(file)})")
            fetch(file)
        fetch(TOKENIZER)  # last, so that a download that was cut short is not taken for a model
        return
    where = f"{model} at {revision[:7]}; check HF_ENDPOINT" if revision else f"{model}; check {_SETTING}"
    raise ProviderError(f"the hub has no ONNX model named {where}")


def _describe(model: str, error: Exception) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    said = getattr(error, "server_message", None) or str(error).strip().partition("\n")[0]
    cause = one_line(said, 300) or type(error).__name__
    if status not in (401, 403):
        return f"{model} could not be downloaded ({cause}); `efm sync` tries again"
    reason = f": {cause}" if getattr(error, "server_message", None) else ""
    # To someone who is not logged in, the hub answers 401 for a name that does not exist, too.
    step = "check any proxy" if model == DEFAULT_MODEL else f"check {_SETTING}, HF_TOKEN and any proxy"
    return f"the hub denied access to {model} (HTTP {status}{reason}); {step}"


def _cache() -> str:
    get = os.environ.get
    home = get("HF_HOME") or os.path.join(get("XDG_CACHE_HOME") or os.path.join("~", ".cache"), "huggingface")
    folder = get("HF_HUB_CACHE") or get("HUGGINGFACE_HUB_CACHE") or os.path.join(home, "hub")
    return os.path.expandvars(os.path.expanduser(folder))
