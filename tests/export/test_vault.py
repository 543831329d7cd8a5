import re
import shutil

import pytest
import yaml

from efm import InvalidError
from tests.installed import installation, project  # noqa: F401
from tests.support import Repo, entry

TITLES = [
    "a/b",
    "../../etc",
    "x]] [[y",
    "🚀",
    "验证用户身份",
    "CON",
    "nul.txt",
    "Case",
    "case",
    "index",
    "...",
    "长" * 120,
]


def notes(vault):
    return {
        path.relative_to(vault).as_posix(): path.read_text(encoding="utf-8") for path in vault.rglob("*.md")
    }


def test_awkward_titles_get_distinct_safe_names_and_every_link_works(repo, tmp_path):
    first = repo.add("First", tags=["a/b", "Case"])
    repo.memory.add_many(
        entry(title, tags=["case"], links=[first], content=["See [[First]]"], rule="Do") for title in TITLES
    )
    repo.memory.export(tmp_path / "vault")
    written = notes(tmp_path / "vault")
    names = [path.rpartition("/")[2][:-3] for path in written]
    assert len({name.casefold() for name in names}) == len(written) == len(TITLES) + 4
    for name in names:
        assert not re.search(r'[\\/:*?"<>|#^\[\]]|\.\.|^\.|^(con|nul)\b', name, re.I)
        assert len(name.encode()) < 200
    targets = {
        target
        for text in written.values()
        for target in re.findall(r"(?<!\\)\[\[([^|\]]+)", text.partition("\n---\n")[2])
    }
    assert targets == set(names) - {"index"}


def test_the_layout_from_the_installed_wheel(project, tmp_path):  # noqa: F811
    project.add("Round once", tags=["money"])
    project.efm("deprecate", project.add("Round each line"))
    project.efm("drafts", "add", "-", stdin=entry("Store amounts in cents"))
    project.efm("add", "-", "--scope", "local", stdin=entry("My private trick"))
    vault = tmp_path / "vault"
    project.efm("export", vault)
    written = notes(vault)
    assert sorted(written) == [
        "archive/Round each line.md",
        "inbox/Store amounts in cents.md",
        "index.md",
        "notes/Round once.md",
        "topics/money.md",
    ]
    assert yaml.safe_load(written["notes/Round once.md"].split("---\n")[1])["provenance"]["approved_by"]
    assert project.json("export", vault)["written"] == []
    assert project.json("import", vault) == []
    assert "Round once" in project.efm("graph", "money").stdout
    assert "notes/My private trick.md" in project.json("export", vault, "--all-scopes")["written"]


def test_it_overwrites_nothing_that_it_did_not_write(repo, tmp_path):
    vault = tmp_path / "vault"
    Repo(vault).write("notes/Mine.md", "mine")
    Repo(vault).write("index.md", "my index")
    repo.add("Mine")
    edited, retired = repo.add("Edited"), repo.add("Retired")
    repo.memory.export(vault)
    (vault / "notes/Edited.md").write_text("my edit")
    repo.memory.update(edited, {"rule": "Changed"})
    repo.memory.deprecate(retired)
    for _ in range(2):
        done = repo.memory.export(vault)
        assert done["skipped"] == ["notes/Edited.md"]
    written = notes(vault)
    assert [written[name] for name in ("notes/Mine.md", "index.md", "notes/Edited.md")] == [
        "mine",
        "my index",
        "my edit",
    ]
    assert ("notes/Retired.md" in written, "archive/Retired.md" in written) == (False, True)


@pytest.mark.parametrize("target", [".git/notes", "vault/.obsidian", "vault"])
def test_it_never_writes_into_git_obsidian_or_through_a_link_that_leaves(repo, tmp_path, target):
    repo.add()
    (tmp_path / "outside").mkdir()
    (repo.root / "vault").mkdir()
    (repo.root / "vault/notes").symlink_to(tmp_path / "outside")
    with pytest.raises(InvalidError):
        repo.memory.export(repo.root / target)
    assert not list(tmp_path.rglob("*.md"))


def test_tags_are_valid_in_obsidian_and_come_back_whole_with_any_edit(repo, tmp_path):
    tags = ["rate limit", "rate-limit", "404", "node.js", "c++", "c#", "a/b", "验证"]
    repo.add("Tagged", tags=tags)
    repo.memory.export(tmp_path / "vault")
    note = tmp_path / "vault/notes/Tagged.md"
    text = note.read_text(encoding="utf-8")
    shown = ["rate-limit_", "rate-limit", "_404", "node-js", "c--", "c-", "a/b", "验证"]
    assert yaml.safe_load(text.split("\n---\n")[0])["tags"] == shown
    other = Repo.create(tmp_path / "other")
    assert other.memory.import_from(tmp_path / "vault", dry_run=True)[0].tags == tags
    note.write_text(text.replace("- node-js\n", "- 500\n"), encoding="utf-8")
    assert other.memory.import_from(tmp_path / "vault")[0].tags == [*tags[:3], "500", *tags[4:]]


