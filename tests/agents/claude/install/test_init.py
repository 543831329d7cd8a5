"""`efm init` merges, and `efm uninstall` undoes."""

import json
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import efm
from efm.agents.claude.install import claude_md, wiring
from efm.agents.merging import commands, hooks_in
from efm.core.errors import EfmError

SETTINGS = wiring.LOCAL_SETTINGS
THEIR_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./lint.sh"}]}
THEIRS = {
    "env": {"NAME": "Việt 🙂"},
    "permissions": {"allow": ["Bash(make:*)", "Bash(efm search:*)"], "deny": ["Read(.env)"]},
    "hooks": {"PreToolUse": [THEIR_HOOK], "Notification": []},
}


def our_events(settings):
    return sorted(event for event, _, hook in hooks_in(settings) if wiring.is_ours(hook))


def test_init_writes_the_store_and_connects_it(clone):
    clone.efm("init")
    assert clone.config["efm_version"] == efm.__version__
    assert our_events(clone.settings) == sorted(wiring.table())
    assert "efm search" in clone.text("CLAUDE.md")
    clone.commit()
    store = [".gitattributes", ".gitignore", "SCHEMA.md", "config.json", "config.schema.json", "events.jsonl"]
    assert clone.git("ls-files", ".memory").split() == [f".memory/{name}" for name in store]
    assert clone.git("ls-files", ".claude").split() == [
        ".claude/.gitignore",
        *commands.shipped(),
        wiring.SHARED_SETTINGS,
    ]
    for path in ("events.jsonl", "archive/events_2026Q1.jsonl", "archive/compaction_log.jsonl"):
        assert clone.git("check-attr", "merge", f".memory/{path}").endswith("union\n")
    for folder in ("drafts", "working", "local", "cache", "damaged"):
        assert clone.git("check-ignore", f".memory/{folder}/x")
    assert not clone.git("check-ignore", ".memory/archive/x", check=False)


def test_a_dry_run_lists_the_real_changes_and_writes_nothing(clone):
    before = clone.snapshot()
    planned = clone.json("init", "--dry-run")["changes"]
    assert clone.snapshot() == before
    assert planned == clone.json("init")["changes"] != []
    before = clone.snapshot()
    assert clone.json("uninstall", "--dry-run")["changes"]
    assert clone.snapshot() == before


@pytest.mark.fault("Install")
@pytest.mark.parametrize(
    "content",
    [
        json.dumps(THEIRS),
        json.dumps(THEIRS, indent="\t", ensure_ascii=False).replace("\n", "\r\n"),
        "\ufeff" + json.dumps(THEIRS, indent=4) + "\n\n",
    ],
)
def test_other_hooks_survive_ours_appear_once_and_uninstall_restores_every_byte(clone, content):
    clone.write(SETTINGS, content)
    clone.write("CLAUDE.md", "# Shop\r\nNo final newline")
    clone.write(".claude/commands/deploy.md", "Deploy it\n")
    before = clone.snapshot()
    clone.init()
    once = clone.snapshot()
    assert clone.init().changes == []
    assert clone.snapshot() == once
    assert clone.settings["hooks"]["PreToolUse"][0] == THEIR_HOOK
    assert clone.settings["env"] == THEIRS["env"]
    assert our_events(clone.settings) == sorted(wiring.table())
    assert clone.settings["permissions"]["allow"].count("Bash(efm search:*)") == 1
    clone.uninstall()
    assert clone.uninstall().changes == []
    assert clone.snapshot() == before


@pytest.mark.parametrize("existing", [{}, {SETTINGS: "", "CLAUDE.md": ""}, {SETTINGS: '{"hooks": null}'}])
def test_uninstall_removes_only_the_empty_things_that_init_made(clone, existing):
    for path, content in existing.items():
        clone.write(path, content)
    before = clone.snapshot()
    clone.efm("init", "--archetype", "web")
    clone.uninstall()
    assert clone.snapshot() == before
    assert clone.uninstall().changes == []


def test_uninstall_keeps_the_memory_and_what_was_added_since(clone):
    before = clone.snapshot()
    clone.init(preset="minimal")
    saved = clone.add(classification="hard", severity="S1")
    assert list((clone.root / ".claude/rules/ef-memory").glob("*.md"))
    clone.uninstall()
    assert clone.snapshot(".memory") == before
    assert saved in clone.log.read_text(encoding="utf-8")

    clone.efm("init")
    assert list((clone.root / ".claude/rules/ef-memory").glob("*.md"))
    settings = clone.settings
    settings["permissions"]["allow"].append("Bash(ls:*)")
    settings["hooks"]["Stop"][0]["hooks"].append({"type": "command", "command": "say done"})
    clone.write(SETTINGS, json.dumps(settings))
    clone.write("CLAUDE.md", "Above\n\n" + clone.text("CLAUDE.md") + "Below\n")
    clone.uninstall()
    assert clone.text("CLAUDE.md") == "Above\nBelow\n"
    assert clone.settings == {
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]},
        "permissions": {"allow": ["Bash(ls:*)"]},
    }


