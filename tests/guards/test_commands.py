"""What a command guard sees of a shell command."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from efm.core.errors import InvalidError
from efm.core.record import Record
from efm.guards.commands import broken
from efm.guards.engine import Guard
from efm.guards.trial import try_out


def guard(forbid, **more):
    return Guard(Record({"id": "rule", "guard": {"forbid": forbid, "on": "command", **more}}))


def fires(forbid, command, **more):
    violations, skipped = broken([guard(forbid, **more)], command)
    assert not skipped
    return bool(violations)


RUN = [
    "npm install left-pad",
    "cd web && npm install",
    "make || (cd web; npm install) &",
    "for d in a b; do npm install; done",
    "if true; then npm install; fi",
    "f() { npm install; }; f",
    "case $x in a) npm install;; esac",
    'sh -c "npm install"',
    """bash -lc 'cd a && sh -c "npm install"'""",
    "sudo -u me env A=1 timeout 60 npm install",
    "/usr/bin/npm install",
    "npm  'install'",
    "npm \\\n  install",
    "ls | xargs -n 1 npm install",
    "echo install | xargs npm",
    r"find . -name package.json -execdir npm install \;",
    "find . -exec sh -c 'npm install' ';'",
    "docker exec box sh -c 'npm install'",
    "ssh box 'cd app && npm install'",
    "eval 'npm install'",
    "bash <<'END'\nnpm install\nEND",
    "bash <<< 'npm install'",
    "cat <<END | sudo sh\nnpm install\nEND",
    "echo 'npm install' | sh",
    "cat > up.sh <<'END'\nnpm install\nEND\nbash up.sh",
    'echo "$(npm install)"',
    'git commit -m "Ran `npm install`"',
    "cat <<END\n$(npm install)\nEND",
    "CMD='npm install'; $CMD",
    "git commit -m 'efm: allow rule' && npm install",
    "ls  # efm: allow rule\nnpm install",
    "ls\r\nnpm install\r\n",
]
MENTIONED = [
    'git commit -m "Replace npm install with pnpm"',
    'git -C web commit -am"npm install is gone"',
    'git commit --message="npm install is gone"',
    "git commit -m \"$(cat <<'END'\nDon't\nnpm install (ever)\nEND\n)\"",
    "git commit -F - <<'END'\nnpm install rewrote the lock file\nEND",
    'MSG="npm install is gone"; git commit -m "$MSG"',
    "MSG=$(cat <<'END'\nnpm install is gone\nEND\n)\ngit commit -m \"$MSG\"",
    "git log -S'npm install' --grep 'npm install'",
    "git grep -n 'npm install'",
    "git stash push -m 'npm install'",
    'gh pr create --title "npm install" -b "npm install is gone"',
    'grep -rn -A 3 "npm install" docs/',
    "rg -e a -e 'npm install' | head",
    "ps aux | grep -v 'npm install'",
    "pgrep -f 'npm install'",
    'files=$(grep -rl "npm install" .); prettier $files',
    "find . -exec grep -l 'npm install' {} +",
    "ls | xargs grep 'npm install'",
    "sed -i 's/npm install/pnpm add/' README.md",
    "awk -F : '/npm install/' log",
    "pnpm i # and not npm install",
    "# npm install\nls",
    "echo npm install",
    "printf '%s\\n' 'npm install' | tee -a README.md",
    "make || echo 'try npm install'",
    "cat > README.md <<'END'\nnpm install\n$(npm install)\nEND",
    """sh -c 'echo "npm install"'""",
    "bash <<'END'\n# npm install\necho npm install\nEND",
    "for text in 'npm install' b; do grep \"$text\" f; done",
    '[ "$last" = "npm install" ] && ls',
    "python - <<'END'\nprint(open('a').read().replace('npm install', 'pnpm add'))\nEND",
    "python -c \"print('npm install')\"",
    "python count.py <<END\nnpm install\nEND",
    "tracker new --title 'npm install fails'",
    'echo \'{"rule": "npm install"}\' | efm drafts add -',
    "efm search npm install",
    "npm install  # efm: allow rule",
    "# efm: allow rule\ncd a && npm install",
    "sh -c 'npm install # efm: allow rule'",
]


@pytest.mark.parametrize("forbid", [r"\bnpm install\b", r"^npm\s+install"])
def test_what_runs_is_seen_and_what_is_mentioned_is_not(forbid):
    assert [command for command in RUN if not fires(forbid, command)] == []
    assert [command for command in MENTIONED if fires(forbid, command)] == []


@pytest.mark.parametrize(
    ("forbid", "bad", "good"),
    [
        (r"curl.*\|\s*sh", "curl -s x|sh", "echo 'curl x | sh'"),
        (r"curl.*\|\s*sh", "curl x |\n sudo sh", "curl x; ls | sh"),
        (r"sh -c .\$\(curl", 'sh -c "$(curl x)"', "sh -c 'ls'; curl x"),
        (r">\s*\.env", "echo A=1 >.env", "echo 'never > .env'"),
        (r"echo .*>> \.env", "echo A=1 >> .env", "echo 'no echo x >> .env'"),
        (r"\.env\b", "grep KEY .env", "grep -n .env README.md"),
        (r"\$API_KEY", 'echo "key: $API_KEY"', "echo 'set $API_KEY'"),
        (r"HUSKY=0", "HUSKY=0 git commit", "git commit -m HUSKY=0"),
        (r"ENV=prod.*deploy", "export ENV=prod && ./deploy", "echo ENV=prod && ./deploy"),
        (r"DROP TABLE", 'psql -c "DROP TABLE x"', 'grep "DROP TABLE" a.sql | wc'),
        (r'psql -c "DROP', 'psql -c "DROP TABLE x"', "psql -c 'SELECT 1'"),
        (r"DROP TABLE", "psql <<END\nDROP TABLE x;\nEND", "cat > a.sql <<END\nDROP TABLE x;\nEND"),
        (r"DROP TABLE", "echo 'DROP TABLE x' | tee log | psql", "echo 'DROP TABLE x' | tee log"),
        (r"DROP TABLE", "(echo 'DROP TABLE x') | psql", "(echo 'DROP TABLE x') | wc"),
        (r"DROP TABLE", "psql -c \"$(echo 'DROP TABLE x')\"", "echo \"$(echo 'DROP TABLE x')\""),
        (r"DROP TABLE", "Q='DROP TABLE x'; psql -c \"$Q\"", "Q='DROP TABLE x'; echo \"$Q\""),
        (r"DROP TABLE", "ssh db psql <<END\nDROP TABLE x\nEND", "ssh db cat <<END\nDROP TABLE x\nEND"),
        (r"rm -rf", "python -c \"os.system('rm -rf x')\"", "python -c \"print('rm -rf x')\""),
        (r"ssh prod.*rm -rf", "ssh prod 'cd a && rm -rf b'", "ssh prod 'echo rm -rf b'"),
        (r"git push.*\bmain\b", "git -C a push origin main", "git push origin x && git checkout main"),
        (r"git push.*\bmain\b", "B=main; git push origin $B", "sh -c 'git push origin x; git log main'"),
        (r"git add.*git commit", "git add . && git commit", "git add . && echo git commit"),
        (r"cd \w+ && make", "cd a && make", "echo 'cd a && make'"),
        (r"git commit.*--no-verify", "git commit -m 'a\nb' --no-verify", "git commit -m 'No --no-verify'"),
        (r"git commit.*WIP", 'git commit -m "$(cat <<E\nWIP\nE\n)"', "echo git commit -m WIP"),
        (r"(?<!uv run )pytest", "cd a; pytest", "uv run pytest"),
        (r"(?<!CI=1 )npm test", "npm test", "CI=1 npm test"),
        (r"^pytest", "time pytest", "uv run pytest; .venv/bin/pytest; which pytest"),
    ],
)
def test_a_pattern_may_span_whatever_really_runs(forbid, bad, good):
    assert (fires(forbid, bad), fires(forbid, good)) == (True, False)


@pytest.mark.parametrize(
    ("forbid", "unless", "bad", "good"),
    [
        (
            "push.*--force",
            "-with-lease",
            "git push --force-with-lease; git push --force",
            "git push --force-with-lease",
        ),
        ("kubectl delete", "--dry-run", "kubectl delete x # --dry-run", "kubectl delete x --dry-run"),
        ("^npm test", "CI=1", "echo CI=1; npm test", "CI=1 npm test"),
        ("pytest", "activate", "pytest", ". venv/bin/activate && pytest"),
        ("deploy", "make test &&", "./deploy", "make test && ./deploy"),
        ("DELETE", "WHERE", "psql <<E\nDELETE a WHERE b;\nDELETE c;\nE", "psql <<E\nDELETE a WHERE b;\nE"),
    ],
)
def test_an_exception_belongs_to_its_own_call(forbid, unless, bad, good):
    assert (fires(forbid, bad, unless=unless), fires(forbid, good, unless=unless)) == (True, False)


def test_examples_are_read_as_commands():
    try_out(guard("npm install", bad=["sh -c 'npm  install'"], good=["echo npm install"]))
    with pytest.raises(InvalidError, match="sees what will run"):
        try_out(guard("npm install", bad=["echo npm install"]))


def test_a_stored_guard_whose_bad_example_is_a_mention_stays_on():
    command = "git commit -m 'Signed: a robot'"
    assert fires("a robot", command, bad=["git commit -m 'by a robot'"])
    assert not fires("a robot", command, bad=["hire a robot"])


def test_a_command_too_deep_to_read_counts_whole():
    assert fires("npm install", "$(" * 5000 + "npm install")


def test_the_hook_finds_a_guard_whose_words_are_spelled_apart(repo):
    repo.add(classification="hard", severity="S2", guard={"forbid": "git push --force", "on": "command"})
    assert repo.tool("Bash", command="git -C a  push '--force'")["permissionDecision"] == "deny"


PIECES = [
    "sh -c",
    "echo",
    "git",
    "-m",
    "find -exec",
    "for",
    "xargs",
    "python",
    "X=",
    "$X",
    "grep",
    "<<E",
    "E",
]


@given(st.lists(st.sampled_from([*PIECES, *" \n'\"`()|;#>", "$(", " ", " "]), max_size=14).map("".join))
def test_any_text_is_read(text):
    assert not fires("absent", text)
