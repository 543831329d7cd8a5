"""`efm import` and `efm scan` on real files."""

import json
import re
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from efm.cli import documents
from efm.core.errors import InvalidError, NotFoundError
from tests.support import entry

SAMPLES = Path(__file__).parents[2] / "data" / "documents"
RULE = "NEVER call `flush()` inside a transaction, because it would deadlock the writer."
OTHER = "DO NOT restart both Redis nodes at once, otherwise every session is lost."
TOKEN = "ghp_" + "a1B2" * 9


def sources(drafts):
    return [draft.source[0] for draft in drafts]


def pending(repo):
    return sorted((repo.root / ".memory" / "drafts").glob("*.json"))


def test_import_makes_drafts_once_and_never_writes_the_log(repo):
    repo.configure(automation={"human_review_required": False})
    repo.write("docs/INCIDENTS.md", (SAMPLES / "INCIDENTS.md").read_bytes())
    preview = repo.json("import", "INCIDENTS.md", "--dry-run", cwd=repo.root / "docs")
    assert len(preview) == 3 and not pending(repo)
    assert [draft["id"] for draft in repo.json("import", "docs/INCIDENTS.md")] == [d["id"] for d in preview]
    assert preview[0]["_meta"]["provenance"]["proposed_by"] == "import"
    assert len(pending(repo)) == 3 and repo.log.read_text() == ""
    assert "Left out 3 candidates" in repo.efm("import", "docs/INCIDENTS.md").stderr


