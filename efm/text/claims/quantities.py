"""Numbers in a rule, with their units and bounds, so that 15 minutes is 900 seconds and not 15 hours."""

from __future__ import annotations

import math
import re
from typing import Literal, NamedTuple

Bound = Literal["exact", "most", "least"]

_DAY = 86400
_SCALES: dict[str, dict[str, float]] = {
    "time": {
        "ns nanosecond": 1e-9,
        "µs microsecond": 1e-6,
        "ms msec millisecond": 1e-3,
        "s sec second": 1,
        "m min minute": 60,
        "h hr hour": 3600,
        "d day": _DAY,
        "week": 7 * _DAY,
        "month": 30 * _DAY,
        "y yr year": 365 * _DAY,
    },
    "size": {
        "b byte": 1,
        "kb kib kilobyte": 2**10,
        "mb mib megabyte": 2**20,
        "gb gib gigabyte": 2**30,
        "tb tib": 2**40,
    },
    "share": {"% percent": 1},
    "frequency": {"hz": 1, "khz": 1e3, "mhz": 1e6},
    "characters": {"char character column": 1},
    "tries": {"time attempt retry retries try tries": 1},
    "": {"k thousand": 1e3, "million": 1e6},
}
_UNITS = {
    spelling: (dimension, factor)
    for dimension, scale in _SCALES.items()
    for names, factor in scale.items()
    for name in names.split()
    for spelling in ((name, name + "s") if len(name) > 1 else (name,))
}
_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve"
_WORDS = {word: float(value) for value, word in enumerate(_COUNTING.split())}
_WORDS |= {"fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90}
_WORDS |= {"hundred": 100}
_IMPLIED = {
    "once": ("tries", 1),
    "twice": ("tries", 2),
    "hourly": ("time", 3600),
    "daily": ("time", _DAY),
    "weekly": ("time", 7 * _DAY),
    "monthly": ("time", 30 * _DAY),
    "quarterly": ("time", 90 * _DAY),
    "yearly": ("time", 365 * _DAY),
    "annually": ("time", 365 * _DAY),
}
WORDS = frozenset({*_WORDS, *_IMPLIED})
_NUMBER = re.compile(r"[$€£v]?(-?\d+(?:[,_]\d{3})*(?:\.\d+)*)([^\W\d]*|%)")


class Quantity(NamedTuple):
    """`value` is in the dimension's base unit, or is text for a version or a time of day."""

    dimension: str
    value: float | str
    bound: Bound = "exact"
    written: str = ""

    def excludes(self, other: Quantity) -> bool:
        """Whether the two cannot both be the rule for one thing. A floor under a ceiling can."""
        if self.value == other.value:
            return False
        if self.bound == other.bound or isinstance(self.value, str) or isinstance(other.value, str):
            return True
        if "exact" in (self.bound, other.bound):
            return True  # "the limit is 50" is written as an exact value as often as "at most 50"
        floor, ceiling = (self.value, other.value) if self.bound == "least" else (other.value, self.value)
        return floor > ceiling


def read(word: str, following: str) -> tuple[Quantity, bool] | None:
    """The quantity that starts at a lower-case word, and whether the following word is its unit."""
    if word in _IMPLIED:
        return Quantity(*_IMPLIED[word], written=word), False
    if word in _WORDS:
        value, unit = _WORDS[word], ""
    elif match := _NUMBER.fullmatch(word):
        digits, unit = match[1].replace(",", "").replace("_", ""), match[2]
        if digits.count(".") > 1 or len(digits) > 15 or re.fullmatch(r"\d+\.[1-9]0", digits):
            return Quantity("", digits, written=word), False  # as a version, 3.10 is not 3.1
        value = float(digits)
    else:
        return (Quantity("clock", word, written=word), False) if re.fullmatch(r"\d\d?:\d\d", word) else None
    spaced = not unit and following in _UNITS
    dimension, factor = _UNITS.get(following if spaced else unit, (unit, 1))
    scaled = value * factor
    rounded = round(scaled, 9 - int(math.log10(abs(scaled)))) if scaled and factor < 1 else scaled
    return Quantity(dimension, rounded, written=f"{word} {following}" if spaced else word), spaced
