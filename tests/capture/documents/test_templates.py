"""Reports and lists of rules, in the layouts that teams use."""

import pytest

from efm.capture.documents.extract import candidates as found


def document(title, *parts):
    return f"# {title}\n\n" + "".join(f"## {name}\n\n{text}\n\n" for name, text in parts)


@pytest.mark.parametrize(
    "names",
    [
        (
            "What happened?",
            "Why did it happen?",
            "How did we fix it?",
            "How do we prevent it from recurring?",
        ),
        ("Incident summary", "Root cause identification: the five whys", "Recovery", "Corrective actions"),
        ("Executive summary", "Contributing factors", "How it was resolved", "What did we learn?"),
    ],
)
def test_a_postmortem_is_one_entry_whatever_its_parts_are_called(names):
    texts = ("Mail bounced.", "A record was overwritten.", "We restored it.", "Never edit DNS by hand.")
    (entry,) = found("postmortems/mail.md", document("Mail bounced all day", *zip(names, texts, strict=True)))
    assert entry["content"][:3] == [texts[0], f"Cause: {texts[1]}", f"Fix: {texts[2]}"]
    assert entry["rule"] == texts[3]


def test_luck_is_no_lesson():
    lessons = "### What went well\n\nAlerts fired.\n\n### Where we got lucky\n\nA spare cluster was free."
    parts = [
        ("Root causes", "A leak."),
        ("Resolution", "Close the connection."),
        ("Lessons learned", lessons),
    ]
    (entry,) = found("postmortems/pool.md", document("Checkout was down", *parts))
    assert entry["rule"] == "Close the connection."


@pytest.mark.parametrize(
    ("status", "name", "text", "rule"),
    [
        ("Accepted (supersedes 2, which was rejected by finance)", "Decision", "Use cents.", "Use cents."),
        ("Accepted", "Decisions", "Use cents.", "Use cents."),
        ("Accepted", "Proposed solution", "Use cents.", "Use cents."),
        (
            "Accepted",
            "Decision",
            "We will:\n\n- store cents\n- round once",
            "We will: store cents; round once.",
        ),
    ],
)
def test_a_decision_in_force_is_found(status, name, text, rule):
    (entry,) = found("adr/4.md", document("Money is an integer", ("Status", status), (name, text)))
    assert (entry["type"], entry["rule"]) == ("decision", rule)


@pytest.mark.parametrize(
    "status", ["✅ Approved", "Proposed 2024-01-02, accepted 2024-02-03", "Accepted, not yet implemented"]
)
def test_a_status_may_say_yes_in_several_ways(status):
    assert found("adr/4.md", document("Money is an integer", ("Status", status), ("Decision", "Use cents.")))


@pytest.mark.parametrize(
    ("reasons", "rule"),
    [("\n\n* sums agree\n* no drift", ", because sums agree; no drift."), ("", "."), (" it adds up.", None)],
)
def test_a_chosen_option_keeps_its_reasons(reasons, rule):
    outcome = ("Decision Outcome", f'Chosen option: "Cents", because{reasons}')
    (entry,) = found("docs/decisions/4.md", document("Money is an integer", outcome))
    assert entry["rule"] == f'Chosen option: "Cents"{rule or f", because{reasons}"}'


@pytest.mark.parametrize("joint", [" ", "\n", "\n- "])
@pytest.mark.parametrize("head", ["", "# ADR-004\n\n", "# Architecture Decision Record\n\n## Decision\n\n"])
def test_a_y_statement_is_a_decision_and_an_untitled_record_takes_its_files_name(head, joint):
    clauses = [
        "In the context of billing,",
        "facing drift,",
        "we decided for cents,",
        "accepting a migration.",
    ]
    (entry,) = found("adr/0004-keep-money-in-cents.md", head + joint.join(clauses))
    assert (entry["title"], entry["rule"]) == ("Keep money in cents", "We decided for cents.")
    assert entry["implication"] == "Accepting a migration."


