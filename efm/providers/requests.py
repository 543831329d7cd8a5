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
from efm.core.text import well_formed
from efm.providers import ProviderError
from efm.providers.consent import Access
from efm.providers.failures import Failure
from efm.providers.services import SERVICES

T = TypeVar("T")

_ATTEMPTS = 3
_FIRST_PAUSE = 0.25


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
            failure = Failure(error)
            pause = failure.pause(_FIRST_PAUSE * 4.0 ** (attempt - 1))
            if pause is None or attempt >= _ATTEMPTS or time.monotonic() + pause >= end:
                raise ProviderError(f"{name} {failure.describe(access)}") from None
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
