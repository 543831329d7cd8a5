"""The local embedder: the real model, and its download from a loopback hub."""

import hashlib
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from efm.core.project import Project
from efm.providers import ProviderError, hub
from efm.providers.chain import embedders
from efm.providers.local import fetch
from efm.schema.config import resolve

onnx = pytest.importorskip("efm.providers.onnx", reason="onnxruntime has no build for this Python")


def local(repo, **settings):
    ready, reasons = embedders(Project(repo.root), resolve({"embedding": {"providers": {"local": settings}}}))
    if reasons:
        raise ProviderError(*reasons)
    return ready[0]


@pytest.fixture
def fake_hub(model, tmp_path):
    """Serves the default model's files under any name. `env` points a process at it, with an empty cache.

    `folder` holds the files. A path that contains `denied` gets a 403.
    """

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_HEAD(self):
            server.seen.append((self.path, self.headers.get("Authorization")))
            revision, _, name = self.path.partition("/resolve/")[2].partition("/")
            if server.denied and server.denied in self.path:
                self.send_response(403)
                self.send_header("X-Error-Message", "Accept the licence first")
                self.send_header("Content-Length", "0")
                self.end_headers()
                return b""
            file = Path(server.folder, name)
            found = file.is_file() and "absent" not in self.path
            data = file.read_bytes() if found else b""
            self.send_response(200 if found else 404)
            self.send_header("Content-Length", str(len(data)))
            self.send_header("ETag", f'"{hashlib.sha256(data).hexdigest()}"')
            self.send_header("X-Repo-Commit", "a" * 40 if revision == "main" else revision)
            self.end_headers()
            return data

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.folder, server.denied = [], model, None
        server.env = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
        server.env |= {"HF_HOME": str(tmp_path / "hf"), "HF_TOKEN": "the-users-own"}
        server.env["HF_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_paraphrase_is_nearer_than_a_stranger(repo, model):
    embedder = local(repo)
    near, far = embedder.documents(["Cars need new tyres", "Parse the header"]) @ embedder.query(
        "automobile wheel"
    )
    assert near > 0.35
    assert far < 0.15


def test_a_vector_does_not_depend_on_its_batch(repo, model):
    embedder = local(repo)
    among = embedder.documents(["short text", "word " * 5000, "", "\ud800 用户 🙂"])
    assert np.array_equal(among[0], embedder.documents(["short text"])[0])
    assert np.allclose(np.linalg.norm(among, axis=1), 1)


def test_a_folder_serves_as_a_model_with_its_own_identity(repo, model):
    shutil.copytree(model, repo.root / "models/mini")
    copy, prefixed = (
        local(repo, model="models/mini"),
        local(repo, model="models/mini", query_prefix="query: "),
    )
    assert np.array_equal(copy.query("text"), local(repo).query("text"))
    assert np.array_equal(prefixed.query("text"), copy.query("query: text"))
    assert not np.allclose(local(repo, model="models/mini", pooling="cls").query("text"), copy.query("text"))
    assert copy.identity != local(repo).identity

    repo.write("models/mini/onnx/model_quantized.onnx", b"not a model")
    assert local(repo, model="models/mini").identity != copy.identity
    with pytest.raises(ProviderError, match="cannot be run"):
        local(repo, model="models/mini").query("text")


@pytest.mark.parametrize(("name", "reason"), [("src", "lacks tokenizer"), (r"\\host\share", "network path")])
def test_an_unusable_folder_is_named(repo, name, reason):
    with pytest.raises(ProviderError, match=reason):
        local(repo, model=name)


def test_sync_downloads_once_and_nothing_else_ever_does(repo, fake_hub):
    wanted = repo.add("Automobiles need their tyres replaced before winter")
    repo.configure(embedding={})
    before = repo.json("search", "tyres", env=fake_hub.env)
    assert (before["mode"], fake_hub.seen) == ("keyword", [])
    assert "efm sync" in before["reason"]

    first = repo.efm("sync", env=fake_hub.env)
    assert f"Downloading the search model {hub.DEFAULT_MODEL} (23 MB)" in first.stderr
    assert not any(token for _, token in fake_hub.seen)
    assert not any("/resolve/main/" in path for path, _ in fake_hub.seen)
    fake_hub.seen.clear()
    assert "Downloading" not in repo.efm("sync", env=fake_hub.env).stderr
    after = repo.json("search", "car wheels in cold weather", env=fake_hub.env)
    assert (after["mode"], after["hits"][0]["id"], fake_hub.seen) == ("hybrid", wanted, [])


def test_another_model_is_downloaded_only_with_consent(repo, fake_hub):
    repo.add()
    repo.configure(embedding={"providers": {"local": {"model": "someone/model"}}})
    assert "efm consent local" in repo.efm("sync", env=fake_hub.env).stdout
    assert not fake_hub.seen
    assert repo.json("consent", "local")["model"] == "someone/model"
    assert "1 entry embedded with someone/model" in repo.efm("sync", env=fake_hub.env).stdout

    repo.configure(embedding={"providers": {"local": {"model": "someone/absent"}}})
    assert "efm consent local" in repo.efm("sync", env=fake_hub.env).stdout
    repo.memory.consent("local")
    assert "no ONNX model named someone/absent" in repo.efm("sync", env=fake_hub.env).stdout


def test_a_refusal_by_the_hub_is_given_in_its_words_and_asked_for_once(repo, fake_hub):
    repo.add()
    repo.configure(embedding={})
    fake_hub.denied = "/resolve/"
    said = repo.efm("sync", env=fake_hub.env).stdout
    assert f"denied access to {hub.DEFAULT_MODEL} (HTTP 403: Accept the licence first)" in said
    assert len([path for path, _ in fake_hub.seen if "/resolve/" in path]) == 1


def test_weights_in_a_side_file_are_fetched_and_a_partial_download_is_completed(
    repo, fake_hub, model, tmp_path
):
    fake_hub.folder = tmp_path / "split"
    (fake_hub.folder / "onnx").mkdir(parents=True)
    shutil.copy(Path(model, hub.TOKENIZER), fake_hub.folder)
    options = onnx.onnxruntime.SessionOptions()
    options.graph_optimization_level = onnx.onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.optimized_model_filepath = str(fake_hub.folder / "onnx/model.onnx")
    options.add_session_config_entry(
        "session.optimized_model_external_initializers_file_name", "model.onnx_data"
    )
    onnx.onnxruntime.InferenceSession(hub.weights_in(model), options, providers=["CPUExecutionProvider"])
    repo.add()
    repo.configure(embedding={"providers": {"local": {"model": "someone/split"}}})
    repo.memory.consent("local")

    fake_hub.denied = "onnx_data"
    assert "HTTP 403" in repo.efm("sync", env=fake_hub.env).stdout
    assert "not downloaded yet" in repo.json("search", "totals", env=fake_hub.env)["reason"]
    (snapshot,) = (tmp_path / "hf").glob("hub/*/snapshots/*")
    shutil.copy(Path(model, hub.TOKENIZER), snapshot)  # as EFM 4.0 left it
    fake_hub.denied = None
    done = repo.efm("sync", env=fake_hub.env)
    assert "1 entry embedded with someone/split" in done.stdout
    assert "model.onnx_data (23 MB)" in done.stderr


def test_the_default_model_at_another_revision_serves_until_the_pinned_one_is_there(
    model, tmp_path, monkeypatch
):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    repository = tmp_path / "models--Xenova--all-MiniLM-L6-v2"
    earlier = shutil.copytree(model, repository / "snapshots" / ("0" * 40))
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(earlier.name)
    assert fetch(resolve({}), pytest.fail)
    assert hub.cached(hub.DEFAULT_MODEL) == str(earlier)
    pinned = shutil.copytree(model, earlier.with_name(hub.DEFAULT_REVISION))
    assert hub.cached(hub.DEFAULT_MODEL) == str(pinned)


def test_offline_everything_works_by_keyword(repo, fake_hub):
    wanted = repo.add()
    repo.configure(embedding={})
    assert "HF_HUB_OFFLINE" in repo.efm("sync", env={**fake_hub.env, "HF_HUB_OFFLINE": "1"}).stdout
    assert not fake_hub.seen
    fake_hub.shutdown()
    fake_hub.server_close()
    assert "could not be downloaded" in repo.efm("sync", env=fake_hub.env).stdout
    assert repo.json("search", "rounded", env=fake_hub.env)["hits"][0]["id"] == wanted


def test_using_the_model_imports_no_hub_client_and_leaves_no_telemetry(repo, model, tmp_path):
    repo.add()
    repo.configure(embedding={"providers": {"local": {"model": model}}})
    repo.efm("sync")
    script = "import efm, sys; assert efm.Memory('.').search('totals'); print(*sys.modules)"
    home = tmp_path / "home"
    home.mkdir()
    env = {key: value for key, value in os.environ.items() if not key.startswith(("ORT_", "XDG_"))}
    loaded = subprocess.check_output(
        [sys.executable, "-c", script], cwd=repo.root, env={**env, "HOME": str(home)}
    )
    assert b"onnxruntime" in loaded.split()
    assert not {b"huggingface_hub", b"pydantic"} & set(loaded.split())
    assert not list(home.iterdir())


@settings(max_examples=25)
@given(
    st.lists(st.text(max_size=6) | st.sampled_from([" unAffable", "[SEP]", "##ing", "x\vy", "_ID\n"])).map(
        "".join
    )
)
@example("Why does split_arg_string() fail on OC-41252?\n\tTraceback: " + "tokenizations " * 200)
def test_a_narrowed_vocabulary_gives_the_same_tokens(whole_tokenizer, text):
    description, whole = whole_tokenizer
    narrowed = onnx._narrowed(description, text)
    assert narrowed or not (text.isascii() and text.isprintable())
    if narrowed:
        assert list(onnx._compile(narrowed).encode(text).ids) == list(whole.encode(text).ids)


@pytest.fixture(scope="module")
def whole_tokenizer(model):
    description = Path(model, hub.TOKENIZER).read_text(encoding="utf-8")
    return description, onnx._compile(description)


def test_without_onnxruntime_nothing_is_downloaded_and_the_reason_is_given(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.setattr(hub, "cached", lambda name: None)
    monkeypatch.setattr(hub, "download", lambda *_: pytest.fail("downloaded a model that cannot be run"))
    said = []
    assert not fetch(resolve({}), said.append)
    assert "by keyword" in said[0] and "`local` extra" in said[0]
