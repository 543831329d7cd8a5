"""Run a real agent client against a scripted mock API, in isolation.

    result = run(project, [tool("Read", file_path=f"{project}/a.py"), "Done."], home=scratch)
    assert result.first_seen("text that a hook injects") == 1  # an index into result.requests

Mock and client share a new network namespace that has only loopback, and the client gets a scratch home
and nothing from the caller's environment. Linux only; needs unshare(1) and ip(8). Keep the project outside
your home folder: clients read instructions and settings in every parent of the project.

What is particular to a client is in its module in clients/, which has:

    offers_tools(body)             whether a request is one of the conversation's, and so gets the next turn
    respond(path, body, blocks)    the API's answer: an object, a stream's (name, object) events, or None
    prepare(job, url)              writes the scratch home's settings; returns the variables that it needs
    launches(job)                  the arguments of each process in turn, with the lines to send to it
"""

from __future__ import annotations

import contextlib
import functools
import importlib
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
CHECKOUT = Path(__file__).parents[2]
# Read at import, before any fixture clears the environment.
BINARIES = os.path.abspath(os.environ.get("CLIENTS_BIN") or CHECKOUT / ".tools/node_modules/.bin")
_PATIENCE = 120  # seconds


def tool(name: str, text: str | None = None, /, **arguments) -> dict:
    """A call of a tool that takes `arguments`, or bare `text`. A turn is a string, a call, or a list."""
    return {"name": name, "input": arguments if text is None else text}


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
    events: list[dict]  # the client's JSON output
    unused_turns: int
    stderr: str
    returncode: int  # -9: killed at the timeout
    seconds: float

    @property
    def session_id(self) -> str | None:
        names = ("session_id", "sessionId", "thread_id")
        return next((event[name] for event in reversed(self.events) for name in names if name in event), None)

    def first_seen(self, needle: str) -> int | None:
        """Index of the first request that showed `needle` to the model."""
        return next((i for i, body in enumerate(self.requests) if needle in text_of(body)), None)

    def times_seen(self, needle: str, request: int = -1) -> int:
        """How often `needle` stands in one request: by default the last, which holds the whole context."""
        return text_of(self.requests[request]).count(needle)

    @property
    def denied(self) -> list[dict]:
        """The calls that a hook refused or that would have raised a permission prompt. Claude Code only."""
        return [denial for event in self.events for denial in event.get("permission_denials", [])]

    @property
    def tool_results(self) -> list[dict]:
        """Claude Code's `tool_result` blocks, in order, each with `content` and perhaps `is_error`."""
        contents = [event["message"]["content"] for event in self.events if event.get("type") == "user"]
        return [b for c in contents if isinstance(c, list) for b in c if b.get("type") == "tool_result"]

    @property
    def shown(self) -> str:
        """All that the client printed for the user."""
        return text_of(self.events)


class Mock(ThreadingHTTPServer):
    """A client's API on loopback. Each request that offers tools gets the next turn."""

    def __init__(self, client, turns):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.client, self.turns, self.requests, self.side_requests = client, list(turns), [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def blocks(self, body: dict) -> list[dict]:
        """Each has an `id`, and `text` or else a call's `name` and `input`."""
        with self._lock:
            if self.client.offers_tools(body):
                self.requests.append(body)
                turn = self.turns.pop(0) if self.turns else "(script exhausted)"
            else:
                self.side_requests.append(body)
                turn = "ok"
        return [
            {"id": uuid.uuid4().hex[:24], **({"text": block} if isinstance(block, str) else block)}
            for block in (turn if isinstance(turn, list) else [turn])
        ]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        answer = self.server.client.respond(self.path.split("?")[0], body, lambda: self.server.blocks(body))
        if answer is None:
            self.send_error(404)
            return
        if isinstance(answer, dict):
            kind, text = "application/json", json.dumps(answer)
        else:
            kind, text = "text/event-stream", "".join(_sent(*event) for event in answer)
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *args):
        pass


def _sent(name: str | None, data: dict | str) -> str:
    if name:
        return f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n"
    return f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n"


