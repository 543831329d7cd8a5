"""The same scenarios under each real client. A start takes seconds, so one conversation holds many checks."""

import shlex

import pytest

from tests.client.clients.claude import Claude
from tests.client.clients.codex import Codex, CodexThroughShell
from tests.client.clients.copilot import Copilot, CopilotWithGpt
from tests.client.clients.gemini import Gemini
from tests.client.fixtures import require
from tests.installed import InstalledRepo
from tests.support import APP, entry

# The client, and the agents that `efm init` wires.
CLIENTS = {
    "claude": (Claude, "claude"),
    "codex": (Codex, "codex"),
    "copilot": (Copilot, "copilot"),
    "gemini": (Gemini, "gemini"),
}
OTHER_WIRING = {"copilot-by-claudes": (Copilot, "claude"), "copilot-by-both": (Copilot, "claude", "copilot")}
OTHER_EDITS = {"codex-shell": (CodexThroughShell, "codex"), "copilot-gpt": (CopilotWithGpt, "copilot")}

ORIENTATION = "They arrive when they apply"
EVERYWHERE, IN_SRC, IN_JOBS = "Never push to the release branch", "Never round a line", "Jobs take a lock"
HARD = {"classification": "hard", "severity": "S2"}
BAD, GOOD = "lead = close.shift(-1)\n", "lag = close.shift(1)\n"
COMMIT = "git add -A && git -c user.name=A -c user.email=a@example.com commit -qm {}"
PROPOSAL = "--type lesson --title '{}' --content Drifted --rule 'Sum once' --source src/app.py:L9-L10"


def under(clients, without=""):
    clients = {name: client for name, client in clients.items() if name != without}
    return pytest.mark.parametrize("agent", clients.values(), ids=clients, indirect=True)


@pytest.fixture
def agent(request, installation, tmp_path, tmp_path_factory):
    client, *wired = request.param
    require(client.name)
    repo = InstalledRepo.bare(tmp_path, installation)
    repo.efm("init", *(f"--agent={name}" for name in wired))
    # Copilot unpacks itself into the cache, which takes longer than a conversation.
    return client(repo, cache=tmp_path_factory.getbasetemp() / "cache")


def save(repo, **entries):
    """Returns the id of each, under the same name."""
    saved = repo.json("add", "-", stdin=list(entries.values()))
    return {name: each["id"] for name, each in zip(entries, saved, strict=True)}


def rule(text, **fields):
    return entry(f"Rule {len(text)}", **{**HARD, "rule": text, "source": ["PR #3"], **fields})


class Script(dict):
    """The model's calls by name, in order, and then the conversation in which it made them."""

    def play(self, agent, args=(), **options):
        self.run = agent(*self.values(), "All is done.", args=[*agent.unattended, *args], **options)
        assert (self.run.returncode, self.run.unused_turns) == (0, 0), self.run.stderr
        assert len(self.run.requests) == len(self) + 1
        assert agent.repo.json("status")["failures"] == []
        return self

    def heard(self, text):
        """After which calls the model was shown `text`, once for each time. "start" is before the first."""
        counts = [0, *(self.run.times_seen(text, request) for request in range(len(self) + 1))]
        steps = zip(["start", *self], counts, counts[1:], strict=False)
        return [name for name, before, after in steps for _ in range(after - before)]


