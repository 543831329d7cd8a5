"""What the user says that will still hold in the next conversation.

A lasting statement both directs (an order, a ban, a norm, a habit of the team) and reaches beyond the task
at hand. Each sign of that reach adds weight; a sign that it is for the moment rules the sentence out.
"""

from __future__ import annotations

from efm.capture import stance
from efm.capture.prose import Block, Sentence, blocks

_ENOUGH = 4
_NUDGE_READS = 1200  # characters: the prompt waits for this, and harvest reads the rest later

_OBJECTION = (
    "no|nope|nah|wrong|not|actually|stop|wait|careful|ugh|again|incorrect|that is wrong|that is not"
    "|this is wrong|this is not|that will not|that is the wrong|you can not|you should not|hold on|hang on"
    "|absolutely not|definitely not|you forgot|you broke|why did you|why are you|why would you"
)
_RECURRENCE = (
    "you keep|you always|you never|told you|i said|keep telling|how many times|second time|third time"
    "|fourth time|last time|once again|, again|again with|it again|every time you|every single time|as usual"
    "|been over this|this before|you before|you again"
)
_BACKGROUND = (
    "remember|keep in mind|bear in mind|note that|fyi|heads up|heads-up|for context|background|reminder"
    "|so you know|you should know|be aware|important|for reference|one thing"
)
_INTENDED = stance.ON_PURPOSE + "|by hand|manually|generated"
_INCIDENT = "we lost|outage|incident|burned|burnt|bit us|bitten|took down|postmortem|cost us"
_HISTORY = (
    "we moved|we have moved|we switched|we have switched|we migrated|we have migrated|we no longer|we dropped"
    "|we stopped|we replaced|we retired|we removed"
)
_BAN = "do not|stop|avoid|no more|quit|you can not|we can not|you should not|you must not"
_PREFERENCE = "use|prefer|only use|stick to|stick with|go through|put|keep|run|call|make sure|ensure|write"
_NO_RULE = (
    "never mind|never again|never seen|never heard|never had|never got|never thought|never knew|always happy"
    "|always good|always nice|always the|always a|do not worry|do not bother|do not know|do not think"
    "|do not care|do not mind|do not see|do not understand|do not get|do not have|do not remember|stop there"
    "|stop the|stop and|keep going|we do not know|we do not have|we do not need|we never got|we never had"
    "|no need|no idea|no problem|no worries|no rush|no thanks|no luck|no change|no errors|no one|no way"
    "|no longer|no i|no it|no that|no the"
)
# After `we`, any other verb in the present tense tells of a habit.
_NO_HABIT = (
    "are|were|will|would|can|could|should|may|might|must|have|had|need|want|got|get|do|went|took|lost|know"
    "|think|see|hope|just|still|also|now|both|all|said|left|built|ran|meant|broke|hit|ship"
)
_STATE = (
    "is|are|go|goes|live|lives|belong|belongs|use|uses|get|gets|come|comes|stay|stays|run|runs|means|requires"
)
_FORBIDDEN = "not allowed|forbidden|banned|off limits|off-limits|prohibited|mandatory|read-only"
_CONCEDING = "works|good|fine|nice|great|thanks|thank you|sorry"
_EMPHASIS = (" ever ", " always ", " never ", " period ", " no exceptions ")  # as a sentence of its own
_DEICTIC = frozenset(("this", "that", "it", "these", "those", "them", "here", "there"))
_DETERMINERS = _DEICTIC | {"the", "a", "an", "my", "your"}
_PLURAL_VERBS = frozenset(("are", "go", "live", "belong", "must", "should", "have", "need", "get", "use"))
_GOVERNING = frozenset(("for", "in", "on", "of", "to", "use", "using", "add", "adding", "no", "avoid"))


def reads_as_lasting(prompt: str) -> bool:
    """Whether the prompt holds a correction or a rule that is worth remembering."""
    if prompt.lstrip().startswith(("/", "<")):
        return False
    if "<" in prompt:
        from efm.core.secrets import strip_private

        prompt = strip_private(prompt)
    return any(lasting(block) for block in blocks(prompt[:_NUDGE_READS]))