def run(
    project,
    turns,
    prompts=("hello",),
    *,
    home,
    client="claude",
    cwd=None,
    resume=None,
    args=(),
    env=None,
    linger=False,
) -> Result:
    """Send `prompts` one after another to one headless conversation in `project`. With None, only run `args`.

    home: a scratch folder; reuse it to `resume` the conversation with that id, or to read its transcript.
    cwd:  where to start the client, if not in `project`, which is the folder that it trusts.
    args: more client flags, e.g. ["--permission-mode", "acceptEdits"].
    env:  more variables, e.g. a PATH on which `efm` is found. They cannot redirect the API or the home.
    linger: keep the mock up until every turn is used, for a process that outlives the conversation.
    """
    if Path(home).resolve() == Path.home().resolve():
        raise ValueError("home must be a scratch folder")
    job = {
        "client": client,
        "binary": os.path.join(BINARIES, client),
        "project": os.path.abspath(project),
        "cwd": os.path.abspath(cwd or project),
        "home": os.path.abspath(home),
        "turns": list(turns),
        "prompts": [prompts] if isinstance(prompts, str) else prompts,
        "args": [str(arg) for arg in args],
        "env": env or {},
        "resume": resume,
        "linger": linger,
    }
    done = subprocess.run(
        [*_unshare(), sys.executable, "-m", "tests.client.drive"],
        input=json.dumps(job),
        cwd=CHECKOUT,
        env={"PATH": SYSTEM_PATH},
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        raise RuntimeError(f"isolated run failed:\n{done.stderr}")
    return Result(**json.loads(done.stdout))


@functools.cache
def unavailable(client: str) -> str | None:
    """Why the client cannot be run here, if it cannot."""
    if not os.path.exists(os.path.join(BINARIES, client)):
        return f"no `{client}` in {BINARIES}: run `make client`, or set CLIENTS_BIN"
    if not all(shutil.which(name, path=SYSTEM_PATH) for name in ("unshare", "ip")):
        return "isolating a client needs Linux with unshare(1) and ip(8)"
    probe = subprocess.run(
        [*_unshare(), "ip", "link", "set", "lo", "up"], env={"PATH": SYSTEM_PATH}, capture_output=True
    )
    return "network namespaces are not available to this user" if probe.returncode else None


def _unshare() -> list[str]:
    return ["unshare", "-n" if os.geteuid() == 0 else "-rn"]


def _event(line: str) -> dict:
    with contextlib.suppress(ValueError):
        if line.startswith("{"):
            return json.loads(line)
    return {"text": line.rstrip()}


def _converse(job: dict, arguments: list[str], lines: list[str], result: Result) -> None:
    """Run one process, send it the next of `lines` whenever it has finished a reply, and add to `result`."""
    with tempfile.TemporaryFile("w+", encoding="utf-8") as stderr:
        process = subprocess.Popen(
            [job["binary"], *arguments],
            cwd=job["cwd"],
            env=job["env"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
            start_new_session=True,
        )
        watchdog = threading.Timer(_PATIENCE, os.killpg, (process.pid, signal.SIGKILL))
        watchdog.daemon = True
        watchdog.start()

        def send_next():
            with contextlib.suppress(BrokenPipeError):  # an early exit shows in returncode
                if lines:
                    print(lines.pop(0), file=process.stdin, flush=True)
                else:
                    process.stdin.close()

        send_next()
        for line in process.stdout:
            result.events.append(_event(line))
            if result.events[-1].get("type") == "result":
                send_next()
        result.returncode = process.wait()
        watchdog.cancel()
        stderr.seek(0)
        result.stderr += stderr.read()


def _inside(job: dict) -> Result:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise RuntimeError("not in a loopback-only network namespace")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    client, home = importlib.import_module(f"tests.client.clients.{job['client']}"), job["home"]
    mock, started = Mock(client, job["turns"]), time.monotonic()
    Path(home, "tmp").mkdir(parents=True, exist_ok=True)
    usual = {"PATH": SYSTEM_PATH, "LANG": "C.UTF-8", "SHELL": "/bin/bash"}
    job["env"] = {**usual, **job["env"], "HOME": home, "TMPDIR": f"{home}/tmp"}
    job["env"] |= client.prepare(job, mock.url)
    result = Result(mock.requests, mock.side_requests, [], 0, "", 0, 0)
    launches = [(job["args"], [])] if job["prompts"] is None else client.launches(job)
    for arguments, lines in launches:
        _converse(job, arguments, lines, result)
        job["resume"] = result.session_id
        if result.returncode:
            break
    if job["linger"]:
        while mock.turns and time.monotonic() < started + _PATIENCE:
            time.sleep(0.1)
        time.sleep(1)  # the last turn is still being sent
    result.unused_turns, result.seconds = len(mock.turns), time.monotonic() - started
    return result


if __name__ == "__main__":
    json.dump(vars(_inside(json.load(sys.stdin))), sys.stdout)
