"""Leaving out the exchanges in which the person only asks for memory-learn. They tell of no work."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from efm.capture.digest.judged import Judged
from efm.core.errors import EfmError
from efm.core.project import Project
from efm.drafts.transcript import Transcript, Transcripts, Turn, opened

_ASKING = r"please|use|run|activate|the|skill"
# By itself, as a link to the skill, in a bare request, or with the transcript to read.
_CALL = re.compile(
    rf"(?:(?:{_ASKING})\W+)*[\[`$/]*memory-learn(?:\]\(.*\))?(?:\W+(?:{_ASKING}))*(?:\s\S+\.jsonl)?\W*",
    re.IGNORECASE,
)
_LONGEST_CALL = 400


def without_learning(transcript: Transcript) -> Iterator[Turn]:
    """Its `end` stays before a call that nothing follows yet, so that the rest of the reply is known too."""
    end, learning = transcript.end, False
    for turn in transcript:
        is_call = len(turn.text) < _LONGEST_CALL and _CALL.fullmatch(turn.text)
        if turn.role == "user" or (is_call and turn.role == "context"):
            learning = bool(is_call)
        if not learning:
            end = turn.end
            yield turn
    if learning:
        transcript.end = end


def with_words(project: Project, transcripts: Transcripts, paths: Iterable[str]) -> list[str]:
    """Those in which the person or the agent has said something since the mark."""
    judged, found = Judged.so_far(project), []
    for path in paths:
        with suppress(EfmError), opened(path) as file:
            turns = without_learning(transcripts.read(file, judged.position(path)))
            if any(turn.role not in ("context", "tool") for turn in turns):
                found.append(path)
    return found
