"""Delivery by what a prompt, an edit, a command or an error says."""

from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import delivery as benchmark
from efm.core.record import Record
from efm.delivery.cue import of_edit
from efm.delivery.overlap import Overlap
from efm.text.words import stem, surprise, tokens
from tests.support import entry

FLEET = Path(__file__).parents[1] / "data" / "recall" / "fleet"
QUESTION = "the redis broker keeps losing celery jobs, should I flush it?"


@pytest.fixture
def redis(repo):
    return repo.add(
        "Flushing Redis also erased the Celery jobs",
        rule="NEVER run FLUSHALL against the shared broker",
        content=["Workers then log kombu.exceptions.InconsistencyError"],
    )


@pytest.mark.fault("Noise")
def test_one_prompt_thirty_times_is_answered_once(agent, redis):
    assert [redis in agent.prompt(QUESTION) for _ in range(30)] == [True] + [False] * 29


@pytest.mark.fault("Noise")
@pytest.mark.parametrize("prompt", ["yes", "continue", "ok, go ahead", "", "fix the typo in the README"])
def test_chatter_brings_nothing(repo, agent, redis, prompt):
    repo.add("Continue only when the answer is yes", rule="Go ahead once it is ok")
    assert agent.prompt(prompt) == ""


@pytest.mark.parametrize(
    "prompt",
    [
        f"/memory-search {QUESTION}",
        f"<task-notification>\n<result>{QUESTION}</result>\n</task-notification>",
        f"<system-reminder>{QUESTION}",
        f"<private>{QUESTION}</private>",
    ],
)
def test_commands_and_machine_text_bring_nothing(agent, redis, prompt):
    assert agent.prompt(prompt) == ""


@pytest.mark.parametrize("before", ["<ide_opened_file>a.py</ide_opened_file>\n", "/var/log/worker.log says "])
def test_what_a_person_typed_after_a_tag_or_a_path_counts(agent, redis, before):
    assert redis in agent.prompt(before + QUESTION)


def test_the_threshold_and_the_switches_are_settings(repo, agent, redis):
    repo.configure(hooks={"prompt_threshold": 2})
    assert agent.prompt(QUESTION) == ""
    repo.configure(hooks={f"{moment}_search_enabled": False for moment in ("prompt", "command", "pre_edit")})
    assert agent.prompt(QUESTION) + agent.bash("redis-cli flushall") + agent.read() + agent.edit() == ""


def test_new_code_brings_the_entry_about_what_it_calls(repo, agent):
    saved = repo.add("Times are aware", rule="Use clock.now(), not datetime.utcnow()")
    filler = "".join(f"def step_{n}(value):\n    return value + {n}\n" for n in range(150))
    assert agent.write("jobs/nightly.py", filler) == ""
    assert saved in agent.write("jobs/nightly.py", filler + "started = datetime.utcnow()\n")


@pytest.mark.parametrize(
    ("code", "names"),
    [("@Scheduled", ["@Scheduled"]), ("[SerializeField] int x;", ["SerializeField"]), ("// scheduled", [])],
)
def test_decorators_and_attributes_are_names(code, names):
    record = Record(entry(rule="Lock each @Scheduled method, and keep [SerializeField] names"))
    overlap = Overlap(of_edit("a.java", "", code))
    overlap.add_prose(record)
    assert list(overlap.names) == names


def test_the_words_of_a_path_alone_bring_nothing(repo, agent):
    repo.add("Ledger refunds keep the payment fee", tags=["refunds", "payments"])
    assert agent.edit("services/payments/refunds/ledger.py", "a = 1", "a = 2") == ""


def test_what_a_file_already_held_is_not_new_code(repo, agent):
    repo.add("Times are aware", rule="Use clock.now(), not datetime.utcnow()")
    text = "started = datetime.utcnow()\n" + "pass\n" * 500
    repo.write("jobs/nightly.py", text)
    assert agent.write("jobs/nightly.py", text + "done = True\n") == ""


@pytest.mark.parametrize(
    ("command", "told"),
    [
        ("cd web && sudo docker compose down -v", True),
        ("CI=1 yarn add left-pad", True),
        ("docker compose up -d", False),
        ("rsync -a --delete site/ backup/", True),
        ("rsync -a site/ backup/", False),
        ("git commit -m 'Never docker compose down -v, and no yarn'", False),
        ("grep -r 'docker compose down' . | head", False),
        ("cat > notes.txt <<EOF\nyarn add x\nEOF", False),
    ],
)
def test_a_command_is_judged_by_what_it_does(repo, agent, command, told):
    repo.add("Volumes hold the sandbox accounts", rule="Do not run docker compose down -v")
    repo.add("One package manager", rule="Use pnpm rather than npm or yarn")
    repo.add("A mirror lost its uploads", rule="Never run rsync with --delete")
    assert bool(agent.bash(command)) == told


