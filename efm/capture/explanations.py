"""Root causes and decisions, told in ordinary words."""

from __future__ import annotations

from efm.capture import stance
from efm.capture.findings import Finding, texts
from efm.capture.prose import Block, Sentence

_CAUSE = "root cause|underlying cause|real cause|actual cause|culprit"
_DISCOVERY = "|".join(
    [
        *(
            f"{which} {noun} {verb}"
            for which in ("the", "real", "actual", "underlying")
            for noun in ("cause", "problem", "issue", "bug", "reason", "catch")
            for verb in ("is", "was", ",")
        ),
        "turns out|turned out|found it|found the|got it|figured it out|figured out why|tracked it down"
        "|tracked this down|traced this|traced it|that explains|there it is|what happens|what is happening"
        "|what happened|what was happening|here is why|going on|caused by|comes down to"
        "|boils down to|stems from|happens because|happened because|reproduced|confirmed",
    ]
)
_CONSEQUENCE = (
    stance.REASON
    + "|causes|causing|which means|meaning|which is what|leads to|results in|as a result|hence|therefore"
    "|so the|so it|so they|so every|which makes|which made|ends up|end up|and so|, which|explains"
    "|resulting in|leading to|led to|caused"
)
_SURPRISE = (
    "by default|defaults to|silently|implicitly|even when|even if|even though|regardless|while|whereas|but"
    "|only|unless|ignores|ignored|skips|does not|do not|is not|are not|can not|never|instead of|rather than"
    "|, not|treats|before|when|same|shared|per"
)
_REMEDY = "needs|the fix is|the fix was|instead|switching to|to avoid"
_CURED = "|".join(
    f"{verb} {what}"
    for verb in ("fixes", "fixed", "stops", "solves", "resolves")
    for what in ("it", "this", "that")
)
_PROGRESS = "tests pass|pass now|passes now|works now|still pass|is green|are green|all set|ready for"
_PRESENT = "is|are|has|have|does|do|can"
_PARTICULAR = (
    "on line|at line|in line|the assertion|the snapshot|the test expected|test expects|still expects"
    "|still expected"
)

_CHOICE = "go with|going with|stick with|sticking with|stay with|staying with"
_SETTLED = "|".join(
    [
        *(
            f"{who} {verb}"
            for who in ("we", "we have", "team", "team has", "i have")
            for verb in ("decided", "settled", "agreed", "chose", "chosen", "picked", "opted", "went with")
        ),
        "standardise on|standardize on|decision made|the call is|made up my mind|made the call|decision is"
        "|decision was|it is decided|it is settled|final call|final answer|i decided|signed off on"
        "|we are standardising|we are standardizing|we are dropping|we are staying|we are not going to"
        "|we are moving to|we are switching|we are keeping|we will use|we will keep|we will not",
    ]
)
_PROPOSED = (
    "we are going with|we will go with|i chose|i picked|i went with|i opted|i decided|i settled on"
    "|i have gone with|i have chosen|i recommend|i would recommend|i would suggest|i would go with"
    "|i would use|i would pick|i suggest|i propose|my recommendation"
)
_RATIFIED = (
    "agreed|agree|decided|settled|approved|the standard|the default|the convention|go with that|go with it"
    "|go with your|let us do that|let us do it|do it that way|good call|from now on|going forward"
    "|that is the plan|makes sense|sounds good|do that for|do that everywhere"
)