def test_an_option_chosen_by_its_letter_is_named():
    parts = [
        ("Context", "### A: cookies\n\nSimple.\n\n### B: Redis\n\nFast."),
        ("Decision", "We take option B."),
    ]
    (entry,) = found("adr/3.md", document("Where sessions are kept", *parts))
    assert entry["rule"] == "We take option B (Redis)."


def test_a_log_headed_decisions_is_not_one_decision():
    text = "# Decisions\n\n## Poll the bank hourly\n\nIt is simple, since we own no host.\n\n"
    text += "## Keep money in cents\n\nWe count cents because floats drift.\n"
    assert len(found("DECISIONS.md", text)) == 2


def test_a_runbook_gives_its_remedies():
    text = document(
        "Failover",
        ("`FATAL: too many connections`", "Point the app at the pooler and restart."),
        ("Replica does not catch up", "**Symptom:** lag grows.\n**Solution:** add a sender."),
        ("Steps", "Never migrate without the lock, because two pods would race:\n\n```\nmigrate --lock\n```"),
    )
    error, lag = found("runbooks/failover.md", text)
    assert error["triggers"] == ["FATAL: too many connections"]
    assert lag["title"] == "Replica does not catch up"


@pytest.mark.fault("Junk")
@pytest.mark.parametrize(
    "lead",
    [
        "## ❌ Bad",
        "## What NOT to do",
        "## Anti-patterns",
        "## Common mistakes",
        "## Forbidden",
        "## 🚫 Don’ts",
        "## Never do this\n\nEach has cost us a day.",
        "Do not do any of the following:",
    ],
)
def test_an_item_in_a_list_of_what_not_to_do_is_never_turned_around(lead):
    (entry,) = found("AGENTS.md", f"{lead}\n\n- Use the production database in scripts\n")
    assert entry["rule"].startswith(("Never use", "Don't use", "Avoid: use"))


@pytest.mark.fault("Junk")
@pytest.mark.parametrize(
    "lead",
    [
        "## Do's and Don'ts",
        "## What to do and what not to do",
        "## How to avoid mistakes",
        "## Never\n\nInstead:",
        "## Avoid\n\nPrefer these patterns when you write new code:",
    ],
)
def test_nor_is_good_advice_that_stands_near_such_a_list(lead):
    (entry,) = found("AGENTS.md", f"{lead}\n\n- Use a feature branch for all work\n")
    assert entry["rule"] == "Use a feature branch for all work"


def test_a_cross_forbids_and_an_item_that_could_go_either_way_is_left_out():
    text = "- ❌ Use `any` for payloads\n\n## Common mistakes\n\n- Use `Decimal` for money, not floats\n\n"
    text += "### Database\n\n- Use raw SQL in views\n"
    rules = [entry["rule"] for entry in found("AGENTS.md", text)]
    assert rules == ["Avoid: use `any` for payloads", "Use `Decimal` for money, not floats"]


def test_an_instruction_keeps_the_command_that_it_introduces():
    (entry,) = found("CLAUDE.md", "Always run this before a commit:\n\n```sh\nmake check\n```\n")
    assert entry["rule"] == "Always run this before a commit: `make check`"
    assert entry["source"] == ["CLAUDE.md:L1-L5"]


def test_instructions_keep_short_and_further_orders_but_no_list_of_commands():
    text = (
        "- `make lint` - only checks, never fixes\n- Run one test: `pytest -k name`\n"
        "- **NEVER** commit `.env`\n- After changing `api.graphql`, run `make gen`.\n\n"
        "Always run the tests first. They are quick. Do not skip one.\n"
    )
    assert [entry["rule"] for entry in found("CLAUDE.md", text)] == [
        "NEVER commit `.env`",
        "After changing `api.graphql`, run `make gen`.",
        "Always run the tests first. They are quick. Do not skip one.",
    ]