def lasting(block: Block, *, reacts: bool = False) -> tuple[int, Sentence, int] | None:
    """The paragraph's most rule-like statement, after its position and before its weight, if any is enough.

    `reacts` says that the message answers something that the agent did.
    """
    sentences = block.sentences[:40]
    if block.kind == "heading" or any(map(stance.is_joking, sentences)):
        return None
    sentences = [_main_point(each) for each in sentences]
    enough = [
        (at, each, weight)
        for at, each in enumerate(sentences)
        if (weight := _weight(each, sentences[max(0, at - 2) : at + 3], reacts)) >= _ENOUGH
    ]
    return max(enough, key=lambda found: (_force(found[1]), found[2]), default=None)


def supports(sentence: Sentence) -> bool:
    """Whether a rule's neighbour belongs with it, and is not the next request or an exclamation."""
    return len(sentence.words) >= 4 and not (
        sentence.asks or sentence.starts(stance.TASK) or stance.is_passing(sentence)
    )


def _main_point(sentence: Sentence) -> Sentence:
    """`It works, I guess, but ...`: what comes before the turn is only a concession."""
    lead, turn, rest = sentence.text.partition(" but ")
    concession = Sentence(lead) if turn and lead.count("`") % 2 == lead.count('"') % 2 == 0 else None
    if concession and concession.has(_CONCEDING) and stance.is_asserted(point := Sentence(rest)):
        return point
    return sentence


def _weight(sentence: Sentence, around: list[Sentence], reacts: bool) -> int:
    if len(sentence.words) < 3 or not stance.is_asserted(sentence) or stance.is_passing(sentence):
        return 0
    if sentence.starts(stance.TASK) and ": " in sentence.own and not sentence.has(stance.FOR_GOOD):
        return 0  # what follows the colon is the task's material
    force = _force(sentence)
    explicit = sentence.has(stance.FOR_GOOD) or any(each.plain in _EMPHASIS for each in around)
    unsure = any(map(stance.is_supposed, around[: around.index(sentence)]))
    if not force or (not explicit and (unsure or any(map(stance.is_for_now, around)))):
        return 0
    stated = [each for each in around if not each.asks]
    objects = any(map(_objects, around[: around.index(sentence) + 1]))
    explained = sentence.has(stance.REASON) or any(_explains(each) for each in stated if each is not sentence)
    explained = explained or (reacts and _gives_its_reason(sentence))
    ours = any(each.has("we|our|everyone|everybody|team") for each in stated)
    general = _is_general(sentence) or (force > 1 and any(map(_has_generic_subject, stated)))
    intended = (force > 1 or objects) and any(each.has(f"{_INTENDED}|{_INCIDENT}") for each in stated)
    reach = (
        3 * explicit
        + 2 * (any(each.has(stance.HERE) for each in stated) or (general and _is_about_here(sentence)))
        + 2 * ((force > 1 or general) and any(each.has(_RECURRENCE) for each in around))
        + 2 * intended
        + (not explicit and any(each.has(stance.FOR_GOOD) for each in stated))
        + (objects or (reacts and general) or any(each.has(_BACKGROUND) for each in stated))
        + explained
        + general
        + (sentence.has(stance.ALTERNATIVE) and (force == 1 or ours))
        + (reacts and force == 2 and ours)
        + (reacts and force == 1 and general and any(map(_redirects, stated[stated.index(sentence) + 1 :])))
    )
    if explicit or intended:
        return force + reach
    tasked = any(each.starts(stance.TASK) and not _redirects(each) for each in around) and not objects
    personal = any(each.opens("i will|i am|i have to|i need|i want to|i meant") for each in around)
    habit = any(map(_is_habit, sentence.clauses))  # beside a task, it is only background to that task
    if habit and not tasked and not sentence.has(stance.FAILURE):
        reach += 1
    return force + reach - (tasked and force < 4) - (tasked and habit) - personal - _is_particular(sentence)


