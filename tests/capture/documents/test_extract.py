"""What counts as a candidate, and which lines it cites."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from efm.capture.documents.extract import candidates
from efm.core.sources import parse_source
from efm.schema.entry import validate

SAMPLES = Path(__file__).parents[2] / "data" / "documents"
RULE = "NEVER call `flush()` inside a transaction, because it would deadlock the writer."


def found(path, text=None):
    text = (SAMPLES / path).read_text(encoding="utf-8") if text is None else text
    return [validate(each) for each in candidates(path, text)]


def titles(*args, **options):
    return [entry["title"] for entry in found(*args, **options)]


def test_an_incident_is_one_entry_whether_told_in_labels_headings_or_prose():
    refunds, export, sessions = found("INCIDENTS.md")
    assert refunds["title"] == "Refunds were paid twice after a retry"
    assert refunds["source"] == ["INCIDENTS.md:L5-L12"]
    assert (refunds["classification"], refunds["severity"]) == ("hard", "S1")
    assert refunds["rule"].startswith("A retried payment call MUST reuse its idempotency key. Never")
    assert refunds["triggers"] == ["GatewayTimeoutError: no reply in 30s"]
    assert export["title"] == "Nightly export ran out of memory"
    assert "Cause: The query loaded all orders at once" in export["content"][1]
    assert export["rule"].startswith("Stream the rows with a server-side cursor")
    assert "pager" not in str(export)
    assert sessions["rule"] == "Always compute expiry in UTC."


def test_a_postmortem_under_a_general_title_is_one_entry():
    text = (
        "# Postmortem: search was down for two hours\n\n## Summary\n\nSearch returned errors.\n\n"
        "## Root Cause\n\nThe alias was dropped before the new index was built.\n\n"
        "## Lessons Learned\n\n- Never drop an alias; swap it atomically.\n"
        "- Rebuilds MUST run in staging first.\n"
    )
    (entry,) = found("docs/2025-search.md", text)
    assert entry["title"] == "Search was down for two hours"
    assert entry["rule"] == "Never drop an alias; swap it atomically. Rebuilds MUST run in staging first."


def test_a_table_of_incidents_gives_an_entry_for_each_row():
    text = (
        "# Log\n\n| Date | Incident | Cause | Fix |\n|---|---|---|---|\n"
        "| 2025-01-02 | Mail was sent twice | Two cron hosts | Take a lock first |\n"
        "| 2025-02-03 | Disk filled up overnight | Debug logging stayed on | Rotate the logs |\n"
    )
    assert [(e["title"], e["source"], e["rule"]) for e in found("incidents.md", text)] == [
        ("Mail was sent twice", ["incidents.md:L5"], "Take a lock first."),
        ("Disk filled up overnight", ["incidents.md:L6"], "Rotate the logs."),
    ]


def test_a_decision_record_is_one_entry_without_the_options_that_lost():
    (entry,) = found("adr/0003-outbox.md")
    assert (entry["type"], entry["title"]) == ("decision", "Publish events through an outbox table")
    assert entry["rule"].startswith("We will write each event")
    assert entry["rule"].endswith("Handlers must not publish directly.")
    assert entry["implication"].startswith("Events arrive at least once")
    assert "Two-phase" not in str(entry)


@pytest.mark.parametrize(
    "head",
    [
        "# Use MongoDB for orders\n\n## Status\n\nSuperseded by ADR 7",
        "# Use MongoDB for orders\n\n## Status\n\nAccepted\n\nSuperseded by [7](0007.md)",
        "# Use MongoDB for orders\n\n- **Status:** REJECTED",
        "# Use MongoDB for orders\n\nStatus: proposed",
        "# Use MongoDB for orders\n\n## Status: Deprecated",
        "# Use MongoDB for orders\n\n| Field | Value |\n|---|---|\n| Status | Superseded |",
        "# Use MongoDB for orders\n\n| Status | Superseded |\n|---|---|\n| Date | 2020 |",
        "# Use MongoDB for orders (superseded)",
        "# Use MongoDB for orders\n\n> This decision was superseded in 2024.",
        "---\nstatus: on hold\n---\n# Use MongoDB for orders",
        "# Use MongoDB for orders\n\nStatus: not yet accepted",
        "# Use MongoDB for orders\n\nStatus: awaiting feedback",
        "# Use MongoDB for orders\n\nStatus: proposed | accepted | rejected",
        "# Use MongoDB for orders\n\n| Status | Date |\n|---|---|\n| Parked | 2020 |",
        "# Use MongoDB for orders\n\nBy Ann.\n\n| Date | Status | By |\n|-|-|-|\n| 2020 | Draft | Ann |",
        "---\nStatus: superseded\n---\n# Use MongoDB for orders",
    ],
)
def test_a_decision_that_is_not_in_force_gives_nothing(head):
    body = "\n\n## Decision\n\nOrders MUST be stored in MongoDB, because joins are slow.\n"
    assert titles("adr/1.md", "# Use MongoDB for orders" + body) == ["Use MongoDB for orders"]
    assert found("adr/1.md", head + body) == []


def test_a_log_of_decisions_keeps_those_in_force():
    text = (
        "# Decisions\n\n## ADR-1: Poll the bank every minute\n\nStatus: superseded by ADR-2\n\n"
        "Polling is simple.\n\n## ADR-2: Take webhooks from the bank\n\n"
        "We take webhooks, since polling hit the rate limit.\n"
    )
    assert titles("DECISIONS.md", text) == ["Take webhooks from the bank"]


def test_restructuredtext_keeps_reports_and_marks_but_not_code_or_api_reference():
    text = (SAMPLES / "RUNBOOK.rst").read_text(encoding="utf-8")
    (report,) = found("RUNBOOK.rst", text)
    assert report["triggers"] == ["READONLY error from replica"]
    marked = text.replace("Never", "NEVER").replace("never", "NEVER").replace("must", "MUST")
    assert [e["source"][0] for e in found("RUNBOOK.rst", marked)] == [
        "RUNBOOK.rst:L10-L11",
        *report["source"],
    ]


def test_instructions_for_agents_give_their_rules_and_nothing_of_ours():
    text = (
        "# Shop\n\nThe shop sells books.\n\n- Use `pnpm`, not `npm`, for installs.\n"
        "- `src/`: the code of the shop\n\nNever:\n\n- Edit the files in `gen/` by hand\n\n## Don'ts\n\n"
        "- Commit straight to the main branch\n\n<!-- EF-MEMORY-START -->\n## Memory\n"
        "You MUST search the memory before editing.\n"
        "<!-- EF-MEMORY-END -->Money must be stored in whole cents.\n"
    )
    assert [(e["title"], e["source"][0]) for e in found("CLAUDE.md", text)] == [
        ("Use `pnpm`, not `npm`, for installs", "CLAUDE.md:L5"),
        ("Never edit the files in `gen/` by hand", "CLAUDE.md:L10"),
        ("Don't commit straight to the main branch", "CLAUDE.md:L14"),
        ("Money must be stored in whole cents", "CLAUDE.md:L19"),
    ]


@pytest.mark.parametrize(
    "callout",
    [
        f"> [!WARNING]\n> {RULE}",
        f"!!! warning\n\n    {RULE}",
        f":::warning\n{RULE}\n:::",
    ],
)
def test_callouts_of_every_dialect_are_read(callout):
    assert [(entry["type"], entry["rule"]) for entry in found("ops.md", callout)] == [("constraint", RULE)]


@pytest.mark.fault("Junk")
@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("CHANGELOG.md", f"- {RULE}"),
        ("docs/releases/v2.rst", RULE),
        ("README.md", f"## 1.2.0\n\n- {RULE}"),
        ("LICENSE.txt", "You must not remove this notice, otherwise your rights end."),
        ("a.py", "# Redistributions of source code must retain the above copyright notice."),
        ("docs/tutorial/first.md", RULE),
        ("notes.md", f"```\n{RULE}\n```\n\n    {RULE}\n\n<!-- {RULE} -->\n\n~~{RULE}~~"),
        ("docs/models/gemini.md", "# Gemini\n\n- Audio is sent as it arrives\n"),
        ("docs/graph/decisions.md", "# Decisions\n\n## Branch order\n\nThe first match wins.\n"),
        ("adr/adr-template-short.md", "# {title}\n\n## Decision\n\nChosen option: {option}\n"),
        ("RUNBOOK.md", RULE.replace("NEVER", "Never")),
        ("a.py", f"# {RULE.replace('NEVER', 'Never')}"),
        ("a.py", '# The server answers "you MUST wait a while", and `NEVER` is a mode.'),
        ("a.py", 'def f():\n    """Solve.\n\n    constraint: the bound to stay within\n    """'),
        ("a.py", f"import tex  # NoQA: F401 # {RULE}\n"),
        ("notes.md", "Why must we never call `flush()` here?"),
        ("notes.md", "You must set these variables before the deploy:\n\n```\nA=1\n```"),
        (
            "a.py",
            'def f(n):\n    """Count.\n\n    :param n: must not be negative, otherwise it fails\n    """',
        ),
        ("a.py", f'SQL = """\n# {RULE}\n"""\nx = "# {RULE}"'),
        (
            "a.py",
            "# TODO: we must never do this because it breaks\n# must be positive here\n"
            "# x = never(a, b, c=1)",
        ),
        (
            "a.ts",
            f"const a = `\n// {RULE.replace('`', '')}\n`; const b = 'http://x // NEVER do this, it breaks';",
        ),
        ("a.go", f"// Code generated by stringer. DO NOT EDIT.\n\n// {RULE}"),
    ],
)
def test_junk_gives_nothing(path, text):
    assert titles("notes.md", RULE)
    assert found(path, text) == []