def test_a_round_trip_loses_nothing(repo, tmp_path):
    first = repo.add(
        "Use <b> & `a_b*` #1", content=["Two\nlines", "- dash", "a\\*b $x$ [[Nowhere]]"], custom={"a": 1}
    )
    guarded = {"classification": "hard", "severity": "S1", "paths": ["src/"], "guard": {"forbid": "x: y"}}
    second = repo.add(
        "No", rule=f"See [[{first}|this]]", implication="yes", triggers=["1.0"], links=[first], **guarded
    )
    repo.memory.deprecate(repo.add("No.", tags=["2026-01-01"], verify="grep a b"), by=second)
    repo.memory.archive(repo.add("Finished"))
    repo.memory.export(tmp_path / "vault")
    assert "<b>" not in "".join(
        text.partition("\n---\n")[2].replace("\\<", "") for text in notes(tmp_path / "vault").values()
    )

    other = Repo.create(tmp_path / "other")
    drafts = other.memory.import_from(tmp_path / "vault")
    assert other.memory.entries() == []
    other.memory.approve(*(draft.id for draft in drafts))

    def essence(stored):
        return {
            **stored.to_dict(),
            "_meta": [stored.meta.get(key) for key in ("superseded_by", "archived", "pins")],
        }

    assert [*map(essence, other.memory.entries(deprecated=True))] == [
        *map(essence, repo.memory.entries(deprecated=True))
    ]


def test_an_edit_in_the_vault_and_a_missing_source_come_through(repo, tmp_path):
    repo.add("Round once")
    repo.memory.export(tmp_path / "vault")
    note = tmp_path / "vault/notes/Round once.md"
    note.write_bytes(
        b"\xef\xbb\xbf" + note.read_bytes().replace(b"Remember", b"Never forget").replace(b"\n", b"\r\n")
    )
    other = Repo.create(tmp_path / "other")
    shutil.rmtree(other.root / "src")
    drafts = other.memory.import_from(tmp_path / "vault")
    assert (drafts[0].rule, drafts[0].meta["missing_sources"]) == (
        "Never forget: Round once",
        ["src/app.py:L1-L6"],
    )
    assert "src/app.py" in drafts.notices[0]


def test_anyones_vault_becomes_drafts_with_its_links(repo):
    repo.write(
        "wiki/Retries.md",
        "---\ntags: [http]\naliases: [Backoff]\n---\n# Retry with jitter\n\nFixed delays stampede. #ops\n",
    )
    repo.write(
        "wiki/deep/Timeouts.md", "Every call needs a deadline, see [[Backoff|this]] and [[Unwritten]].\n"
    )
    repo.write("wiki/Empty.md", "# Only a heading\n")
    repo.write("wiki/Broken.md", "---\na: &a [1]\nb: *a\n---\nText\n")
    repo.write("wiki/.obsidian/Hidden.md", "Hidden text of the application.\n")
    drafts = repo.memory.import_from("wiki")
    retries, timeouts = drafts
    assert (retries.title, retries.tags, retries.source) == (
        "Retry with jitter",
        ["http", "ops"],
        ["wiki/Retries.md"],
    )
    assert (timeouts.links, "[[Unwritten]]" in timeouts.content[0]) == ([retries.id], True)
    assert sorted(notice.split()[0] for notice in drafts.notices) == ["Broken.md", "Empty.md"]


def test_markdown_links_and_faulty_front_matter_cost_no_note(repo, tmp_path):
    notes = {
        "sub/queues.md": "---\ntitle: a: b\n---\nQueues drain: [retries](../retry%20policy.md#Why).\n",
        "retry policy.md": "---\n---\nPayments are retried three times.\n\n---\n\nThen a person is paged.\n",
        "template.md": "---\ncreated: {{date}}\n---\nInvoices are numbered without gaps.\n",
        "edited.md": "---\nefm_id: 12\nefm_exact: {title: {shown: Edited}}\n---\n# Edited\n",
    }
    for name, text in notes.items():
        (path := tmp_path / "theirs" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    found = repo.memory.import_from(tmp_path / "theirs")
    drafts = {draft.title: draft for draft in found}
    assert drafts.keys() >= {"queues", "retry policy", "template"}
    assert drafts["queues"].links == [drafts["retry policy"].id]
    assert drafts["retry policy"].content[0] == "Payments are retried three times."
    assert sum("front matter was ignored" in warning for warning in found.notices) == 2


def test_text_added_at_the_end_of_a_note_comes_back(repo, tmp_path_factory):
    repo.add(tags=["money"])
    repo.add("Refunds are negative", tags=["money"])
    vault = tmp_path_factory.mktemp("vault")
    repo.efm("export", vault)
    (note,) = vault.glob("notes/Refunds*.md")
    assert "## Connections" in note.read_text()
    note.write_text(note.read_text() + "\n## My notes\n\n- Finance confirmed this.\n")
    other = Repo.create(tmp_path_factory.mktemp("other"))
    drafts = {draft.title: draft.content for draft in other.memory.import_from(vault)}
    assert drafts["Refunds are negative"] == ["Seen in production", "Finance confirmed this."]


def test_links_by_folder_and_embedded_images_are_not_broken(repo):
    repo.write("wiki/sub/Other note.md", "Queues are drained first.\n")
    repo.write("wiki/Deploys.md", "See [[sub/Other note#Head|the other]] and ![[pic.png]].\n")
    repo.efm("import", "wiki")
    repo.efm("drafts", "approve", "--all")
    assert [result["status"] for result in repo.json("verify")] == ["ok", "ok"]


def test_a_folder_of_decision_records_is_read_as_documents(repo):
    record = (
        "# {}\n\n## Status\n\n{}\n\n## Context\n\nEvents were lost.\n\n## Decision\n\nWe use {} for events.\n"
    )
    repo.write("docs/adr/0001.md", record.format("Publish directly", "Superseded", "the broker"))
    repo.write("docs/adr/0002.md", record.format("Use an outbox", "Accepted", "an outbox table"))
    assert [(d.type, d.title) for d in repo.memory.import_from("docs/adr")] == [("decision", "Use an outbox")]
