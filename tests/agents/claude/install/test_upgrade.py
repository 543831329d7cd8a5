"""`efm init --upgrade` in a project that EFM 3.2 set up."""

import json
import shutil

import pytest

import efm
from efm.agents.claude.install import wiring
from efm.agents.merging import hooks_in
from efm.core.errors import EfmError
from efm.core.project import Project
from tests.support import entry

PREFIXES = [
    "",
    'cd "$(git rev-parse --show-toplevel)" && ',
    '_r="$(git rev-parse --show-toplevel 2>/dev/null)" || exit 0; cd "$_r" && ',
    '_r="$(git rev-parse --git-common-dir)" || exit 0; cd "$_r/.." && ',
]
SECTION = "<!-- EF-MEMORY-START -->\n## EF Memory\nRun python3 .memory/scripts/x.py\n<!-- EF-MEMORY-END -->"
REMINDER = {"type": "message", "message": "[EF Memory] Save"}
THEIR_HOOK = {"type": "command", "command": "./lint.sh"}
OLD = entry(id="lesson-app-aa9057e3", classification="Hard", severity="S1", created_at="2026-03-04")
CONFIG = {
    "version": "1.5",
    "preset": "standard",
    "efm_version": "3.2.0",
    "automation": {"human_review_required": False, "startup_check": True},
    "embedding": {"enabled": False, "provider": "gemini", "storage": {"db_path": ".memory/vectors.db"}},
}
DATA = {
    ".memory/events.jsonl": json.dumps(OLD) + "\n",
    ".memory/events.jsonl.bak": "the only copy\n",
    ".memory/archive/events_2026Q1.jsonl": json.dumps({**OLD, "title": "An older version"}) + "\n",
    ".memory/drafts/20260304_091500_a.json": json.dumps(
        {**OLD, "id": "lesson-b-00000000", "title": "A draft"}
    ),
    ".memory/working/task_plan.md": "# Task Plan\n**Task**: Ship\n",
    ".memory/rules/verify-core.rules.json": '{"version": "1.0", "layer": 0, "name": "core", "rules": []}',
    ".memory/hooks/pre_edit_search.py": "print()\n",
    ".claude/rules/style.md": "Our own rule\n",
    ".gitignore": ".memory/archive/\n.memory/vectors.db\n.claude/settings.local.json\n",
}


def old_settings(prefix=""):
    def group(command, *others):
        return {"matcher": "", "hooks": [{"type": "command", "command": prefix + command}, *others]}

    return {
        "permissions": {"allow": ["Bash(python3:*)", "Bash(bash:*)"]},
        "hooks": {
            "SessionStart": [
                group("python3 .memory/scripts/pipeline_cli.py --startup"),
                group("bash .memory/hooks/session_start.sh"),
            ],
            "PreToolUse": [
                group("python3 .memory/hooks/pre_edit_search.py", THEIR_HOOK),
                group("python3 .memory/hooks/plan_start.py"),
            ],
            "Stop": [group("python3 .memory/hooks/stop_harvest.py")],
            "PreCompact": [
                group("python3 .memory/hooks/compact_harvest.py"),
                group("echo '[EF Memory] Save'"),
            ],
        },
    }


@pytest.fixture
def old(clone):
    files = {
        **DATA,
        "CLAUDE.md": f"# Shop\n\n---\n\n{SECTION}\n",
        wiring.LOCAL_SETTINGS: json.dumps(old_settings()),
        ".memory/config.json": json.dumps(CONFIG),
        ".memory/vectors.db": "derived",
        ".claude/hooks.json": json.dumps({"hooks": {"pre-compact": [REMINDER]}}),
        ".claude/commands/memory-search.md": "Run python3 .memory/scripts/search_cli.py\n",
        ".claude/rules/ef-memory-startup.md": "Run the startup check\n",
        ".claude/rules/ef-memory/code.md": "# Code\n<!-- EF Memory Auto-Inject -->\n",
        ".claude/rules/ef-memory/_index.md": "# Index\n",
    }
    for path, text in files.items():
        clone.write(path, text)
    clone.commit()
    return clone


