"""A loopback server that speaks the wire formats of Anthropic, OpenAI, Gemini and Ollama."""

import json
import re
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from efm.core.project import Project
from efm.providers import consent
from efm.providers.services import SERVICES

KEY = "key-for-the-loopback-server"


class Request(NamedTuple):
    provider: str
    path: str
    headers: dict
    body: dict
    texts: list
    """The texts to embed, or the prompt alone."""


def bag_of_words(text, dimensions):
    """Texts that share words get similar vectors. Deliberately not of unit length."""
    vector = [0.0] * dimensions
    for word in re.findall(r"\w+", re.sub(r"^search_\w+: ", "", text).lower()) or [""]:
        vector[zlib.crc32(word.encode()) % dimensions] += 3.0
    return vector


class Provider:
    """`fault` is an HTTP status, "stall", "drip", "html", "short", "ragged", "zero", "cut" or "refusal".

    It can also be a status with the `error` of the reply's body.
    `faults` holds one for each of the next requests, and comes first.
    """

    def __init__(self):
        self.requests = []
        self.fault = None
        self.faults = []
        self.retry_after = "0"
        self.dimensions = 256
        self.embed = bag_of_words
        self.answer = lambda prompt: "{}"
        self.closing = threading.Event()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def address(self, name):
        return self.url + "/v1" if name == "openai" else self.url

    def connect(self, repo, name, monkeypatch):
        """Do the user's part: consent to this server for the project, and set the key."""
        consent.allow_remote(name, consent.scope(Project(repo.root)), self.address(name), None)
        monkeypatch.setenv(SERVICES[name].key_envs[0], KEY)

    @property
    def texts(self):
        return [text for request in self.requests for text in request.texts]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        state = self.server.provider
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        name, read, write = next(route for end, route in _ROUTES.items() if self.path.endswith(end))
        headers = {key.lower(): value for key, value in self.headers.items()}
        state.requests.append(request := Request(name, self.path, headers, body, read(body)))
        fault = state.faults.pop(0) if state.faults else state.fault
        if isinstance(fault, int):
            error = {"message": f"no luck with {KEY}", "code": fault}
            self._send(fault, json.dumps({"error": error["message"] if name == "ollama" else error}))
        elif isinstance(fault, tuple):
            self._send(fault[0], json.dumps({"error": fault[1]}))
        elif fault == "stall":
            state.closing.wait()
        elif fault == "drip":
            self._drip()
        elif fault == "html":
            self._send(200, "<html>Sign in to the network</html>", "text/html")
        else:
            self._send(200, json.dumps(write(state, request, fault)))

    def _send(self, status, text, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        if self.server.provider.retry_after:
            self.send_header("Retry-After", self.server.provider.retry_after)
        self.end_headers()
        self.wfile.write(text.encode())

    def _drip(self):
        self.send_response(200)
        self.send_header("Content-Length", "1000000")
        self.end_headers()
        while not self.server.provider.closing.wait(0.02):
            self.wfile.write(b" ")


def _vectors(state, request, fault, asked):
    vectors = [state.embed(text, min(asked or state.dimensions, state.dimensions)) for text in request.texts]
    if fault == "short":
        vectors.pop()
    elif fault == "ragged":
        vectors[0].pop()
    elif fault == "zero":
        vectors[0] = [0.0] * len(vectors[0])
    return vectors


def _openai_vectors(state, request, fault):
    vectors = _vectors(state, request, fault, request.body.get("dimensions"))
    data = [{"object": "embedding", "index": at, "embedding": row} for at, row in enumerate(vectors)]
    return {"object": "list", "model": request.body["model"], "data": data[::-1]}  # the order is not promised


def _gemini_vectors(state, request, fault):
    vectors = _vectors(state, request, fault, request.body["requests"][0].get("outputDimensionality"))
    return {"embeddings": [{"values": row} for row in vectors]}


def _ollama_vectors(state, request, fault):
    return {"embeddings": _vectors(state, request, fault, request.body.get("dimensions"))}


def _said(state, request, fault):
    text = state.answer(request.texts[0])
    return {"cut": text[: len(text) // 2], "refusal": "I cannot help with that."}.get(fault, text)


def _anthropic_answer(state, request, fault):
    content = [
        {"type": "thinking", "thinking": "Let me see.", "signature": "s"},
        {"type": "text", "text": _said(state, request, fault)},
    ]
    ending = {"cut": "max_tokens", "refusal": "refusal"}.get(fault, "end_turn")
    return {"id": "m", "type": "message", "role": "assistant", "content": content, "stop_reason": ending}


def _openai_answer(state, request, fault):
    message = {
        "role": "assistant",
        "refusal" if fault == "refusal" else "content": _said(state, request, fault),
    }
    choice = {"index": 0, "message": message, "finish_reason": "length" if fault == "cut" else "stop"}
    return {"id": "c", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice]}


def _gemini_answer(state, request, fault):
    if fault == "refusal":
        return {"promptFeedback": {"blockReason": "SAFETY"}}
    content = {"role": "model", "parts": [{"text": _said(state, request, fault)}]}
    return {"candidates": [{"content": content, "finishReason": "MAX_TOKENS" if fault == "cut" else "STOP"}]}


def _ollama_answer(state, request, fault):
    message = {"role": "assistant", "content": _said(state, request, fault)}
    return {"message": message, "done": True, "done_reason": "length" if fault == "cut" else "stop"}


def _inputs(body):
    return body["input"]


def _last_message(body):
    return [body["messages"][-1]["content"]]


def _gemini_inputs(body):
    return [" ".join(part["text"] for part in one["content"]["parts"]) for one in body["requests"]]


def _gemini_prompt(body):
    return [body["contents"][-1]["parts"][0]["text"]]


_ROUTES = {
    "/v1/messages": ("anthropic", _last_message, _anthropic_answer),
    "/v1/embeddings": ("openai", _inputs, _openai_vectors),
    "/v1/chat/completions": ("openai", _last_message, _openai_answer),
    ":batchEmbedContents": ("gemini", _gemini_inputs, _gemini_vectors),
    ":generateContent": ("gemini", _gemini_prompt, _gemini_answer),
    "/api/embed": ("ollama", _inputs, _ollama_vectors),
    "/api/chat": ("ollama", _last_message, _ollama_answer),
}
