"""Claude Code, against the Messages API."""

import json

from tests.client.clients import Client
from tests.client.drive import tool


class Claude(Client):
    """Anything that would raise a permission prompt is denied, and listed in the result's `denied`."""

    name = "claude"
    unattended = ("--allowedTools", "Bash")

    def __call__(self, *turns, args=(), mode="acceptEdits", **options):
        return super().__call__(*turns, args=["--permission-mode", mode, *args], **options)

    def command(self, *args):
        """`claude ARGS`, such as `plugin validate DIR`."""
        return super().__call__(prompts=None, args=args)

    def read(self, path):
        return tool("Read", file_path=self.absolute(path))

    def edit(self, path, old, new):
        return tool("Edit", file_path=self.absolute(path), old_string=old, new_string=new)

    def write(self, path, content):
        return tool("Write", file_path=self.absolute(path), content=content)

    def bash(self, command):
        return tool("Bash", command=command)


def prepare(job, url):
    return {
        "CLAUDE_CONFIG_DIR": f"{job['home']}/.claude",
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy-key-for-the-mock",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }


def launches(job):
    flags = ["-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"]
    resume = ["--resume", job["resume"]] if job["resume"] else []
    messages = [{"type": "user", "message": {"role": "user", "content": text}} for text in job["prompts"]]
    yield [*flags, *resume, *job["args"]], list(map(json.dumps, messages))


def offers_tools(body):
    return bool(body.get("tools"))


def respond(path, body, blocks):
    if path != "/v1/messages":
        return None
    given = blocks()
    content = [
        {"type": "text", "text": block["text"]}
        if "text" in block
        else {**block, "type": "tool_use", "id": f"toolu_{block['id']}"}
        for block in given
    ]
    message = {
        "id": f"msg_{given[0]['id']}",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": content,
        "stop_reason": "tool_use" if content[-1]["type"] == "tool_use" else "end_turn",
        "usage": {"input_tokens": 10, "output_tokens": 10},
    }
    return _stream(message) if body.get("stream") else message


def _stream(message):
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
