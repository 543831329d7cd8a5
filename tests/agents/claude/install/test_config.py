"""`efm config`."""

import pytest

from efm.core.errors import InvalidError
from efm.core.project import Project
from efm.store.setup.config_file import ConfigFile


@pytest.fixture
def config(tmp_path):
    return ConfigFile(Project(tmp_path))


@pytest.mark.parametrize(
    ("key", "typed", "written"),
    [
        ("rules.enabled", "Off", {"rules": {"enabled": False}}),
        ("Human-Review-Required", "FALSE", {"automation": {"human_review_required": False}}),
        ("search.max_results", "3", {"search": {"max_results": 3}}),
        ("team.default_branch", "2026", {"team": {"default_branch": "2026"}}),
        ("verify.allowed_commands", "rg, wc", {"verify": {"allowed_commands": ["rg", "wc"]}}),
        ("verify.allowed_commands", '["a,b"]', {"verify": {"allowed_commands": ["a,b"]}}),
        ("paths.API_ROOTS", "api/", {"paths": {"API_ROOTS": ["api/"]}}),
        ("import.doc_roots", "notes/", {"import": {"doc_roots": ["notes/"]}}),
        ("team", '{"enabled": true}', {"team": {"enabled": True}}),
        ("preset", "Full", {"preset": "full"}),
        ("rules.enabled", "true", {}),
        ("rules.enabled", "null", {}),
    ],
)
def test_values_are_read_as_people_type_them(config, key, typed, written):
    config.set(key, typed)
    assert config.written == written


@pytest.mark.parametrize(
    ("key", "typed", "message"),
    [
        ("rules.enabled", "perhaps", "rules.enabled: .* boolean"),
        ("rules.enabld", "false", "Did you mean rules.enabled"),
        ("enabled", "false", "rules.enabled or embedding.enabled"),
        ("rules", "false", "rules"),
        ("preset", "huge", "minimal"),
        ("automation.dedup_threshold", "nan", "finite"),
        ("compaction.archive_dir", "../elsewhere", "inside the project"),
        ("automation.startup_check", "false", "no effect"),
        ("reasoning.providers.openai.api_key_env", "ghp_" + "aB3dE5fG7h" * 3 + "Jk9Lm1", "secret"),
    ],
)
def test_a_bad_key_or_value_is_refused(config, key, typed, message):
    with pytest.raises(InvalidError, match=message):
        config.set(key, typed)
    assert config.written == {}


def test_only_what_differs_from_the_preset_is_kept(config):
    config.set("preset", "minimal")
    config.set("embedding.enabled", "true")
    assert config.written == {"preset": "minimal", "embedding": {"enabled": True}}
    config.set("embedding.enabled", "false")
    assert config.written == {"preset": "minimal"}


def test_every_form_of_the_command(repo):
    assert repo.json("config")["search"]["max_results"] == 5
    assert "embedding.enabled" in repo.efm("config").stdout
    repo.efm("config", "search.max_results", "3")
    assert repo.efm("config", "search.max_results").stdout == "3\n"
    repo.efm("config", "set", "search.max_results=4")
    assert repo.json("config", "get", "search.max_results") == 4
    repo.efm("config", "unset", "search.max_results")
    assert repo.memory.setting("search.max_results") == 5
    repo.efm("config", "set", "search.max_results", status=2)
    repo.efm("config", "search.max_results", "-1", status=1)


def test_it_mends_a_bad_value_and_keeps_the_rest_of_the_file(clone):
    clone.write(".memory/config.json", '\ufeff{"_note": "é", "rules": {"enabled": "?", "tpyo": 1}}\r\n')
    clone.efm("config", "rules.enabled", "false")
    clone.efm("config", "unset", "rules.tpyo")
    assert clone.config == {"_note": "é", "rules": {"enabled": False}}
    clone.write(".memory/config.json", "{oops")
    assert "not valid JSON" in clone.efm("config", "rules.enabled", "false", status=1).stderr
    assert clone.text(".memory/config.json") == "{oops"


def test_a_new_preset_names_the_keys_that_outrank_it(repo):
    assert "embedding.enabled" not in repo.efm("config", "preset", "minimal").stderr
    assert "embedding.enabled" in repo.efm("config", "preset", "standard").stderr


def test_permissions_follow_review(clone):
    before = clone.snapshot()
    clone.init()
    reviewed = clone.settings
    clone.efm("config", "automation.human_review_required", "false")
    assert {"Bash(efm add:*)", "Bash(efm drafts approve:*)"} <= set(clone.settings["permissions"]["allow"])
    assert "Bash(efm config:*)" not in clone.settings["permissions"]["allow"]
    clone.efm("config", "unset", "automation.human_review_required")
    assert clone.settings == reviewed
    clone.efm("config", "automation.human_review_required", "false")
    clone.uninstall()
    assert clone.snapshot(".memory") == before


def test_rule_files_follow_the_setting(repo):
    repo.add(classification="hard", severity="S1")
    rules = repo.root / ".claude/rules/ef-memory"
    repo.memory.configure("rules.enabled", False)
    assert not list(rules.glob("*.md"))
    repo.memory.configure("rules.enabled", None)
    assert list(rules.glob("*.md"))