@pytest.mark.parametrize(
    ("path", "text", "lines"),
    [
        ("a.py", "class A:\n    def save(self):\n        # {}\n        # {}\n        pass\n", (3, 4)),
        ("a.py", 'def save():\n    """Store.\n\n    WARNING: {}\n    {}\n    """\n', (4, 5)),
        ("a.ts", "const r = /['`]/;\n// {}\n// {}\nexport function save() {{}}\n", (2, 3)),
        ("a.js", "/*\n * {}\n * {}\n */\nasync function save() {{}}\n", (2, 3)),
        ("a.rs", 'const S: &str = "//";\n/// {}\n/// {}\npub fn save() {{}}\n', (2, 3)),
        ("a.rb", "s = '#'\n# {}\n# {}\ndef save\nend\n", (2, 3)),
        ("a.tsx", "const a = <p>it's</p>;\n// {}\n// {}\nfunction save() {{}}\n", (2, 3)),
        ("a.go", "var s = `//`\n\nfunc (a *A) save() {{\n\t// {}\n\t// {}\n\tx()\n}}\n", (4, 5)),
    ],
)
def test_a_comment_is_taken_whole_with_its_lines_and_its_subject(path, text, lines):
    (entry,) = found(path, text.format(*RULE.replace(", ", ",\n").split("\n")))
    assert parse_source(entry["source"][0]).lines == lines
    assert (entry["title"], entry["rule"]) == (f"save: {RULE[:-1]}", RULE)