def _force(sentence: Sentence) -> int:
    """From 4 for words that are a standing rule by themselves, down to 1 for a plain description."""
    clauses = [clause for clause in sentence.clauses if not Sentence(clause).starts(_NO_RULE)]
    said = Sentence(", ".join(clauses))
    norm = stance.is_norm(said)
    if stance.shouts_a_rule(sentence) or (norm and said.has("always|never|ever")) or _is_standing_order(said):
        return 4
    if said.has("only ever") and not (stance.points(said) or said.has(stance.FAILURE)):
        return 3
    if said.opens(_HISTORY) and said.has("now|anymore|any more|no longer|instead|ago"):
        return 4
    if any(map(_is_habit, clauses)):
        return 3
    if said.has(_FORBIDDEN) or (norm and said.has("must|has to|have to")):
        return 3 if _is_general(said) or said.starts("we") or sentence.has(stance.REASON) else 2
    if said.opens(_BAN) or norm or any(c.startswith("no ") and len(c.split()) > 3 for c in clauses):
        return 2
    if said.starts(stance.TASK):
        return 1 if said.has("from now on|going forward|in future|from here on") else 0
    if said.opens(_PREFERENCE) or said.has("i prefer|i always want|i never want"):
        return 2
    if said.starts("all|every|everything") and said.has(_STATE) and not said.has(stance.SYMPTOM):
        return 3 if said.has("our") else 1
    if said.has(_STATE) and sentence.plain.endswith((", always ", ", ever ", ", no exceptions ")):
        return 4
    if said.has("is always|are always|is never|are never") and not stance.points(said):
        return 2
    if _has_generic_subject(said) and not said.has(stance.SYMPTOM):
        return 1
    return int(said.has(stance.FOR_GOOD) or (said.has(_STATE) and not said.starts("there|i")))


def _is_standing_order(sentence: Sentence) -> bool:
    """`Never push to main`, `we always squash`; but not `never happened before` or `always fails`."""
    for clause in sentence.clauses:
        words = (
            _after_we(clause.replace("do not ever", "never"))
            or clause.replace("do not ever", "never").split()
        )
        if len(words) > 2 and words[0] in ("always", "never") and _is_bare_verb(words[1]):
            return True
    recurring = sentence.starts("whenever|every time|any time|anytime|each time|when you|before you|if you")
    return (
        recurring
        and sentence.has("you")
        and sentence.opens(f"{_PREFERENCE}|{stance.TASK}|{_BAN}")
        and (
            not sentence.starts("when you|before you|if you")
            or sentence.has(stance.UNIVERSAL)
            or not {"a", "an", "something"}.isdisjoint(sentence.clauses[0].split()[3:4])  # any such occasion
        )
    )


def _is_bare_verb(word: str) -> bool:
    if word in ("embed", "seed", "feed", "exceed", "bring", "ping"):
        return True
    inflected = word.endswith(("ed", "ing", "s")) and not word.endswith("ss")
    other = word in ("was", "did", "been", "saw", "found", "made", "so", "too", "quite", "more", "enough")
    return not (inflected or other or word in _DETERMINERS or word in ("in", "on", "at", "for", "with"))


def _is_habit(clause: str) -> bool:
    """`We use pnpm`, `we don't mock the database`."""
    words = _after_we(clause)
    if words[:3] == ["do", "not", "do"]:
        return _DEICTIC.isdisjoint(words[3:4])
    words = words[2:] if words[:2] == ["do", "not"] else words
    return (
        len(words) > 1
        and words[0] not in _NO_HABIT.split("|")
        and _is_bare_verb(words[0])
        and words[1] not in _DEICTIC
    )


