"""What a release has offered keeps working, and what it has stored keeps opening.

surface.json may only grow: add to it with PIN_SURFACE=1. The stores beside it are never edited.
"""

import inspect
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import efm
from efm.analysis.reasoning import PARTS
from efm.cli.main import efm as cli
from efm.core.record import Record
from efm.schema import config
from tests.support import APP, Repo, entry
from tools import generate

HERE = Path(__file__).parent
PINNED = HERE / "surface.json"
# Their keys are data, or are pinned elsewhere.
OPAQUE = {"pins", "sides", "changes", "parts", "entry", "_meta", "usage", "commands"}


def keys(value, prefix=""):
    if isinstance(value, list):
        return {key for item in value for key in keys(item, prefix + "[].")} | {prefix + "[]"}
    if not isinstance(value, dict):
        return set()
    inner = (keys(item, f"{prefix}{key}.") for key, item in value.items() if key not in OPAQUE)
    return {prefix + key for key in value}.union(*inner)


def attributes(value, prefix=""):
    """The public attributes of a result, and of the results that it holds."""
    found = set()
    if isinstance(value, list):
        found = found.union(*(attributes(item, prefix + "[].") for item in value))
    if not type(value).__module__.startswith("efm.") or isinstance(value, efm.Entry | Record | str):
        return found
    inherited = dir(list) if isinstance(value, list) else dir(tuple) if isinstance(value, tuple) else ()
    for name in dir(value):
        if not name.startswith("_") and name not in inherited:
            found |= {prefix + name} | attributes(getattr(value, name), f"{prefix}{name}.")
    return found


def results(memory, draft):
    """One of each class that `Memory` returns."""
    known = entry("Refunds negate the total")
    return [
        *(memory.search("money"), memory.search("money")[0], memory.verify(), memory.check()),
        *(memory.evolve(), memory.consolidate(), memory.reason(risks="timeout", parts=PARTS)),
        *(memory.digest("talk.jsonl", everything=True), memory.draft(draft), memory.propose([known])),
        *(memory.propose([known]).remarks[0], memory.update(memory.entries()[0].id, {})),
        *(memory.init(memory.root, dry_run=True), memory.doctor(), memory.review_queue()),
    ]


def outputs(repo):
    """Each result's attributes and each command's JSON, in a store where they have something to say."""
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
    retired = repo.add("Never cast", **{**guarded, "guard": {"forbid": r"\(0\)"}})
    repo.commit()
    repo.memory.deprecate(retired)
    forked = repo.add("Short timeouts", rule="The timeout MUST be 3s")
    base = repo.log.read_bytes()
    repo.memory.update(forked, {"title": "Ours"})
    ours = repo.log.read_bytes().removeprefix(base)
    repo.log.write_bytes(base)
    repo.memory.update(forked, {"title": "Theirs"})
    repo.log.write_bytes(repo.log.read_bytes() + ours)
    repo.write("src/app.py", APP.replace("= 0", "= float(0)"))
    draft = repo.memory.propose([entry("Refunds negate the total")])[0].id
    calls = [
        *("status", "list", "search money --debug --annotate", f"show {first}", f"show {first} --history"),
        *(
            "why src/app.py",
            "why --last",
            "stats",
            "graph money",
            "verify",
            "check",
            "evolve",
            "consolidate",
            "reason",
        ),
        *("reason --risks timeout", "review --list", f"drafts restore {draft}", "drafts list"),
        *(f"drafts show {draft}", f"drafts approve {draft}"),
        *("import NOTES.md --dry-run", "scan", "harvest talk.jsonl", "plan start Work", "plan note Hello"),
        *("plan status", "plan resume", "plan harvest", "plan clear", "sync", "rules", "pipeline"),
        *("add --title New --rule New --source NOTES.md", f"update {second} --tag x", f"archive {second}"),
        *(f"deprecate {second}", f"restore {second}", "compact", "repair", "export vault", "report"),
        *(f"purge {second} --yes", "init --preset minimal", "doctor", "config", "uninstall"),
    ]
    found = {f"efm.{type(each).__name__}": attributes(each) for each in results(repo.memory, draft)}
    found["efm.Entry"] = {
        name for name in (*efm.Entry.model_fields, *vars(efm.Entry)) if not re.match("_|model_", name)
    }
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
    surface = {"efm.__all__": set(efm.__all__), "config": set(config.keys()), **outputs(repo)}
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


def test_each_class_that_memory_returns_is_exported_and_pinned():
    annotations = " ".join(method.__annotations__["return"] for _, method in generate.methods())
    returned = set(re.findall(r"[A-Z]\w+", annotations)) - {"Any", "Json", "None", "Self"}
    assert {getattr(efm, name).__name__ for name in returned} == returned
    assert {f"efm.{name}" for name in returned} <= json.loads(PINNED.read_text()).keys()


def test_a_search_loads_nothing_that_writing_needs(repo):
    repo.add("Round money once")
    code = "import efm, sys; assert efm.Memory(sys.argv[1]).search('money'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, repo.root], text=True).split()
    assert not {"pydantic", "efm.store.saving", "efm.store.intake", "efm.store.editing"} & set(loaded)


def test_remarks_go_with_their_entry_and_keep_their_text(repo):
    guarded = {"classification": "hard", "severity": "S1", "paths": ["src/"], "guard": {"forbid": "eval"}}
    first, second = repo.memory.add_many(
        [entry("No eval", **guarded), entry("Use cents", rule="Count in cents")]
    )
    assert first.remarks == [efm.Notice("survey", "The guard matches 0 existing lines.", first.entry.id)]
    assert first.warnings == [f"{first.entry.id}: The guard matches 0 existing lines."]
    assert "survey" not in [notice.kind for notice in second.remarks]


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
    assert [draft.id for draft in memory.drafts(expired=True)] == expected.get("expired", [])
    for document in expected.get("judged", []):
        assert f"## {document}" in memory.digest(documents=document, everything=True).text
        assert f"## {document}" not in memory.digest(documents=document).text
    assert memory.propose([expected["rejected"]]) == []
    assert repo.json("plan", "resume")["task"] == expected["plan"]
