"""What general English words do in a rule. It names no product and no subject: those are the user's."""

from __future__ import annotations

from functools import lru_cache

from efm.text.words import NEGATIONS, stem


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


UNSPACED_NEGATIONS = ("不", "禁止", "勿", "ない", "ません", "금지", "않")
# These negate what was said before them: "X is forbidden".
BANS = _set(
    "forbidden forbid forbids prohibited prohibit banned ban disallowed disallow deprecated discouraged "
    "unsupported verboten interdit prohibido"
)
OBLIGATIONS = _set("must shall should will ought need needs require requires required mandatory compulsory")
PERMISSIONS = _set(
    "may can might allowed allow allows permitted permit fine ok okay acceptable optional optionally freely"
)
COPULAS = _set("is are be been being was were stay stays remain remains")
USES = _set("use uses used using prefer prefers preferred adopt choose")
EXCLUSIVES = _set("only exclusively solely")
ADDITIVES = _set("also too additionally both")
FILLERS = _set(
    "a an the this these those it its they them their we our us you your i all any every each always some "
    "do does did done has have had having get gets go goes make makes made sure ensure remember please just "
    "and or there here than then such very really already still ever out up set sets take takes "
    "of exactly first long instead that which who what how"
)
# The part that the words after a preposition play.
ROLES = {
    word: role
    for role, words in {
        "means": "with via through by",
        "form": "as",
        "place": "in into inside within on onto at under across",
        "goal": "to",
        "origin": "from",
        "unit": "per",
        "scope": "for about regarding",
        "condition": "if when whenever while where during",
        "exception": "unless except outside without",
        "before": "before until",
        "after": "after",
    }.items()
    for word in words.split()
}
FUNCTION_WORDS = NEGATIONS.union(
    BANS, OBLIGATIONS, PERMISSIONS, COPULAS, USES, EXCLUSIVES, ADDITIVES, FILLERS, ROLES
)

# With the irregular forms that the stemmer cannot know.
_SYNONYMS = (
    "store keep kept save persist retain live belong put hold held",
    "delete remove purge erase drop discard",
    "verify validate check",
    "include contain carry",
    "run ran execute",
    "call invoke",
    "raise throw thrown",
    "send sent emit dispatch",
    "show shown display",
    "hide hidden",
    "build built",
    "write written",
    "edit modify change mutate alter",
    "read load fetch",
    "process handle",
    "create generate",
    "start begin",
    "error failure fail",
    "config configuration",
    "repository repo",
    "database db",
    "directory folder",
    "environment env",
    "synchronous sync synchronously",
    "asynchronous async asynchronously",
    "expire expiry expiration lifetime ttl",
    "automatic automatically auto",
    "manual manually",
)


def _root(word: str) -> str:
    """Names stay as they are. The stem of `update` keeps an `e` that the stem of `updated` lacks."""
    root = stem(word) if word.isascii() and word.isalpha() else word
    return root.removesuffix("e") if len(root) > 4 and root.isalpha() else root


_MEANING = {_root(word): _root(group.split()[0]) for group in _SYNONYMS for word in group.split()}


@lru_cache(maxsize=1 << 16)
def meaning(word: str) -> str:
    """The stem that stands for the word and for its usual synonyms."""
    return _MEANING.get(root := _root(word), root)


_OPPOSITES = (
    "enable/disable true/false on/off include/exclude include/omit include/strip accept/reject accept/ignore "
    "store/delete add/delete synchronous/asynchronous public/private automatic/manual show/hide open/close "
    "start/stop ascending/descending eager/lazy absolute/relative uppercase/lowercase upper/lower "
    "explicit/implicit increase/decrease inclusive/exclusive stateful/stateless soft/hard run/skip "
    "strict/lenient static/dynamic parallel/sequential parallel/serial concurrent/sequential "
    "single/multiple shared/separate encrypt/plaintext grant/deny pass/fail left/right min/max "
    "valid/invalid mutable/immutable sensitive/insensitive secure/insecure connect/disconnect"
)
_PAIRS = {frozenset(map(meaning, pair.split("/"))) for pair in _OPPOSITES.split()}
_NEGATIVE_PREFIXES = ("un", "non")
_DOUBTFUL_PREFIXES = ("in", "im", "dis")  # as often just a word's first letters: import, input, display
# Adding one of these to a sentence can turn it round: "stop retrying", "skip the checks".
REVERSALS = frozenset(
    map(
        meaning,
        _set("stop skip disable delete ignore reject refuse deny prevent block omit exclude off false not")
        | _set("rarely seldom hardly none 别 无 無"),
    )
)
# Words too small to be terms. Either may come and go with the phrasing, but not replace the other.
CONTRASTS = [
    (_set(one), _set(other))
    for one, other in (
        ("and", "or"),
        ("all every each always", "some sometimes"),
        ("with", "without"),
        ("if when", "unless"),
        ("in into inside", "out outside"),
        ("up", "down"),
        ("first", "last"),
        ("long", "short"),
        ("> <", ">= <= ≥ ≤"),
    )
]
# Verbs that say little more than "use".
LIGHT_VERBS = frozenset(map(meaning, _set("call run add write store include apply")))
# Verbs whose objects add up: a response can include this and also include that.
CUMULATIVE = frozenset(
    map(
        meaning,
        _set("include add verify test log record document support cover accept tag mark monitor scan"),
    )
)


@lru_cache(maxsize=1 << 14)
def opposites(word: str) -> frozenset[str]:
    """The meanings that this one may exclude. Most of those made with a prefix are no words at all."""
    found = {other for pair in _PAIRS if word in pair for other in pair - {word}}
    for prefix in _NEGATIVE_PREFIXES + _DOUBTFUL_PREFIXES:
        if len(word) > 3:
            found.add(prefix + word)
        if word.startswith(prefix) and len(word) - len(prefix) > 3:
            found.add(word[len(prefix) :])
    return frozenset(found)


def surely_opposite(one: str, other: str) -> bool:
    """A likely opposite is enough to stop a merge, but only a sure one makes a contradiction."""
    short, long = sorted((one, other), key=len)
    return {one, other} in _PAIRS or any(long == prefix + short for prefix in _NEGATIVE_PREFIXES)