def test_upgrade_replaces_the_setup_and_keeps_the_data(old):
    output = old.efm("init", "--upgrade")
    assert {path: old.text(path) for path in DATA} == DATA
    assert old.config == {**CONFIG, "efm_version": efm.__version__}
    assert old.git("check-ignore", ".memory/archive/events_2026Q1.jsonl")
    files = old.snapshot()
    for gone in (
        "hooks.json",
        "rules/ef-memory-startup.md",
        "rules/ef-memory/code.md",
        "rules/ef-memory/_index.md",
    ):
        assert f".claude/{gone}" not in files
    assert ".memory/vectors.db" not in files
    assert "efm search" in old.text(".claude/commands/memory-search.md")
    assert "search_cli" in old.text(".memory/local/efm-3.2/memory-search.md")
    assert any(
        OLD["id"].encode() in (data or b"") for path, data in files.items() if "rules/ef-memory/" in path
    )
    said = output.stdout + output.stderr
    for advice in ("Bash(python3:*) and Bash(bash:*)", ".memory/hooks/", "review off"):
        assert advice in said
    assert {"Bash(bash:*)", "Bash(efm add:*)"} <= set(old.settings["permissions"]["allow"])
    assert old.init(upgrade=True).changes == []
    assert old.json("doctor")["ok"]


@pytest.mark.parametrize("prefix", PREFIXES)
def test_every_generation_of_hook_is_removed_and_none_comes_back(old, prefix):
    old.write(wiring.LOCAL_SETTINGS, json.dumps(old_settings(prefix)))
    old.write(wiring.SHARED_SETTINGS, json.dumps(old_settings(prefix)))
    old.init(upgrade=True)
    assert wiring.missing_hooks(Project(old.root)) == []
    old.uninstall()
    for path in (wiring.LOCAL_SETTINGS, wiring.SHARED_SETTINGS):
        assert [hook for *_, hook in hooks_in(json.loads(old.text(path)))] == [THEIR_HOOK]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (f"# Shop\n\n---\n\n{SECTION}\n", "# Shop\n"),
        (f"# Shop\n\n---\n\n{SECTION}## Mine\nText\n", "# Shop\n## Mine\nText\n"),
        (f"{SECTION}\n\nMine\n".replace("\n", "\r\n"), "\nMine\n"),
        (f"Heading\n---\n{SECTION}\n", "Heading\n---\n"),
        (f"A\n\n{SECTION}\nB\n\n{SECTION}\n", "A\nB\n"),
    ],
)
def test_the_users_text_around_the_old_section_stays(old, text, kept):
    old.write("CLAUDE.md", text)
    old.init(upgrade=True)
    assert old.text("CLAUDE.md").count("efm:start") == 1
    assert "EF-MEMORY" not in old.text("CLAUDE.md")
    old.uninstall()
    assert old.text("CLAUDE.md") == kept


def test_plain_init_points_to_upgrade_and_a_dry_run_changes_nothing(old):
    before = old.snapshot()
    with pytest.raises(EfmError, match="efm init --upgrade"):
        old.init()
    assert old.init(upgrade=True, dry_run=True).changes
    assert old.snapshot() == before
    assert "efm init --upgrade" in old.efm("doctor", status=1).stdout


def test_the_entries_that_came_with_the_old_program_are_pointed_out(old):
    old.append(entry("Run the startup script", id="lesson-efm_autostart-b52cad04"))
    assert "lesson-efm_autostart-b52cad04" in str(old.json("init", "--upgrade")["warnings"])


def test_a_deprecation_that_only_the_archive_knew_survives_a_merge(old):
    retired = entry("Retired long ago", id="fact-app-00000000", created_at="2025-01-01")
    shard = [{**retired, "deprecated": True}, retired]  # the order in which 3.2 wrote them
    old.write(".memory/archive/events_2025Q1.jsonl", "".join(json.dumps(line) + "\n" for line in shard))
    assert "1 deprecation" in old.init(upgrade=True).notes[0]
    assert old.text(".memory/events.jsonl").startswith(DATA[".memory/events.jsonl"])
    shutil.rmtree(old.root / ".memory/archive")  # as in a teammate's clone
    old.append(retired)  # as a merge with an older branch does
    assert [live.id for live in old.memory.entries()] == [OLD["id"]]


def test_other_items_of_hooks_json_stay(old):
    mine = {"type": "message", "message": "Mine"}
    items = [REMINDER, mine]
    old.write(".claude/hooks.json", json.dumps({"hooks": {"pre-compact": items}}))
    old.init(upgrade=True)
    assert json.loads(old.text(".claude/hooks.json")) == {"hooks": {"pre-compact": [mine]}}
