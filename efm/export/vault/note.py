"""An entry as a note, and back. The text is in the body, where people edit it; the rest is front matter."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

import yaml

from efm.core.links import LINK
from efm.core.record import Record
from efm.core.text import one_line
from efm.export.vault.names import safe_tags
from efm.store.intake import RESERVED_META

if TYPE_CHECKING:
    from efm.core.record import Json

_TEXT = ("title", "content", "rule", "implication")
_LABELS = {"rule": "**Rule:** ", "implication": "**Implication:** "}
_CONNECTIONS = "## Connections"
_CONNECTED = re.compile(rf"^{_CONNECTIONS}\n+(?:- .*\[\[.*\n?)*", re.M)
# Code spans show as they are. Outside them, what Markdown, HTML or Obsidian would act on gets a backslash.
_SPECIAL = re.compile(r"`(?![=$])[^`]+`|([\\`*<\[\]$~]|(?<!\w)[_#]|_(?!\w)|[%=](?=[%=])|&(?=#?\w+;)|^[>+-])")
_ESCAPED = re.compile(r"\\([\\`*<\[\]$~_#%=&>+-])|`[^`]+`")
_Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def escape(text: str) -> str:
    return _SPECIAL.sub(lambda found: "\\" + found[0] if found[1] else found[0], one_line(text))


def page(properties: Json, lines: list[str]) -> str:
    front = yaml.dump(properties, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=10_000)
    return f"---\n{front}---\n" + "\n".join(lines).rstrip() + "\n"


def render(record: Record, note_of: Callable[[str], str | None], connections: list[str]) -> str:
    """`note_of` gives the name of the note that a link's target means, if there is one."""

    def shown(text: str) -> str:
        text, pieces, end = one_line(text), [], 0
        for found in re.finditer(LINK, text):
            if found[1] and (name := note_of(found[1].strip())):
                words = found[0][2:-2].rpartition("|")[2].replace("<", "‹")
                pieces += [_escape_part(text[end : found.start()]), f"[[{name}|{words}]]"]
                end = found.end()
        return "".join([*pieces, _escape_part(text[end:])])

    body = [f"# {shown(record.title)}", "", *(f"- {shown(bullet)}" for bullet in record.content)]
    for field, label in _LABELS.items():
        body += ["", label + shown(record.data[field])] if record.data.get(field) else []
    read_back = text_fields("\n".join(body))
    # Where Markdown cannot hold a field exactly, the front matter does, beside what the body says of it.
    exact = {
        field: {"text": record.data.get(field), "shown": read_back[field]}
        for field in _TEXT
        if read_back[field] != (record.data.get(field) or read_back[field])
    }
    properties: Json = {"efm_id": record.id, "aliases": [record.id]}
    properties |= {k: v for k, v in record.data.items() if v and k not in (*_TEXT, "id", "_meta")}
    tags = safe_tags(record.tags)
    properties |= {"tags": list(tags), "efm_tags": {name: tag for name, tag in tags.items() if name != tag}}
    properties |= {"provenance": record.meta.get("provenance"), "efm_exact": exact}
    properties["efm_meta"] = {k: v for k, v in record.meta.items() if k not in RESERVED_META}
    if record.scope != "project":
        properties["efm_scope"] = record.scope
    sources = ["", "**Evidence:** " + ", ".join(map(escape, record.source))] if record.source else []
    ending = ["", _CONNECTIONS, "", *(f"- {line}" for line in connections)] if connections else []
    return page({key: value for key, value in properties.items() if value}, body + sources + ending)


def text_fields(body: str) -> Json:
    """Title, bullets, rule and implication. Any other line that a person has added becomes a bullet."""
    fields: Json = {"title": "", "content": [], "rule": None, "implication": None}
    for line in map(str.strip, _CONNECTED.sub("", body).split("\n")):
        if labelled := [field for field, label in _LABELS.items() if line.startswith(label)]:
            fields[labelled[0]] = _unescape(line.removeprefix(_LABELS[labelled[0]]))
        elif line.startswith("# ") and not fields["title"]:
            fields["title"] = _unescape(line[2:])
        elif line and not line.startswith(("**Evidence:** ", "## ", "### ")):
            fields["content"].append(_unescape(line.removeprefix("- ")))
    return fields


def entry_of(properties: Json, body: str) -> Json:
    """The entry that `render` made this note from, with any edits since."""
    fields = text_fields(body)
    for field, exact in _mapping(properties.get("efm_exact")).items():
        if field in _TEXT and "text" in _mapping(exact) and exact.get("shown") == fields[field]:
            fields[field] = exact["text"]
    if isinstance(tags := properties.get("tags"), list):
        originals = _mapping(properties.get("efm_tags"))
        fields["tags"] = [originals.get(str(tag), str(tag)) for tag in tags if tag is not None]
    meta = _mapping(properties.get("efm_meta"))
    if origin := properties.get("provenance"):
        meta = {"original_provenance": origin, **meta}
    rest = {
        k: v for k, v in properties.items() if not k.startswith("efm_") and k not in ("aliases", "provenance")
    }
    return {**rest, **fields, "id": str(properties["efm_id"]), "_meta": meta}


def _escape_part(text: str) -> str:
    return " " * text.startswith(" ") + escape(text) + " " * (text.endswith(" ") and text != " ")


def _unescape(text: str) -> str:
    return _ESCAPED.sub(lambda found: found[1] or found[0], text)


def _mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}
