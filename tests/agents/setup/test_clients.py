"""`efm init --agent` and `efm uninstall`, on the files of Codex, Copilot and Gemini CLI."""

import json
import tomllib
from itertools import permutations

import pytest

from efm.agents.merging import RECEIPT, json_text, mcp
from efm.agents.merging.instructions import SECTION
from efm.agents.setup import doctor
from efm.agents.setup.clients import OTHERS
from efm.core.errors import InvalidError
from efm.core.project import Project

ALL = ["claude", *OTHERS]
THEIR_HOOK = {"type": "command", "command": "./lint.sh # not efm hook --agent codex"}
THEIR_SERVER = {"mcpServers": {"db": {"command": "db-server", "args": ["--ro"]}}}
THEIRS = {
    ".codex/hooks.json": json.dumps({"hooks": {"Stop": [{"hooks": [THEIR_HOOK]}]}}, indent=4) + "\n",
    ".codex/config.toml": '# Ours\nmodel = "é"\n\n[mcp_servers.db] # read only\ncommand = "db-server"\n',
    ".github/hooks/efm.json": json.dumps({"version": 1, "hooks": {"Stop": [{"bash": "x"}]}}, indent=2) + "\n",
    ".github/mcp.json": json.dumps(THEIR_SERVER, indent="\t") + "\n",
    ".gemini/settings.json": '// Ours\n{\n  "url": "http://a/*b", /* why */\n'
    '  "hooks": {\n    "AfterAgent": [\n'
    f'      {{"hooks": [{json.dumps(THEIR_HOOK)}]}} // lint\n    ]\n  }}\n}}\n',
    "AGENTS.md": "# Ours\n",
    "GEMINI.md": "No line end",
}
SAVED = {
    "plain": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "empty": lambda _: b"",
}


def write_theirs(clone, save=str.encode):
    for path, text in THEIRS.items():
        clone.write(path, "").write_bytes(save(text))
    return clone.snapshot()


def holders(clone):
    files = clone.snapshot(".memory")
    return sorted(path for path, data in files.items() if SECTION.start.encode() in (data or b""))


@pytest.mark.parametrize("saved", SAVED)
def test_init_merges_and_uninstall_gives_back_every_byte(clone, saved):
    before = write_theirs(clone, SAVED[saved])
    clone.init(agents=OTHERS)
    for client in OTHERS.values():
        hooks = json.loads(json_text.without_comments(clone.text(client.hooks_file)))["hooks"]
        assert {event: groups[-1] for event, groups in hooks.items()} == client.hooks
        assert str(clone.root) not in clone.text(client.hooks_file)
    assert clone.init().changes == []
    clone.uninstall()
    assert clone.snapshot() == before and not (clone.root / ".git/efm-hook.sh").exists()


def test_what_is_theirs_stays_and_another_clone_can_undo_it_too(clone):
    before = write_theirs(clone)
    clone.init(agents=OTHERS)
    assert json_text.comments(clone.text(".gemini/settings.json")) == ["// Ours", "/* why */", "// lint"]
    assert list(tomllib.loads(clone.text(".codex/config.toml"))["mcp_servers"]) == ["db", "efm"]
    assert list(json.loads(clone.text(".github/mcp.json"))["mcpServers"]) == ["db", "efm"]
    (clone.root / RECEIPT).unlink()
    clone.uninstall()
    assert clone.snapshot(".memory") == before


def test_what_people_added_since_init_survives_uninstall(clone):
    clone.init(agents=["gemini", "codex"])
    clone.write(".gemini/settings.json", "// Later\n" + clone.text(".gemini/settings.json"))
    toml = clone.text(".codex/config.toml").replace("# efm:end", "[tools]\nweb = true\n# efm:end")
    clone.write(".codex/config.toml", toml)
    assert "was edited, and was kept" in clone.uninstall().warnings[0]
    assert clone.text(".gemini/settings.json") == "// Later\n{}\n"
    assert clone.text(".codex/config.toml") == toml


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".github/mcp.json", '{"mcpServers": {"efm": {"command": "uvx"}}}'),
        (".github/mcp.json", '{"mcpServers": {"efm": {"command": "efm", "args": ["mcp"]}}}'),
        (".codex/config.toml", '[mcp_servers.efm]\ncommand = "uvx"\n'),
        (".codex/config.toml", 'mcp_servers = { db = { command = "db" } }\n'),
    ],
)
def test_a_list_of_servers_that_has_ours_or_is_closed_is_left_alone(clone, path, text):
    clone.write(path, text)
    assert bool(clone.init(agents=OTHERS).warnings) == ("db" in text)
    assert clone.text(path) == text
    clone.uninstall()
    assert clone.text(path) == text


def test_no_server_is_listed_that_could_not_start(clone, monkeypatch):
    monkeypatch.setattr(mcp, "can_serve", lambda: False)
    assert "`mcp` extra" in clone.init(agents=["codex"]).notes[-1]
    assert not (clone.root / ".codex/config.toml").exists()


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".codex/hooks.json", "// Codex takes no comments\n{}"),
        (".codex/config.toml", "[unclosed\n"),
        (".github/hooks/efm.json", "[]"),
        (".github/mcp.json", '{"mcpServers": []}'),
        (".gemini/settings.json", '{"a": 1,}'),
        (".gemini/settings.json", '{"hooks": {"BeforeTool": {}}}'),
    ],
)
def test_a_file_that_is_not_valid_is_named_and_nothing_changes(clone, path, text):
    clone.write(path, text)
    before = clone.snapshot()
    with pytest.raises(InvalidError, match=f"{path} .* Nothing was changed"):
        clone.init(agents=ALL)
    assert clone.snapshot() == before


