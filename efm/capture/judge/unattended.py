"""The unattended judge: a model that the user has allowed drafts lessons from conversations that are over."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from itertools import takewhile
from typing import TYPE_CHECKING

from efm.capture.digest.judged import Judged, unjudged
from efm.core.errors import InvalidError
from efm.core.files import is_same
from efm.core.lock import BusyError
from efm.core.notices import Notice
from efm.core.project import Project
from efm.core.record import Record
from efm.providers import ProviderError, allowance, consent
from efm.store import Store, jobs
from efm.store.failures import record_failure, record_success

if TYPE_CHECKING:
    from efm.core.record import Json
    from efm.drafts.transcript import Transcripts

SECONDS_A_CALL = 300
QUIET_SECONDS = 1800
_WAIT_SECONDS = 10  # `/clear` ends one conversation and starts another, and each may start a judge
_NAME = "The unattended judge"


def has_work(store: Store, transcripts: Transcripts, ended: str) -> bool:
    """`ended` is a transcript that was just closed."""
    return bool(_grant(store) and allowance.left() and _due(store.project, transcripts, ended))


def run(project: Project, transcripts: Transcripts, ended: str = "") -> None:
    """Judge page after page. What a failure, the cap or another judge leaves over waits for a later start."""
    try:
        with suppress(BusyError), allowance.turn(_WAIT_SECONDS):
            while allowance.left() and _judge_page(Store(project), transcripts, ended):
                record_success(project, _NAME)
    except Exception as error:
        if os.path.isdir(project.cache()):  # the project may have been deleted under us
            record_failure(project, _NAME, error)


def standing(store: Store, transcripts: Transcripts) -> Json:
    """For `status`: how many conversations are `unjudged`, who is the `judge`, and today's `calls_left`."""
    from efm.capture.digest.learning import with_words

    try:
        grant = _grant(store)
    except ProviderError:
        grant = None  # the next start records why
    return {
        "unjudged": len(with_words(store.project, transcripts, unjudged(store.project, transcripts))),
        "judge": grant.provider if grant else None,
        "calls_left": allowance.left() if grant else None,
    }


def _grant(store: Store) -> consent.Grant | None:
    return consent.judge_of(store.project) if store.config.v3.auto_draft_from_conversation else None


def _due(project: Project, transcripts: Transcripts, ended: str) -> list[str]:
    """Newest first, so that a backlog does not use up the cap before today's lessons."""
    quiet = time.time() - QUIET_SECONDS
    return [
        path
        for path in unjudged(project, transcripts)
        if os.path.getmtime(path) < quiet or is_same(path, ended)
    ]


def _without_bad_guard(store: Store, entry: Json) -> Json:
    """Nobody is there to correct a guard that fails its trial, and the lesson is worth having without it."""
    from efm.core.secrets import redact
    from efm.guards.engine import Guard
    from efm.guards.trial import try_out

    try:
        if "guard" in entry:
            try_out(Guard(Record(entry)))
    except InvalidError as error:
        store.notices.append(Notice("warning", redact(f"A guard was left out of its draft: {error}")))
        return {**entry, "guard": None}
    return entry


def _judge_page(store: Store, transcripts: Transcripts, ended: str) -> bool:
    """Whether there was a page to judge. Consent is read anew for each, so that revoking stops a run."""
    from efm.capture.conversation.harvest import announcement
    from efm.capture.digest.conversations import Conversations
    from efm.capture.digest.instruction import LESSONS
    from efm.capture.digest.pages import mark_judged, next_page
    from efm.capture.judge.reply import Lessons
    from efm.drafts.pending import Drafts
    from efm.providers.language import ask_judge

    if not (grant := _grant(store)):
        return False
    due = _due(store.project, transcripts, ended)
    page = next_page(store, Conversations(store, transcripts, due))
    if not page.mark:  # what holds no words needs no call, and should not count as waiting
        wordless = takewhile(lambda item: not item.text, Conversations(store, transcripts, due))
        Judged(positions=dict(item.reaches for item in wordless if item.reaches)).add_to(store.project)
        return False
    allowance.spend()
    reply = ask_judge(
        grant, store.config, system=LESSONS, prompt=page.text, reply=Lessons, seconds=SECONDS_A_CALL
    )
    cited = [lesson for lesson in reply.entries if set(lesson.source) & set(page.sources)]
    entries = [_without_bad_guard(store, lesson.model_dump(exclude_none=True)) for lesson in cited]
    drafts = Drafts(store, transcripts).propose(entries, by="judge")
    mark_judged(store, page.mark)
    refused = [f"{_NAME}: {notice}" for notice in store.notices if notice.kind != "survey"][:1]
    jobs.leave_notices(store.project, announcement(drafts) + refused)
    return True
