"""Reading a vault, an exported one or anyone's, as entries."""

from __future__ import annotations

import json
import posixpath
import re
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

import yaml

from efm.capture.documents.genres import STRUCTURED, genre
from efm.capture.documents.scan import Found, import_file
from efm.core import files, limits, links
from efm.core.errors import InvalidError
from efm.core.record import SEVERITIES, TYPES
from efm.core.text import one_line
from efm.drafts.pending import Drafts
from efm.evidence.pins import Pinner
from efm.export.vault import note
from efm.export.vault.folder import notes_in
from efm.export.vault.names import folded
from efm.store import Store
from efm.store.intake import make_id
from efm.text import markdown
from efm.text.outline import Block, Heading

if TYPE_CHECKING:
    from efm.core.record import Json

_TAG = re.compile(r"(?<!\S)#([^\W\d][\w/-]*)")
_MARKDOWN_LINK = re.compile(r"\]\(<?([^()<>:#\n]+\.md)(?:#[^()\n]*)?>?\)", re.IGNORECASE)
_BULLETS, _BULLET_LENGTH = 6, 2000


def import_vault(store: Store, folder: str, *, dry_run: bool) -> Found:
    vault = Path(folder).resolve()
    paths = list(notes_in(vault))
    if len(paths) > limits.BATCH_ENTRIES:
        raise InvalidError(
            f"{vault} has more notes than the limit of {limits.BATCH_ENTRIES:,}. Import a part."
        )
    documents = _documents(store, vault, paths)
    entries, notices = _read_vault(store, vault, [path for path in paths if path not in documents])
    drafts = Drafts(store).propose(entries, by="vault", request=f"import {vault.name}", dry_run=dry_run)
    for path in documents.values():
        try:
            drafts += import_file(store, path, dry_run=dry_run).drafts
        except InvalidError as error:
            notices.append(str(error))
    return Found(drafts, notices)


def _documents(store: Store, vault: Path, paths: list[Path]) -> dict[Path, str]:
    """The project's decision records, incident reports and instructions, if nothing shows this to be a vault.

    They have parts and a status, which reading each as one note would lose.
    """
    inside = {path: store.project.relative(str(path)) for path in paths}
    found = {path: name for path, name in inside.items() if name and genre(name) in STRUCTURED}
    is_vault = found and ((vault / ".obsidian").is_dir() or any(map(_is_note, paths)))
    return {} if is_vault else found


def _is_note(path: Path) -> bool:
    try:
        text = files.read_text(path, lossless=True) if path.stat().st_size <= limits.LINE_BYTES else ""
    except OSError:
        return False
    return "\nefm_" in text[:100] or bool(links.wiki_links(text))


def _read_vault(store: Store, vault: Path, paths: list[Path]) -> tuple[list[Json], list[str]]:
    """The entries, and a notice for each note that gave none or lost a source."""
    pinner, notices, plain = Pinner(store.project), [], []
    entries: dict[str, Json] = {}
    for path in paths:
        name = path.relative_to(vault).as_posix()
        # Nothing outside the project is read as evidence, so a note out there is cited by its address.
        source = (
            store.project.relative(str(path))
            or f"obsidian://open?vault={quote(vault.name)}&file={quote(name)}"
        )
        try:
            properties, body, problem = _read(path)
            notices += [f"{name}: its front matter was ignored: {problem}"] if problem else []
            if "efm_id" in properties:
                entries[name] = note.entry_of(properties, body)
                notices += [f"{name}: {notice}" for notice in _keep_sources(pinner, entries[name], source)]
            elif "efm_page" not in properties:
                entries[name] = _entry(path.stem, properties, body, source)
                plain.append(name)
        except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
            notices.append(f"{name} was left out: {one_line(str(error), 200)}")
    _link(entries, plain)
    return list(entries.values()), notices


def _read(path: Path) -> tuple[Json, str, str | None]:
    """The properties, the body, and what is wrong with the front matter, if anything."""
    if path.stat().st_size > limits.LINE_BYTES:
        raise ValueError(f"it is past the limit of {limits.LINE_BYTES:,} bytes")
    text = files.read_text(path)
    if not (found := markdown.FRONT_MATTER.match(text)):
        return {}, text, None
    body = text[found.end() :]
    try:
        loaded = _load(found[1]) or {}
    except (yaml.MarkedYAMLError, ValueError) as error:
        if found[1].startswith("efm_"):  # an exported note is not whole without it
            raise
        return {}, body, one_line(str(error), 200)  # Obsidian, too, still shows such a note
    loaded = json.loads(json.dumps(loaded, default=str, skipkeys=True))  # dates as text
    return (loaded, body, None) if isinstance(loaded, dict) else ({}, text, None)


