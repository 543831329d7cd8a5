"""Writing turns as Claude Code writes them to a transcript."""

import json
import uuid


def user(text):
    return {"role": "user", "text": text}


def agent(text):
    return {"role": "assistant", "text": text}


def tool(name, output, *, is_error=False, **given):
    return {"role": "tool", "name": name, "input": given, "output": output, "is_error": is_error}


def records(turn, session):
    """A turn that has a `type` is a record already."""

    def record(kind, content):
        message = {"role": kind, "content": content}
        return {"type": kind, "uuid": str(uuid.uuid4()), "sessionId": session, "message": message}

    if "type" in turn:
        return [turn]
    if turn["role"] == "user":
        return [record("user", turn["text"])]
    if turn["role"] == "assistant":
        return [record("assistant", [{"type": "text", "text": turn["text"]}])]
    call = f"toolu_{uuid.uuid4().hex}"
    use = {"type": "tool_use", "id": call, "name": turn["name"], "input": turn["input"]}
    result = {
        "type": "tool_result",
        "tool_use_id": call,
        "content": turn["output"],
        "is_error": turn["is_error"],
    }
    return [record("assistant", [use]), record("user", [result])]


def append(path, *turns):
    """The file's name, without its extension, is the session's id."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8", newline="") as file:
        for turn in turns:
            file.writelines(json.dumps(each, ensure_ascii=False) + "\n" for each in records(turn, path.stem))
    return path
