"""What a release has offered keeps working, and what it has stored keeps opening.

surface.json may only grow: add to it with PIN_SURFACE=1. The stores beside it are never edited.
"""

import inspect
import json
import os
import shutil
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import efm
from efm.cli.main import efm as cli
from efm.schema import config
from tests.support import APP, Repo, entry
from tools import generate

HERE = Path(__file__).parent
PINNED = HERE / "surface.json"
# Their keys are data, or are pinned elsewhere.
OPAQUE = {"pins", "changes", "parts", "entry", "_meta"}


def keys(value, prefix=""):
    if isinstance(value, list):
        return {key for item in value for key in keys(item, prefix + "[].")} | {prefix + "[]"}
    if not isinstance(value, dict):
        return set()
    inner = (keys(item, f"{prefix}{key}.") for key, item in value.items() if key not in OPAQUE)
    return {prefix + key for key in value}.union(*inner)


def json_keys(repo):
    """Each command's JSON, in a store where it has something to say."""
    guarded = {"classification": "hard", "severity": "S1", "paths": ["src/"], "guard": {"forbid": "float"}}
    old = {"created_at": "2020-01-01", "tags": ["money", "billing"]}
    first = repo.add(**guarded, **old)
    second = repo.add("Timeout", rule="The timeout MUST be 30s", links=[first], **old)
    repo.add("The timeout", rule="The timeout MUST be 300s", **old)
    for title in ("Keep amounts in whole cents", "Amounts are kept in whole cents"):
        repo.add(title, rule="Keep amounts in whole cents", **old)
    repo.write(
        "NOTES.md", "# Notes\n\nLESSON: Retries need jitter, because fixed delays stampede the server.\n"
    )
    said = {"role": "user", "content": "From now on, always use pnpm instead of npm in this repository."}
    repo.write(
        "talk.jsonl", json.dumps({"type": "user", "uuid": "1", "sessionId": "s", "message": said}) + "\n"
    )
    repo.commit()
    repo.write("src/app.py", APP.replace("= 0", "= float(0)"))
    draft = repo.memory.propose([entry("Refunds negate the total")])[0].id
    calls = [
        *("status", "list", "search money --debug --annotate", f"show {first}", f"show {first} --history"),
        *(
            "why src/app.py",
            "why --last",
            "graph money",
            "verify",
            "check",
            "evolve",
            "consolidate",
            "reason",
        ),
        *("reason --risks timeout", "drafts list", f"drafts show {draft}", f"drafts approve {draft}"),
        *("import NOTES.md --dry-run", "scan", "harvest talk.jsonl", "plan start Work", "plan note Hello"),
        *("plan status", "plan resume", "plan harvest", "plan clear", "sync", "rules", "pipeline"),
        *("add --title New --rule New --source NOTES.md", f"update {second} --tag x", f"archive {second}"),
        *(f"deprecate {second}", f"restore {second}", "compact", "repair", "export vault", "report"),
        *(f"purge {second} --yes", "init --preset minimal", "doctor", "config", "uninstall"),
    ]
    found = {}
    for call in calls:
        name = " ".join(word for word in call.split() if word not in (first, second, draft))
        result = CliRunner().invoke(cli, [*call.split(), "--json"], catch_exceptions=False)
        found[f"json: {name}"] = keys(json.loads(result.stdout))
    return found


def parameters(method):
    """Names, with the position of any that may be passed without one."""
    listed = [p for p in inspect.signature(method).parameters.values() if p.name != "self"]
    return {p.name if p.kind == p.KEYWORD_ONLY else f"{at}: {p.name}" for at, p in enumerate(listed)} | {"()"}


def test_nothing_that_was_offered_has_gone(repo, monkeypatch):
    monkeypatch.chdir(repo.root)
    surface = {"efm.__all__": set(efm.__all__), "config": set(config.keys()), **json_keys(repo)}
    surface |= {f"Memory.{name}": parameters(method) for name, method in generate.methods()}
    for name, command in generate.commands():
        options = (p for p in command.params if isinstance(p, click.Option))
        surface[name] = {
            "--help",
            *(flag for option in options for flag in option.opts + option.secondary_opts),
        }
    pinned = json.loads(PINNED.read_text())
    assert {
        name: gone for name, items in pinned.items() if (gone := set(items) - surface.get(name, set()))
    } == {}
    current = {name: sorted(items) for name, items in sorted(surface.items())}
    if os.environ.get("PIN_SURFACE"):
        lines = (f"{json.dumps(name)}: {json.dumps(items)}" for name, items in current.items())
        PINNED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    else:
        assert current == pinned, "the surface has grown; if that is meant, run this test with PIN_SURFACE=1"


@pytest.mark.parametrize("release", sorted(HERE.glob("store-*")), ids=lambda path: path.name)
def test_a_released_store_opens_whole(release, tmp_path):
    repo = Repo(shutil.copytree(release, tmp_path / "project"))
    (repo.root / "memory").rename(repo.root / ".memory")  # under another name, so that git tracks all of it
    repo.configure(v3={"draft_auto_expire_days": 0})
    expected, memory = json.loads((release / "expected.json").read_text(encoding="utf-8")), repo.memory
    for _ in ("as it was stored", "compacted"):
        assert [stored.to_dict() for stored in memory.entries(deprecated=True)] == expected["entries"]
        assert {name: len(memory.history(name)) for name in expected["versions"]} == expected["versions"]
        assert (memory.status()["conflicts"], memory.status()["problems"]) == (expected["conflicts"], [])
        assert {v.id: [each.state for each in v.evidence] for v in memory.verify().entries} == expected[
            "evidence"
        ]
        memory.compact()
    assert [draft.id for draft in memory.drafts()] == expected["drafts"]
    assert memory.propose([expected["rejected"]]) == []
    assert repo.json("plan", "resume")["task"] == expected["plan"]
