"""The MCP server. No tool changes the log: the most that one can do is leave a draft for a person."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from efm import EfmError, Entry, Memory, __version__
from efm.capture.digest.instruction import TEACHING
from efm.core.text import visible
from efm.schema.entry import Guard

server = MCPServer(
    "efm",
    version=__version__,
    instructions=(
        "This project's memory: lessons, decisions and rules that the team has paid for, each with evidence. "
        "Call efm_for_file before editing a file, efm_search before a design choice or after a puzzling "
        "error, and efm_check before committing. Obey hard entries. Propose lasting lessons with efm_propose."
    ),
)
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_DRAFTS = ToolAnnotations(
    read_only_hint=False, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)
_PROPOSING = (
    "Draft a lasting lesson for review; a preview unless dry_run is false. Give a rule or an implication, "
    "and real sources (a.py:L3-L9, a.py::name, commit <hash>). "
    f"From `efm digest --instructions`:\n\n{TEACHING}"
)
_SHOWN_META = ("scope", "repository", "archived", "superseded_by", "provenance", "quote")


@contextmanager
def _memory() -> Iterator[Memory]:
    """The SDK passes on a ToolError's message, and withholds any other's."""
    try:
        yield Memory()
    except EfmError as error:
        raise ToolError(visible(str(error))) from None


def _brief(entry: Entry) -> dict[str, Any]:
    """Without pins and empty fields, which would only fill the model's context."""
    fields = {**entry.to_dict(), "_meta": {key: entry.meta[key] for key in _SHOWN_META if key in entry.meta}}
    return _shown({key: value for key, value in fields.items() if value})


def _shown(answer: dict[str, Any]) -> dict[str, Any]:
    """Ids and file names keep their invisible characters in the store, and lose them here."""
    shown: dict[str, Any] = json.loads(visible(json.dumps(answer, ensure_ascii=False)))
    return shown


@server.tool(annotations=_READS)
def efm_search(query: str) -> dict[str, Any]:
    """Find the entries that best match a question, an identifier, a path or an error message."""
    with _memory() as memory:
        hits = memory.search(query)
        found = [{**hit.to_dict(), "entry": _brief(hit.entry)} for hit in hits]
        return _shown({"mode": hits.mode, "hits": found})


@server.tool(annotations=_READS)
def efm_show(id: str) -> dict[str, Any]:
    """Read one entry, by its full id."""
    with _memory() as memory:
        return _brief(memory.get(id))


@server.tool(annotations=_READS)
def efm_for_file(path: str) -> dict[str, Any]:
    """List the rules and lessons that apply to a file, given from the project's root."""
    with _memory() as memory:
        return _shown(memory.why(path))


@server.tool(annotations=_READS)
def efm_graph(term: str) -> dict[str, Any]:
    """Follow an id, a title, a tag or a file to the entries that it connects to."""
    with _memory() as memory:
        return _shown(memory.graph(term))


@server.tool(annotations=_READS)
def efm_check(staged: bool = False, base: str | None = None) -> dict[str, Any]:
    """Check uncommitted changes (or the staged ones, or the branch since `base`) against the hard rules."""
    with _memory() as memory:
        return _shown(memory.check(staged=staged, base=base).as_json())


@server.tool(annotations=_DRAFTS, description=_PROPOSING)
def efm_propose(
    title: str,
    source: list[str],
    content: list[str] | None = None,
    rule: str | None = None,
    implication: str | None = None,
    type: Literal["decision", "lesson", "constraint", "risk", "fact"] = "lesson",
    classification: Literal["hard", "soft"] = "soft",
    severity: Literal["S1", "S2", "S3"] | None = None,
    tags: list[str] | None = None,
    paths: list[str] | None = None,
    dry_run: bool = True,
    situations: list[str] | None = None,
    triggers: list[str] | None = None,
    guard: Guard | None = None,
    quote: str | None = None,
) -> dict[str, Any]:
    text = {"title": title, "content": content or [title], "rule": rule, "implication": implication}
    kind = {"type": type, "classification": classification, "severity": severity}
    cues = {"situations": situations, "triggers": triggers, "guard": guard and guard.model_dump()}
    entry = {**text, **kind, **cues, "source": source, "quote": quote, "tags": tags, "paths": paths}
    with _memory() as memory:
        drafts = memory.propose([entry], by="mcp", dry_run=dry_run)
    step = (
        "Call again with dry_run=false to keep it." if dry_run else "The user approves it with `efm review`."
    )
    notes = [*drafts.warnings, *[step] * len(drafts)]
    return {"dry_run": dry_run, "drafts": [_brief(draft) for draft in drafts], "notes": notes}