@pytest.mark.parametrize("order", list(permutations(ALL))[::5])
def test_clients_come_and_go_one_at_a_time(clone, order):
    before = clone.snapshot()
    for name in order:
        clone.init(agents=[name])
        assert clone.init().changes == []
    for gone, name in enumerate(order, 1):
        clone.uninstall(agents=[name])
        others_stay = bool(OTHERS.keys() & order[gone:])
        assert (clone.root / ".agents/skills/memory-save/SKILL.md").exists() == others_stay
        assert (clone.root / ".git/efm-hook.sh").exists() == others_stay
        assert not order[gone:] or clone.init().changes == []
    assert clone.snapshot() == before


def test_a_plain_init_refreshes_the_wired_clients_and_adds_none(clone):
    clone.init(agents=["codex"])
    wired = clone.text(".codex/hooks.json")
    clone.write(".codex/hooks.json", wired.replace('"timeout": 30', '"timeout": 31'))
    clone.init()
    assert json.loads(clone.text(".codex/hooks.json")) == json.loads(wired)
    assert not (clone.root / ".claude/settings.json").exists()
    assert clone.uninstall(agents=["gemini"]).changes == []


def test_local_wires_no_client_that_has_only_shared_settings(clone):
    with pytest.raises(InvalidError, match="--local cannot wire Codex"):
        clone.init(agents=["codex"], local=True)
    clone.init(agents=["codex"])
    launcher = [".git/efm-hook.sh"]
    assert [change.path for change in clone.uninstall(local=True).changes] == launcher
    assert [change.path for change in clone.init(local=True).changes] == launcher


def test_an_unknown_agent_is_refused(clone):
    with pytest.raises(InvalidError, match="Choose from claude, codex"):
        clone.init(agents=["cursor"])


def test_the_skills_are_the_commands(clone):
    clone.init(agents=["claude", "codex"])
    for name in ("memory-learn", "memory-save"):
        skill, command = (
            clone.text(f".agents/skills/{name}/SKILL.md"),
            clone.text(f".claude/commands/{name}.md"),
        )
        assert skill.startswith(f"---\nname: {name}\ndescription: ") and "$ARGUMENTS" not in skill
        assert command.partition("$ARGUMENTS")[2] in skill


@pytest.mark.parametrize(
    ("agents", "present", "places"),
    [
        (["codex"], {}, ["AGENTS.md"]),
        (["copilot"], {}, [".github/copilot-instructions.md"]),
        (["copilot", "claude"], {}, ["CLAUDE.md"]),
        (ALL, {}, ["AGENTS.md", "GEMINI.md"]),
        (["claude", "codex"], {"CLAUDE.md": "Ours.\n"}, ["AGENTS.md", "CLAUDE.md"]),
        (ALL, {"CLAUDE.md": "@AGENTS.md\n", "GEMINI.md": "@./AGENTS.md\n"}, ["AGENTS.md"]),
        (ALL, {".gemini/settings.json": '{"context": {"fileName": ["X.md", "AGENTS.md"]}}'}, ["AGENTS.md"]),
        (["claude"], {"GEMINI.md": SECTION.put("", "Copied by hand.\n")}, ["CLAUDE.md", "GEMINI.md"]),
    ],
)
def test_the_section_stands_in_as_few_files_as_can_be(clone, agents, present, places):
    for path, text in present.items():
        clone.write(path, text)
    before = clone.snapshot()
    clone.init(agents=agents)
    assert holders(clone) == places and clone.init().changes == []
    clone.uninstall()
    assert clone.snapshot() == before


def test_claude_code_keeps_its_section_while_codex_comes_and_goes(clone):
    clone.init()
    clone.init(agents=["codex"])
    assert holders(clone) == ["AGENTS.md"]
    clone.uninstall(agents=["codex"])
    assert holders(clone) == ["CLAUDE.md"]


@pytest.mark.parametrize(
    ("path", "text", "said"),
    [
        ("CLAUDE.local.md", "Mine.\n", "Add the line `@AGENTS.md`"),
        ("AGENTS.override.md", "Mine.\n", "in place of AGENTS.md"),
        (".codex/config.toml", 'project_doc_fallback_filenames = ["TEAM.md"]\n', "in place of TEAM.md"),
    ],
)
def test_a_file_that_hides_another_is_named(clone, path, text, said):
    clone.write(path, text)
    clone.write("TEAM.md", "Ours.\n")
    assert said in " ".join(clone.init(agents=["claude", "codex"]).warnings)


def test_a_second_init_says_only_what_follows_from_it(clone):
    clone.write("NOTES.md", "LESSON: the ledger rejects unsorted batches.\n")
    assert "would make 1 draft" in clone.efm("init", "--preset", "minimal").stdout
    clone.efm("scan")
    said = clone.efm("init", "--team").stdout
    assert "Commit" in said and "nothing new" in said and "Restart" not in said and "AGENTS.md" not in said
    said = clone.efm("init", "--agent", "codex").stdout
    assert "Restart Codex" in said and "would keep Claude Code from loading AGENTS.md" in said


def test_with_no_client_left_doctor_names_none_as_broken(clone):
    clone.init(agents=["gemini"])
    clone.write(".memory/notes.txt", "This keeps the store.")
    assert "`efm init --agent gemini` connects it again" in clone.uninstall().notes[0]
    faults = [check.message for check in doctor.examine(Project(clone.root)).checks if check.status == "fail"]
    assert len(faults) == 1 and faults[0].startswith("No client is connected")


def test_a_bare_claude_md_is_remarked_on_once(clone):
    assert ["holds only" in "".join(clone.init().warnings) for _ in range(2)] == [True, False]