def root_cause(paragraph: list[Sentence], *, troubled: bool) -> Finding | None:
    """An account of why something went wrong that holds beyond this one occasion.

    `troubled` says that a symptom was reported, or a command failed, just before.
    """
    if any(stance.is_slip(each) or each.has(_PARTICULAR) for each in paragraph):
        return None
    told = [each for each in paragraph if not (stance.is_narration(each) or each.asks or each.has(_PROGRESS))]
    told = [each for each in told if _says_something(each)]
    if not told or any(map(stance.is_supposed, paragraph)) or not stance.is_asserted(told[0]):
        return None
    named = any(each.has(_CAUSE) for each in paragraph)
    brief = len(paragraph[0].clauses[0].split()) <= 6
    diagnosed = troubled and brief and paragraph[0].starts("it is|it was|that is|that was")
    announced = named or diagnosed or any(each.has(_DISCOVERY) for each in paragraph)
    rule = next((each for each in reversed(told) if generalises(each)), None)
    causal = any(each.has(_CONSEQUENCE) for each in told)
    remedy = next((each for each in paragraph[1:] if each is not told[0] and _is_remedy(each)), None)
    mechanism = any(map(_is_mechanism, told))
    remedied = remedy is not None and (mechanism or not stance.is_narration(remedy))
    troubled = troubled or (mechanism and remedied and any(each.has(_CURED) for each in paragraph))
    length = sum(len(each.words) for each in paragraph if each in told or len(each.words) <= 5)
    present = any(map(_is_present, told))
    if causal and any(each.has(stance.FAILURE) and not each.starts("if") for each in told):  # named only here
        troubled = troubled or bool(rule) or told[0].has("because")
    reports_work = paragraph[0].starts("i|done|all|fixed") and not announced
    substantial = length >= (12 if named or rule else 18 if announced or remedied or len(told) > 1 else 22)
    substantial = substantial or (mechanism and remedied and length >= 14)
    if reports_work or not substantial or not (announced or troubled):
        return None
    weight = (
        named
        + announced
        + troubled
        + causal
        + (2 if rule else remedied)
        + any(each.has(_SURPRISE) for each in told)
        + (1 if present or (mechanism and remedied) else named - 1)
        + (length >= 20)
        + (length >= 32)
    )
    if weight < 4 or not (announced or causal or rule or remedied):
        return None
    kept = told[:4] if rule in (None, *told[:4]) else [*told[:3], *filter(None, [rule])]
    kept += [remedy] if remedy and remedy not in kept else []
    confidence = min(0.85, 0.4 + weight / 20)
    claim = told[0].text if len(told[0].words) > 6 else " ".join(texts(told[:2]))
    return Finding("lesson", "root cause", claim, texts(kept), confidence, rule.text if rule else None)


def reports_trouble(prompt: list[Sentence]) -> bool:
    """By naming a symptom, or by stating a fact and asking for nothing: `stopping takes 30 seconds`."""
    if any(each.has(stance.SYMPTOM) for each in prompt[:20]) and not prompt[0].starts("how does|how do"):
        return True
    opening = [each for each in prompt[:1] if len(each.words) > 3]
    asking = f"{stance.TASK}|i|we|you|thanks|yes|use|run|do|does|is|are|can|how|what|which|where|who|should"
    opening = [each for each in opening if each.words[1] not in ("me", "us", "the", "a", "this", "it", "my")]
    return any(not (each.opens(asking) or each.has("looks|feels|a bit|should")) for each in opening)


def generalises(sentence: Sentence) -> bool:
    """Whether it draws a conclusion for next time."""
    if stance.is_passing(sentence) or not stance.is_asserted(sentence):
        return False
    return stance.is_norm(sentence) or sentence.opens("always|never") or sentence.has(stance.FOR_GOOD)


def requirement(block: Block) -> Finding | None:
    """The agent's own emphatic rule in lower case, if it gives the reason."""
    for at, sentence in enumerate(block.sentences[:40]):
        emphatic = sentence.has("must never|must always|must not|should never|always has to|always have to")
        emphatic = emphatic or (sentence.has("must|has to|have to") and sentence.has("every|any|whenever"))
        if emphatic and generalises(sentence) and not stance.is_narration(sentence):
            kept = [sentence, *(s for s in block.sentences[at + 1 : at + 2] if not stance.is_narration(s))]
            if any(each.has(f"{stance.REASON}|{stance.HERE}") for each in kept):
                return Finding("constraint", "must", sentence.text, texts(kept), 0.6, sentence.text)
    return None


def decision(block: Block, offer: list[Sentence]) -> Finding | None:
    """The user's choice, if a reason or the rejected alternative comes with it. `offer` is the last reply."""
    sentences = block.sentences[:40]
    if any(stance.is_for_now(each) or stance.is_joking(each) for each in sentences):
        return None
    for at, sentence in enumerate(sentences):
        settled = sentence.has(_SETTLED) or (sentence.opens("we") and sentence.has(stance.ON_PURPOSE))
        options = [each for each in offer if each.has("or|either|option|options|versus|vs|alternatively")]
        chosen = sentence.has(_CHOICE) or sentence.opens("let us use|let us keep|let us do|let us not")
        chosen = chosen or (sentence.opens("we will|we are going to") and sentence.has(stance.ALTERNATIVE))
        argued = Sentence(block.text).has("we|our") or len(block.text.split()) >= 14 or sentences[1:] != []
        chosen = chosen or (at == 0 and argued and _picks(sentence, options))
        if (
            not (settled or chosen)
            or not stance.is_asserted(sentence)
            or sentence.has("not decided|if we|you")
        ):
            continue
        after = [s for s in sentences[at + 1 : at + 3] if stance.is_asserted(s) and len(s.words) >= 4]
        kept = [sentence, *after]
        length = sum(len(each.words) for each in kept)
        reasoned = bool(after) or sentence.has(stance.REASON) or _has_afterthought(sentence)
        lasting = any(each.has(f"{stance.FOR_GOOD}|{stance.HERE}|{stance.UNIVERSAL}") for each in kept)
        weighed = bool(options) or any(each.has(stance.ALTERNATIVE) for each in kept)
        settled = settled or (sentence.opens("we will|we are") and not stance.is_passing(sentence))
        if not settled and stance.is_passing(sentence):
            continue
        reasoned = reasoned or sentence.has(stance.ON_PURPOSE)
        if length >= 8 and settled + reasoned + lasting + weighed + (length >= 24) >= 2:
            claim = sentence.text if len(sentence.words) > 7 else " ".join(texts(kept[:2]))
            context = [f"In answer to: {each.text}" for each in options[:1] if len(each.text) < 300]
            return Finding("decision", "decision", claim, texts(kept), 0.75, context=context)
    return None


