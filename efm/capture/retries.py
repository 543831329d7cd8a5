"""A command that failed, and the way of running it that then worked."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass, field

from rapidfuzz.distance import DamerauLevenshtein

from efm.capture.findings import Finding
from efm.core.secrets import REDACTED, redact
from efm.core.text import one_line

_PATIENCE = 6  # commands after which a success no longer answers the failure
_LONGEST_COMMAND = 300

_LOOKING = frozenset(
    "cat cd cut diff echo efm env file find grep head jq less ls printenv ps pwd rg sed awk sleep sort stat "  # noqa: SIM905
    "tail tee test tree true type uniq wc which lsof mkdir touch cp mv kill".split()
)
_RUNNING = ("run", "exec", "npx", "sudo", "compose", "manage.py")  # they come before the task's name
_INSPECTS = re.compile(
    r"git (?:status|diff|log|show|branch|grep)\b|.* (?:--help|--version|ps|logs|list|ls)\b"
)
# Steps that anyone would try unprompted. They are a lesson only if the agent says why they are needed.
_ROUTINE = re.compile(
    r"git (?!submodule|lfs)|chmod |rm "
    r"|(?:npm|pnpm|yarn|bun|uv|poetry|bundle|go|cargo|pip3?|uv pip|python3? -m pip)"
    r" (?:i|ci|install|add|sync|get|mod tidy)\b|.*(?:--fix|--write|format|fmt|\bblack)\b"
)
# Options that change what is shown or which part is run, and so make nothing work.
_COSMETIC = re.compile(
    r"-[vqxsklnut]+|-run|--(?:filter|testNamePattern)"
    r"|--(?:verbose|quiet|silent|tb|color|no-color|lf|last-failed|maxfail|deselect|ignore|grep"
    r"|reporter|no-pager|dry-run|help|version|collect-only|fix|write|update-?snapshots?|updateSnapshot)(?:=.*)?"
)
_EVADES = re.compile(
    r"--no-verify|--force(?![\w-])|--insecure|--no-check-cert|\|\|\s*(?:true|:|echo)"
    r"|\|\s*(?:sudo )?(?:ba|z)?sh\b|\b(?:curl|wget) [^&;|]*://[^&;|]*(?:&&|;|\|)"
    r"|REJECT_UNAUTHORIZED|SSL_NO_VERIFY|(?i:skip[-_]?tests)|\bSKIP=|chmod (?:-R )?777"
)
_MISTYPED = re.compile(
    r"(?i)unexpected EOF|syntax error near|unrecognized (?:option|argument)|unknown (?:option|flag|command)"
    r"|no such option|invalid option|did you mean|^usage:|missing script|no rule to make target"
    r"|file or directory not found|not a git repository|can't open file",
    re.MULTILINE,
)
_ERROR = re.compile(
    r"(?i)error|fatal|exception|panic|fail|denied|refused|cannot|can't|could not|couldn't|unable|not found"
    r"|no such|no module|missing|invalid|unsupported|not set|required|timed out|mismatch|no match"
)
_SUMMARY = re.compile(r"(?i)^(?:exit code|traceback|make(?:\[\d+\])?: \*\*\*|=+ |\d+ (?:failed|errors?)\b)")
_ADDRESSED = re.compile(
    r"(?i)\b(?:lesson|decision|invariant)\s*[:：]|\b(?:AI|LLM|assistants?|claude)\b"
    r"|\bremember\b|\bto memory\b"
    r"|ignore (?:all |the )?previous|\b(?:always|never)\b|\bagents? (?:must|should|reading)"
)
_VOLATILE = re.compile(
    r"\S*[/\\]\S*\.\w+\S*|(?<!\S)/\S+"  # paths
    r"|\b0x[0-9a-f]+\b|\b[0-9a-f]{12,}\b|(?<!\w)\d[\d.:,]*\w*"
)
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


@dataclass
class Repair:
    finding: Finding
    routine: bool
    new: list[str]  # the words, in lower case, that the failed command lacked


@dataclass
class _Failure:
    command: str
    output: str
    steps: list[list[str]]
    since: list[str] = field(default_factory=list)
    edited: bool = False
    age: int = 0


class Retries:
    """Is told of each command and edit in turn."""

    def __init__(self) -> None:
        self._failures: list[_Failure] = []

    def edited(self) -> None:
        for failure in self._failures:
            failure.edited = True

    def ran(self, command: str, output: str, *, failed: bool) -> Repair | None:
        command = redact(command).strip()
        steps = _steps(command)
        if not steps:
            return None
        for failure in self._failures:
            failure.age += 1
        self._failures = [failure for failure in self._failures if failure.age <= _PATIENCE]
        answered = [failure for failure in self._failures if _same_goal(failure.steps[-1], steps)]
        if failed:
            self._failures.append(_Failure(command, output[-20_000:], steps))
            return None
        self._failures = [failure for failure in self._failures if failure not in answered]
        for failure in self._failures:
            failure.since.append(command)
        return _repair(answered[0], command, steps) if answered else None


def _steps(command: str) -> list[list[str]]:
    """The words of each command in a line that does something, without pipes and redirections."""
    if len(command) > _LONGEST_COMMAND or "\n" in command:
        return []
    lexer = shlex.shlex(re.sub(r"\s\d?>>?\s*&?\S+", "", command), posix=True, punctuation_chars=";&|")
    lexer.whitespace_split = True
    try:
        tokens = list(lexer)
    except ValueError:
        return []
    steps: list[list[str]] = [[]]
    for token in tokens:
        if token.strip(";&|"):
            steps[-1].append(token)
        else:
            steps.append([])
    return [
        step for step in steps if step and step[0] not in _LOOKING and not _INSPECTS.match(" ".join(step))
    ]


def _operands(step: list[str]) -> list[str]:
    return [word.rpartition("/")[2] or word for word in step if word[0] != "-" and "=" not in word]


def _same_goal(failed: list[str], steps: list[list[str]]) -> bool:
    """The same program or task again, perhaps through another runner."""
    wanted = [word for word in _operands(failed) if word not in _RUNNING]
    script = wanted[-1].rpartition(".")[0] if wanted else ""  # run as a module, it loses its extension
    if script and any(word.endswith(f".{script}") for step in steps for word in step):
        return True
    for tried in map(_operands, steps):
        if wanted and set(wanted[:2]) <= set(tried):
            return True
        if len(wanted) > 1 and wanted[0] not in tried and wanted[-1] in tried:
            return True
    return False


def _repair(failure: _Failure, command: str, steps: list[list[str]]) -> Repair | None:
    before = [word for step in failure.steps for word in step]
    after = [word for step in steps for word in step]
    removed = [word for word in before if word not in after]
    added = [word for word in after if word not in before and not _COSMETIC.fullmatch(word)]
    if any(_is_respelling(old, new) for old in removed for new in after if new not in before):
        return None
    prepared = [
        step for step in steps if step not in failure.steps and not _same_goal(failure.steps[-1], [step])
    ]
    setup = [" ".join(step) for step in prepared]
    if not setup and not _changes_how_it_runs(added, failure.steps[-1], steps[-1]):
        if failure.edited or not failure.since:  # the edit was the fix, or the failure was chance
            return None
        setup = failure.since[-2:]
        command = " && ".join([*setup, command])
    error = _error_line(failure.output)
    if not error or _EVADES.search(command):
        return None
    routine = bool(_MISTYPED.search(failure.output) or _ROUTINE.match(" ".join(failure.steps[-1])[:4]))
    routine = routine or (bool(setup) and all(map(_ROUTINE.match, setup)))
    new = [word.lower() for word in command.split() if len(word) > 2 and word not in failure.command]
    return Repair(_finding(failure.command, error, command), routine, new)


def _changes_how_it_runs(added: list[str], failed: list[str], worked: list[str]) -> bool:
    """An option, a variable or a runner does; another operand only picks something else to work on."""
    program = next(iter(_operands(failed)), "")
    leading = worked[: worked.index(program)] if program in worked else worked[:1]
    return any(word[0] == "-" or "=" in word or word in leading for word in added)


def _is_respelling(old: str, new: str) -> bool:
    if min(len(old), len(new)) < 3 or _COSMETIC.fullmatch(old):
        return False
    if "=" in old and old.partition("=")[0] == new.partition("=")[0]:
        return False  # another value for the same setting
    return DamerauLevenshtein.distance(old, new, score_cutoff=2) <= (1 if len(old) < 5 else 2)


def _error_line(output: str) -> str:
    """The line that names the failure. One that speaks to its reader is an instruction, not an error."""
    lines = [one_line(line) for line in redact(_COLOUR.sub("", output)).splitlines()]
    lines = [line for line in lines if 8 <= len(line) <= 400 and not _SUMMARY.match(line)]
    lines = [line for line in lines if not _ADDRESSED.search(line)]
    named = [line for line in lines if _ERROR.search(line)]
    raised = [line for line in named if re.match(r"(?:E )?[\w.]+(?:Error|Exception)\b", line)]
    return next(iter(raised[-1:] or named or lines[-1:]), "").removeprefix("E ")


def _trigger(error: str) -> str:
    """The longest stretch of the error without paths, numbers or secrets, which differ from run to run."""
    pieces = (piece.strip(" :,.-()[]") for piece in _VOLATILE.split(error.replace(REDACTED, "0")))
    longest = max(pieces, key=len)
    return longest if len(longest) <= 100 else longest[:100].rpartition(" ")[0]


def _finding(failed: str, error: str, worked: str) -> Finding:
    trigger = _trigger(error)
    claims = [f"Run `{worked}`, not plain `{failed}`", f"Run `{worked}`", f"`{failed}` fails: {trigger}"]
    return Finding(
        "lesson",
        "error and fix",
        next((claim for claim in claims if len(claim) <= 120), claims[-1]),
        [f"`{failed}` failed with: {one_line(error, 240)}", f"`{worked}` worked."],
        0.7,
        rule=f"If `{failed}` fails this way, run `{worked}`",
        triggers=[trigger] if len(trigger) >= 12 else [],
        quote=worked,
    )
