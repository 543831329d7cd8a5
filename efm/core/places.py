"""Where in a project an entry applies."""

from __future__ import annotations

from efm.core import globs
from efm.core.record import Record
from efm.core.sources import tidy_path
from efm.core.text import well_formed

_FILE_NAME = r"[\w.@\[\]/-]*[\w\]]\.[A-Za-z]\w{0,9}(?![\w/(]|\.\w)"


def named_files(text: str) -> list[str]:
    """Words that look like a file's name or path. Whether such a file exists is the caller's question."""
    if "." not in text.replace(". ", " ").replace(".\n", " "):  # most texts, quickly
        return []
    dotted = [word for word in text.split() if "." in word[1:-1] and len(word) < 300 and "://" not in word]
    if not dotted:
        return []
    import re  # not before it is needed: hooks come this way

    return list(dict.fromkeys(tidy_path(name) for word in dotted for name in re.findall(_FILE_NAME, word)))


def _named_folders(text: str) -> list[str]:
    """Those spelled with a closing slash. A top folder, such as `src/`, is too wide to say anything."""
    if "/" not in text:
        return []
    words = (word.lstrip("(`'\"").rstrip(".,;:)`'\"*") for word in text.split() if word.count("/") > 1)
    folders = (tidy_path(word)[:-1] for word in words if word.endswith("/") and "://" not in word)
    return [folder for folder in folders if "/" in folder and globs.is_literal(folder)]


def places(record: Record) -> dict[str, str]:
    """Each with its reason: "stated" for an expanded pattern (see `globs`), "cited" or "named" for a path."""
    if record.paths:
        return {option: "stated" for pattern in record.paths for option in globs.expand(pattern)}
    return implied_places(record, record.cited_files())


def implied_places(record: Record, cited: list[str]) -> dict[str, str]:
    """What it cites or names, whatever its `paths` say."""
    if record.elsewhere:
        return {}
    text, resolved = record.text, record.meta.get("named_files")
    named = [
        *named_files(text),
        *_named_folders(text),
        *(map(str, resolved) if isinstance(resolved, list) else []),
    ]
    found = dict.fromkeys(named, "named")
    found.update((well_formed(path).rstrip("/"), "cited") for path in cited)
    return {"**" if path == "." else path: reason for path, reason in found.items() if _is_inside(path)}


def prefix_of(place: str, reason: str) -> str:
    """What the index finds a place by. In a cited path, a brace or a `*` is only part of a name."""
    return place if reason in ("cited", "within") and place != "**" else globs.fixed_prefix(place)


def applies(record: Record, path: str) -> bool:
    return any(globs.matches(pattern, path) for pattern in places(record))


def _is_inside(path: str) -> bool:
    return bool(path) and not path.startswith(("/", "../", ".memory/working/")) and path[1:3] != ":/"
