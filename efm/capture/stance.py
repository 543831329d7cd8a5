"""How a sentence is meant: asserted or supposed, for good or for the moment, a norm or a narration.

The cues are English function words and stock phrases. None names a technology or a subject.
"""

from __future__ import annotations

from efm.capture.prose import Sentence

REASON = (
    "because|since|otherwise|or else|so that|, so|which is why|that is why|that way|due to|, or|or it will"
    "|or they will|, as it|, as they|, as we|last time|burned|burnt|bit us|bitten|so we can"
)
ON_PURPOSE = "on purpose|deliberately|intentionally|by design|by choice|for a reason"
ALTERNATIVE = "instead|rather than|, not|and not|, never|over|in favour of|in favor of"
HERE = "|".join(
    f"{which} {place}"
    for which in ("in this", "on this", "for this", "in our", "across the", "throughout the", "rest of the")
    for place in (
        "repo",
        "repository",
        "project",
        "codebase",
        "code base",
        "monorepo",
        "team",
        "service",
        "app",
    )
) + ("|this repo|this project|this codebase|whole codebase|entire codebase|around here")
FOR_GOOD = (
    "from now on|from here on|going forward|moving forward|in future|in the future|for future|next time"
    "|as a rule|general rule|rule of thumb|house rule|hard rule|ground rule|standing rule|the rule is"
    "|our rule|team rule|house style|convention|conventions|our policy|company policy|team policy|policy is"
    "|our style|our approach|our practice|legal requirement|regulatory requirement|hard requirement"
    "|our standard|the standard|no exceptions|under no circumstances|under any circumstances|for the record"
)
UNIVERSAL = (
    "every|any|all|each|whenever|anything|everything|everywhere|anywhere|always|never|ever|nothing|nobody"
)
NECESSITY = (
    "must|has to|have to|needs to|need to|should|shall|may not|may only|can only|is required|are required"
)
TASK = (
    "add|fix|find|list|show|search|grep|check|look|read|explain|tell|give|make|create|build|implement|update"
    "|change|rename|move|remove|delete|replace|convert|refactor|count|summarise|summarize|review|draft"
    "|generate|open|set|bump|upgrade|migrate|document|describe|translate|print|test|verify|try|go ahead"
    "|can you|could you|i want|i need|i would like|help|let us|write a|write an|write me|write the|write some"
    "|run the|run all|run it"
)
FAILURE = (
    "fail|fails|failed|failing|failure|failures|bug|broken|broke|breaks|crash|crashes|crashed|crashing|flaky"
    "|hang|hangs|hanging|stuck|slow|slower|leak|leaks|leaking|wrong|missing|times out|timed out|timing out"
    "|twice|duplicated|stale|corrupt|corrupted|deadlock|deadlocks|deadlocked|race|disappear|disappears|lost"
    "|dropped"
)
COMPLAINT = (
    "fails|failed|failing|broken|crashed|crashing|hanging|stuck|missing|timed out|timing out|intermittent"
    "|intermittently|randomly|sometimes|occasionally|keep getting|still|not working|stopped|off by|blank"
    "|debug|investigate|figure out|going on"
)
SYMPTOM = (
    f"{FAILURE}|{COMPLAINT}|why|error|errors|timeout|timeouts|duplicate|duplicates|keeps|only when|only in"
    "|only on|but|does not|do not|is not|are not|can not|will not|empty|never|exception|regression"
)

_QUESTION = (
    "why|what|how|where|which|who|should we|should i|shall we|do we|do you|does|did|is it|is there|is this"
    "|are we|are there|are you|must we|must i|must the|can we|could we|would it|would you"
)
_SUPPOSED = (
    "suppose|supposing|imagine|hypothetically|what if|let us say|pretend|in theory|ideal world|ideally"
    "|i wish|would never|leaning|if we were|if we had|if we ever|if it were|maybe|perhaps|possibly|probably"
    "|presumably|might|may be|may have|could be|could have|not sure|unsure|no idea|i wonder|wondering"
    "|i guess|my guess|i suspect|hypothesis|theory|seems|seem to|likely|whether|one option|one possibility"
    "|thinking about|thinking of|someday|some day|one day|not confirmed|not verified|not decided|undecided"
    "|tbd|would have to|would need to|we could"
)
_REPORTED = (
    "says|say that|docs say|said|states|stating|saying|reads ,|reads _quote|claims|claiming|according to"
    "|mentions|suggests|recommends|tells me|tells you|tells agents|tells the agent|telling|instructs"
    "|instructing|asks me|printed|warns|quote|as noted|as documented|per the|per your|per claude.md"
    "|as you asked|as requested|you asked|you told|you mentioned|an instruction|instructions to|injection"
)
_JOKING = "lol|lmao|haha|hahaha|jk|joking|kidding|😂|🤣|😅|🙃|😉"
_FOR_NOW = (
    "for now|this time|this once|just once|for the moment|at the moment|right now|for today|temporarily"
    "|for the time being|in the meantime|one-off|this session|this run|this pr|this commit|this branch"
    "|this task|this ticket|this one|this change|this case|this demo|the demo|in a hurry|throwaway"
    "|until i|until we|while i|while we are|while you are"
)
_DATED = (
    "yet|today|tonight|tomorrow|this morning|this afternoon|this week|this sprint|asap|eod|end of day|later"
    "|by monday|by tuesday|by wednesday|by thursday|by friday|by noon|by lunch|next up"
)
_NARRATION = (
    "i|let me|let us see|now i|now let|now to|now for|first i|first let|next i|next up|moving on|done|sorry"
)
_SLIP = (
    "typo|typos|misspelled|misspelt|mistyped|spelling|forgot|my mistake|my bad|my fault|my own|my earlier"
    "|my last|my previous|my change|my edit|i had|i missed|i left|i accidentally|i introduced|i just"
    "|missing import|unused import|missing comma|missing semicolon|missing bracket|missing parenthesis"
    "|missing closing|syntax error|indentation|stray|leftover|copy-paste|you asked|wrong directory"
    "|not imported|never imported|lint error|unused variable"
)
_POINTING = "this|that|it|these|those|they|there|here|something|someone|somebody|he|she|i|yours|mine"
_INFERRED = "have been|have|still be|be a|be an|be some|be something|be why|be the|be in|be because|already"