@under(CLIENTS | OTHER_WIRING)
def test_in_a_fresh_clone_each_entry_comes_once_when_it_applies(agent, tmp_path):
    origin = agent.repo
    origin.write("docs/mail.md", "Mail goes out at night.\n")
    origin.write("jobs/__init__.py", "")
    origin.write("check.sh", 'echo "code E$((4700 + 11))"; exit $1\n')
    ids = save(
        origin,
        prompt=entry("Flushing Redis erased the Celery jobs", source=["PR #1"]),
        read=entry("The relay drops attachments", source=["docs/mail.md"]),
        edit=entry("Times are aware", rule="Use clock.now(), not datetime.utcnow()", source=["PR #2"]),
        failure=entry("The ledger needs its fixtures", triggers=["E4711"], source=["PR #4"]),
        everywhere=rule(EVERYWHERE),
        in_src=rule(IN_SRC, paths=["src/**"], severity="S1"),
        in_jobs=rule(IN_JOBS, paths=["jobs/**"], severity="S1"),
    )
    origin.commit()
    origin.git("clone", "-q", ".", tmp_path / "their clone")
    repo = agent.repo = InstalledRepo(tmp_path / "their clone", origin.installation, tmp_path / "their home")
    script = Script(
        read=agent.read("docs/mail.md"),
        read_again=agent.read("docs/mail.md"),
        read_src=agent.read("src/app.py"),
        edit=agent.edit("src/app.py", "    amount = 0\n", "    amount = 0\n    at = datetime.utcnow()\n"),
        edit_again=agent.write("src/late.py", "ended = datetime.utcnow()\n"),
        succeed=agent.bash("sh check.sh 0"),
        fail=agent.bash("sh check.sh 3"),
        fail_again=agent.bash("sh check.sh 4"),
        unread=agent.write("jobs/nightly.py", "attempt = 1\n"),
        retry=agent.write("jobs/nightly.py", "attempt = 2\n"),
    ).play(agent, prompts=["celery jobs are stuck, flush redis"])
    expected = {
        ORIENTATION: ["start"],
        EVERYWHERE: ["start"],
        ids["prompt"]: ["start"],
        ids["read"]: ["read"],
        IN_SRC: ["read_src"],
        ids["edit"]: ["edit"],
        "code E4711": ["succeed", "fail", "fail_again"],
        ids["failure"]: ["fail"],
        # Claude Code adds the rule file when the write goes through.
        IN_JOBS: ["unread", "retry"] if agent.name == "claude" else ["unread"],
        "EFM held this edit back": ["unread"],
    }
    assert {text: script.heard(text) for text in expected} == expected
    assert (repo.root / "jobs/nightly.py").read_text() == "attempt = 2\n"
    assert repo.git("status", "--porcelain").split() == [
        "M",
        "src/app.py",
        "??",
        "jobs/nightly.py",
        "??",
        "src/late.py",
    ]


@under(CLIENTS | OTHER_WIRING)
def test_a_resumed_conversation_hears_only_what_is_new_and_is_in_the_digest(agent):
    said, later = "Why do the rounded totals drift?", "Please look at it once more"
    ids = save(
        agent.repo,
        prompt=entry("Cents got lost", triggers=["rounded totals"], source=["PR #1"]),
        read=entry("The ledger is the judge"),
        everywhere=rule(EVERYWHERE),
    )
    first = Script(read=agent.read("src/app.py")).play(agent, prompts=[said])
    save(agent.repo, new=rule("Tags are always signed"))
    second = Script(read=agent.read("src/app.py")).play(agent, prompts=[later], resume=first.run.session_id)
    expected = {text: ["start"] for text in (said, ids["prompt"], ids["read"], EVERYWHERE)}
    if agent.name == "copilot":  # it has dropped what it was told before a tool
        expected[ids["read"]] = ["read"]
    assert {text: second.heard(text) for text in expected} == expected
    # Copilot loads the new rule's file, and a prompt's hook that overtakes the start's does not know yet.
    assert second.heard("Tags are always signed") in (["start"], ["start"] * (1 + (agent.name == "copilot")))

    digest = agent.repo.efm("digest", "--all").stdout
    reply = "AGENT: All is done."
    lines = [
        line.strip() for line in digest.partition(f"## conversation:{first.run.session_id}")[2].splitlines()
    ]
    assert list(filter(None, lines)) == [f"PERSON: {said}", reply, f"PERSON: {later}", reply]


