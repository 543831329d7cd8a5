"""Reading a provider's failure: what the server said, and whether asking again can help."""

from __future__ import annotations

import re
from contextlib import suppress

from efm.core.secrets import redact
from efm.core.text import one_line
from efm.providers import ProviderError
from efm.providers.consent import Access

_PASSING = frozenset({408, 429, 500, 502, 503, 504, 529})
# HTTP 429 also stands for spent credit and for a day's or month's quota. Only the reply's body tells which.
_SPENT = re.compile(
    r"insufficient_quota|billing_not_active|credit.balance|credits are depleted"
    r"|(spend|usage).limit|spending cap|PerDay"
)
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"([\d.]+)s"')  # Gemini's, in place of Retry-After


class Failure:
    """An exception of any of the SDKs."""

    def __init__(self, error: Exception) -> None:
        self._error = error
        status = getattr(error, "status_code", None) or getattr(error, "code", None)
        self._status = status if isinstance(status, int) else None
        # Ollama's error drops the response, but the HTTP error that it was raised from has it.
        self._response = getattr(error, "response", None) or getattr(error.__context__, "response", None)
        self._headers = getattr(self._response, "headers", {})
        self._body: str = getattr(self._response, "text", "")
        self._spent = self._status == 429 and bool(_SPENT.search(self._body))

    def pause(self, usual: float) -> float | None:
        """Seconds to wait before another attempt, or None if that would fail in the same way."""
        if self._status not in _PASSING or self._spent or self._headers.get("x-should-retry") == "false":
            return None
        asked = self._headers.get("retry-after") or next(iter(_RETRY_DELAY.findall(self._body)), "")
        return float(asked) if asked.replace(".", "", 1).isdecimal() else usual

    def describe(self, access: Access) -> str:
        """Follows the provider's name in a sentence."""
        said = self._message().replace(access.key, "[key]") if access.key else self._message()
        said = one_line(redact(said[:2000]), 300)
        kind = type(self._error).__name__
        if isinstance(self._error, ProviderError):
            return said
        if "Timeout" in kind:
            return "did not answer in time"
        if "Connect" in kind:
            return f"cannot be reached at {access.address}"
        if self._status is None:
            return f"sent a reply that cannot be read ({kind})"
        if self._spent:
            return f"has no credit or quota left (HTTP 429: {said})"
        known = {401: "refused the key", 403: "denied access", 429: "is rate-limiting requests"}
        return f"{known.get(self._status, 'failed')} (HTTP {self._status}: {said})"

    def _message(self) -> str:
        with suppress(AttributeError, LookupError, TypeError, ValueError):
            error = self._response.json()["error"]  # type: ignore[union-attr]
            return str(error["message"] if isinstance(error, dict) else error)
        return self._body or str(self._error)
