"""Each agent's rule files, with their scope."""

import pytest

from efm.capture.documents.extract import candidates

RULE = "Use the shared clock for timestamps"


@pytest.mark.parametrize(
    ("path", "front", "paths"),
    [
        ("AGENTS.md", "", None),
        (".claude/CLAUDE.md", "", None),
        (".cursorrules", "", None),
        (".windsurfrules", "", None),
        (".clinerules", "", None),
        (".github/copilot-instructions.md", "", None),
        ("web/AGENTS.md", "", ["web/**"]),
        ("tests/unit/CLAUDE.md", "", ["tests/unit/**"]),
        (".claude/rules/api.md", 'paths:\n  - "api/**"\n  - **/*.sql', ["api/**", "**/*.sql"]),
        (".clinerules/01-api.md", 'paths: ["api/**", "./jobs/**"]', ["api/**", "jobs/**"]),
        (
            ".cursor/rules/changelog.mdc",
            "description: Time: UTC\nglobs: *.{ts,js}, a/**",
            ["*.{ts,js}", "a/**"],
        ),
        (".cursor/rules/a.mdc", "description:\nglobs: [*.ts, *.js]", ["*.ts", "*.js"]),
        (".cursor/rules/a.mdc", "globs: api/**\nalwaysApply: true", None),
        (".cursor/rules/a.mdc", "globs:\nalwaysApply: false", None),
        ("web/.cursor/rules/a.mdc", "globs: *.ts,src/**,web/x/**", ["web/**/*.ts", "web/src/**", "web/x/**"]),
        (".windsurf/rules/a.md", "trigger: glob\nglobs: **/*.py, !gen/**", ["**/*.py"]),
        (".github/instructions/api.instructions.md", "applyTo: 'api/**,jobs/**'", ["api/**", "jobs/**"]),
        (".github/instructions/all.instructions.md", 'applyTo: "**"', None),
    ],
)
def test_a_rule_file_gives_its_rules_with_its_scope(repo, path, front, paths):
    repo.write(path, (f"---\n{front}\n---\n" if front else "") + f"# API\n\n- {RULE}\n")
    (draft,) = repo.memory.scan(everything=True, dry_run=True)
    assert (draft.rule, draft.to_dict().get("paths") or None) == (RULE, paths)


@pytest.mark.parametrize(
    ("claude_md", "scanned"),
    [
        (None, []),
        ("Hello.", ["AGENTS.md", "web/AGENTS.md"]),
        ("See @AGENTS.md.", ["web/AGENTS.md"]),
        ("link", ["web/AGENTS.md"]),
    ],
)
def test_a_plain_scan_leaves_out_what_the_client_loads(repo, claude_md, scanned):
    rules = {
        "AGENTS.md": RULE,
        "web/AGENTS.md": "Keep prices in whole cents",
        "api/CLAUDE.md": "Filter every query by tenant",
        ".claude/rules/db.md": "Write migrations by hand",
        ".cursorrules": "Pin each dependency exactly",
    }
    for path, rule in rules.items():
        repo.write(path, f"- {rule}\n")
    if claude_md == "link":
        (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    elif claude_md:
        repo.write("CLAUDE.md", claude_md)
    drafts = repo.memory.scan(dry_run=True)
    assert {draft.rule for draft in drafts} == {rules[path] for path in (".cursorrules", *scanned)}
    assert "loads by itself" in drafts.notices[0]
    assert {draft.rule for draft in repo.memory.scan(everything=True)} == set(rules.values())


def test_an_item_keeps_its_condition_and_a_tour_gives_nothing():
    text = (
        "## Tech stack\n\n- Postgres 16 on a managed host\n\n## Models\n\n"
        "When you add a model:\n\n- register it\n- write a migration\n"
    )
    (entry,) = candidates("AGENTS.md", text)
    assert entry["rule"] == "When you add a model: register it; write a migration"
    assert entry["source"] == ["AGENTS.md:L7-L10"]


def test_a_long_rule_is_titled_without_its_explanation():
    rule = "Never restart the nightly export of every order by hand"
    (entry,) = candidates("AGENTS.md", f"- {rule}, because it starts again {'and again ' * 6}from the top")
    assert entry["title"] == rule