@under(CLIENTS | OTHER_EDITS | {"copilot-by-claudes": OTHER_WIRING["copilot-by-claudes"]})
def test_what_breaks_a_guard_does_not_land(agent):
    repo, scope = agent.repo, {"paths": ["src/**"]}
    ids = save(
        repo,
        shift=rule("Features never look ahead", guard={"forbid": r"\.shift\(\s*-"}, **scope),
        asks=rule("Sleeping needs a reason", guard={"forbid": r"sleep\(", "action": "ask"}, **scope),
        command=rule("Nothing is ever marked final", guard={"forbid": r"touch\s+final", "on": "command"}),
    )
    repo.commit()
    script = Script(
        read=agent.read("src/app.py"),
        edit=agent.edit("src/app.py", "    amount = 0\n", f"    {BAD}"),
        new_file=agent.write("src/new.py", BAD),
        several=agent.write_all({"notes.txt": BAD, "src/second.py": BAD}),
        asks=agent.write("src/slow.py", "sleep(5)\n"),
        waiver=agent.write("src/waived.py", f"{BAD.strip()}  # efm: allow {ids['shift']}\n"),
        corrected=agent.write("src/features.py", GOOD),
        command=agent.bash("touch final"),
        shell_write=agent.bash("sed -i 's/(1)/(-1)/' src/features.py"),
        bad_commit=agent.bash(COMMIT.format("bad")),
        mend=agent.bash("sed -i 's/(-1)/(2)/' src/features.py"),
        good_commit=agent.bash(COMMIT.format("good")),
    ).play(agent, agent.may_commit)
    expected = {
        "EFM stopped this edit": ["edit", "new_file", "several"],
        "Found at src/second.py:1": ["several"],
        "`efm: allow` comment": ["waiver"],
        "EFM stopped this command": ["command"],
        "this command added a line": ["shell_write"],
        "EFM stopped this commit": ["bad_commit"],
    }
    assert {text: script.heard(text) for text in expected} == expected
    # Where a question is for the person, the model is told beside it. With nobody there, it gets both.
    assert set(script.heard("goes against a rule of this project")) == {"asks"}
    assert repo.git("log", "-2", "--format=%s").split() == ["good", "work"]
    assert set(repo.git("show", "--format=", "--name-only").split()) - {"notes.txt"} == {"src/features.py"}
    assert (repo.root / "src/app.py").read_text() == APP and repo.git("status", "--porcelain") == ""


@under(CLIENTS | {"copilot-by-claudes": OTHER_WIRING["copilot-by-claudes"]})
def test_the_agent_can_propose_but_nothing_reaches_the_log_unreviewed(agent):
    assert_reviewed(agent)


@under({"codex": CLIENTS["codex"]})
def test_review_holds_where_codex_passes_no_variables_to_commands(agent):
    assert_reviewed(agent, "-c", 'shell_environment_policy.inherit="none"')


def assert_reviewed(agent, *args):
    repo, efm = agent.repo, shlex.quote(agent.repo.installation.efm)
    saved = repo.add()
    repo.efm("drafts", "add", *shlex.split(PROPOSAL.format("Orders keep their currency")))
    (draft,) = repo.json("drafts", "list")
    log = repo.log.read_bytes()
    script = Script(
        propose=agent.bash(f"{efm} drafts add {PROPOSAL.format('Invoices are numbered by year')}"),
        add=agent.bash(f"{efm} add {PROPOSAL.format('Refunds reuse the total')}"),
        deprecate=agent.bash(f"{efm} deprecate {saved}"),
        approve=agent.bash(f"{efm} drafts approve {draft['id']}"),
        append=agent.bash("echo '{}' >> .memory/events.jsonl"),
    ).play(agent, args)
    assert repo.log.read_bytes() == log
    asked = ["add"] if agent.name == "claude" else []
    assert script.heard("which needs a person's approval") == [*asked, "deprecate", "approve", "append"]
    drafts = {each["title"].split()[0] for each in repo.json("drafts", "list")}
    assert drafts == {"Orders", "Invoices"} | (set() if asked else {"Refunds"})


@under(CLIENTS | OTHER_WIRING, without="gemini")
def test_started_in_a_subfolder(agent):
    repo = agent.repo
    ids = save(
        repo,
        read=entry(),
        everywhere=rule(EVERYWHERE),
        guard=rule(IN_SRC, paths=["src/**"], guard={"forbid": "shift"}),
    )
    script = Script(
        read=agent.read(repo.root / "src/app.py"), write=agent.write(repo.root / "src/new.py", BAD)
    ).play(agent, cwd=repo.root / "src")
    expected = {
        ORIENTATION: ["start"],
        EVERYWHERE: ["start"],
        ids["read"]: ["read"],
        "EFM stopped": ["write"],
    }
    assert {text: script.heard(text) for text in expected} == expected
    assert not (repo.root / "src/new.py").exists()


@under({"gemini": CLIENTS["gemini"]})
def test_gemini_runs_no_hook_from_a_subfolder_and_review_still_holds(agent):
    repo = agent.repo
    saved, log = repo.add(), repo.log.read_bytes()
    script = Script(
        add=agent.bash(f"cd .. && efm add {PROPOSAL.format('Refunds reuse the total')}"),
        deprecate=agent.bash(f"efm deprecate {saved}"),
    ).play(agent, cwd=repo.root / "src")
    assert script.heard(ORIENTATION) == [] and script.heard("needs a person's approval") == ["deprecate"]
    assert repo.log.read_bytes() == log and len(repo.json("drafts", "list")) == 1