def _load(text: str) -> object:
    """Refuses YAML's references, with which a small file can expand without bound."""
    if "*" in text and any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.SafeLoader)):
        raise yaml.YAMLError("references (*name) are not supported")
    return yaml.safe_load(text)


def _keep_sources(pinner: Pinner, entry: Json, fallback: str) -> list[str]:
    """A source that this project lacks is kept on record, and the note stands in if no other is left."""
    given = _texts(entry.get("source"))
    missing = [source for source in given if not _exists(pinner, source)]
    entry["source"] = [source for source in given if source not in missing] or [fallback]
    if missing:
        entry["_meta"] = {**entry["_meta"], "missing_sources": missing}
    return [
        f"{one_line(source)} is not in this project; it is kept in _meta.missing_sources"
        for source in missing
    ]


def _exists(pinner: Pinner, source: str) -> bool:
    try:
        return bool(pinner.pin(source))
    except InvalidError:
        return False


def _entry(stem: str, properties: Json, body: str, source: str) -> Json:
    properties = {key.lower(): value for key, value in properties.items()}
    parts = list(markdown.parse(body))
    heading = next((part.text for part in parts[:1] if isinstance(part, Heading)), "")
    title = one_line(str(_title(properties) or heading or stem), 120)
    blocks = [one_line(part.text, _BULLET_LENGTH) for part in parts if isinstance(part, Block)]
    blocks = [block for block in blocks if _TAG.sub("", block).strip()]
    if not blocks:
        raise ValueError("it says nothing outside headings and code")
    bullets = [*blocks[: _BULLETS - 1], one_line(" ".join(blocks[_BULLETS - 1 :]), _BULLET_LENGTH)]
    kind, severity = str(properties.get("type")).lower(), str(properties.get("severity")).upper()
    kind = kind if kind in TYPES else "fact"
    tags = [tag for text in _texts(properties.get("tags")) for tag in re.split(r"[,\s#]+", text) if tag]
    return {
        "id": make_id(kind, title, source),
        "type": kind,
        "classification": "soft",
        "severity": severity if severity in SEVERITIES else None,
        "title": title,
        "content": bullets,
        "implication": one_line(blocks[0], 300),
        "source": [source],
        "tags": list(dict.fromkeys([*tags, *_TAG.findall(" ".join(blocks + _tag_lines(body)))]))[:100],
        "situations": [one_line(text, 500) for text in _texts(properties.get("situations"))[:100]],
        "links": _targets(f"{body}\n{' '.join(_texts(list(properties.values())))}")[:200],
        "_meta": {"aliases": list(dict.fromkeys([stem, *_texts(properties.get("aliases"))]))},
    }


def _title(properties: Json) -> object:
    title = properties.get("title")
    return ", ".join(_texts(title)) if isinstance(title, list | dict) else title


def _targets(text: str) -> list[str]:
    """Obsidian writes links in either style, by a setting."""
    return [*links.wiki_links(text), *map(unquote, _MARKDOWN_LINK.findall(text))]


def _tag_lines(body: str) -> list[str]:
    return [line for line in body.split("\n") if line.startswith("#") and not _TAG.sub("", line).strip()]


def _link(entries: dict[str, Json], plain: list[str]) -> None:
    """Turn the links of the `plain` notes into ids. A link to no note stays in the text alone."""
    ids = {}
    for name, entry in entries.items():
        for alias in [*_texts(entry["_meta"].get("aliases")), name[:-3].rpartition("/")[2], name[:-3], name]:
            ids[folded(alias)] = entry["id"]
    for name in plain:
        entry = entries[name]
        found = dict.fromkeys(
            ids.get(folded(target))
            or ids.get(folded(posixpath.normpath(posixpath.join(posixpath.dirname(name), target))))
            for target in entry["links"]
        )
        entry["links"] = [other for other in found if other and other != entry["id"]]


def _texts(value: object) -> list[str]:
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    return [value] if isinstance(value, str) else []
