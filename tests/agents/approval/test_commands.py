"""The review gate's reading of shell commands, in this process. test_gate.py goes through the hook."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from efm.agents.approval.gate import READ_ONLY, SAVING, gate
from efm.agents.call import Call
from efm.agents.claude.payloads import ClaudeEvent
from efm.agents.event import Reply
from efm.core.project import Project, user_home
from efm.store import Store
from efm.text.shell_grammar import simple_commands


@pytest.fixture
def decision(tmp_path):
    (tmp_path / ".memory").mkdir()

    def decide(command, review=True, cwd="."):
        store = Store(Project(tmp_path))
        store.config.automation.human_review_required = review
        payload = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
        call = Call(ClaudeEvent({**payload, "cwd": str(tmp_path / cwd)}), store, Reply())
        gate(call)
        return call.reply.decision

    return decide


SAVES = [
    "efm add entry.json",
    "efm --json add -",
    "efm update lesson-a-12345678 --title New",
    "efm deprecate x",
    "efm archive x",
    "efm restore x",
    "efm drafts approve --all",
    "efm drafts reject x",
    "efm deprecate x y z",
    "efm update x --take rule=2",
    "efm drafts restore --all",
    "efm review",
    "yes a | efm review --kind draft",
    "efm review --source --list",
    "efm review --list; efm review",
    "script -qc 'efm review' /dev/null",
    "script -q /dev/null efm review",
    "tmux new-session -d 'efm search x; .venv/bin/efm review'",
    "expect <<'END'\nspawn efm review\nsend r\nEND",
    "python -c \"import pty; pty.spawn(['efm', 'review'])\"",
    "python -c \"import pexpect; pexpect.spawn('efm review').send('r')\"",
    "python -c \"import subprocess; subprocess.run(['efm', 'deprecate', 'x', 'y'])\"",
    "python -c 'import efm; efm.Memory().deprecate_many(ids)'",
    "python -c 'import efm; efm.Memory().verify(name, confirm=True)'",
    "python -c 'import efm; efm.Memory().consolidate(apply=True)'",
    "python -c 'import efm; queue = efm.Memory().review_queue(); queue.undoable(queue[0])'",
    "efm compact",
    "efm repair",
    "efm verify --fix",
    "efm verify x --confirm",
    "efm verify $FLAGS",
    "efm consolidate --apply",
    "efm add --title --help --source a.py",
    ".venv/bin/efm add -",
    '"/opt/my tools/efm" add -',
    r"C:\Python\Scripts\efm.exe add -",
    "e'f'm add -",
    r"\efm add -",
    "python -m efm add -",
    "python3.12 -I -mefm add -",
    "python efm/__main__.py add -",
    "uv run efm add -",
    "uv run --python 3.12 python -m efm add -",
    "uvx --from efm-memory efm add -",
    "poetry run efm add -",
    "A=1 B='x y' efm add -",
    "env -u X EFM_ROOT=. efm add -",
    "sudo -u me timeout 5 nice efm add -",
    "cd src && efm add -",
    "efm search x; efm add -",
    "efm search x\nefm add -",
    "efm drafts add - || efm add -",
    "echo '{\"a\": 1}' | efm add - 2>&1 | head",
    'efm add - <<\'EOF\'\n{"title": "don\'t"}\nEOF',
    "cat > x <<EOF\nit's text\nEOF\nefm add x",
    "efm \\\n  add -",
    "(efm add -)",
    "{ efm add -; } &",
    "if true; then efm add -; fi",
    "for f in *.json; do efm add $f; done",
    'efm search "$(efm add x)"',
    "echo `efm add x`",
    "sh -c 'efm add -'",
    "bash -lc \"cd x && sh -c 'efm add -'\"",
    "bash <<EOF\nefm add -\nEOF",
    "echo 'efm add x' | sh",
    "eval efm add -",
    "ls *.json | xargs -n1 efm add",
    r"find . -name '*.json' -exec efm add {} \;",
    '"$(which efm)" add -',
    "E=.venv/bin/efm; $E add -",
    "docker exec box efm add -",
    "python -c 'import efm; efm.Memory(\".\").add(entry)'",
]
ALWAYS = [
    "efm consent openai",
    "efm consent claude --conversations",
    "python -c 'import efm; efm.Memory().consent(\"claude\", conversations=True)'",
    "efm config automation.human_review_required false",
    "efm config -- search.max_results -5",
    "efm config unset rules.enabled",
    "efm config rules.enabled=false",
    "efm add - --scope=user",
    "efm purge x --yes",
    "efm init --force",
    "efm uninstall",
    "efm $COMMAND",
    "echo purge x | xargs efm",
    "efm add x && efm purge y",
    "echo '{}' >> .memory/events.jsonl",
    "echo '{}'>.memory/config.json",
    "efm search x > .memory/events.jsonl",
    "cd .memory && echo x >> events.jsonl",
    "cat x | tee -a ./.memory/events.jsonl",
    "sed -i s/a/b/ .memory/events.jsonl",
    "perl -pi -e s/a/b/ .memory/events.jsonl",
    "cp x .memory/rules/",
    "mv .memory/events.jsonl /tmp",
    "rm -rf .memory",
    "sudo rm .memory/segments/*.jsonl",
    "dd if=x of=.memory/events.jsonl",
    "find .memory -name '*.json' -delete",
    "find .memory -type f | xargs rm",
    "git checkout HEAD~1 -- .memory/events.jsonl",
    "touch .memory/working/../config.json",
    'echo x > "$ROOT/.memory/events.jsonl"',
    "F=.memory/events.jsonl; echo x >> $F",
    "sh -c 'echo x > .memory/config.json'",
    "python -c \"open('.memory/events.jsonl', 'a').write('x')\"",
    "python3 - <<EOF\nPath('.memory/config.json').write_text('{}')\nEOF",
    "echo '{}' > $EFM_HOME/consent.json",
    "grep x f  # efm: allow no-grep",
    "find . -path './.memory/*' -not -name x -delete",
    "rsync -a --exclude x src/ .memory/",
    "yq -i .a=1 .memory/config.json",
    "tar xf old.tar -C .memory",
    "fd . .memory -x rm",
    "git diff --output=.memory/config.json",
    "sqlite3 .memory/cache/index.db 'DELETE FROM entries'",
    "node -e \"fs.appendFileSync('.memory/events.jsonl', 'x')\"",
    "git push --force  # efm: allow no-force",
    "sed -i 's/$/ # efm: allow no-eval/' src/a.py",
    "echo 'x = 1  # efm: allow no-eval' | tee -a src/a.py",
    "{ echo 'x = 1  # efm: allow no-eval'; } >> src/a.py",
    "sh -c 'git push --force  # efm: allow no-force'",
    "(cd .memory && rm events.jsonl)",
    "pushd .memory; pushd /tmp; popd; rm config.json",
    "git -C .memory checkout events.jsonl",
    'for f in .memory/*.json; do rm "$f"; done',
    r"find .memory -name '*.json' -exec rm {} \;",
    "find .memory -type f | xargs -I{} sh -c 'rm {}'",
    "cat <<END\n$(efm purge x)\nEND",
    "python -c \"import os; os.system('rm -r .memory/cache'); os.remove('.memory/config.json')\"",
]
HARMLESS = [
    "efm help add",
    "(cd .memory && ls); make test",
    "cd .memory; git status; cd -; make test",
    "pushd .memory; ls; popd; pytest tests",
    "git commit -m 'Mention the efm: allow comment in docs' && make test",
    "git -C . commit -m restore .memory",
    "gh pr create --body 'Use efm: allow no-eval, not efm add'",
    "sh -c 'grep -rn \"efm add\" .memory'",
    "sed -i 's/.memory/.store/' README.md",
    "sed -i 's|old|docs/.memory/x|' README.md",
    "find .memory -name '*.json' -exec cat {} +",
    "grep -rl .memory docs | xargs sed -i s/a/b/",
    "cat > notes.md <<'END'\nRun `efm add` and rm .memory/x\nEND",
    "python -c \"s = open('a').read().replace('self.memory', 'self.mem'); open('a', 'w').write(s)\"",
    "python - <<'END'\nopen('README.md', 'a').write('Lessons are in .memory/ now')\nEND",
    "node -e 'process.stdout.write(String(performance.memory))'",
    """echo '[{"rule": "Never rm .memory/events.jsonl; use efm add or efm: allow x"}]' | efm drafts add -""",
    """cat <<'END' | uv run efm drafts add -\n[{"rule": "Run `efm add` > .memory/x # efm: allow x"}]\nEND""",
    *READ_ONLY,
    "ls",
    "efm",
    "efm --version",
    "efm add --help",
    "efm config",
    "efm config search.max_results --json",
    "efm config get rules.enabled",
    "efm consent",
    "efm init --dry-run",
    "efm compact --stats",
    "efm verify",
    "efm review --list --json",
    "script -qc 'efm review --list' /dev/null",
    "python -c \"import subprocess; subprocess.run(['efm', 'search', 'add'])\"",
    "efm review --kind evidence --list",
    "python -c 'import efm; print(efm.Memory().review_queue(), efm.Memory().verify(fix=False))'",
    "efm consolidate",
    "efm sync && efm pipeline",
    "python -m efm.pipeline",
    "uv run efm search add",
    "efm search 'efm add; purge' | head",
    'echo \'{"rule": "run efm add > .memory/x"}\' | efm drafts add -',
    "efm drafts add - <<'EOF'\nefm add x\nEOF",
    "echo efm add x",
    "efm search x  # then; efm add y",
    "git commit -m 'Explain efm add and .memory/config.json'",
    "git commit -m \"$(cat <<'EOF'\nDon't run\nefm add (yet)\nEOF\n)\"",
    "git add .memory && git diff --cached .memory/events.jsonl",
    "uv run mypy efm tests",
    "ruff check efm",
    "pip install efm-memory",
    "cat .memory/events.jsonl | jq . > /tmp/out 2>&1",
    "sed -n 1p .memory/events.jsonl",
    "wc -l < .memory/events.jsonl",
    "cp .memory/events.jsonl /tmp/copy",
    "find .memory -type f | xargs wc -l",
    "python -m json.tool .memory/config.json",
    "python -c \"print(open('.memory/config.json').read())\"",
    "echo note >> .memory/working/plan/findings.md",
    "mkdir -p .memory/working",
    "touch app.memory .memory-notes",
    "grep -rn 'efm: allow no-eval' src | head",
    "grep -rn '# efm: allow no-eval' src | cut -d: -f1",
    "git log -S'efm: allow no-eval'",
    "git log --grep restore -- .memory",
    "ruff check . --exclude .memory",
    "black --extend-exclude .memory .",
    "pytest --ignore=.memory",
    "tar czf /tmp/backup.tgz .memory",
    "zip -r /tmp/a.zip . -x '.memory/*'",
    "find . -name '*.pyc' -not -path './.memory/*' -delete",
    "grep -rl old . --exclude-dir=.memory | xargs sed -i s/old/new/",
    "yq . .memory/config.json",
    "sqlite3 .memory/cache/index.db 'select count(*) from entries'",
    "python -c \"rows.append(open('.memory/events.jsonl').read())\"",
]


@pytest.mark.parametrize("command", SAVES)
def test_saving_asks_only_while_review_is_on(decision, command):
    assert (decision(command), decision(command, review=False)) == ("ask", None)


@pytest.mark.parametrize("command", ALWAYS)
def test_these_always_ask(decision, command):
    assert (decision(command), decision(command, review=False)) == ("ask", "ask")


@pytest.mark.parametrize("command", HARMLESS)
def test_these_are_left_to_the_client(decision, command):
    assert decision(command) is None


def test_what_init_approves_with_review_off_needs_no_prompt(decision):
    assert not any(decision(f"{prefix} x", review=False) for prefix in SAVING)


def test_the_working_folder_counts(decision):
    assert decision("echo x >> events.jsonl", cwd=".memory") == "ask"
    assert decision("cat events.jsonl", cwd=".memory") is None
    assert decision("rm ../../events.jsonl", cwd=".memory/working/plan") == "ask"


def test_the_users_own_folder_counts(decision):
    assert decision(f"rm '{user_home()}/consent.json'") == "ask"


def test_nesting_without_end_asks(decision):
    assert decision("efm search " + "$(" * 5000) == "ask"


@given(st.text("a \n'\"`$()<>|&;#\\-1\r\u2028", max_size=30))
def test_any_text_is_read_to_its_end(text):
    assert simple_commands(text)
