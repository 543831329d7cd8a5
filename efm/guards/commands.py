"""Which guards a shell command breaks. A pattern is tried on what will run, one pipeline at a time."""

from __future__ import annotations

import re

from efm.guards.changes import Change, command_text
from efm.guards.engine import Guard, Skipped, Violation, introduced
from efm.guards.literals import demands
from efm.guards.waivers import waived_ids
from efm.text import shell
from efm.text.mentions import Reading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from efm.text.shell import Invocation

# These say where and how the calls after them run.
_SETUP = ("", "cd", "pushd", "export", "source", ".")
_MOST_SETUP = 5
_NEGATED_CLASS = r"\[\^(?:\\.|[^\]])*\]"
_SEPARATOR = r"&|;|\\n|\\\|\\\||\(\?[a-z]*s"


def broken(
    guards: list[Guard], command: str, patience: float | None = None
) -> tuple[list[Violation], list[Skipped]]:
    """At most one violation of each guard."""
    violations, skipped = in_what_runs(guards, command, patience)
    decided = {violation.guard for violation in violations} | {skip.guard for skip in skipped}
    whole = command_text(command)
    # EFM 4.0 saved guards whose bad example only mentions the offence. They go on reading the whole text.
    literal = [
        guard
        for guard in guards
        if guard not in decided
        and guard.may_match("", whole.lower())
        and any(in_what_runs([guard], example, patience) == ([], []) for example in _bad_examples(guard))
    ]
    more, unknown = introduced(literal, [Change("", None, whole)], patience)
    return sorted(violations + more, key=lambda found: guards.index(found.guard)), skipped + unknown


def _bad_examples(guard: Guard) -> list[str]:
    examples = (guard.record.guard or {}).get("bad")
    return [each for each in examples if isinstance(each, str)] if isinstance(examples, list) else []


def in_what_runs(
    guards: list[Guard], command: str, patience: float | None = None
) -> tuple[list[Violation], list[Skipped]]:
    try:
        calls = shell.outermost(command.replace("\r\n", "\n"))
        steps = [(guard, step) for guard in guards for step in _Steps(guard).of(calls)]
    except RecursionError:  # with no telling what runs, all of it counts
        steps = [(guard, [command_text(command)]) for guard in guards]
    work = [
        (guard, step, text)
        for guard, step in steps
        for text in dict.fromkeys(step)
        if guard.forbid and guard.may_match("", text.lower())
    ]
    if not work:
        return [], []
    from efm.guards.timer import search_all

    # No job has an id, because an `efm: allow` that is left in these texts is no comment.
    jobs = [("", guard.forbid, guard.unless, text) for guard, _, text in work]
    # `unless` may match another spelling of the step. In a text of several lines, it excuses its own line.
    excuses = [
        ("", guard.unless or "(?!)", "", "\n".join(text for text in step if "\n" not in text))
        for guard, step, _ in work
    ]
    answers = search_all(jobs + excuses, patience)
    violations: dict[Guard, Violation] = {}
    skipped: dict[Guard, Skipped] = {}
    for (guard, _, _), hits, excused in zip(work, answers, answers[len(jobs) :], strict=False):
        if reason := next((answer for answer in (hits, excused) if isinstance(answer, str)), None):
            skipped[guard] = Skipped(guard, "", reason)
        elif hits and not excused and not isinstance(hits, str):
            violations.setdefault(guard, Violation(guard, "", hits[0]))
    return list(violations.values()), list(skipped.values())


class _Steps:
    """The texts that one guard is tried on. A step is a pipeline, in each way that it can be spelled."""

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        literals = [" ".join(each) for each in demands(guard.forbid)]
        self.about = set(re.findall(r"[\w-]+", " ".join(literals)))
        self.later = {
            literal.split()[0] for each in demands(guard.forbid)[1:] for literal in each if literal.strip()
        }
        # A pattern that says what must not stand before a call has to see what does.
        self.needs_front = "(?<!" in guard.forbid or "^(?!" in guard.forbid

    def of(self, calls: list[Invocation]) -> Iterator[list[str]]:
        reading = Reading(calls, self.about)
        waivers = [call for call in calls if self.guard.record.id in waived_ids(call.simple.comment)]
        setup: list[str] = []
        for pipeline in _pipelines(calls):
            if any(_waives(waiver, pipeline) for waiver in waivers):
                continue
            texts = self._spellings(reading, pipeline)
            if setup and not _names_separator(self.guard.unless):
                prepared = " && ".join([*setup[-_MOST_SETUP:], texts[0]])
                texts = [prepared] if "^(?!.*" in self.guard.forbid else [*texts, prepared]
            if not _names_separator(self.guard.unless):
                yield texts
            if pipeline[0].program in _SETUP and not pipeline[1:]:
                setup.append(reading.written(pipeline[0].simple.start, pipeline[0].simple.end))
            for call in pipeline:
                yield from self._inner(reading, call)
        if not waivers and self._spans_calls(calls):
            yield [reading.written()]

    def _inner(self, reading: Reading, call: Invocation) -> Iterator[list[str]]:
        if call.inner and call.inner[0].simple.script:
            yield from self.of(call.inner)
            return
        for inner in call.inner:  # of `find -exec`
            yield [" ".join(map(reading.plain, words)) for words in inner.spellings()]
            yield from self._inner(reading, inner)

    def _spellings(self, reading: Reading, pipeline: list[Invocation]) -> list[str]:
        """As written; then without quotes, and without one wrapper after another; then with its input."""
        written = reading.written(pipeline[0].simple.start, pipeline[-1].simple.end)
        stages = [
            [
                " ".join([*map(reading.plain, words), *(f"> {path}" for path in call.outputs)])
                for words in call.spellings()
            ]
            for call in pipeline
        ]
        texts = [written, " | ".join(stage[0] for stage in stages)]
        if not self.needs_front:
            texts += [
                " | ".join(stage[-1] for stage in stages),
                *(text for stage in stages for text in stage),
            ]
        documents = [
            reading.written(word.start, word.end) for call in pipeline for word in call.simple.documents
        ]
        return texts + [f"{written}\n{document}" for document in documents]

    def _spans_calls(self, calls: list[Invocation]) -> bool:
        """Whether the guard is about a chain: it names what joins calls, or a second program."""
        return any(map(_names_separator, (self.guard.forbid, self.guard.unless))) or any(
            call.program in self.later for call in calls if not call.source
        )


def _names_separator(pattern: str) -> bool:
    return bool(re.search(_SEPARATOR, re.sub(_NEGATED_CLASS, "", pattern)))


def _pipelines(calls: list[Invocation]) -> list[list[Invocation]]:
    ending: dict[Invocation | None, list[Invocation]] = {}
    for call in calls:
        if call.simple.end:
            ending[call] = ending.pop(call.source, [])
            ending[call].append(call)
    return list(ending.values())


def _waives(waiver: Invocation, pipeline: list[Invocation]) -> bool:
    """The comment ends the pipeline's line, or stands alone on the line above."""
    script, comment = waiver.simple.script, waiver.simple.comment
    start, end = pipeline[0].simple.start, pipeline[-1].simple.end
    if comment.start >= start:
        return "\n" not in script[end : comment.start].replace("\\\n", "")
    alone = not script[: comment.start].rpartition("\n")[2].strip()
    return alone and script.count("\n", comment.end, start) == 1