def proposal(block: Block) -> tuple[Finding, bool] | None:
    """A choice that the agent made and argued for, and whether it stands without the user's word."""
    for at, sentence in enumerate(block.sentences[:40]):
        if sentence.has(f"{_PROPOSED}|{_SETTLED}") and not (sentence.asks or stance.is_for_now(sentence)):
            after = [s for s in block.sentences[at + 1 : at + 3] if not (s.asks or stance.is_narration(s))]
            kept = [sentence, *after]
            length = sum(len(each.words) for each in kept)
            if length < 14 or not (after or sentence.has(stance.REASON)):
                continue
            made = not sentence.has("would|recommend|recommendation|suggest|propose|i will")
            wide = (
                length >= 28
                or sentence.starts("we")
                or any(each.has(f"{stance.FOR_GOOD}|{stance.HERE}") for each in kept)
            )
            wide = wide or (length >= 18 and sentence.has("because|since") and not sentence.has("here"))
            stands = made and wide and any(each.has(stance.ALTERNATIVE) for each in kept)
            return Finding("decision", "decision", sentence.text, texts(kept), 0.65), stands
    return None


def ratifies(reply: list[Sentence]) -> bool:
    opening = reply[:2]
    doubts = any(each.asks or each.has("not|but|no") or stance.is_for_now(each) for each in opening)
    return not doubts and any(each.has(_RATIFIED) for each in opening)


def _says_something(sentence: Sentence) -> bool:
    """Unlike `Found the root cause.`, which only announces."""
    names_it = sentence.has(_CAUSE) and sentence.has("is|was")
    return (len(sentence.words) > 5 or names_it) and not sentence.text.endswith(":")


def _is_remedy(sentence: Sentence) -> bool:
    """`Closing the cursor fixes it`, `I moved the call`."""
    first, second, *_ = [*sentence.words, "", ""]
    done = first == "i" and (second.endswith("ed") or second in ("have", "set", "made", "put"))
    return sentence.has(f"{_REMEDY}|{_CURED}") or first.endswith("ing") or done


def _is_mechanism(sentence: Sentence) -> bool:
    """A fact and what it led to, beyond `so it failed` or `so I changed it`. A mere mishap is soon told."""
    if not _is_present(Sentence(sentence.clauses[0])) and len(sentence.words) < 20:
        return False
    for joint in (" , so ", " , which ", " resulting in ", " leading to ", " causing "):
        fact, _, effect = sentence.plain.partition(joint)
        if len(fact.split()) >= 5 and len(effect.split()) >= 4 and not effect.startswith("i "):
            return True
    return False


def _picks(answer: Sentence, options: list[Sentence]) -> bool:
    """Whether the answer begins by naming one of the options, and nothing else."""
    named = set(answer.clauses[0].split()) - {"the", "yes", "no"}
    return 0 < len(named) <= 3 and any(named <= set(each.words) for each in options)


def _has_afterthought(sentence: Sentence) -> bool:
    """In chat, a reason is often joined on by a comma alone."""
    return any(len(clause.split()) >= 5 for clause in sentence.clauses[1:]) and len(sentence.words) >= 12


def _is_present(sentence: Sentence) -> bool:
    """A mechanism is told in the present tense, an accident in the past."""
    past = sentence.has("was|were|had|did") or any(word.endswith("ed") for word in sentence.words[:7])
    return sentence.has(_PRESENT) or stance.is_norm(sentence) or not past
