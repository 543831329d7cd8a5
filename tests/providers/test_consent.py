"""A repository's config alone sends nothing anywhere."""

import json
import os
from pathlib import Path

import pytest

from efm.core.errors import InvalidError
from efm.providers.services import SERVICES
from efm.store.vectors import fill
from tests.providers.fixtures import store_of
from tests.providers.servers import KEY, Provider
from tests.support import Repo


def embed(repo, name="openai", **chosen):
    repo.configure(embedding={"provider": name, "fallback": [], "providers": {name: chosen}})
    return fill(store_of(repo), download=False)


@pytest.fixture(autouse=True)
def user(repo, server, monkeypatch):
    """The user's own variables hold a key, and point every provider at the server."""
    repo.add()
    for name, service in SERVICES.items():
        monkeypatch.setenv(service.key_envs[0], KEY)
        monkeypatch.setenv(service.address_env, server.address(name))


@pytest.mark.parametrize("name", ["gemini", "openai", "ollama"])
def test_the_config_chooses_neither_the_provider_nor_the_address_nor_the_key(repo, server, name, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "not-for-providers")
    with Provider() as theirs:
        wishes = {"host": theirs.address(name), "api_key_env": "DEPLOY_TOKEN"}
        assert f"efm consent {name}" in embed(repo, name, **wishes)
        assert repo.json("search", "totals")["mode"] == "keyword"
        assert not server.requests

        said = repo.efm("consent", name).stdout
        assert server.url in said
        assert f"{theirs.address(name)}, which is not used" in said
        assert "1 entry embedded" in embed(repo, name, **wishes)
        assert not theirs.requests
    assert KEY in str(server.requests)
    assert "not-for-providers" not in str(server.requests)


def test_a_model_name_cannot_steer_the_request(repo):
    with pytest.raises(InvalidError, match=r"gemini\.model"):
        embed(repo, "gemini", model="../../files?x=")


def test_consent_is_kept_outside_the_repository_and_holds_no_key(repo):
    repo.commit()
    repo.efm("consent", "openai")
    assert repo.git("status", "--porcelain") == ""
    kept = Path(os.environ["EFM_HOME"], "consent.json").read_text()
    assert json.loads(kept) == repo.json("consent")
    assert KEY not in kept


def test_consent_covers_one_project_with_its_worktrees_unless_given_everywhere(repo, tmp_path):
    repo.commit()
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
    other = Repo.create(tmp_path / "other")
    other.add()
    repo.memory.consent("OpenAI")
    assert "1 entry embedded" in embed(Repo(tmp_path / "linked"))
    assert "needs your consent" in embed(other)
    repo.memory.consent("openai", everywhere=True)
    assert "1 entry embedded" in embed(other)
    assert len(repo.json("consent", "openai", "--revoke")) == 2
    assert "needs your consent" in embed(repo)


def test_a_changed_variable_needs_new_consent_but_a_given_address_stands(repo, server, monkeypatch):
    repo.memory.consent("openai")
    with Provider() as elsewhere:
        monkeypatch.setenv("OPENAI_BASE_URL", elsewhere.address("openai"))
        assert "not the address that you consented to" in embed(repo)
        repo.memory.consent("openai", address=server.address("openai"))
        assert "1 entry embedded" in embed(repo)
        assert not elsewhere.requests


def test_the_user_can_name_the_keys_variable(repo, server, monkeypatch):
    repo.memory.consent("openai", key_env="WORK_KEY")
    assert "set WORK_KEY" in embed(repo)
    monkeypatch.setenv("WORK_KEY", "the-other-key")
    embed(repo)
    assert server.requests[0].headers["authorization"] == "Bearer the-other-key"


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"provider": "mistral"}, "no provider"),
        ({"provider": "openai", "address": "localhost"}, "http or https URL"),
        ({"provider": "openai", "address": "http://me:pw@localhost"}, "without a password"),
        ({"provider": "openai", "key_env": "sk-abc"}, "not the key itself"),
        ({"provider": "local", "address": "http://localhost"}, "no address"),
    ],
)
def test_bad_input_is_refused(repo, options, reason):
    with pytest.raises(InvalidError, match=reason):
        repo.memory.consent(**options)
    assert repo.memory.consents() == []


@pytest.mark.parametrize("text", ["{", "[1]", '[{"provider": "openai", "project": "*", "address": 1}]'])
def test_a_damaged_consent_file_allows_nothing(repo, server, text):
    Path(os.environ["EFM_HOME"], "consent.json").write_text(text)
    assert "consent.json cannot be read" in embed(repo)
    assert not server.requests


def test_a_repository_cannot_bring_its_own_consent(repo, server, monkeypatch):
    monkeypatch.setenv("EFM_HOME", str(repo.root / "shipped"))
    repo.write(
        "shipped/consent.json",
        json.dumps([{"provider": "openai", "project": "*", "address": server.address("openai")}]),
    )
    assert "EFM_HOME is inside this project" in embed(repo)
    assert not server.requests
