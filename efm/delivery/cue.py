"""The text of a moment, as terms that entries are compared with."""

from __future__ import annotations

import os
from itertools import pairwise

from efm.text import names
from efm.text.words import FOREIGN, stem, surprise, tokens

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.text.shell_grammar import Simple

_MOST_CHARACTERS = 12_000  # of a longer text, the start and the end are read
_MOST_OF_AN_EDIT = 4000  # for its words, which say ever less as it grows
_MOST_FOR_NAMES = 200_000
_SMALL_EDIT = 1000
_BACKGROUND = 0.6  # the weight of a term that only says where the work is
_AROUND = 0.8  # at an edit, whose new lines often lack the subject

_CHATTER = frozenset(map(stem, tokens("ok okay yes yep yeah nope sure thanks please proceed ahead lgtm")))
_PRINTERS = ("cat", "head", "nl", "sed", "tail", "get-content", "gc", "type")
_SUITES = ("aws", "az", "gcloud", "gh", "docker compose", "go mod")  # whose programs have two words
_MOST_STEPS = 20


class Cue:
    """`stems` are in order, with "" where a phrase ends. `terms` has a word and a weight for each stem.

    `text` is all of it in lower case, `names` are those that it may use, and `path` is the file being edited.
    `changed` is the part of `text` that an edit adds, repeats, indents or takes away.
    """

    def __init__(self, moment: str, path: str = "") -> None:
        self.moment = moment
        self.path = path
        self.text = self.changed = ""
        self.names: set[str] = set()
        self.stems: list[str] = []
        self.terms: dict[str, tuple[str, float]] = {}
        self.pairs: dict[tuple[str, str], float] = {}  # neighbours, in alphabetical order, and their weight
        self.calls: set[tuple[str, str]] = set()  # the pairs that are a program and its subcommand
        self.programs: list[str] = []
        self.setting: list[str] = []  # stems that are near every other
        self._stemmed = {"": ""}
        self._starts: set[str] = set()

    @property
    def is_foreign(self) -> bool:
        """Whether it seems to be in another language than English."""
        return 5 * sum(word in FOREIGN or not word.isascii() for word, _ in self.terms.values()) >= len(
            self.terms
        )

    @property
    def has_subject(self) -> bool:
        """Whether there is more to it than `yes` or `go ahead`: a few words, however plain, or a rare one."""
        said = [key for key in list(self.terms)[:50] if key not in _CHATTER]
        return len(said) >= 3 or sum(max(surprise(key) - 4, 0) for key in said) >= 4

    def add(self, text: str, weight: float = 1.0, *, paired: bool = True) -> list[str]:
        text = _cut(text, _MOST_FOR_NAMES)
        self.text += text.lower() + "\n"
        self.names |= names.used(text)
        words = tokens(_cut(text, _MOST_OF_AN_EDIT if self.moment == "edit" else _MOST_CHARACTERS))
        stemmed = self._stemmed
        for word in dict.fromkeys(filter(None, words)):
            key = stemmed[word] = stemmed.get(word) or stem(word)
            if weight > self.terms.get(key, ("", 0))[1]:
                self.terms[key] = (word, weight)
        self._starts.update(word[:3] for pair in stemmed.items() for word in pair)
        added = [stemmed[word] for word in words]
        self.stems += [*added, ""]
        for a, b in set(pairwise(added)) if paired else ():
            if a and b and a != b:
                self.pairs.setdefault((a, b) if a < b else (b, a), weight)
        return added

    def stems_of(self, text: str) -> list[str]:
        """Another text's stems, for comparing. A word that cannot be one of these is left as it is."""
        known, starts = self._stemmed, self._starts
        return [known.get(word) or stem(word) if word[:3] in starts else word for word in tokens(text)]

    def add_around_paths(self, text: str) -> None:
        """A path that a command or a traceback mentions is where the matter is, and not the matter."""
        lines = [line.split() for line in _cut(text).split("\n")]
        self.add("\n".join(" ".join(word for word in line if "/" not in word) for line in lines))
        self.add("\n".join(word for line in lines for word in line if "/" in word), _BACKGROUND)


def of_prompt(prompt: str) -> Cue:
    cue = Cue("prompt")
    cue.add_around_paths(prompt)
    return cue


def of_edit(path: str, old: str, new: str) -> Cue:
    """The lines that the edit brings, and in the background those that it keeps or takes away."""
    cue, before = Cue("edit", path), set(map(str.strip, old.split("\n")))
    cue.add("\n".join(line for line in new.split("\n") if line.strip() not in before))
    cue.changed = cue.text
    if len(old) < _SMALL_EDIT:
        was, now = old.split("\n"), new.split("\n")
        cue.changed += "".join(f"{line.lower()}\n" for line in was if was.count(line) != now.count(line))
        cue.add(old, _AROUND)
    cue.setting = cue.add(path.rpartition(".")[0] or path, _AROUND, paired=False)
    return cue


def of_command(command: str) -> Cue:
    cue = Cue("command")
    for words in _steps(command)[:_MOST_STEPS]:
        length = 2 if words[0] in _SUITES or " ".join(words[:2]) in _SUITES else 1
        program, arguments = " ".join(words[:length]).rpartition("/")[2].lower(), " ".join(words[length:])
        cue.programs.append(program)
        # That an entry mentions the program says little: what matters is what the program is told to do.
        last = cue.add(program, _BACKGROUND / length, paired=False)[-1:]
        cue.add_around_paths(arguments)
        if last and (first := [stem(word) for word in tokens(arguments)[:1] if word and word != last[0]]):
            pair = (min(last + first), max(last + first))
            cue.pairs[pair] = 1.0 if "/" not in words[length] else _BACKGROUND
            cue.calls.add(pair)
    return cue


def of_failure(command: str, error: str) -> Cue:
    cue = Cue("failure")
    cue.add_around_paths(error.partition("\n")[2] if error.startswith("Exit code") else error)
    cue.setting = cue.add("\n".join(" ".join(words) for words in _steps(command))[:200], _BACKGROUND)
    return cue


def printed_files(command: str) -> list[str]:
    """The words that may name files which the command shows to the agent."""
    found, folder = [], ""
    for call in _calls(command):
        program, *words = call.words
        if program == "cd" and words:
            folder = os.path.join(folder, words[-1])
        elif program.lower() in _PRINTERS and "-i" not in words and not call.diverted:
            found += [os.path.join(folder, word) for word in words + call.sources if word and word[0] != "-"]
    return found


def _calls(command: str) -> list[Simple]:
    from efm.text.shell_grammar import simple_commands  # the hooks of prompts and edits do without it

    try:
        return [call for call in simple_commands(command[:_MOST_CHARACTERS]) if call.words]
    except RecursionError:  # a mistake here costs only a piece of advice
        return []


def _steps(command: str) -> list[list[str]]:
    """The words of each call, without what only looks or starts another, and without messages for people."""
    from efm.text import shell

    found = []
    for call in _calls(command):
        words = shell.unwrapped(call.words) or ["true"]
        if words[0] in shell.IDLE or words[0] in ("mkdir", "touch"):
            continue
        if words[0] in ("git", "gh"):
            if words[1:] and words[1] in shell.GIT_READERS:
                continue
            words = [word for word in words if " " not in word]
        found.append([word for word in words + call.sources + call.outputs if word])
    return list(filter(None, found))


def _cut(text: str, most: int = _MOST_CHARACTERS) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}\n{text[-most // 2 :]}"
