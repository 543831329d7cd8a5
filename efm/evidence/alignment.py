"""How alike two traces are, and where in a long one a short one fits best."""

from __future__ import annotations

from collections import Counter

from efm.evidence.pin_format import HEAD, TAIL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.evidence.pin_format import Pin

Span = tuple[int, int]
"""A slice of a file's tokens."""

_SHORT = 12  # tokens; in a trace below this, one edit would break most runs of three
_COMMON = 30  # a run that occurs more often says nothing about the place
_BAND = 16


def similarity(pin: Pin, marks: str) -> float:
    """From 0 to 1: the share of short runs of tokens that the pinned text and this trace have in common."""
    length = _run_length(pin.trace)
    old, new = _runs(pin.trace, length), _runs(marks, length)
    if not old or not new:
        return 0
    shared = (old & new).total() * pin.size / len(pin.trace)  # a long pin is judged by its ends
    return min(1, 2 * shared / (pin.size + len(marks) - 2 * (length - 1)))


def shared_start(one: str, other: str) -> int:
    """How many characters two texts have in common before they first differ."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


def seek(pin: Pin, trace: str, within: Span) -> Span | None:
    """The stretch that is most like the pinned text, however little that may be."""
    if pin.size == len(pin.trace):
        return _fit(pin.trace, trace, within)
    head = _fit(pin.trace[:HEAD], trace, within)
    tail = _fit(pin.trace[-TAIL:], trace, (head[1], within[1]) if head else within)
    if head and tail and tail[1] - head[0] <= 2 * pin.size:
        return head[0], tail[1]
    if head:
        return head[0], min(head[0] + pin.size, within[1])
    return (max(tail[1] - pin.size, within[0]), tail[1]) if tail else None


def _fit(marks: str, trace: str, within: Span) -> Span | None:
    from difflib import SequenceMatcher

    offset = _likeliest_offset(marks, trace, within)
    if offset is None:
        return None
    slack = len(marks) // 2 + 4
    low, high = max(offset - slack, within[0]), min(offset + len(marks) + slack, within[1])
    blocks = SequenceMatcher(None, marks, trace[low:high], autojunk=False).get_matching_blocks()
    solid = [block for block in blocks if block.size >= _run_length(marks)]
    # A short run far from the rest is chance: drop it from either end.
    while len(solid) > 1 and solid[1].b - solid[0].b > solid[1].a - solid[0].a + 2 * solid[0].size:
        del solid[0]
    while len(solid) > 1 and solid[-1].b - solid[-2].b > solid[-1].a - solid[-2].a + 2 * solid[-1].size:
        del solid[-1]
    return (low + solid[0].b, low + solid[-1].b + solid[-1].size) if solid else None


def _likeliest_offset(marks: str, trace: str, within: Span) -> int | None:
    """Each run of the short trace votes for the offsets at which it occurs, and rare runs weigh most."""
    length, votes, bands = _run_length(marks) + 1, dict[int, float](), dict[int, float]()
    for at in range(len(marks) - length + 1):
        run, places = marks[at : at + length], list[int]()
        place = trace.find(run, *within)
        while place >= 0 and len(places) <= _COMMON:
            places.append(place)
            place = trace.find(run, place + 1, within[1])
        for place in places if len(places) <= _COMMON else ():
            votes[place - at] = votes.get(place - at, 0) + 1 / len(places)
    for offset, weight in votes.items():
        for band in range(offset // _BAND - 1, offset // _BAND + 2):
            bands[band] = bands.get(band, 0) + weight
    return max(votes, key=lambda offset: bands[offset // _BAND] + votes[offset], default=None)


def _run_length(marks: str) -> int:
    return 1 if len(marks) < _SHORT else 3


def _runs(marks: str, length: int) -> Counter[str]:
    return Counter(marks[at : at + length] for at in range(len(marks) - length + 1))
