"""GitHub Copilot CLI, against the Chat Completions API."""

import json
from pathlib import Path

from tests.client.clients import Client, Patching
from tests.client.drive import tool


class Copilot(Client):
    name = "copilot"
    unattended = ("--allow-all-tools", "--allow-all-paths")

    def read(self, path):
        return tool("view", path=self.absolute(path))

    def edit(self, path, old, new):
        return tool("edit", path=self.absolute(path), old_str=old, new_str=new)

    def write(self, path, content):
        return tool("create", path=self.absolute(path), file_text=content)

    def bash(self, command):
        return tool("bash", command=command, description="A step")


class CopilotWithGpt(Patching, Copilot):
    unattended = (*Copilot.unattended, "--model", "gpt-5.4")

    def apply(self, patch):
        return tool("apply_patch", patch)


def prepare(job, url):
    """Records what a person's yes to the folder would."""
    folder = Path(job["home"], ".copilot")
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps({"trustedFolders": [job["project"]]}), encoding="utf-8")
    return {
        "COPILOT_HOME": str(folder),
        "COPILOT_MODEL": "claude-sonnet-4.5",
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_PROVIDER_API_KEY": "dummy-key-for-the-mock",
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
    }


def launches(job):
    for prompt in job["prompts"]:
        resume = [f"--resume={job['resume']}"] if job["resume"] else []
        yield ["--output-format", "json", *job["args"], *resume, f"--prompt={prompt}"], []


def offers_tools(body):
    return bool(body.get("tools"))


def respond(path, body, blocks):
    if path != "/v1/chat/completions":
        return None
    given, stream = blocks(), body.get("stream")
    message = {"role": "assistant", "content": "".join(block.get("text", "") for block in given)}
    if calls := [block for block in given if "name" in block]:
        message["tool_calls"] = [_call(index, block) for index, block in enumerate(calls)]
    choice = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
    answer = {
        "id": given[0]["id"],
        "object": "chat.completion.chunk" if stream else "chat.completion",
        "created": 1,
        "model": body["model"],
        "usage": {"prompt_tokens": 10, "completion_tokens": 10, "total_tokens": 20},
        "choices": [{**choice, "delta" if stream else "message": message}],
    }
    return [(None, answer), (None, "[DONE]")] if stream else answer


def _call(index, block):
    call = {"index": index, "id": f"call_{block['id']}"}
    if isinstance(block["input"], str):
        return {**call, "type": "custom", "custom": {"name": block["name"], "input": block["input"]}}
    function = {"name": block["name"], "arguments": json.dumps(block["input"])}
    return {**call, "type": "function", "function": function}
