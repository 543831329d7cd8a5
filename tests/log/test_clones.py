"""Real git clones, driven at random against a model that only knows sets of decisions."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from tests.support import Repo, entry

CLONES = st.integers(0, 2)


@dataclass(frozen=True)
class Decision:
    entry: str
    field: str
    value: object
    seen: frozenset  # the numbers of the decisions that its maker knew


class Clones(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.decisions = []
        self.known = [set(), set(), set()]
        self.repos = []

    @initialize(team=st.booleans())
    def clone(self, team):
        self.team = team
        first = Repo.create(self.folder / "0")
        first.configure(team={"enabled": team}, rules={"enabled": False})
        self.repos = [first]
        self.add(0)
        for number in (1, 2):
            first.git("clone", "-q", ".", self.folder / str(number))
            self.repos.append(Repo(self.folder / str(number)))
            self.known[number] = set(self.known[0])

    def decide(self, clone, entry_id, **values):
        for field, value in values.items():
            self.decisions.append(Decision(entry_id, field, value, frozenset(self.known[clone])))
            self.known[clone].add(len(self.decisions) - 1)

    def standing(self, clone, entry_id, field):
        """The values of the decisions that no later one has knowingly replaced."""
        about = {
            n: d for n in self.known[clone] if ((d := self.decisions[n]).entry, d.field) == (entry_id, field)
        }
        return {d.value for n, d in about.items() if not any(n in other.seen for other in about.values())}

    def pick(self, clone, choice):
        ids = sorted({self.decisions[number].entry for number in self.known[clone]})
        return ids[choice % len(ids)]

    def finish(self, clone):
        self.repos[clone].commit()
        self.check(clone)

    def check(self, clone):
        state = {e.id: e for e in self.repos[clone].memory.entries(deprecated=True)}
        assert state.keys() == {self.decisions[number].entry for number in self.known[clone]}
        for entry_id, stored in state.items():
            assert stored.deprecated == any(self.standing(clone, entry_id, "deprecated"))
            assert stored.title in self.standing(clone, entry_id, "title")
            assert stored.rule in self.standing(clone, entry_id, "rule")
        return {entry_id: (e.title, e.rule, e.deprecated) for entry_id, e in state.items()}

    @precondition(lambda self: len({decision.entry for decision in self.decisions}) < 3)
    @rule(clone=CLONES)
    def add(self, clone):
        saved = self.repos[clone].memory.add(entry(f"Entry {len(self.decisions)}")).entry
        self.decide(clone, saved.id, title=saved.title, rule=saved.rule, deprecated=False)
        self.finish(clone)

    @rule(clone=CLONES, choice=CLONES, field=st.sampled_from(["title", "rule"]))
    def update(self, clone, choice, field):
        entry_id, value = self.pick(clone, choice), f"Value {len(self.decisions)}"
        self.repos[clone].memory.update(entry_id, {field: value})
        self.decide(clone, entry_id, **{field: value})
        self.finish(clone)

    @rule(clone=CLONES, choice=CLONES)
    def deprecate_or_restore(self, clone, choice):
        entry_id, memory = self.pick(clone, choice), self.repos[clone].memory
        retire = not memory.get(entry_id).deprecated
        (memory.deprecate if retire else memory.restore)(entry_id)
        self.decide(clone, entry_id, deprecated=retire)
        self.finish(clone)

    @rule(clone=CLONES)
    def compact(self, clone):
        clone = 0 if self.team else clone  # a team compacts in one place, its default branch
        before = self.check(clone)
        self.repos[clone].memory.compact()
        self.finish(clone)
        assert self.check(clone) == before

    @rule(clone=CLONES, step=st.integers(1, 2), how=st.sampled_from(["merge", "rebase", "squash"]))
    def pull(self, clone, step, how):
        other, repo = (clone + step) % 3, self.repos[clone]
        if self.team and clone and how == "squash":
            how = "merge"  # pull requests are squashed into the default branch, not the other way
        repo.git("fetch", "-q", self.repos[other].root, "main")
        options = {"merge": ["merge", "--no-edit"], "rebase": ["rebase"], "squash": ["merge", "--squash"]}
        repo.git(*options[how], "-q", "FETCH_HEAD")
        self.known[clone] |= self.known[other]
        self.finish(clone)

    def teardown(self):
        try:
            if len(self.repos) == 3:
                for clone, step in ((0, 1), (0, 2), (1, 2), (2, 1)):
                    self.pull(clone, step, "merge")
                assert self.check(0) == self.check(1) == self.check(2)
        finally:
            shutil.rmtree(self.folder, ignore_errors=True)


TestClones = Clones.TestCase
TestClones.settings = settings(
    max_examples=int(os.environ.get("CLONE_RUNS", "6")), stateful_step_count=30, phases=[Phase.generate]
)
