"""One line of the log: a whole version of an entry, known by the hash of its canonical JSON."""

from __future__ import annotations

import json
from hashlib import sha256

from efm.core import limits
from efm.core.files import decode
from efm.core.tolerant import normalise

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.record import Json

# The canonical form is a stored format: hashes in users' logs depend on this order staying as it is.
# A field added since, such as `situations`, is sorted among the unknown ones, as older versions sort it.
_ORDER = (
    *("id", "type", "classification", "severity", "title", "content", "rule", "implication", "verify"),
    *("source", "tags", "paths", "triggers", "guard", "links", "created_at", "last_verified", "deprecated"),
)
_HASH_LENGTH = 12
_SEAL = b',"version":"'
_SEAL_LENGTH = len(_SEAL) + _HASH_LENGTH + len(b'"}}')
_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode
_sorted = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False, sort_keys=True).encode


class Version:
    """A parsed line. ValueError says why a line is damaged.

    A line that EFM wrote ends with its own hash, in `_meta.version`, and is `sealed`. Any other line was
    typed, edited or written by EFM 3.2; if it was edited from a sealed one, `claims` is that one's hash.
    A tombstone counts as sealed: it stands for the deprecated version whose hash it claims.
    """

    __slots__ = ("ancestors", "claims", "data", "hash", "id", "meta", "notes", "purged", "raw", "sealed")

    def __init__(self, raw: bytes) -> None:
        self.raw = raw
        self.notes: list[str] = []
        parsed = _parse(raw)
        intact = _intact_seal(raw)
        self.data: Json = parsed if intact else normalise(parsed, self.notes)
        self.id: str = self.data.get("id") or ""
        if not self.id:
            raise ValueError("the object has no id")
        self.meta: Json = self.data.get("_meta") or {}
        claims = self.meta.get("version")
        self.claims = claims if isinstance(claims, str) else None
        self.hash = self.claims if self.claims and (intact or self.tombstone) else _hash(canonical(parsed))
        self.sealed = self.hash == self.claims
        self.ancestors = _hashes(self.meta.get("ancestors"))
        self.purged = _hashes(self.meta.get("purged"))

    @property
    def tombstone(self) -> bool:
        return self.meta.get("tombstone") is True

    @property
    def time(self) -> str | None:
        """When this version was made. A first version dates from its entry's `created_at`."""
        updated = self.meta.get("updated_at")
        if isinstance(updated, str) and (self.ancestors or not self.sealed):
            return updated
        return self.data.get("created_at")


def canonical(data: Json) -> bytes:
    """Compact JSON without the seal: known fields in their order, then other keys sorted, then `_meta`."""
    known = {key: data[key] for key in _ORDER if key in data}
    if known.get("guard"):
        known["guard"] = json.loads(_sorted(known["guard"]))
    text = _compact(known)[:-1]
    if len(data) > len(known) + ("_meta" in data):
        text += "," + _sorted({key: data[key] for key in data.keys() - known.keys() - {"_meta"}})[1:-1]
    meta = dict(data.get("_meta") or {})
    meta.pop("version", None)
    return f'{text},"_meta":{_sorted(meta)}}}'.encode()


def seal(data: Json) -> bytes:
    """The line for a normalised version whose `_meta` is not empty."""
    body = canonical(data)
    return body[:-2] + _SEAL + _hash(body).encode() + b'"}}'


def superseded_times(lines: list[bytes]) -> list[str] | None:
    """In the commonest history, the last line is live and descends from the others, and all are as EFM wrote
    them. Then this gives the times of the others, without parsing anything; for any other history, None."""
    *earlier, last = lines
    if b'"deprecated":true' in last or not _intact_seal(last):
        return None
    ancestors = last.rpartition(b'"ancestors":[')[2].partition(b"]")[0]
    if not all((name := _intact_seal(raw)) and name in ancestors for raw in earlier):
        return None
    return [
        text_after(raw, b'"created_at":' if b'"ancestors":[]' in raw else b'"updated_at":') for raw in earlier
    ]


def text_after(raw: bytes, key: bytes) -> str:
    """The timestamp that follows a key, read without parsing the line; "" if there is none."""
    at = raw.find(key)
    value = raw[at + len(key) : at + len(key) + 22].lstrip() if at >= 0 else b""
    return decode(value[1:20], lossless=True) if value.startswith(b'"') else ""


def plain_line(data: Json) -> bytes:
    return _compact(data).encode()


def _intact_seal(raw: bytes) -> bytes | None:
    """The hash at the end of a line, if it is the hash of the rest, byte for byte."""
    if not raw[-_SEAL_LENGTH:].startswith(_SEAL):
        return None
    name = _hash(raw[:-_SEAL_LENGTH] + b"}}").encode()
    return name if raw.endswith(name + b'"}}') else None


def _hash(data: bytes) -> str:
    return sha256(data).hexdigest()[:_HASH_LENGTH]


def _hashes(value: object) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def _parse(raw: bytes) -> Json:
    if len(raw) > limits.LINE_BYTES:
        raise ValueError(f"the line is longer than the limit of {limits.LINE_BYTES:,} bytes")
    try:
        parsed = limits.parse_json(raw.decode())
    except UnicodeDecodeError:
        raise ValueError("not valid UTF-8") from None
    except json.JSONDecodeError as error:
        if raw.startswith((b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||")):
            raise ValueError("a merge conflict marker") from None
        raise ValueError(
            f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
        ) from None
    if not isinstance(parsed, dict):
        raise ValueError("not a JSON object")
    return parsed
