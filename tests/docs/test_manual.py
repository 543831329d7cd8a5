"""The manual says what the code does."""

import json
import re
import shlex
from pathlib import Path

import click
import jsonschema
import pytest

from efm import InvalidError
from efm.schema import config, entry
from efm.schema.published import schemas
from tests.support import entry as an_entry
from tools import generate

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]
COMMANDS = dict(generate.commands())


def blocks(language):
    params = []
    for page in PAGES:
        found = re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)
        params += [pytest.param(block, id=f"{page.name}-{number}") for number, block in enumerate(found)]
    return params


def test_generated_files_are_up_to_date():
    stale = [
        path
        for path, text in generate.generated().items()
        if (ROOT / path).read_text(encoding="utf-8") != text
    ]
    assert not stale, "run `make generate`"


def test_every_setting_is_explained():
    assert "|  |" not in (ROOT / "docs/configuration.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("session", blocks("console"))
def test_sessions_print_what_they_show(repo, session):
    """`...` stands for any text, and `-ID` for the end of the first id that is printed."""
    ending = "-ID"
    for line, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", session, re.M):
        program, *args = shlex.split(line.replace("\\\n", " ").replace("-ID", ending))
        if program == "echo":
            repo.write(args[2], args[0] + "\n")
            continue
        if program == "cat":
            printed = (repo.root / args[0]).read_text(encoding="utf-8")
        else:
            printed = repo.efm(*args, status=None).stdout
        if ending == "-ID" and (found := re.search(r"-[0-9a-f]{8}\b", printed)):
            ending = found[0]
        pattern = ".*".join(map(re.escape, shown.replace("-ID", ending).strip().split("...")))
        assert re.fullmatch(pattern, printed.strip(), re.S), printed


def test_the_readme_shows_what_a_denied_edit_is_told(repo):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    save = re.search(r"^\$ efm (add (?:.*\\\n)*.*)", readme, re.M)[1]
    entry_id = re.search(r"lesson-\S+(?=:)", repo.efm(*shlex.split(save.replace("\\\n", " "))).stdout)[0]
    write = {"file_path": str(repo.root / "src/price.py"), "content": "price = float(text)\n"}
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(repo.root), "tool_name": "Write"}
    reply = json.loads(repo.efm("hook", stdin=json.dumps({**event, "tool_input": write})).stdout)

    shown = re.search(r"^```text\n(.*?)^```", readme, re.S | re.M)[1].replace("lesson-app-ID", entry_id)
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert reply["hookSpecificOutput"]["permissionDecisionReason"].split() == shown.split()


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(repo, monkeypatch, code):
    monkeypatch.chdir(repo.root)
    exec(code, {})


@pytest.mark.parametrize(
    "page", [*PAGES, *sorted(ROOT.glob(".claude/commands/*.md"))], ids=lambda page: page.name
)
def test_the_commands_and_flags_named_exist(page):
    text = page.read_text(encoding="utf-8")
    for words in map(str.split, re.findall(r"(?:`|^[ $]*)efm ([a-z][^`#\n|]*)", text, re.M)):
        command = COMMANDS.get(" ".join(["efm", *words[:2]])) or COMMANDS.get(f"efm {words[0]}")
        assert command or words[0] == "hook", words
        known = {name for p in command.params for name in p.opts + p.secondary_opts} if command else set()
        used = re.findall(r"(?<![\w-])--[a-z-]+", re.sub(r"\"[^\"]*\"|'[^']*'", "", " ".join(words)))
        assert set(used) <= known | {"--help"} or words[0] == "search", words


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M) if anchor else [""]
        assert anchor in {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_help_has_an_example_and_every_command_takes_json(name):
    command = COMMANDS[name]
    assert name in command.get_help(click.Context(command)).partition("Example:")[2]
    assert isinstance(command, click.Group) or "--json" in {opt for p in command.params for opt in p.opts}


@pytest.mark.parametrize(
    "change",
    [
        *(
            {},
            {"rule": None, "implication": "x"},
            {"title": "x" * 120},
            {"guard": {"forbid": "x"}},
            {"extra": 1},
        ),
        *(
            {"rule": None},
            {"title": "x" * 121},
            {"content": []},
            {"content": list("abcdefg")},
            {"source": []},
        ),
        *({"type": "note"}, {"severity": "S4"}, {"id": "Bad"}, {"guard": {"forbid": "x", "action": "allow"}}),
    ],
    ids=str,
)
def test_the_entry_schema_and_the_model_agree(change):
    data = {**an_entry(), **change}
    try:
        accepted = bool(entry.validate(data))
    except InvalidError:
        accepted = False
    assert jsonschema.Draft202012Validator(schemas()["entry.schema.json"]).is_valid(data) == accepted


def test_what_efm_writes_fits_the_schemas(repo):
    example = next(block.values[0] for block in blocks("json") if block.id == "SCHEMA.md-0")
    repo.memory.add(json.loads(example))
    jsonschema.validate(json.loads(repo.log.read_text()), schemas()["entry.schema.json"])
    for preset in config.PRESETS:
        jsonschema.validate(
            config.resolve({"preset": preset}).model_dump(by_alias=True), schemas()["config.schema.json"]
        )
