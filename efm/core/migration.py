"""What EFM 4.0 stored or opened through its guesses at encodings: pins, logs and plans."""

from __future__ import annotations

from efm.core.errors import NotTextError
from efm.core.files import codec_of, decode, tidy
from efm.core.text import well_formed


def guessed_text(data: bytes) -> str:
    """The text that 4.0 saw in a file, and so computed its pins from."""
    try:
        return decode(data)
    except NotTextError:
        codec = codec_of(data)
        return tidy(data.decode("cp1252" if codec == "utf-8" else codec, "replace"))


def plan_in_utf_8(text: str) -> str:
    """EFM 3 wrote plans in Windows-1252 on Windows. Only stray bytes are read so, and the rest stays."""
    if well_formed(text) == text:
        return text
    return text.translate({0xDC00 + byte: guessed_text(bytes([byte])) for byte in range(128, 256)})


def converted_log(path: str, start: bytes) -> bytes | None:
    """A log that an editor saved as UTF-16 or with bare carriage returns, as UTF-8 lines. Else None."""
    if codec_of(start) == "utf-8" and (b"\n" in start or b"}\r{" not in start):
        return None
    with open(path, "rb") as file:
        return guessed_text(file.read()).encode()
