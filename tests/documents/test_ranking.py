"""Which statements come first, and what they are called."""

import pytest

from efm.capture.documents.candidate import WORTH_KEEPING
from efm.capture.documents.extract import candidates
from efm.capture.documents.titles import title

RULE = "Never call `flush()` inside a transaction, because it would deadlock the writer."


def kept(path, text):
    return [each.entry["title"] for each in candidates(path, text) if each.score >= WORTH_KEEPING]


@pytest.mark.parametrize(
    "comment",
    [
        "Tax has to be computed before the discount, otherwise totals are off by a cent.",
        "The bank's parser doesn't accept a trailing newline, so we strip it in `render()` ourselves.",
        "Don't use Array.at() here: the tills' old browser crashes on it.",
        "mu must be held while touching conns, or Close races with us.",
    ],
)
def test_a_comment_that_warns_a_maintainer_is_kept(comment):
    assert kept("a.go", f"// {comment}\n")


@pytest.mark.fault("Junk")
@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "# Don't count hidden rows, since they are not shown.\nif row.hidden:\n    return\n"),
        ("a.py", "# The length was checked above, so this must be the last row; a gap would have failed.\n"),
        ("a.py", "# There must be a second field, because a line without one would have been refused.\n"),
        ("a.py", "# Since the input was checked at the edge, this can never fail.\n"),
        ("a.py", '# The server then answers "you must never retry, because it breaks".\n'),
        ("a.py", "#: Whether the cache may be used, since some callers should not see stale rows.\nx = 1\n"),
        ("a.py", "# flag = 1 bit ; it MUST be zero unless the peers agreed otherwise\n"),
        ("a.py", f"import tex  # NoQA: F401 # {RULE}\n"),
        ("doc/changes/old.rst", RULE),
        ("doc/2.1.rst", RULE),
        ("a.go", "// Get returns an error if closed, because callers must not wait.\nfunc Get() {}\n"),
        ("CONTRIBUTING.md", "Please don't use the tracker for questions, because they are slow to answer.\n"),
    ],
)
def test_narration_reference_and_etiquette_are_not(path, text):
    assert kept(path, text) == []


def test_a_comment_is_named_after_its_method_or_constant():
    method = f"class Cart {{\n  async total(x: number): number {{\n    // {RULE}\n    f()\n  }}\n}}\n"
    assert kept("a.ts", method) == [f"total: {RULE[:-1]}"]
    assert kept("a.py", f"LIMIT = 3  # {RULE}\n") == [f"LIMIT: {RULE[:-1]}"]


def test_a_manual_and_an_echo_rank_below_a_plain_comment(repo):
    repo.write(
        "docs/usage.md",
        "You can save your work. " * 5 + "\n\nNever unplug `dock0`, or it would corrupt files.\n",
    )
    echo = "Never call `drain()` inside a held transaction, because it would deadlock the reader."
    repo.write("src/db.py", f"# {RULE}\n\n# {echo}\n")
    repo.write(
        "src/tax.py", "# Tax has to be computed before the discount, since the law counts in `gross`.\n"
    )
    order = [draft.source[0] for draft in repo.memory.scan(dry_run=True)]
    assert order[:2] == ["src/db.py:L1", "src/tax.py:L1"]
    assert "docs/usage.md:L3" in order


LONG = "the nightly export of every order that the shop has taken"


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        (f"Never restart {LONG} by hand, because it starts again from the very first row.", "by hand"),
        (
            f"Stop {LONG} (the one that cron starts, not the manual one) before any migration.",
            "any migration",
        ),
        (
            f"Since the replica may lag by several minutes under load, {LONG} reads the primary.",
            "the primary",
        ),
        (f"Run {LONG} on the primary database host, or on one of the two standby hosts in Oslo.", "the two…"),
        (f"If someone restarts {LONG}, and the lock on the table is still held by it, page us now.", "held…"),
    ],
)
def test_a_long_title_ends_on_a_whole_thought_or_shows_that_it_was_cut(sentence, expected):
    assert title(sentence).endswith(expected) and len(title(sentence)) <= 120


def test_a_thing_and_its_name_ranks_below_an_instruction():
    text = "# Conventions\n\n- A request to send data: `write(data)`\n- Use `send_all()` for batches\n"
    gloss, instruction = candidates("docs/development/naming.md", text)
    assert gloss.score < instruction.score
