"""Whom a file is written for, going by its path."""

from __future__ import annotations

import re
from enum import Enum

from efm.capture.documents.comments import LANGUAGES
from efm.core.instructions import is_rule_file
from efm.core.sources import extension


class Genre(Enum):
    INSTRUCTIONS = "rules for agents and contributors"
    INCIDENTS = "incident reports"
    DECISIONS = "decision records"
    INTERNAL = "notes for maintainers"
    GENERAL = "any other document"
    CODE = "source code"
    SAMPLE = "a test or an example"
    TUTORIAL = "a tutorial or reference manual"
    BOILERPLATE = "a changelog, licence or template"


STRUCTURED = (Genre.INCIDENTS, Genre.DECISIONS, Genre.INSTRUCTIONS)
"""The kinds whose shape says what to keep, the most telling first."""


def _named(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|[\W_])(?:{words})(?:$|[\W_\d])", re.I)


_BOILERPLATE_FILE = re.compile(
    r"(?i)(?:history|news|changes|releases|notices?|authors|contributors|credits|thanks|copying|copyright"
    r"|(?:un)?licen[sc]es?|requirements|constraints(?=\.txt)|sources(?=\.txt)|robots|cmakelists)(?:[-_.]|$)"
    r"|(?:.*[-_])?template\.|(?:v|version)?[-_]?\d{1,2}\.\d+(?:\.[\dx]+)?\.[a-z]+$"  # one release's notes
)
_BOILERPLATE = _named(
    r"change-?logs?|release[-_ ]?notes|what-?s[-_ ]?new|code[-_ ]of[-_ ]conduct|(?:issue|request)_templates?"
    r"|adr.template|egg-info|(?:templates?|news|changes|newsfragments|history|releases|announce|licenses|changeset)(?=/)"
)
_SAMPLE = _named(r"(?:tests?|testing|testdata|fixtures?|examples?|samples?|demos?|benchmarks?|e2e|t)(?=/)")
_TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*(?:_test|\.test|\.spec)\.\w+)$")
_FIXTURE = _named(r"(?:testdata|fixtures?|examples?|samples?|templates?)(?=/)")
_BY_NAME = (
    (Genre.INSTRUCTIONS, _named(r"(?:conventions|invariants|gotchas|lessons(?:.learned)?|pitfalls)(?=\.)")),
    (Genre.INCIDENTS, _named(r"incidents?|post-?_?mortems?|outages?|rca")),
    (Genre.DECISIONS, _named(r"adrs?|decisions?")),
    (
        Genre.TUTORIAL,
        _named(r"tutorials?|quick-?start|getting[-_ ]started|first[-_ ]steps|intro\w*|api|reference"),
    ),
    (
        Genre.INTERNAL,
        _named(
            r"contribut(?:e|ing)|hacking|architecture|design|internals?|runbooks?|playbooks?|on-?call|ops"
            r"|operations|develop(?:ment|ing|ers?)|maintain\w*|releas(?:e|ing)|style(?:guide)?|guidelines"
            r"|notes"
        ),
    ),
)


def genre(path: str) -> Genre:
    name = path.rpartition("/")[2]
    if is_rule_file(path) and extension(path) not in LANGUAGES and not _FIXTURE.search(path):
        return Genre.INSTRUCTIONS
    if _SAMPLE.search(path) or _TEST_FILE.search(path):
        return Genre.SAMPLE
    if extension(path) in LANGUAGES:
        return Genre.SAMPLE if path.startswith(("doc/", "docs/")) else Genre.CODE
    if _BOILERPLATE_FILE.match(name) or _BOILERPLATE.search(path):
        return Genre.BOILERPLATE
    return next((kind for kind, pattern in _BY_NAME if pattern.search(path)), Genre.GENERAL)