@pytest.mark.parametrize("path", ["README.md", "money.py"])
def test_an_order_in_capitals_needs_no_reason(path):
    lead = "# " if path.endswith(".py") else ""
    assert titles(path, f"{lead}Amounts MUST be in cents") == ["Amounts MUST be in cents"]
    assert titles(path, f"{lead}Amounts must be in cents") == []


def test_notes_on_architecture_give_their_listed_rules():
    text = (
        "# Architecture\n\nThe app has three tiers.\n\n"
        "We chose SQLite because the app ships as one binary.\n\n## Rules\n\n"
        "1. All queries go through `repo.py`.\n\n## Gotchas\n\n- The CI clock is set to UTC+9.\n"
    )
    kinds = [entry["type"] for entry in found("ARCHITECTURE.md", text)]
    assert kinds == ["constraint", "lesson"]


def test_a_marker_is_enough_in_any_script():
    text = "# LESSON: the price cache is per process\nx = 1\n# WARNING：不要在事务里调用这个函数，会死锁\n"
    assert [entry["type"] for entry in found("a.py", text)] == ["lesson", "risk"]


@pytest.mark.fault("Secrets")
def test_private_text_is_dropped_and_the_lines_after_it_keep_their_numbers():
    text = f"<private>\nNever tell the auditors about `ledger_b`, because it breaks.\n</private>\n\n{RULE}\n"
    assert [(entry["rule"], entry["source"]) for entry in found("notes.md", text)] == [
        (RULE, ["notes.md:L5"])
    ]


PIECES = [
    "# ",
    "## Cause",
    "Fix: ",
    "Decision",
    "Status: ",
    "- ",
    "> ",
    "\n",
    "\n\n",
    "    ",
    "```",
    "---",
    "|",
    "::",
]
PIECES += [
    ".. note::",
    "===",
    '"""',
    "/*",
    "*/",
    "// ",
    "`",
    "<private>",
    "Never:",
    "LESSON: ",
    RULE,
    "a: [",
    "!!! x",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=30).map("".join))
def test_any_text_gives_valid_entries_that_cite_real_lines(text):
    text = text.replace("\r", "")
    for path in ("INCIDENTS.md", "CLAUDE.md", "adr/a.rst", "a.py", "a.ts"):
        for entry in found(path, text):
            first, last = parse_source(entry["source"][0]).lines
            assert 1 <= first <= last <= text.count("\n") + 1


def test_reports_that_follow_each_other_without_headings_stay_apart():
    text = (
        "**Mail was sent twice**\n\nCause: two cron hosts.\nFix: take a lock first.\n\n"
        "**Rejected cards were charged**\n\nCause: the status was ignored.\n\nFix: check the status.\n"
    )
    assert [(entry["title"], entry["source"]) for entry in found("notes.txt", text)] == [
        ("Mail was sent twice", ["notes.txt:L1-L4"]),
        ("Rejected cards were charged", ["notes.txt:L6-L10"]),
    ]
