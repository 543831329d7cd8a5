"""Whether a record still holds, or ever did, going by its status."""

from __future__ import annotations

import re

_RETIRED = (
    r"super[sc]eded|rejected|deprecated|withdrawn|obsolete|abandoned|declined|reverted|replaced"
    r"|retired|cancell?ed"
)
_IN_FORCE = re.compile(
    r"(?i)\b(?:accepted|approved|adopted|agreed|decided|active|current|final|implemented|done|completed?"
    r"|amended|ratified|committed|published|in (?:force|effect|use))\b"
)
# What follows "supersedes" is about the older record, and "not yet accepted" is no acceptance.
_ASIDE = re.compile(
    r"(?i)\b(?:super[sc]edes|replaces|amends)\b[^.;)]*"
    r"|\b(?:not(?: yet)?|to be|never|until|if|once|when) (?:be |been )?\w+"
)
_ENDED = re.compile(
    rf"(?i)(?:^|[.,;|/→>(:\d])\W*(?:{_RETIRED})\b(?! alternatives?| options?)"
    rf"|\b(?:(?:{_RETIRED}) by|(?:now|later|then|since) (?:{_RETIRED}))\b"
)
_RETIRED_HEADING = re.compile(
    rf"[(\[]\s*(?:{_RETIRED})\b|^\W*(?:{_RETIRED})(?: (?:decisions|adrs|ideas|rules))?\W*(?::|$)"
    rf"|[-—–:] (?:{_RETIRED})(?: by .*)?$|[(\[](?:draft|proposed|wip|on hold)[)\]]",
    re.I,
)
_RETIRED_NOTICE = re.compile(
    rf"\W*(?:\w+: )?(?:this \w+(?: \w+)? (?:is|was|has been) (?:{_RETIRED})|(?:{_RETIRED})(?: by|[.:]|$))",
    re.I,
)


def is_retired(heading: str, parts: dict[str, list[str]]) -> bool:
    """Superseded, rejected or the like."""
    return bool(
        _RETIRED_HEADING.search(heading)
        or any(text.strip("-–— ").lower() not in ("", "none", "n/a") for text in parts["successor"])
        or _ENDED.search(_status(parts))
        or any(map(_RETIRED_NOTICE.match, parts[""][:2]))
    )


def is_undecided(parts: dict[str, list[str]]) -> bool:
    """Teams have many words for "not yet" and few for "yes", so any status but those few counts."""
    return bool(parts["status"]) and not _IN_FORCE.search(_status(parts))


def _status(parts: dict[str, list[str]]) -> str:
    return _ASIDE.sub("", ". ".join(parts["status"]))
