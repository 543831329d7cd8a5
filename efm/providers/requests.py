"""One request to a remote provider: screened, retried, bounded in time, and failing in one way."""

from __future__ import annotations

import importlib
import threading
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue
from types import ModuleType
from typing import TypeVar

from efm.core.secrets import redact, strip_private
from efm.core.text import one_line, well_formed
from efm.providers import ProviderError
from efm.providers.consent import Access
from efm.providers.services import SERVICES

T = TypeVar("T")

_ATTEMPTS = 3
_FIRST_PAUSE = 0.25
_PASSING = frozenset({408, 429, 500, 502, 503, 504, 529})


def screen(text: str) -> str:
    """The text as it may leave the machine."""
    return well_formed(redact(strip_private(text)))


def adapter(provider: str) -> ModuleType:
    """The module that speaks to this provider's SDK."""
    try:
        return importlib.import_module(f"efm.providers.adapters.{provider}")
    except ImportError as error:
        raise ProviderError(
            f"{provider} needs the {SERVICES[provider].package} package; install EFM's `{provider}` extra"
        ) from error


def send(name: str, access: Access, request: Callable[[], T], seconds: float, deadline: float | None) -> T:
    """Call `request`, again after a passing failure, for at most `seconds` or until `deadline`.

    The SDKs' own retries are off, because they obey a Retry-After of any length, outside their timeouts.
    """
    end = time.monotonic() + seconds
    end = end if deadline is None else min(end, deadline)
    attempt = 0
    while True:
        attempt += 1
        try:
            return _within(end - time.monotonic(), request)
        except Exception as error:  # four SDKs over two HTTP libraries share no base class
            pause = _pause(error, attempt)
            if pause is None or time.monotonic() + pause >= end:
                raise ProviderError(f"{name} {_describe(error, access)}") from None
            time.sleep(pause)


def _within(seconds: float, request: Callable[[], T]) -> T:
    """An HTTP timeout counts from the last byte received, so only a second thread can keep a deadline."""
    if seconds <= 0:
        raise TimeoutError
    outcome: SimpleQueue[tuple[T] | Exception] = SimpleQueue()

    def run() -> None:
        try:
            outcome.put((request(),))
        except Exception as error:  # raised again by the waiting thread
            outcome.put(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        result = outcome.get(timeout=seconds)
    except Empty:
        raise TimeoutError from None
    if isinstance(result, Exception):
        raise result
    return result[0]


def _status(error: Exception) -> int | None:
    status = getattr(error, "status_code", None) or getattr(error, "code", None)
    return status if isinstance(status, int) else None


def _pause(error: Exception, attempt: int) -> float | None:
    """Seconds to wait before another attempt, or None if there should be none."""
    if attempt >= _ATTEMPTS or _status(error) not in _PASSING:
        return None
    # Ollama's error drops the response, but the HTTP error that it was raised from has it.
    response = getattr(error, "response", None) or getattr(error.__context__, "response", None)
    asked = str(getattr(response, "headers", {}).get("retry-after", ""))
    return float(asked) if asked.replace(".", "", 1).isdecimal() else _FIRST_PAUSE * 4.0 ** (attempt - 1)


def _describe(error: Exception, access: Access) -> str:
    kind = type(error).__name__
    said = str(error).replace(access.key, "[key]") if access.key else str(error)
    said = one_line(redact(said[:2000]), 160)
    if isinstance(error, ProviderError):
        return said
    if "Timeout" in kind:
        return "did not answer in time"
    if "Connect" in kind:
        return f"cannot be reached at {access.address}"
    if (status := _status(error)) is None:
        return f"sent a reply that cannot be read ({kind})"
    if status in (401, 403):
        return f"refused the key (HTTP {status})"
    if status == 429:
        return "is rate-limiting requests (HTTP 429); try again later"
    return f"failed with HTTP {status} ({said})"
