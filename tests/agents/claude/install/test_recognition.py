"""Telling EFM's installed text from the user's: a formatter does not edit it, and a quotation is not it."""

import hashlib
import json
import re

import pytest

from efm.agents.claude.install import claude_md, local_settings, shared_settings, wiring
from efm.agents.merging import commands
from efm.core.project import Project
from efm.store.setup.changes import Changes
from tests.agents.claude.install.test_shared_settings import starts

START, END = claude_md.SECTION.start, claude_md.SECTION.end
COMMAND = ".claude/commands/memory-search.md"


def formatted(text):
    text = re.sub(r"(\n---|start -->|\(EFM\))\n(?!\n)", r"\1\n\n", text).replace(f"\n{END}", f"\n  {END}")
    return text.replace("|---|---|", "| ---- | ----- |").replace(" |\n", "    |\n").replace("\n", "\r\n")


def test_a_formatter_s_white_space_is_no_edit(clone):
    before = clone.snapshot()
    clone.init()
    for path in ("CLAUDE.md", *commands.shipped()):
        clone.write(path, formatted(clone.text(path)))
    assert commands.outdated(Changes(Project(clone.root))) == []
    assert clone.init().changes == []
    clone.uninstall()
    assert clone.snapshot() == before


def test_a_stamp_that_counted_white_space_is_still_ours_until_a_word_changes(clone):
    text = "---\ndescription: Old\n---\nAn  earlier text.\n"
    stamp = f"# Installed by `efm init` ({hashlib.sha256(text.strip().encode()).hexdigest()[:8]})"
    clone.write(COMMAND, text.replace("\n---", f"\n{stamp}\n---"))
    clone.init()
    assert "earlier" not in clone.text(COMMAND)
    clone.write(COMMAND, clone.text(COMMAND).replace("Search", "Scour"))
    assert f"{COMMAND} was edited, and was kept." in clone.uninstall().warnings


@pytest.mark.parametrize(
    "text",
    [
        f"EFM writes this:\n\n```md\n{START}\nIts text\n{END}\n```\n",
        f"{START} and {END} are EFM's markers.\n",
        "3.2 wrote:\n~~~\n<!-- EF-MEMORY-START -->\n~~~\n",
        "A fence left open:\n```\n",
    ],
)
def test_quoted_markers_stay_the_user_s(clone, text):
    clone.write("CLAUDE.md", text)
    clone.init()
    assert clone.text("CLAUDE.md").startswith(text) and clone.init().changes == []
    clone.uninstall()
    assert clone.text("CLAUDE.md") == text


def test_a_quoted_stamp_is_none():
    assert not commands.is_stamped(b"---\na: b\n---\nLook for:\n# Installed by `efm init` (0a1b2c3d)\n")


@pytest.mark.parametrize(
    "command",
    [
        "grep -c efm_hook.py log",
        "python3 my_efm_hook.py",
        "echo 'try: false || efm hook || true'",
        f'echo "{local_settings.command("Stop")}"',
        "grep '[EF Memory]' log; ls .memory/hooks/plan_start.py",
    ],
)
def test_a_hook_that_quotes_ours_is_kept_and_switches_nothing_off(clone, command):
    settings = json.dumps({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}})
    clone.write(wiring.LOCAL_SETTINGS, settings)
    clone.init(preset="minimal")
    assert not starts(clone)
    clone.uninstall(local=True)
    assert clone.text(wiring.LOCAL_SETTINGS) == settings
    assert starts(clone)


@pytest.mark.parametrize(
    "command", [shared_settings.command("Stop"), "'/a b/python3' -EPS '/it'\"'\"'s/efm_hook.py'", "efm hook"]
)
def test_our_own_hooks(command):
    assert wiring.is_ours({"command": command})
