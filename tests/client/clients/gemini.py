"""Gemini CLI, against the generateContent API."""

import json
from pathlib import Path

from tests.client.clients import Client
from tests.client.drive import tool

_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "model": {"name": "pro"},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}


class Gemini(Client):
    name = "gemini"
    unattended = ("--yolo",)

    def read(self, path):
        return tool("read_file", file_path=str(path))

    def edit(self, path, old, new):
        return tool("replace", file_path=str(path), old_string=old, new_string=new, instruction="Change it")

    def write(self, path, content):
        return tool("write_file", file_path=str(path), content=content)

    def bash(self, command):
        return tool("run_shell_command", command=command)


def prepare(job, url):
    """Records what a person's yes to the folder would."""
    folder = Path(job["home"], ".gemini")
    folder.mkdir(exist_ok=True)
    (folder / "settings.json").write_text(json.dumps(_SETTINGS), encoding="utf-8")
    (folder / "trustedFolders.json").write_text(
        json.dumps({job["project"]: "TRUST_FOLDER"}), encoding="utf-8"
    )
    return {
        "GEMINI_CLI_HOME": job["home"],
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": "dummy-key-for-the-mock",
    }


def launches(job):
    for prompt in job["prompts"]:
        resume = ["--resume", job["resume"]] if job["resume"] else []
        yield ["--output-format", "stream-json", *job["args"], *resume, f"--prompt={prompt}"], []


def offers_tools(body):
    return any(each.get("functionDeclarations") for each in body.get("tools", ()))


def respond(path, body, blocks):
    method = path.rpartition(":")[2]
    if method == "countTokens":
        return {"totalTokens": 10}
    if method not in ("generateContent", "streamGenerateContent"):
        return None
    parts = [
        {"text": block["text"]}
        if "text" in block
        else {"functionCall": {"name": block["name"], "args": block["input"]}}
        for block in blocks()
    ]
    answer = {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP", "index": 0}],
        "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 10, "totalTokenCount": 20},
    }
    return [(None, answer)] if method.startswith("stream") else answer
