"""Timestamps: written one way, read in the many ways that people type them."""

from __future__ import annotations

import re
from datetime import UTC, datetime

_NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%Y", "%a %d %b %Y")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S %z", " %H:%M:%S%z", " %I:%M %p", " %I:%M:%S %p")


def now() -> datetime:
    return datetime.now(UTC)


def stamp(moment: datetime | None = None, *, precise: bool = False) -> str:
    """`2026-03-04T09:15:00Z`, for now unless a moment is given."""
    text = (moment or now()).astimezone(UTC).isoformat(timespec="microseconds" if precise else "seconds")
    return text.replace("+00:00", "Z")


def parse(value: str | float) -> datetime:
    """A moment in UTC, which is also what a time without a zone means. ValueError names the trouble."""
    try:
        if isinstance(value, str):
            moment = _parse_text(value.strip())
        else:  # seconds since 1970, or milliseconds
            moment = datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (OverflowError, OSError):
        raise ValueError(f"{value!r} is out of range; write it like 2026-03-04T09:15:00Z") from None


def parse_or_none(value: str | None) -> datetime | None:
    try:
        return parse(value) if value else None
    except ValueError:
        return None


def _parse_text(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        tidy = re.sub(r"\s*(UTC|GMT|Z)$", "+00:00", text[:64].upper())
    if numbers := re.fullmatch(r"(\d{1,4})[-/.](\d\d?)[-/.](\d{1,4})(?:[T ,]+(.*))?", tidy):
        first, second, third = (int(number) for number in numbers.groups()[:3])
        if len(numbers[1]) == 4:
            year, month, day = first, second, third
        elif len(numbers[3]) == 4 and (first == second or max(first, second) > 12):
            year, month, day = third, min(first, second), max(first, second)
        else:
            raise ValueError(f"{text!r} is ambiguous (day or month first?); write it like 2026-03-04")
        tidy = f"{year:04}-{month:02}-{day:02} {numbers[4] or ''}".strip()
        try:
            return datetime.fromisoformat(tidy)
        except ValueError:
            pass
    tidy = " ".join(tidy.replace(",", " ").split())
    for date in ("%Y-%m-%d", *_NAMED_MONTHS):
        for clock in _CLOCKS:
            try:
                return datetime.strptime(tidy, date + clock)
            except ValueError:
                pass
    raise ValueError(f"{text[:64]!r} is not a date; write it like 2026-03-04T09:15:00Z")