@pytest.mark.fault("Encoding")
@pytest.mark.parametrize("name", ["INCIDENTS.md", "RUNBOOK.rst", "adr/0003-outbox.md"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_pasted_and_saved_on_windows_gives_the_same_drafts(repo, name, encoding):
    text = (SAMPLES / name).read_text(encoding="utf-8")
    results = []
    pasted = text.replace("# ", "#\xa0").replace("Never", "\x1b[1mNever\x1b[0m")
    for data in (text, pasted.replace("\n", "\r\n").encode(encoding)):
        repo.write(name, data)
        results.append([(d.id, d.content, d.rule) for d in repo.memory.import_from(name, dry_run=True)])
    assert results[0] and results[0] == results[1]


def test_import_says_why_it_refuses_a_file(repo):
    repo.configure(scan={"max_file_size_bytes": 100})
    refusals = {
        "big.md": ("x" * 101, "past the limit of 100"),
        "blob.txt": (b"\0\1", "not text"),
        "a.json": ("{}", "not a kind of file"),
        ".claude/rules/ef-memory/a.md": (RULE, "EFM's own"),
    }
    for name, (data, cause) in refusals.items():
        repo.write(name, data)
        with pytest.raises(InvalidError, match=cause):
            repo.memory.import_from(name)
    with pytest.raises(NotFoundError, match=r"gone\.md"):
        repo.memory.import_from("gone.md")


@pytest.mark.fault("Paths")
def test_nothing_outside_the_project_is_read(repo, tmp_path):
    (outside := tmp_path / "elsewhere").mkdir()
    (outside / "notes.md").write_text(RULE, encoding="utf-8")
    (repo.root / "notes.md").symlink_to(outside / "notes.md")
    (repo.root / "docs").symlink_to(outside)
    for path in (outside / "notes.md", "../elsewhere/notes.md", "notes.md", "docs/notes.md"):
        with pytest.raises(InvalidError, match="outside the project"):
            repo.memory.import_from(path)
    assert repo.memory.scan() == []


@pytest.mark.fault("Secrets")
def test_a_secret_reaches_no_draft(repo):
    repo.write(
        "notes.md", f"NEVER deploy with {TOKEN} from a laptop, because it would leak into the history."
    )
    (draft,) = repo.memory.scan()
    assert "[redacted]" in draft.rule
    assert not any(TOKEN in str(file) + file.read_text(encoding="utf-8") for file in pending(repo))


def test_scan_puts_reports_first_and_skips_what_has_not_changed(repo):
    shutil.copytree(SAMPLES, repo.root / "docs")
    repo.write("src/db.py", f"# {RULE}\n")
    seen = []
    drafts = repo.memory.scan(progress=lambda done, total: seen.append((done, total)))
    assert len(drafts) == 6 and seen[-1] == (4, 4)
    assert drafts[0].source[0].startswith("docs/INCIDENTS.md") and "src/db.py:L1" in sources(drafts)[5:]
    for file in pending(repo):  # as if they had expired
        file.unlink()
    again = repo.memory.scan()
    assert again == [] and again.notices[0] == "Skipped 5 files unchanged since the last scan."
    repo.write("src/db.py", f"\n# {RULE}\n")
    assert sources(repo.memory.scan()) == ["src/db.py:L2"]
    assert len(repo.memory.scan(everything=True)) == 5


def test_a_run_that_reaches_the_limit_is_continued_by_the_next(repo, monkeypatch):
    monkeypatch.setattr("efm.capture.documents.scan.MOST_DRAFTS", 1)
    repo.write("notes.md", f"{RULE}\n\n{OTHER}\n")
    first, second = repo.memory.scan(), repo.memory.scan()
    assert "limit of 1" in first.notices[0] and "limit" not in str(second.notices)
    assert sorted(sources(first + second)) == ["notes.md:L1", "notes.md:L3"]


def test_a_dry_run_leaves_the_next_scan_its_work(repo):
    repo.write("notes.md", RULE)
    repo.commit()
    assert sources(repo.memory.scan(dry_run=True)) == sources(repo.memory.scan()) == ["notes.md:L1"]
    assert repo.git("status", "--porcelain") == ""


def test_a_candidate_that_was_reworded_and_saved_does_not_return(repo):
    repo.write("notes.md", f"{RULE}\n")
    repo.memory.add(entry("The writer hangs if buffers are written mid-commit", source=["notes.md:L1"]))
    repo.write("notes.md", f"{OTHER}\n\n{RULE}\n")
    assert [draft.rule for draft in repo.memory.scan()] == [OTHER]


@pytest.mark.parametrize("in_git", [True, False])
def test_scan_leaves_out_ignored_vendored_and_our_own_files(repo, in_git):
    if not in_git:
        shutil.rmtree(repo.root / ".git")
    repo.write(".gitignore", "scratch/\n")
    for path in (
        "scratch/notes.md",
        "web/node_modules/x/notes.md",
        "tests/notes.md",
        ".claude/commands/memory-save.md",
        ".claude/rules/ef-memory/a.md",
        ".claude/rules/ef-memory-startup.md",
        ".memory/SCHEMA.md",
    ):
        repo.write(path, RULE)
    repo.write("CLAUDE.md", f"<!-- efm:start -->\n{RULE}\n<!-- efm:end -->\n\n{OTHER}\n")
    assert sources(repo.memory.scan(everything=True)) == ["CLAUDE.md:L5"]


@pytest.mark.parametrize(
    "settings",
    [
        {"import": {"doc_roots": "docs/"}},
        {"import": {"supported_sources": ["*.md"]}},
        {"scan": {"exclude_patterns": ["**/src/**"]}},
        {"scan": {"max_documents": 1, "high_value_filenames": ["notes.md"]}},
    ],
)
def test_scan_honours_its_settings(repo, settings):
    repo.write("docs/notes.md", OTHER)
    repo.write("src/db.py", f"# {RULE}\n")
    assert len(repo.memory.scan(dry_run=True)) == 2
    repo.configure(**settings)
    assert sources(repo.memory.scan()) == ["docs/notes.md:L1"]


def test_unmarked_prose_and_history_are_left_to_a_model(repo):
    repo.write("RUNBOOK.md", RULE.replace("NEVER", "Never"))
    repo.commit("Fix the export\n\nIt leaked a cursor because the generator was never finished.")
    for command in (["scan"], ["import", "RUNBOOK.md"]):
        done = repo.efm(*command)
        assert "Found nothing" in done.stdout and f"/memory-{' '.join(command)}" in done.stderr


def test_auto_memory_is_read_only_on_request_and_never_cited(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    assert "no auto memory" in repo.memory.scan(auto_memory=True).notices[0]
    notes = tmp_path / "claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", repo.memory.root) / "memory"
    notes.mkdir(parents=True)
    for name, kind, session in (
        ("db", "feedback", "abc-1"),
        ("me", "user", "abc-1"),
        ("bare", "project", ""),
    ):
        front = json.dumps(
            {
                "description": f"Tests use a real {name}",
                "metadata": {"type": kind, "originSessionId": session},
            }
        )
        where = " in src/app.py" if session else ""
        body = f"Do not mock the database{where}.\n\n**Why:** mocks hid a broken migration."
        (notes / f"{name}.md").write_text(f"---\n{front}\n---\n{body}", encoding="utf-8")
    assert repo.memory.scan() == []
    (draft,) = drafts = repo.memory.scan(auto_memory=True)
    assert (draft.title, draft.source) == ("Tests use a real db", ["conversation:abc-1", "src/app.py"])
    assert draft.implication == "mocks hid a broken migration."
    assert any("bare.md" in notice for notice in drafts.notices)


def test_auto_memory_moves_with_the_users_own_settings_only(repo, tmp_path, monkeypatch):
    def looked_in():
        return " ".join(repo.memory.scan(auto_memory=True).notices)

    def moved_to(name):
        return json.dumps({"autoMemoryDirectory": str(tmp_path / name)})

    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    (tmp_path / "settings.json").write_text(moved_to("by-user"), encoding="utf-8")
    repo.write(".claude/settings.json", moved_to("by-team"))
    assert "by-user" in looked_in()
    repo.write(".claude/settings.local.json", "\ufeff" + moved_to("by-local"))
    assert "by-local" in looked_in()
    repo.git("add", "-f", ".claude/settings.local.json")
    assert "by-user" in looked_in() and "git tracks that file" in looked_in()


def test_a_long_list_of_new_drafts_is_cut_short_but_a_preview_is_not(repo, monkeypatch):
    repo.write("docs/INCIDENTS.md", (SAMPLES / "INCIDENTS.md").read_bytes())
    monkeypatch.chdir(repo.root)
    monkeypatch.setattr(documents, "_MOST_LISTED", 1)
    preview = CliRunner().invoke(documents.import_, ["docs/INCIDENTS.md", "--dry-run"]).stdout
    made = CliRunner().invoke(documents.import_, ["docs/INCIDENTS.md"]).stdout
    assert preview.count("Source:") == 3
    assert made.count("Source:") == 1 and "and 2 more" in made and "Made 3 drafts" in made
