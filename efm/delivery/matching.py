"""Which entries fit a moment: by trigger, by words, and at a prompt also by meaning."""

from __future__ import annotations

from efm.core.text import well_formed
from efm.delivery.candidate import Candidate
from efm.index.reader import LIVE, Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.project import Project
    from efm.delivery.cue import Cue
    from efm.schema.config import Config
    from efm.search.semantic import Similarities

_TRIGGERED = 10.0  # the strength of an entry whose author named this very text
_MOST_TRIGGERED = 200
_LONGEST_SCAN = 20_000
_ARCHIVED = 2.0  # times the strength that a live entry needs
_SHARE_OF_BEST = 0.8  # a far better match explains the words that a lesser one shares

_USUAL_THRESHOLD = 0.6
_NEAREST, _CROWD = 6, 20
_WORDS, _MOST_FROM_WORDS = 0.3, 2.0
_TAGS, _MOST_FROM_TAGS = 0.02, 6.0  # tags name the subject, as a prompt does
_WITH_LEAD, _LEAST_RIVAL = 0.08, 0.2  # what counting the lead adds to the bar; a rival that chance would give
_CROWDING, _USUAL_CROWD = 0.7, 0.2
_SOME_WORDS = 0.5
# With no embedder, words must do more. That is safe only while few entries can share them by chance.
_WORDS_ALONE, _FEW_ENTRIES = 1.25, 500
_SHARE_OF_NEAREST = 0.9  # similarities lie closer together than word scores


def by_words(index: Index, cue: Cue, text: str = "") -> list[Candidate]:
    """Best first, the weak ones included. `text` is where triggers are looked for."""
    found = []
    if cue.terms and index.meta["totals"]["live"] + index.meta["totals"]["archived"]:
        from efm.delivery.by_words import Matcher

        found = Matcher(index, cue).matches()
    if cue.path:
        from efm.delivery.by_place import mark_outside

        mark_outside(index, cue.path, found)
    return _with_triggered(index, text, _sifted(found))


def still_broken(index: Index, ids: list[str]) -> list[Candidate]:
    """A guard lets an old violation stand, but whoever rewrites its line could mend it."""
    found = [Candidate(*index.brief(name)) for name in index.stamps(ids)]  # a ruleset's check is not indexed
    for candidate in found:
        candidate.strength = _TRIGGERED
        candidate.reasons.append("a line that the edit rewrites still breaks its guard")
    return found


def for_prompt(project: Project, config: Config, index: Index, cue: Cue, prompt: str) -> list[Candidate]:
    """Similarity and shared words add up. Without an embedder, words alone decide."""
    from efm.delivery.by_words import Matcher

    threshold = config.hooks.prompt_threshold
    meaning = _compare(project, config, prompt)
    nearest = meaning.nearest(index, _CROWD) if meaning else {}
    numbers = index.numbers(list(nearest)[:_NEAREST])
    matcher = Matcher(index, cue)
    found = matcher.matches(numbers)
    similarities = _similarities(index, meaning, found) if meaning else {}
    # The more entries a store has, the nearer some come by chance. The twentieth shows how near.
    crowd = min(nearest.values()) if len(nearest) == _CROWD else 0.0
    bar = threshold + _CROWDING * max(crowd - _USUAL_CROWD, 0.0)
    trust = _WORDS_ALONE if not meaning and index.meta["totals"]["live"] <= _FEW_ENTRIES else 1.0
    scores: dict[Candidate, float] = {}
    for candidate in found:
        words = candidate.strength
        candidate.strength = trust * words * _USUAL_THRESHOLD / threshold
        similarity = similarities.get(candidate.n)  # an entry saved a moment ago has none yet
        # To an English model, all German is alike.
        if similarity is not None and (not cue.is_foreign or words >= _SOME_WORDS):
            tags = _TAGS * min(matcher.tagged[candidate.n], _MOST_FROM_TAGS)
            scores[candidate] = similarity + _WORDS * min(words, _MOST_FROM_WORDS) + tags
            candidate.strength = scores[candidate] / bar
            candidate.reasons.append(f"its similarity in meaning is {similarity:.2f}")
    _credit_lead(scores, bar)
    return _with_triggered(index, prompt, _sifted(found, _SHARE_OF_NEAREST))


def _credit_lead(scores: dict[Candidate, float], bar: float) -> None:
    """Chance brings several entries about as near, so one that is far ahead of the next needs less."""
    live = sorted((c for c in scores if c.state == LIVE), key=lambda candidate: -scores[candidate])
    if not live or (best := live[0]).strength >= 1:
        return
    rival = max([_LEAST_RIVAL, *(scores[candidate] for candidate in live[1:])])
    if 2 * scores[best] - rival >= bar + _WITH_LEAD:
        best.strength = 1.0
        best.reasons.append("no other entry comes close")


def _compare(project: Project, config: Config, prompt: str) -> Similarities | None:
    if not config.embedding.enabled:
        return None
    from efm.providers import ProviderError
    from efm.search.semantic import compare

    try:
        return compare(project, config, prompt)
    except ProviderError:
        return None


def _similarities(index: Index, meaning: Similarities, found: list[Candidate]) -> dict[int, float]:
    keys = index.text_keys([candidate.n for candidate in found])
    known = meaning.of(keys.values())
    return {n: known[key] for n, key in keys.items() if key in known}


def _sifted(found: list[Candidate], share: float = _SHARE_OF_BEST) -> list[Candidate]:
    for candidate in found:
        if candidate.state != LIVE:
            candidate.strength /= _ARCHIVED
            candidate.reasons.append("it is archived")
    bar = max(share * min(max((c.strength for c in found if not c.outside), default=0.0), 2.0), 1.0)
    for candidate in found:
        candidate.strength /= bar
    return sorted((c for c in found if c.reasons), key=lambda candidate: -candidate.strength)


def _with_triggered(index: Index, text: str, found: list[Candidate]) -> list[Candidate]:
    if len(text) > _LONGEST_SCAN:
        text = f"{text[: _LONGEST_SCAN // 2]}\n{text[-_LONGEST_SCAN // 2 :]}"
    text = well_formed(text.replace("\0", " "))
    triggered: dict[str, Candidate] = {}
    for name, trigger in index.triggered(text)[:_MOST_TRIGGERED] if text else ():
        if name not in triggered and trigger.strip():
            candidate = triggered[name] = Candidate(*index.brief(name))
            candidate.strength = _TRIGGERED
            candidate.reasons.append(f"its trigger {trigger!r} is there")
    return [*triggered.values(), *(candidate for candidate in found if candidate.id not in triggered)]