@pytest.mark.parametrize(
    "path", [".memory/drafts/a.json", ".memory/local/events.jsonl", ".memory/config.json"]
)
def test_uninstall_keeps_a_store_that_holds_anything(clone, path):
    clone.init()
    clone.write(path, "{}\n")
    clone.uninstall()
    assert clone.text(path) == "{}\n"


def test_permissions_are_still_ours_after_the_hooks_were_deleted_and_wired_again(clone):
    before = clone.snapshot()
    clone.init()
    clone.write(SETTINGS, json.dumps({"permissions": clone.settings["permissions"]}))
    clone.init()
    clone.uninstall()
    assert clone.snapshot() == before


def test_uninstall_needs_no_receipt(clone):
    before = clone.snapshot()
    clone.init()
    shutil.rmtree(clone.root / ".memory/local")
    clone.uninstall()
    assert clone.snapshot(".memory") == before
    assert clone.log.exists()


@pytest.mark.parametrize(
    "content",
    ['{"hooks": {},}', "// note\n{}", "[]", '{"hooks": []}', '{"permissions": {"allow": "x"}}', b"\xff{"],
)
def test_settings_that_cannot_be_parsed_are_left_untouched(clone, content):
    clone.write(SETTINGS, content)
    before = clone.snapshot()
    for run in (clone.init, clone.uninstall, lambda: clone.init(force=True)):
        with pytest.raises(EfmError, match=r"settings\.local\.json .* Nothing was changed"):
            run()
    assert clone.snapshot() == before


@pytest.mark.fault("Install")
@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("events.jsonl", '{"summary": "Chose Postgres", "createdAt": "2026-01-01"}\n'),
        ("config.json", '{"version": 1, "project": {"id": "x"}, "memory": {"autoIndex": true}}'),
    ],
)
def test_another_tools_store_is_refused(clone, path, content):
    clone.write(f".memory/{path}", content)
    before = clone.snapshot()
    for command in (["init", "--force"], ["doctor"], ["config", "team.enabled", "true"]):
        assert "another tool" in clone.efm(*command, status=1).stderr
    assert clone.snapshot() == before


@given(st.lists(st.sampled_from(["a", "é", "\n", "\r\n", " ", "`<!-- efm:start -->`"])).map("".join))
def test_cutting_the_section_undoes_putting_it(text):
    section = claude_md.SECTION
    added = section.put(text, "old\n")
    assert added.startswith(text)
    assert section.put(added, "new\n") == section.put(text, "new\n")
    assert section.cut(added) == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_claude_md_keeps_its_encoding(clone, encoding):
    file = clone.write("CLAUDE.md", "# Café\r\n".encode(encoding))
    clone.init()
    text = file.read_bytes().decode(encoding)
    assert text.startswith("# Café\r\n") and "efm search" in text
    assert text.count("\n") == text.count("\r\n")
    clone.uninstall()
    assert file.read_bytes() == "# Café\r\n".encode(encoding)


def test_a_section_without_its_end_is_refused(clone):
    clone.write("CLAUDE.md", "<!-- efm:start -->\nMy own notes\n")
    with pytest.raises(EfmError, match="without `<!-- efm:end -->`"):
        clone.init()
    assert not (clone.root / ".memory").exists()


@pytest.mark.parametrize(("lines", "warned"), [(9, True), (10, False)])
def test_a_short_claude_md_gets_a_warning(clone, lines, warned):
    clone.write("CLAUDE.md", "A line\n" * lines)
    assert any("Memory does not replace" in warning for warning in clone.init().warnings) == warned


def test_a_link_is_followed_only_inside_the_project(clone, tmp_path):
    clone.write("AGENTS.md", "# Agents\n")
    (clone.root / "CLAUDE.md").symlink_to("AGENTS.md")
    outside = tmp_path / "settings.json"
    outside.write_text("{}")
    (clone.root / ".claude").mkdir()
    (clone.root / SETTINGS).symlink_to(outside)
    assert any("links out of the project" in warning for warning in clone.init().warnings)
    assert outside.read_text() == "{}"
    assert (clone.root / "CLAUDE.md").is_symlink() and "efm search" in clone.text("AGENTS.md")


def test_a_persons_command_is_kept_and_what_force_replaces_comes_back(clone):
    path = ".claude/commands/memory-search.md"
    clone.write(path, "My own search\n")
    assert any(path in warning for warning in clone.init().warnings)
    assert clone.text(path) == "My own search\n"
    clone.init(force=True)
    assert "efm search" in clone.text(path)
    clone.uninstall()
    assert clone.text(path) == "My own search\n"


