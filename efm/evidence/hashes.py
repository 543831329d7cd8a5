"""The hashes that pins are made of. They are part of the stored format."""

from __future__ import annotations

import hashlib
import os
from zlib import crc32

from efm.core.files import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from efm.evidence.syntax.tokens import Tokens

# Without `A`, `-`, `_` and `.`, a run of these is not mistaken for a credential by a secret scanner.
_ALPHABET = "0123456789abcdefghijklmnopqrstuvwxyzBCDEFGHIJKLMNOPQRSTUVWXYZ+*~"
_WORD_BYTES = bytes(b if b > 127 or chr(b).isalnum() or b == ord("_") else ord(" ") for b in range(256))
_FULLY_HASHED = 64 * 2**20
_SAMPLE = 2**20
_WORD_WIDTH = 3
WORD_MASK = 2 ** (6 * _WORD_WIDTH) - 1


def short(text: str | bytes, width: int) -> str:
    """Six bits a character, up to five characters."""
    value = crc32(text if isinstance(text, bytes) else text.encode("utf-8", "replace"))
    return "".join([_ALPHABET[value >> shift & 63] for shift in range(0, 6 * width, 6)])


def trace(texts: list[str]) -> str:
    """One character a token: enough to search and align by, too little to read the text back."""
    marks = {text: _ALPHABET[crc32(encode(text)) & 63] for text in set(texts)}
    return "".join(map(marks.__getitem__, texts))


def digest(tokens: Tokens, start: int, stop: int) -> str:
    """Decides whether a slice of tokens is the one that was pinned."""
    nesting = tokens.nesting(start, stop) if stop > start else []
    text = "\n".join([*tokens.texts[start:stop], *(f"{at} {step}" for at, step in nesting)])
    return hashlib.sha256(encode(text)).hexdigest()[:12]


def chunks(marks: str, size: int) -> list[tuple[int, str]]:
    """Cut a trace about every `size` tokens, at places set by its content, so that an edit alters one chunk.

    Gives each chunk's end and hash.
    """
    data = marks.encode()
    ends = [end for end in range(4, len(data)) if crc32(data[end - 4 : end]) % size == 0] + [len(data)]
    return [(end, short(data[start:end], 2)) for start, end in zip([0, *ends], ends, strict=False)]


def words(text: str) -> set[bytes]:
    """Far quicker than tokens, for choosing which files to look in."""
    return set(encode(text).translate(_WORD_BYTES).split())


def sample(items: Iterable[bytes], count: int) -> str:
    """Hashes of the longest few, which tend to be the rarest."""
    return "".join(short(item, _WORD_WIDTH) for item in sorted(items, key=lambda w: (-len(w), w))[:count])


def folder_sample(names: Iterable[str]) -> str:
    return sample([os.fsencode(name) for name in names if not name.startswith((".", "__"))], 16)


def values(sampled: str) -> list[int]:
    """The hashes in a sample, as the low bits of each item's CRC-32."""
    groups = (sampled[at : at + _WORD_WIDTH] for at in range(0, len(sampled), _WORD_WIDTH))
    return [sum(_ALPHABET.find(mark) << 6 * at for at, mark in enumerate(group)) for group in groups]


def blob_id(text: str, object_format: str) -> str:
    """The start of the name that git gives this text."""
    data = encode(text)
    blob = b"blob %d\0%b" % (len(data), data)
    return hashlib.new(object_format, blob, usedforsecurity=False).hexdigest()[:12]


def file_digest(path: str) -> str:
    """Of a file's bytes; past 64 MB, of its size and 64 evenly spread megabytes."""
    size = os.path.getsize(path)
    state = hashlib.sha256(b"%d" % size)
    with open(path, "rb") as file:
        for offset in range(0, size, _SAMPLE if size <= _FULLY_HASHED else (size - _SAMPLE) // 63):
            file.seek(offset)
            state.update(file.read(_SAMPLE))
    return state.hexdigest()[:12]
