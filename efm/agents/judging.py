"""Getting conversations judged: by the unattended judge, or else by a word to the person."""

from __future__ import annotations

import os
import time

from efm.core.project import user_home
from efm.providers import CONVERSATION_GRANTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.call import Call

_PILE = 5
_MOST_COUNTED = 20  # each is opened, and the start must not wait for hundreds
_DAY = 86400


def on_start(call: Call) -> None:
    if not _is_capturing(call):
        return
    if _may_have_judge():
        call.enqueue("judge")
    if call.event.origin != "compacted":  # that is the middle of somebody's work
        _mention_pile(call)


def on_end(call: Call) -> None:
    if _is_capturing(call) and _may_have_judge() and call.event.transcript:
        call.enqueue("judge", ended=call.event.transcript)


def _is_capturing(call: Call) -> bool:
    return call.config.v3.auto_draft_from_conversation and not call.store.settings.error


def _may_have_judge() -> bool:
    """Whether a grant covers this project is for the worker to find out, since reading them is slow."""
    return os.path.exists(os.path.join(user_home(), CONVERSATION_GRANTS))


def _mention_pile(call: Call) -> None:
    stamp = call.project.cache("pile-mentioned")
    if os.path.exists(stamp) and abs(time.time() - os.path.getmtime(stamp)) < _DAY:
        return
    from efm.agents import conversations
    from efm.capture.digest.judged import unjudged
    from efm.core.errors import StorageError
    from efm.core.files import write_atomic

    found = unjudged(call.project, conversations, limit=_MOST_COUNTED + 2)  # one may be this conversation
    own = (call.event.transcript, f"{os.sep}{call.event.session}.jsonl")
    waiting = [path for path in found if not path.endswith(tuple(filter(None, own)))]
    if len(waiting) < _PILE:
        return
    from efm.capture.digest.learning import with_words

    if len(waiting := with_words(call.project, conversations, waiting)) < _PILE:
        return
    try:
        call.project.make_cache()
        write_atomic(stamp, "")
    except (StorageError, OSError):
        return  # with no record of having said it, it would be said at every start
    if _may_have_judge():
        from efm.providers import consent

        if consent.judge_of(call.project):
            return
    number = len(waiting) if len(waiting) <= _MOST_COUNTED else f"more than {_MOST_COUNTED}"
    learn = f"{call.event.skill_mark}memory-learn"
    call.tell_user(f"EFM: {number} conversations have not been judged for lessons ({learn})")
