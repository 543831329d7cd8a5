"""The installed Claude Code client as a language model, with the user's own login."""

from __future__ import annotations

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress

from efm.core.secrets import redact
from efm.core.text import one_line
from efm.providers import ProviderError
from efm.providers.question import Question

MODEL = "sonnet"
# Safe mode loads no hooks, MCP servers or instructions. The answer is a tool call, hence the second turn.
_FLAGS = ("-p", "--safe-mode", "--tools", "", "--no-session-persistence", "--max-turns", "2")
_VARIABLES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or `@.env` in the text sends that file
    "CLAUDE_CODE_MAX_RETRIES": "0",  # or a spent quota is retried for minutes
    "EFM_NO_WORKER": "1",  # should a managed hook run even so, it starts no second judge
}
_OF_THE_CONVERSATION = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PROJECT_DIR", "EFM_ROOT")


def program() -> str:
    if found := shutil.which("claude"):
        return os.path.abspath(found)
    raise ProviderError("there is no `claude` on PATH; add its folder")


def answer(seconds: float, question: Question) -> str:
    """The reply as JSON text."""
    command = [program(), *_FLAGS, "--model", question.model, "--system-prompt", question.system]
    command += ["--output-format", "json", "--json-schema", json.dumps(question.reply.model_json_schema())]
    done = _run(command, re.sub(r"(?<![\w\\])@", r"\\@", question.prompt), seconds)
    try:
        result = json.loads(done.stdout)
        if isinstance(result, list):  # with `verbose` among the user's settings, every event is printed
            result = result[-1]
        failed, reply = result["is_error"], result.get("structured_output")
    except (ValueError, LookupError, TypeError):
        said = _short(done.stderr or done.stdout)
        raise ProviderError(f"claude gave no result (exit status {done.returncode}: {said})") from None
    if failed:
        raise ProviderError(f"claude failed ({_short(result.get('result') or result.get('subtype'))})")
    if reply is None:
        raise ProviderError("claude answered in prose, and not with the JSON that was asked for")
    return re.sub(r"(?<![\w\\])\\\\@", "@", json.dumps(reply))  # the escape above, copied by the model


def _run(command: list[str], prompt: str, seconds: float) -> subprocess.CompletedProcess[str]:
    """In an empty folder, and leaving no process behind."""
    inherited = {name: value for name, value in os.environ.items() if name not in _OF_THE_CONVERSATION}
    with tempfile.TemporaryDirectory(prefix="efm-judge-", ignore_cleanup_errors=True) as folder:
        try:
            child = subprocess.Popen(
                command,
                cwd=folder,
                env=inherited | _VARIABLES,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            )
        except OSError as error:
            raise ProviderError(f"cannot start {command[0]} ({error.strerror})") from None
        with child:
            try:
                output, errors = child.communicate(prompt, seconds)
            except subprocess.TimeoutExpired:
                raise ProviderError(f"claude did not answer within {seconds:g} s") from None
            finally:
                _kill_group(child.pid)
    return subprocess.CompletedProcess(command, child.returncode, output, errors)


def _kill_group(leader: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):  # all have ended; macOS says so by the second
            os.killpg(leader, signal.SIGKILL)


def _short(said: object) -> str:
    return one_line(redact(str(said)[:2000]), 160)
