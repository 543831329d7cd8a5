import json

import pytest

from efm.core.errors import InvalidError
from efm.core.project import Project
from efm.guards import rulesets
from efm.schema import settings

RULE = {
    "id": "no-eval",
    "name": "Never evaluate text",
    "severity": "FAIL",
    "paths": ["${paths.CODE}/**/*.py"],
    "guard": {"forbid": r"\beval\(", "bad": ["eval(a)"], "good": ["literal_eval(a)"]},
}


def install(repo, *rules, path=".memory/rules/mine.rules.json"):
    repo.write(path, json.dumps({"rules": rules}))


def problems(repo):
    project = Project(repo.root)
    return rulesets.problems(project, settings.load(project).config)


def apply_archetype(repo, name):
    files, config = rulesets.archetype(name)
    for path, text in files.items():
        repo.write(f".memory/{path}", text)
    repo.configure(**config)
    return [rule for text in files.values() for rule in json.loads(text)["rules"]]


def test_the_hook_and_check_follow_a_ruleset_and_its_variables(repo):
    def answer(path):
        return repo.tool("Write", file_path=path, content="eval(a)").get("permissionDecision")

    install(repo, RULE)
    repo.configure(paths={"CODE": ["src/", "lib"]})
    assert [answer("lib/x/a.py"), answer("app/a.py")] == ["deny", None]
    repo.configure(paths={"CODE": "app"})
    assert [answer("lib/x/a.py"), answer("app/a.py")] == [None, "deny"]
    install(repo, {**RULE, "severity": "warn"})
    assert "no-eval" in repo.tool("Write", file_path="app/a.py", content="eval(a)")["additionalContext"]
    repo.write("app/a.py", "eval(a)\neval(b)  # efm: allow no-eval\n")
    assert [(v.id, v.line, v.action) for v in repo.memory.check().violations] == [("no-eval", 1, "warn")]
    repo.configure(paths={"CODE": []})
    assert repo.memory.check().violations == [] == problems(repo)


def test_a_file_named_twice_or_saved_on_windows_applies_once(repo):
    repo.write(
        ".memory/rules/a.json", "\ufeff" + json.dumps({"rules": [RULE]}, indent=1).replace("\n", "\r\n")
    )
    repo.configure(paths={"CODE": "."}, verify={"rulesets": ["./.memory/rules/a.json"]})
    repo.write("a.py", "eval(a)")
    assert len(repo.memory.check().violations) == 1 and problems(repo) == []


@pytest.mark.parametrize("fail", [False, True])
def test_a_missing_folder_or_file_fails_only_if_so_configured(repo, fail):
    install(repo, RULE)
    repo.configure(paths={"CODE": "lib/"}, verify={"fail_on_missing_path": fail, "rulesets": "gone.json"})
    (file, folder) = problems(repo)
    assert file[0] == folder[0] == ("fail" if fail else "warn")
    assert "gone.json" in file[1] and "paths.CODE names lib/" in folder[1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"paths": ["${paths.OTHER}/*.py"]}, "${paths.OTHER} is not set"),
        ({"paths": []}, "needs `paths`"),
        ({"severity": "fatal"}, "severity"),
        ({"guard": None}, "no `guard`"),
        ({"guard": {"forbids": "x"}}, "guard.forbid"),
        ({"guard": {"forbid": "x", "bad": "y"}}, "bad example"),
        ({"guard": {"forbid": "(a+)+b"}}, "unsafe"),
        ({"id": "no-eval"}, "same id"),
    ],
)
def test_a_bad_rule_is_named_and_the_others_apply(repo, change, cause):
    install(repo, RULE, {**RULE, "id": "second", **change})
    repo.configure(paths={"CODE": "src"})
    ((status, message),) = problems(repo)
    assert status == "fail" and cause in message and "mine.rules.json" in message
    repo.write("src/a.py", "eval(a)")
    assert "no-eval" in [violation.id for violation in repo.memory.check().violations]


@pytest.mark.parametrize("text", ["{", "[]", '{"rules": 3}', '{"rules": [], "name": 3}', "[" * 100_000])
def test_an_unreadable_ruleset_fails(repo, text):
    repo.write(".memory/rules/a.json", text)
    assert [status for status, _ in problems(repo)] == ["fail"]


def test_a_ruleset_outside_the_project_is_not_read(repo):
    install(repo, RULE, path="../outside.json")
    repo.configure(paths={"CODE": "src"}, verify={"rulesets": ["../outside.json"]})
    report = repo.memory.check()
    assert report.guards == 0 and "outside the project" in report.problems[0].message


def test_an_old_rulesets_templates_are_reported_and_never_run(repo):
    core = {"id": "core-001", "type": "schema", "severity": "FAIL", "check": "required_fields_present"}
    template = {"id": "quant-001", "type": "static-grep", "severity": "WARN", "command_template": "touch ran"}
    install(repo, core, template)
    output = repo.efm("check", "--all").stdout
    assert "quant-001" in output and "unsupported" in output and "core-001" not in output
    assert not (repo.root / "ran").exists()


@pytest.mark.parametrize("name", rulesets.ARCHETYPES)
def test_every_check_of_an_archetype_has_examples_and_passes_them(repo, name):
    rules = apply_archetype(repo, name)
    assert all(rule["guard"]["bad"] and rule["guard"]["good"] for rule in rules)
    assert [message for status, message in problems(repo) if status == "fail"] == []


@pytest.mark.parametrize(
    ("name", "path", "code", "expected"),
    [
        ("quant", "src/features/a.py", "x = close.shift(-5)", ["quant-negative-shift"]),
        ("quant", "src/labels/a.py", "y = close.shift(-5)", []),
        ("quant", "deployment/run.py", "x = close.rolling(5).mean()", ["quant-live-parity"]),
        (
            "ml",
            "train.py",
            "s.fit_transform(X)\ntrain_test_split(X, random_state=1)",
            ["ml-scale-before-split"],
        ),
        ("ml", "app/serving/api.py", "encoder.fit(rows)", ["ml-refit-in-serving"]),
        ("web", "app/db.py", 'c.execute(\n  f"SELECT a FROM t WHERE b = {b}"\n)', ["web-sql-injection"]),
        ("web", "src/api/users.ts", "await Users.create({...req.body})", ["web-unvalidated-input"]),
    ],
)
def test_an_archetype_applies_where_it_should(repo, name, path, code, expected):
    apply_archetype(repo, name)
    repo.write(path, code)
    assert [violation.id for violation in repo.memory.check(whole=True).violations] == expected


def test_an_unknown_archetype_names_the_known_ones():
    with pytest.raises(InvalidError, match="quant, ml, web"):
        rulesets.archetype("../hooks")


def test_a_ruleset_in_another_encoding_gets_one_next_step(repo):
    repo.write(".memory/rules/a.json", b'{"rules": [], "name": "caf\xe9"}')
    (problem,) = repo.memory.verify().problems
    assert problem.message.endswith("Save it as UTF-8, then try again.")
