"""A scratch project, driven as a user drives one."""

import json
import subprocess
import sys
from pathlib import Path

import efm
from efm import worker
from efm.core.project import Project

APP = '''\
def total(lines):
    """Sum first, round once."""
    amount = 0
    for line in lines:
        amount += line.price
    return round(amount, 2)


def refund(order):
    return -total(order.lines)
'''


def entry(title="Totals are rounded once, at the end", **fields):
    return {
        "type": "lesson",
        "classification": "soft",
        "title": title,
        "content": ["Seen in production"],
        "rule": f"Remember: {title}",
        "source": ["src/app.py:L1-L6"],
        **fields,
    }


class Repo:
    def __init__(self, root):
        self.root = Path(root)
        self.log = self.root / ".memory" / "events.jsonl"

    @classmethod
    def create(cls, root):
        repo = cls(root)
        repo.write("src/app.py", APP)
        repo.write(".memory/events.jsonl", "")
        repo.write(".memory/.gitattributes", "*.jsonl merge=union\n")
        repo.configure(embedding={"enabled": False})
        repo.git("init", "-q", "-b", "main")
        return repo

    def nest(self, folder):
        """A project with a store of its own in this repository, as a package of a monorepo."""
        inner = Repo(self.root / folder)
        inner.write("src/app.py", APP)
        inner.write(".memory/events.jsonl", "")
        inner.configure(embedding={"enabled": False})
        return inner

    @property
    def memory(self):
        return efm.Memory(self.root)

    def write(self, path, text):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    def configure(self, **sections):
        file = self.root / ".memory" / "config.json"
        config = json.loads(file.read_text()) if file.exists() else {}
        self.write(".memory/config.json", json.dumps({**config, **sections}))

    def append(self, *lines):
        """Add lines to the log as an editor would: objects, or raw text."""
        with self.log.open("a", encoding="utf-8", newline="") as file:
            file.writelines((line if isinstance(line, str) else json.dumps(line)) + "\n" for line in lines)

    def add(self, *args, **fields):
        """Save `entry(...)` and return its id."""
        return self.memory.add(entry(*args, **fields)).entry.id

    def git(self, *args, check=True):
        done = subprocess.run(["git", *args], cwd=self.root, capture_output=True, encoding="utf-8")
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout

    def commit(self, message="work"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def diverge(self, ours, theirs):
        """Make each change to the memory on a branch of its own, and merge the two."""
        self.commit()
        self.git("checkout", "-q", "-B", "theirs")
        theirs(self.memory)
        self.commit()
        self.git("checkout", "-q", "main")
        ours(self.memory)
        self.commit()
        self.git("merge", "-q", "--no-edit", "theirs")

    def efm(self, *args, stdin="", status=0, cwd=None, env=None):
        """Run the command in its own process, and check its exit status unless that is None."""
        done = subprocess.run(
            [sys.executable, "-m", "efm", *map(str, args)],
            cwd=cwd or self.root,
            input=stdin if isinstance(stdin, str) else json.dumps(stdin),
            capture_output=True,
            encoding="utf-8",
            env=env,
        )
        assert status in (None, done.returncode), done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self.efm(*args, "--json", **options).stdout)

    def drain(self):
        """Do the work that hooks have queued, as the detached worker would."""
        worker.drain(Project(self.root))

    def hook(self, event, session="s1", **fields):
        """Send one event to the hook as the client would. Returns its JSON, or {} for silence."""
        payload = {"session_id": session, "cwd": str(self.root), "hook_event_name": event, **fields}
        output = self.efm("hook", stdin=payload).stdout
        return json.loads(output) if output else {}

    def tool(self, name, session="s1", agent_id=None, **tool_input):
        """PreToolUse. Returns `hookSpecificOutput`, or {}."""
        if "file_path" in tool_input:
            tool_input["file_path"] = str(self.root / tool_input["file_path"])
        agent = {"agent_id": agent_id, "agent_type": "general-purpose"} if agent_id else {}
        reply = self.hook("PreToolUse", session, tool_name=name, tool_input=tool_input, **agent)
        return reply.get("hookSpecificOutput", {})
