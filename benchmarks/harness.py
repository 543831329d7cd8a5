"""Timing the installed product as a multiple of `python -c pass`, measured beside it in the same run.

bench = Bench(work_folder)          # builds the wheel, and installs it in a clean environment
project = bench.project(10_000)     # after `efm init`, with that many entries; kept for later runs
print(bench.hook(project, "PreToolUse", tool_name="Read", tool_input={...}))
"""

import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks import corpus

REPOSITORY = Path(__file__).resolve().parent.parent
# A child's peak memory starts from its parent's, so a small process of its own starts each command.
_TIMER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
seconds = time.perf_counter() - started
with open(sys.argv[1], "w") as report:
    print(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), status, file=report)
"""


@dataclass
class Timing:
    ratio: float
    seconds: float
    megabytes: float
    output: str

    def __str__(self):
        return f"{self.ratio:,.{1 if self.ratio < 100 else 0}f} ({self.megabytes:.0f} MB)"


class Bench:
    def __init__(self, work):
        self.work = Path(work).resolve()
        self.bin = self.work / "venv" / "bin"
        self.python, self.efm = str(self.bin / "python"), str(self.bin / "efm")
        inherited = {key: value for key, value in os.environ.items() if key.startswith(("HF_", "SSL_"))}
        self.env = {
            "HF_HOME": str(Path.home() / ".cache" / "huggingface"),
            **inherited,
            "PATH": f"{self.bin}{os.pathsep}{os.defpath}",
            "HOME": str(self.work / "home"),
            "LANG": "C.UTF-8",
            "EFM_NO_WORKER": "1",  # background work would disturb the next measurement
        }
        self._sessions = itertools.count(time.time_ns())
        self._install()

    def _install(self):
        uv = [sys.executable, "-m", "uv", "--quiet"]
        (self.work / "home").mkdir(parents=True, exist_ok=True)
        if not self.bin.exists():
            subprocess.run([*uv, "venv", "--python", sys.executable, self.work / "venv"], check=True)
        install = ["pip", "install", "--python", self.python, "--compile-bytecode"]
        subprocess.run([*uv, *install, "--reinstall-package", "efm-memory", REPOSITORY], check=True)

    def run(self, project, *args, stdin=None, check=True):
        """Run `efm`, untimed, and return what it printed."""
        done = subprocess.run(
            [self.efm, *map(str, args)],
            cwd=project,
            env=self.env,
            input=stdin,
            capture_output=True,
            text=True,
        )
        if check and done.returncode:
            raise RuntimeError(f"efm {args[0]} failed: {done.stdout}{done.stderr}")
        return done.stdout

    def project(self, entries, name=None):
        """Embeddings are on, and no vector is filled in yet. A `name` gives a new copy, free to change."""
        root = self.work / f"project-{entries}"
        if not (root / ".git" / "complete").exists():
            shutil.rmtree(root, ignore_errors=True)
            corpus.write_files(root)
            subprocess.run(["git", "init", "-q", "-b", "main"], cwd=root, env=self.env, check=True)
            self.run(root, "init")
            pending = corpus.entries(entries)
            while batch := list(itertools.islice(pending, 10_000)):
                self.run(root, "add", "-", stdin=json.dumps(batch))
            (root / ".git" / "complete").touch()
        if name:
            shutil.rmtree(self.work / name, ignore_errors=True)
            root = shutil.copytree(root, self.work / name)
        self.run(root, "rules")  # which also brings the index up to date
        return root

    def time(self, command, cwd, *, stdin=lambda: "", before=lambda: None, runs=15):
        """Medians of the command and of the baseline, run in turn. `before` prepares each run, untimed."""
        samples, baselines = [], []
        for _ in range(runs):
            before()
            baselines += [self._once([self.python, "-c", "pass"], cwd, "")[0] for _ in range(1 + 10 // runs)]
            samples.append(self._once(command, cwd, stdin()))
        seconds = statistics.median(sample[0] for sample in samples)
        peak = max(sample[1] for sample in samples)
        return Timing(seconds / statistics.median(baselines), seconds, peak, samples[-1][2])

    def command(self, project, *args, **options):
        return self.time([self.efm, *map(str, args)], project, **options)

    def hook(self, project, event, *, runs=25, before=lambda: None, **fields):
        """The command in the project's settings, run by a shell, each time as a new conversation."""
        settings = json.loads((project / ".claude" / "settings.local.json").read_text(encoding="utf-8"))
        wired = settings["hooks"][event][0]["hooks"][0]["command"]

        def payload():
            common = {"session_id": f"s{next(self._sessions)}", "cwd": str(project), "hook_event_name": event}
            return json.dumps({**common, **fields})

        return self.time(["/bin/sh", "-c", wired], project, stdin=payload, before=before, runs=runs)

    def _once(self, command, cwd, stdin):
        report = self.work / f"timing-{os.getpid()}.txt"
        timer = [self.python, "-I", "-S", "-c", _TIMER, report, *command]
        done = subprocess.run(timer, cwd=cwd, env=self.env, input=stdin, capture_output=True, text=True)
        seconds, megabytes, status = report.read_text().split()
        if "Traceback" in done.stderr or done.stderr.startswith("error:") or int(status) not in (0, 256):
            raise RuntimeError(f"{command} failed: {done.stderr}")
        return float(seconds), float(megabytes), done.stdout


def table(header, rows):
    """Print a Markdown table."""
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
