"""The adapters against a real Ollama server, started here on a free port with two small models."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path
from typing import Literal

import pytest
from pydantic import BaseModel

from efm.core.project import Project
from efm.providers import ProviderError
from efm.providers.language import ask
from efm.schema.config import resolve

pytestmark = pytest.mark.live

MODELS = {"minilm": "sentence-transformers/all-MiniLM-L6-v2", "smol": "HuggingFaceTB/SmolLM2-135M-Instruct"}


class Answer(BaseModel):
    verdict: Literal["conflict", "compatible"]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    import ollama

    program = shutil.which("ollama")
    assert program, "These tests need `ollama` on PATH."
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{free.getsockname()[1]}"
    home = str(tmp_path_factory.mktemp("ollama"))
    env = {"PATH": os.environ["PATH"], "HOME": home, "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    quiet = subprocess.DEVNULL
    with subprocess.Popen([program, "serve"], env=env, stdout=quiet, stderr=quiet) as process:
        try:
            client = ollama.Client(host, timeout=300)
            _wait_for(client, process)
            for name, repository in MODELS.items():
                _install(client, name, repository)
            yield f"http://{host}"
        finally:
            process.terminate()


def _wait_for(client, process):
    for _ in range(600):
        assert process.poll() is None, "ollama serve has exited"
        try:
            return client.list()
        except ConnectionError:
            time.sleep(0.1)
    raise TimeoutError("ollama serve does not answer")


def _install(client, name, repository):
    from huggingface_hub import snapshot_download

    wanted = ["model.safetensors", "*.json", "*.txt"]
    folder = Path(snapshot_download(repository, allow_patterns=wanted, ignore_patterns=["*/*/*", "onnx/*"]))
    paths = [path for path in folder.rglob("*") if path.is_file()]
    client.create(model=name, files={p.relative_to(folder).as_posix(): client.create_blob(p) for p in paths})


@pytest.fixture(params=["ollama", "openai"])
def name(request, repo, address, monkeypatch):
    """Ollama's own API, and its imitation of OpenAI's."""
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    repo.memory.consent(request.param, address=address + {"openai": "/v1"}.get(request.param, ""))
    return request.param


def embed_with(repo, name, model):
    providers = {name: {"model": model}}
    repo.configure(embedding={"provider": name, "fallback": [], "providers": providers, "query_timeout": 120})


def question(repo, name, **settings):
    written = {"enabled": True, "provider": name, "providers": {name: {"model": "smol"}}, "timeout": 300}
    config = resolve({"reasoning": {**written, "max_tokens": 64, **settings}})
    prompt = "A: the timeout must be 30 s. B: the timeout must be 300 s. Answer in JSON."
    return ask(Project(repo.root), config, system="You compare two rules.", prompt=prompt, reply=Answer)


def test_a_paraphrase_is_found_by_meaning(repo, name):
    wanted = repo.add("Automobiles need their tyres replaced before winter")
    repo.add("Database migrations run inside one transaction")
    embed_with(repo, name, "minilm")
    repo.efm("sync")
    found = repo.json("search", "car wheels in cold weather")
    assert (found["mode"], found["hits"][0]["id"]) == ("hybrid", wanted)


def test_a_model_that_is_not_installed_leaves_keyword_search(repo, name):
    wanted = repo.add()
    embed_with(repo, name, "absent")
    assert "HTTP 404" in repo.efm("sync").stdout
    found = repo.json("search", "rounded")
    assert (found["mode"], found["hits"][0]["id"]) == ("keyword", wanted)


def test_the_answer_follows_the_schema(repo, name):
    assert question(repo, name).verdict in ("conflict", "compatible")


@pytest.mark.parametrize("name", ["ollama"], indirect=True)  # its imitation ignores max_completion_tokens
def test_a_cut_off_answer_is_reported(repo, name):
    with pytest.raises(ProviderError, match="cut off"):
        question(repo, name, max_tokens=2)
