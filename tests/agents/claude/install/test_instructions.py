"""Where EFM's section goes, so that no AGENTS.md is hidden."""

import shutil

import pytest

from efm.agents.claude.install import claude_md

RULE = ".claude/rules/efm.md"
CREATED = claude_md.SECTION.put("", "As an earlier release wrote it.\n")


def holders(clone):
    files = clone.snapshot(".memory")
    return [path for path, data in files.items() if claude_md.SECTION.start.encode() in (data or b"")]


def findings(clone):
    checks = clone.memory.doctor().checks
    return "\n".join(check.message for check in checks if check.name == "instructions")


@pytest.mark.parametrize(
    ("present", "place"),
    [
        ([], "CLAUDE.md"),
        (["CLAUDE.local.md"], "CLAUDE.md"),
        (["AGENTS.md"], RULE),
        (["api/v1/AGENTS.md"], RULE),
        (["../AGENTS.md"], RULE),
        (["AGENTS.md", "CLAUDE.local.md"], RULE),
        (["AGENTS.md", "CLAUDE.md"], "CLAUDE.md"),
        (["AGENTS.md", ".claude/CLAUDE.md"], ".claude/CLAUDE.md"),
    ],
)
@pytest.mark.parametrize("text", ["Ours.\n", ""])
def test_the_section_stands_once_and_uninstall_takes_it_back(clone, present, place, text):
    for path in present:
        clone.write(path, text)
    before = clone.snapshot()
    clone.init()
    assert holders(clone) == [place]
    assert clone.init().changes == []
    clone.uninstall()
    assert clone.snapshot() == before


def test_a_nested_agents_md_is_found_without_git(clone):
    shutil.move(clone.root / ".git", clone.root.parent / "moved")
    clone.write("api/AGENTS.md", "Ours.\n")
    clone.init()
    assert holders(clone) == [RULE]


@pytest.mark.parametrize("text", [CREATED, "\ufeff" + CREATED.replace("\n", "\r\n") + "\r\n"])
def test_doctor_finds_and_init_removes_a_claude_md_that_only_hides(clone, text):
    clone.init(preset="minimal")
    clone.write("CLAUDE.md", text)
    clone.write("AGENTS.md", "Ours.\n")
    assert "from loading AGENTS.md. Run `efm init`" in findings(clone)
    clone.init()
    assert holders(clone) == [RULE] and not (clone.root / "CLAUDE.md").exists()
    assert "AGENTS.md" not in findings(clone) and "out of date" not in findings(clone)


@pytest.mark.parametrize(("added", "warned"), [("Use tabs.\n", True), ("@./AGENTS.md\n", False)])
def test_a_claude_md_that_people_added_to_is_kept(clone, added, warned):
    clone.write("CLAUDE.md", CREATED + added)
    clone.write("AGENTS.md", "Ours.\n")
    assert any("Move your own text" in warning for warning in clone.init().warnings) == warned
    assert clone.text("CLAUDE.md").endswith(added)


@pytest.mark.parametrize(
    ("link", "target"),
    [("AGENTS.md", "CLAUDE.md"), ("CLAUDE.md", "AGENTS.md"), (".claude/CLAUDE.md", "CLAUDE.md")],
)
def test_two_names_for_one_file_both_stay(clone, link, target):
    (clone.root / ".claude").mkdir()
    (clone.root / link).symlink_to(clone.write(target, CREATED))
    clone.init()
    assert (clone.root / link).is_symlink() and "efm search" in clone.text(link)
    assert clone.init().changes == []


def test_the_section_moves_into_a_claude_md_that_comes_later(clone):
    clone.write("AGENTS.md", "Ours.\n")
    clone.init()
    clone.write("CLAUDE.md", "Ours too.\n")
    clone.init()
    assert holders(clone) == ["CLAUDE.md"] and not (clone.root / RULE).exists()