def _after_we(clause: str) -> list[str]:
    """What follows `we`, if that is the subject of a main clause."""
    before, we, after = f" {clause}".partition(" we ")
    return (
        after.split()
        if we and (not before or Sentence(before).starts("in this|on this|here|around|remember"))
        else []
    )


def _has_generic_subject(sentence: Sentence) -> bool:
    """`Commit messages start with`, `swallowing exceptions is`: a plural with no article, then its verb."""
    words = sentence.clauses[0].split()
    if sentence.starts(
        f"{stance.TASK}|{_BAN}|{_PREFERENCE}|{_OBJECTION}|i|we|you|there|some|thanks|looks|sounds"
    ):
        return False
    for at, word in enumerate(words[:3]):
        if word in _DETERMINERS or word in _GOVERNING:
            break
        if _is_plural(word) and (verb := words[at + 1 : at + 3]):
            ongoing = verb[-1].endswith("ing")
            return not ongoing and (verb[0] == "is" or _is_bare_verb(verb[0])) and verb[0] not in _DETERMINERS
    return False


def _is_plural(word: str) -> bool:
    return len(word) > 3 and word[-1] == "s" and not word.endswith(("ss", "us", "is", "'s", "ays"))


def _is_general(sentence: Sentence) -> bool:
    """Whether it is about a class of things: quantified, or with a plural and no article before it."""
    if sentence.has("every|any|all|whenever|anything|everything|everywhere|anywhere|directly|ever"):
        return True
    for words in map(str.split, sentence.clauses):
        for at, word in enumerate(words):
            if not _is_plural(word):
                continue
            is_subject = not _PLURAL_VERBS.isdisjoint(words[at + 1 : at + 2])
            is_object = not _GOVERNING.isdisjoint(words[max(0, at - 2) : at])
            if (is_subject or is_object) and _DETERMINERS.isdisjoint(words[max(0, at - 3) : at]):
                return True
    return False


def _is_particular(sentence: Sentence) -> bool:
    """Whether its main clause is about something on the screen: `this`, `it`, `put the button`."""
    clause = next((clause for clause in sentence.clauses if len(clause.split()) > 2), "")
    for joint in (" because ", " since ", " once ", " when ", " if "):
        clause = clause.partition(joint)[0]
    words = clause.removeprefix("remember that").removeprefix("do not").split()
    if sentence.has(f"{stance.HERE}|we|for everything|everywhere") or (
        _is_general(sentence) and _is_about_here(sentence)
    ):
        return False
    return not _DEICTIC.isdisjoint(words) or (words[1:2] == ["the"] and not _is_general(sentence))


def _is_about_here(sentence: Sentence) -> bool:
    """`Here` is the project in a description, and the spot on the screen in an order."""
    return sentence.has("here") and not sentence.starts(f"{_BAN}|{_PREFERENCE}")


def _objects(sentence: Sentence) -> bool:
    """`No, ...`, or a reproach: `you edited ...`."""
    words = sentence.clauses[0].split()
    return sentence.opens(_OBJECTION) or (words[:1] == ["you"] and "".join(words[1:2]).endswith("ed"))


def _redirects(sentence: Sentence) -> bool:
    """Whether it says what to do in place of what was done."""
    orders = sentence.starts(f"{stance.TASK}|{_PREFERENCE}")
    return orders and (sentence.has("instead|rather than") or sentence.starts("use"))


def _gives_its_reason(sentence: Sentence) -> bool:
    """In chat, an order and the fact behind it are often joined by a comma alone."""
    clauses = [Sentence(clause) for clause in sentence.clauses]
    return len(clauses) > 1 and any(_explains(each) and not stance.is_norm(each) for each in clauses[1:])


def _explains(sentence: Sentence) -> bool:
    """Beside an order, a statement in the present tense is the reason for it."""
    if sentence.has(stance.REASON):
        return True
    is_order = sentence.starts(f"{stance.TASK}|{_BAN}|{_PREFERENCE}|i|you")
    return len(sentence.words) >= 5 and not (is_order or stance.is_passing(sentence) or sentence.has("still"))