def test_a_known_error_brings_its_fix(agent, redis):
    error = "noise\n" * 50_000 + "kombu.exceptions.InconsistencyError: Table empty or key no longer exists"
    assert agent.fail("make work", "ValueError: key no longer exists") == ""
    assert agent.fail("make work", error, is_interrupt=True) == ""
    assert redis in agent.fail("make work", error)


def test_a_trigger_recalls_its_entry_in_a_command_an_error_or_a_prompt(repo, agent):
    saved = repo.add(triggers=["E4711", "ls -R"])
    assert saved in agent.bash("ls -R /")
    assert saved in agent.other("s2").fail("make", "fatal e4711")
    assert saved in agent.other("s3").prompt("E4711")


def test_an_archived_entry_needs_a_very_strong_match(repo, agent, redis):
    passing = "is the celery broker up?"
    assert redis in agent.other().prompt(passing)
    repo.memory.archive(redis)
    assert agent.prompt(passing) == ""
    assert "archived" in agent.prompt("flushing redis with FLUSHALL erased the celery jobs on the broker")


def test_other_languages_match_by_their_subjects_and_not_their_little_words(repo, agent):
    german = repo.add("Die Umsatzsteuer wird nicht auf der Position gerundet", rule="Nur die Summe runden")
    chinese = repo.add("支付宝对账单是 GBK 编码", rule="读取对账单时必须指定编码")
    assert agent.prompt("Warum wird die Seite nicht auf der Startseite angezeigt?") == ""
    assert agent.prompt("帮我把首页的按钮改成蓝色") == ""
    assert german in agent.prompt("Wo wird die Umsatzsteuer gerundet?")
    assert chinese in agent.prompt("支付宝的对账单读不出来")


def test_no_prompt_command_or_output_is_kept(repo, agent, redis):
    agent.prompt(f"{QUESTION} zebracrossing")
    agent.bash("deploy --token zebracrossing")
    agent.fail("deploy", "zebracrossing")
    agent.edit(new="zebracrossing")
    kept = [file for file in (repo.root / ".memory").rglob("*") if file.is_file()]
    assert not [file for file in kept if b"zebracrossing" in file.read_bytes()]


def test_any_text_is_safe(agent, redis):
    odd = st.sampled_from(
        [*"\"'*()-/\\@<>\n\0 ", "NEAR", "NOT", "\ud800", "用户", "é", "git ", "a=b ", "uv run "]
    )

    @settings(max_examples=60)
    @given(st.lists(odd | st.text(max_size=5), max_size=12).map("".join))
    def check(text):
        for told in (
            agent.prompt(text),
            agent.bash(text),
            agent.fail(text, text),
            agent.edit("a.md", text, text[::-1]),
        ):
            assert told == ""

    check()


def test_forms_of_a_word_share_a_stem_and_common_words_are_no_surprise():
    for forms in ("retry retries retried", "cache caches cached caching", "commit commits committed"):
        assert len(set(map(stem, forms.split()))) == 1
    assert tokens("parseHTTPHeader(the_value) -v") == ["parse", "http", "header", "value", "-v"]
    assert surprise("return") < surprise(stem("cookie")) < surprise("pgbouncer")


def test_a_word_that_the_whole_store_uses_says_little(repo, agent, redis):
    assert redis in agent.other().prompt("is the celery broker up?")
    repo.append(*(entry(f"Celery job {n} waits for a broker", id=f"lesson-app-{n:08x}") for n in range(400)))
    assert agent.prompt("is the celery broker up?") == ""


def test_words_alone_are_precise_on_a_labelled_set(tmp_path):
    root = benchmark.make_store(tmp_path / "fleet", benchmark.lines(FLEET / "events.jsonl"), vectors=False)
    counts = sum(benchmark.measure(root, benchmark.lines(FLEET / "cases.jsonl")).values(), Counter())
    assert counts["hit"] >= 0.5 * counts["wanted"]
    assert counts["fair"] >= 0.9 * counts["shown"]
    assert counts["silent"] >= 0.95 * counts["quiet"]
