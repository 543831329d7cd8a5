"""Run the real Claude Code client against a scripted mock API, in isolation.

    result = run(project, [tool("Read", file_path=f"{project}/a.py"), "Done."], home=scratch)
    assert result.first_seen("text that a hook injects") == 1  # an index into result.requests

Mock and client share a new network namespace that has only loopback, and the client gets a scratch home
and nothing from the caller's environment. Linux only; needs unshare(1) and ip(8). Keep the project outside
your home folder: the client reads CLAUDE.md and .claude/ in every parent of the project.
"""

from __future__ import annotations

import contextlib
import functools
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
SESSION_FLAGS = ["-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"]
# Read at import, before any fixture clears the environment.
BINARY = os.path.abspath(
    os.environ.get("CC_CLIENT_BIN") or Path(__file__).parents[2] / ".tools/node_modules/.bin/claude"
)


def tool(name: str, /, **tool_input) -> dict:
    """A tool call. A turn is a string, a tool call, or a list of either."""
    return {"type": "tool_use", "name": name, "input": tool_input}


def text_of(value) -> str:
    """Every string inside a request body, or part of one, joined by newlines."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(filter(None, map(text_of, value)))
    return value if isinstance(value, str) else ""


@dataclass
class Result:
    requests: list[dict]  # bodies of the requests that consumed a turn, in order
    side_requests: list[dict]  # tool-less housekeeping calls, e.g. session titles
    events: list[dict]  # the client's stream-json output
    unused_turns: int
    stderr: str
    returncode: int  # -9: killed at the timeout
    seconds: float

    @property
    def session_id(self) -> str | None:
        return next((e["session_id"] for e in reversed(self.events) if "session_id" in e), None)

    def first_seen(self, needle: str) -> int | None:
        """Index of the first request that showed `needle` to the model."""
        return next((i for i, body in enumerate(self.requests) if needle in text_of(body)), None)

    def times_seen(self, needle: str, request: int = -1) -> int:
        """How often `needle` stands in one request: by default the last, which holds the whole context."""
        return text_of(self.requests[request]).count(needle)

    @property
    def denied(self) -> list[dict]:
        """The calls that a hook refused or that would have raised a permission prompt."""
        return [denial for event in self.events for denial in event.get("permission_denials", [])]

    @property
    def tool_results(self) -> list[dict]:
        """The `tool_result` blocks, in order, each with `content` and perhaps `is_error`."""
        contents = [event["message"]["content"] for event in self.events if event.get("type") == "user"]
        return [b for c in contents if isinstance(c, list) for b in c if b.get("type") == "tool_result"]

    @property
    def shown(self) -> str:
        """All that the client printed for the user."""
        return text_of(self.events)


class Mock(ThreadingHTTPServer):
    """Messages API on loopback. Each request that offers tools gets the next turn."""

    def __init__(self, turns):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.turns, self.requests, self.side_requests = list(turns), [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reply(self, body: dict) -> list[dict]:
        with self._lock:
            if body.get("tools"):
                self.requests.append(body)
                turn = self.turns.pop(0) if self.turns else "(script exhausted)"
            else:
                self.side_requests.append(body)
                turn = "ok"
        blocks = turn if isinstance(turn, list) else [turn]
        return [
            {"type": "text", "text": b} if isinstance(b, str) else {"id": _new_id("toolu"), **b}
            for b in blocks
        ]


def _new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def _stream(message: dict):
    yield "message_start", {"message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            start = {**block, "text": ""}
            delta = {"type": "text_delta", "text": block["text"]}
        else:
            start = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield "content_block_start", {"index": index, "content_block": start}
        yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    yield "message_delta", {"delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
    yield "message_stop", {}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.split("?")[0] != "/v1/messages":
            self.send_error(404)
            return
        body = json.loads(raw)
        content = self.server.reply(body)
        message = {
            "id": _new_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": "tool_use" if content[-1]["type"] == "tool_use" else "end_turn",
            "usage": {"input_tokens": 10, "output_tokens": 10},
        }
        if body.get("stream"):
            kind, text = (
                "text/event-stream",
                "".join(
                    f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n"
                    for name, data in _stream(message)
                ),
            )
        else:
            kind, text = "application/json", json.dumps(message)
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *args):
        pass


def client_env(home: str, url: str, extra: dict | None = None) -> dict:
    """The client's whole environment. `extra` cannot redirect the API or the home."""
    Path(home, "tmp").mkdir(parents=True, exist_ok=True)
    return {
        "PATH": SYSTEM_PATH,
        "LANG": "C.UTF-8",
        "SHELL": "/bin/bash",
        **(extra or {}),
        "HOME": home,
        "CLAUDE_CONFIG_DIR": f"{home}/.claude",
        "TMPDIR": f"{home}/tmp",
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy-key-for-the-mock",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }


def run(project, turns, prompts=("hello",), *, home, args=(), env=None, timeout=120, linger=False) -> Result:
    """Send `prompts` one after another to one `claude -p` session in `project`.

    home: a scratch folder; reuse it for --resume, or to read the transcript.
    args: more client flags, e.g. ["--permission-mode", "acceptEdits"].
    env:  more variables, e.g. a PATH on which `efm` is found.
    linger: keep the mock up until every turn is used, for a process that outlives the session.
    """
    prompts = [prompts] if isinstance(prompts, str) else list(prompts)
    return _isolated(project, home, args, env, timeout, turns=list(turns), prompts=prompts, linger=linger)


def command(folder, *args, home, env=None, timeout=120) -> Result:
    """Run a subcommand, such as `plugin validate`. What it printed is in `shown`."""
    return _isolated(folder, home, args, env, timeout, turns=[], prompts=None)


@functools.cache
def unavailable() -> str | None:
    """Why the client cannot be run here, if it cannot."""
    if not os.path.exists(BINARY):
        return f"no Claude Code client at {BINARY}: .ci/run installs one, or set CC_CLIENT_BIN"
    if not all(shutil.which(name, path=SYSTEM_PATH) for name in ("unshare", "ip")):
        return "isolating the Claude Code client needs Linux with unshare(1) and ip(8)"
    probe = subprocess.run(
        [*_unshare(), "ip", "link", "set", "lo", "up"], env={"PATH": SYSTEM_PATH}, capture_output=True
    )
    return "network namespaces are not available to this user" if probe.returncode else None


def _unshare() -> list[str]:
    return ["unshare", "-n" if os.geteuid() == 0 else "-rn"]


def _isolated(folder, home, args, env, timeout, **script) -> Result:
    if Path(home).resolve() == Path.home().resolve():
        raise ValueError("home must be a scratch folder")
    job = {
        "binary": BINARY,
        "project": os.path.abspath(folder),
        "home": os.path.abspath(home),
        "args": [str(arg) for arg in args],
        "env": env,
        "timeout": timeout,
        **script,
    }
    done = subprocess.run(
        [*_unshare(), sys.executable, "-I", os.path.abspath(__file__)],
        input=json.dumps(job),
        env={"PATH": SYSTEM_PATH},
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        raise RuntimeError(f"isolated run failed:\n{done.stderr}")
    return Result(**json.loads(done.stdout))


def _event(line: str) -> dict:
    with contextlib.suppress(ValueError):
        if line.startswith("{"):
            return json.loads(line)
    return {"text": line.rstrip()}


def _inside(job: dict) -> Result:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise RuntimeError("not in a loopback-only network namespace")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    mock, events, prompts, started = Mock(job["turns"]), [], job["prompts"], time.monotonic()
    with tempfile.TemporaryFile("w+", encoding="utf-8") as stderr:
        client = subprocess.Popen(
            [job["binary"], *([] if prompts is None else SESSION_FLAGS), *job["args"]],
            cwd=job["project"],
            env=client_env(job["home"], mock.url, job["env"]),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
            start_new_session=True,
        )
        watchdog = threading.Timer(job["timeout"], os.killpg, (client.pid, signal.SIGKILL))
        watchdog.daemon = True
        watchdog.start()

        def send_next():
            with contextlib.suppress(BrokenPipeError):  # an early exit shows in returncode
                if prompts:
                    message = {"role": "user", "content": prompts.pop(0)}
                    print(json.dumps({"type": "user", "message": message}), file=client.stdin, flush=True)
                else:
                    client.stdin.close()

        send_next()
        for line in client.stdout:
            events.append(_event(line))
            if events[-1].get("type") == "result":
                send_next()
        client.wait()
        watchdog.cancel()
        if job.get("linger"):
            while mock.turns and time.monotonic() < started + job["timeout"]:
                time.sleep(0.1)
            time.sleep(1)  # the last turn is still being sent
        stderr.seek(0)
        return Result(
            mock.requests,
            mock.side_requests,
            events,
            len(mock.turns),
            stderr.read(),
            client.returncode,
            time.monotonic() - started,
        )


if __name__ == "__main__":
    json.dump(vars(_inside(json.load(sys.stdin))), sys.stdout)
