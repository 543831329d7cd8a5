"""Codex CLI, against the Responses API."""

import json
import os
import signal
import subprocess
import threading
from pathlib import Path

from tests.client.clients import Patching
from tests.client.drive import tool

# Scratch homes are in the temporary folder, which the sandbox would leave open. A real home is not.
_CONFIG = """model_provider = "mock"
check_for_update_on_startup = false
sandbox_mode = "workspace-write"
sandbox_workspace_write = {{ exclude_slash_tmp = true }}
analytics.enabled = false
feedback.enabled = false
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
request_max_retries = 0
stream_max_retries = 0
[projects.{project}]
trust_level = "trusted"
"""


class Codex(Patching):
    """The default model reaches its tools only from JavaScript."""

    name = "codex"
    may_commit = ("--sandbox", "danger-full-access")

    def read(self, path):
        return self.bash(f"cat '{self.absolute(path)}'")

    def apply(self, patch):
        return tool("exec", f"text(await tools.apply_patch({json.dumps(patch)}))")

    def bash(self, command):
        return tool("exec", f"text(await tools.exec_command({json.dumps({'cmd': command})}))")


class CodexThroughShell(Codex):
    def apply(self, patch):
        return self.bash(f"apply_patch <<'EOF'\n{patch}EOF\n")


def prepare(job, url):
    """Records what a person's yes to the folder, and to each hook in /hooks, would."""
    config = Path(job["home"], ".codex/config.toml")
    config.parent.mkdir(exist_ok=True)
    variables = {"CODEX_HOME": str(config.parent), "MOCK_KEY": "dummy-key-for-the-mock"}
    text = _CONFIG.format(url=url, project=json.dumps(job["project"]))
    config.write_text(text, encoding="utf-8")
    for hook in _hooks(job, job["env"] | variables):
        text += f'[hooks.state.{json.dumps(hook["key"])}]\ntrusted_hash = "{hook["currentHash"]}"\n'
    config.write_text(text, encoding="utf-8")
    return variables


def _hooks(job, variables):
    requests = {"initialize": {"clientInfo": {"name": "tests", "version": "1"}}}
    requests["hooks/list"] = {"cwds": [job["cwd"]]}
    with subprocess.Popen(
        [job["binary"], "app-server"],
        cwd=job["cwd"],
        env=variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        start_new_session=True,
    ) as server:
        watchdog = threading.Timer(60, os.killpg, (server.pid, signal.SIGKILL))
        watchdog.daemon = True
        watchdog.start()
        for method, params in requests.items():
            print(
                json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True
            )
            answer = next(
                message for message in map(json.loads, server.stdout) if message.get("id") == method
            )
        watchdog.cancel()
        os.killpg(server.pid, signal.SIGTERM)
    return answer["result"]["data"][0]["hooks"]


def launches(job):
    for prompt in job["prompts"]:
        resume = ["resume", job["resume"]] if job["resume"] else []
        yield ["exec", "--json", *job["args"], *resume, prompt], []


def offers_tools(body):
    return any(part.get("tools") for part in (body, *body["input"]))


def respond(path, body, blocks):
    if path != "/v1/responses":
        return None
    given = blocks()
    usage = {"input_tokens": 10, "output_tokens": 10, "total_tokens": 20}
    response = {"response": {"id": f"resp_{given[0]['id']}", "usage": usage}}
    items = [("response.output_item.done", {"item": _item(block)}) for block in given]
    return [("response.created", response), *items, ("response.completed", response)]


def _item(block):
    if "text" in block:
        content = [{"type": "output_text", "text": block["text"]}]
        return {"type": "message", "role": "assistant", "id": f"msg_{block['id']}", "content": content}
    call = {"call_id": f"call_{block['id']}", "name": block["name"]}
    if isinstance(block["input"], str):
        return {**call, "type": "custom_tool_call", "input": block["input"]}
    return {**call, "type": "function_call", "arguments": json.dumps(block["input"])}