def is_asserted(sentence: Sentence) -> bool:
    """Whether the speaker says that it is so, in earnest and on their own authority."""
    reports = sentence.has(_REPORTED) and not sentence.has("i said|we said|telling you")
    asks = sentence.asks or sentence.starts(_QUESTION)
    return not (asks or reports or is_supposed(sentence) or sentence.has(_JOKING))


def is_supposed(sentence: Sentence) -> bool:
    return sentence.has(_SUPPOSED) or sentence.starts("say|assume|assuming")


def is_joking(sentence: Sentence) -> bool:
    return sentence.has(_JOKING)


def is_for_now(sentence: Sentence) -> bool:
    return sentence.has(_FOR_NOW) and not sentence.has(FOR_GOOD + "|not just")


def is_passing(sentence: Sentence) -> bool:
    """Whether it is tied to the task at hand or to a date."""
    return is_for_now(sentence) or (sentence.has(_DATED) and not sentence.has(f"{FOR_GOOD}|never|always"))


def is_narration(sentence: Sentence) -> bool:
    return sentence.starts(_NARRATION)


def is_slip(sentence: Sentence) -> bool:
    """Whether it tells of a careless mistake, from which there is nothing to learn."""
    return sentence.has(_SLIP)


def points(sentence: Sentence) -> bool:
    """Whether its subject is something that only the conversation identifies."""
    return sentence.starts(_POINTING) and not sentence.starts(HERE + "|this service|this app|this package")


def is_norm(sentence: Sentence) -> bool:
    """Whether it says what some named thing has to do: not what the speaker will do, nor what they infer."""
    if sentence.opens("every|any|all|each") and sentence.has("needs|need|requires|require"):
        return True
    for clause in sentence.clauses:
        for modal in NECESSITY.split("|"):
            subject, found, rest = f" {clause}".partition(f" {modal} ")
            doer = subject.split()[-1:] or [""]
            if (
                not found
                or doer[0] in _POINTING.split("|")
                or subject.startswith((" this ", " that ", " i "))
            ):
                continue
            if modal in ("must", "should") and _is_inference(subject, rest):
                continue
            if doer[0] in ("we", "you", "will") and not (
                sentence.has(f"{UNIVERSAL}|{FOR_GOOD}|must not") or sentence.starts("after|before|when|if")
            ):
                continue
            return True
    return False


def shouts_a_rule(sentence: Sentence) -> bool:
    """Whether it has MUST, NEVER or ALWAYS in the sense that specifications give them."""
    capitals = {word.strip(".,:;!*_()") for word in sentence.own.split()} & {"MUST", "NEVER", "ALWAYS"}
    if not capitals or sentence.own.isupper() or is_passing(sentence):
        return False
    if sentence.opens("never|always|we never|we always|you must|we must|do not") or is_norm(sentence):
        return not sentence.opens("never mind|never again|you must be|you must have|we must have")
    described = "MUST" not in capitals and not points(sentence) and not sentence.has("you|i")
    return described and not sentence.has(SYMPTOM.replace("|never", "") + "|works|worked|was|were")


def _is_inference(subject: str, rest: str) -> bool:
    """`The cache must be stale`, `it should work now`: a guess about one thing, not a demand."""
    if rest.startswith(("now ", "work ", "pass ", "be fine ", "be fixed ", "be done ", "be ready ", "see ")):
        return True
    definite = subject.startswith((" the ", " your ", " my ", " you "))
    words = rest.split()
    ongoing = words[:1] == ["be"] and words[1:2] != [] and words[1].endswith("ing")
    state = words[:1] == ["be"] and len(words) == 2
    guessed = rest.startswith(tuple(cue + " " for cue in _INFERRED.split("|")))
    return rest.startswith("have been ") or ongoing or (definite and (guessed or state))