def test_a_new_release_replaces_its_commands_but_not_edited_ones(clone, monkeypatch):
    names = [f".claude/commands/memory-{name}.md" for name in ("search", "init", "retired")]
    with monkeypatch.context() as earlier:
        earlier.setattr(commands, "shipped", lambda _: dict.fromkeys(names, "---\na: b\n---\nOld\n"))
        clone.init()
    clone.write(names[0], clone.text(names[0]).replace("\n", "\r\n"))
    clone.write(names[1], clone.text(names[1]) + "Our addition\n")
    clone.init()
    assert "efm search" in clone.text(names[0])
    assert "Our addition" in clone.text(names[1])
    assert not (clone.root / names[2]).exists()


def test_force_keeps_entries_and_settings(clone):
    clone.init(preset="minimal")
    clone.add()
    clone.configure(search={"max_results": 3})
    before = clone.snapshot(".memory/cache")
    clone.init(force=True)
    assert clone.snapshot(".memory/cache") == before


@pytest.mark.parametrize(
    ("preset", "embeddings", "llm"),
    [("minimal", False, False), ("standard", True, False), ("full", True, True)],
)
def test_presets(clone, preset, embeddings, llm):
    clone.init(preset=preset)
    settings = clone.memory.settings()
    assert (settings["embedding"]["enabled"], settings["reasoning"]["enabled"]) == (embeddings, llm)
    assert settings["automation"]["human_review_required"]
    assert set(clone.config) == {"$schema", "version", "preset", "efm_version"}


def test_team_mode_saves_to_segments_and_outlives_a_teammates_init(clone):
    clone.efm("init", "--team", "--preset", "minimal")
    clone.init()
    clone.add()
    assert clone.log.read_bytes() == b""
    assert ".memory/segments/" in clone.git("status", "--porcelain", "-uall")


def test_an_archetype_adds_rules_under_the_projects_own_paths(clone):
    clone.init(preset="minimal")
    clone.configure(paths={"FEATURE_ROOTS": "lib/features/"})
    clone.init(archetype="quant")
    assert clone.init(archetype="quant").changes == []
    assert clone.config["paths"]["FEATURE_ROOTS"] == "lib/features/"
    assert "LABEL_ROOTS" in clone.config["paths"]
    assert list((clone.root / ".memory/rules").glob("*quant*"))
    assert "quant" in clone.efm("init", "--archetype", "games", status=2).stderr


def test_init_ends_with_what_a_scan_would_find(clone):
    clone.write("docs/DECISIONS.md", "# Money\n\nRefund code MUST round only the total, never each line.\n")
    output = clone.efm("init").stdout
    assert "efm scan" in output and "1 draft" in output and "/memory-scan" in output
    assert clone.json("drafts", "list") == []


@pytest.mark.fault("Install")
def test_after_a_local_init_nothing_changes_for_a_teammate(clone, tmp_path):
    clone.efm("init", "--local", "--preset", "minimal")
    clone.add(classification="hard", severity="S1")
    clone.commit()
    clone.git("clone", "-q", ".", tmp_path / "theirs")
    files = clone.at(tmp_path / "theirs").snapshot()
    assert not [path for path in files if path.startswith((".claude/settings", ".claude/rules"))]
    assert not [path for path, data in files.items() if os.fsencode(tmp_path) in (data or b"")]
    assert b"If `efm` is not installed, ignore this section" in files["CLAUDE.md"]


def test_tracked_settings_get_no_path_of_this_machine(clone):
    clone.write(SETTINGS, "{}")
    clone.commit()
    assert any("git rm --cached" in warning for warning in clone.init().warnings)
    assert {hook["command"] for *_, hook in hooks_in(clone.settings)} == {"efm hook 2>/dev/null || true"}
    assert clone.wired("SessionStart", env={"PATH": os.defpath}, source="startup") == {}


def test_a_target_must_exist(clone, tmp_path):
    assert "is not a folder" in clone.efm("init", "--target", "typo", status=1).stderr
    (tmp_path / "plain").mkdir()
    clone.efm("init", "--target", tmp_path / "plain")
    assert (tmp_path / "plain/.memory/events.jsonl").exists() and not clone.log.exists()


@pytest.mark.parametrize("release", ["10.0.0", "4.99.0rc1"])
def test_an_older_release_says_that_it_would_undo_a_teammates_upgrade(clone, release):
    clone.init(preset="minimal")
    clone.configure(efm_version=release)
    for command in ("status", "doctor"):
        said = clone.efm(command, status=None).stdout
        assert "the efm-memory package" in said and "--upgrade" not in said
    assert "Upgrade the efm-memory package" in clone.efm("init").stderr
