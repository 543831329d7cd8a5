"""What `efm init` does once its files are in place, so that the first conversation starts ready."""

from __future__ import annotations

import time
from collections.abc import Callable

from efm.agents.claude.install import legacy
from efm.agents.setup import clients, doctor
from efm.agents.setup.installer import Setup
from efm.capture.documents.scan import scan
from efm.core.errors import EfmError
from efm.core.project import Project
from efm.core.text import count
from efm.pipeline import Pipeline
from efm.providers import local
from efm.store import Store

_EMBEDDING_SECONDS = 15  # the worker embeds the rest of a large store after the next start


def first_run(outcome: Setup, announce: Callable[[str], None]) -> None:
    """Fetch the model, build the index and the rule files, and look for lessons. Adds to `outcome`."""
    store = Store(Project(outcome.root))
    local.fetch(store.config, announce, outcome.root)
    pipeline = Pipeline(store, deadline=time.monotonic() + _EMBEDDING_SECONDS)
    for result in pipeline.run(["sync_embeddings", "generate_rules"]):
        if result.status == "failed":
            outcome.warnings.append(f"{result.step} failed: {result.summary}")
    outcome.warnings += filter(None, [legacy.samples_warning(store), doctor.path_warning()])
    try:
        found = scan(store, dry_run=True, everything=False, notes=False, progress=None)
        outcome.notes.append(
            _scan_note(len(found.drafts), claude=clients.CLAUDE in clients.wired(store.project))
        )
    except EfmError as error:
        outcome.warnings.append(f"The project's documents could not be scanned: {error}")


def _scan_note(drafts: int, *, claude: bool) -> str:
    judged = (
        " In Claude Code, /memory-scan has the agent draft lessons from the documents and commits." * claude
    )
    if drafts:
        return f"`efm scan` would make {count(drafts, 'draft')} from the project, for you to review.{judged}"
    save = "/memory-save" if claude else "The memory-save skill"
    return f"`efm scan` finds nothing new to draft.{judged} {save} keeps a lesson of your own."
