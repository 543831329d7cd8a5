import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from efm import InvalidError
from efm.capture.documents import rule_files
from efm.core.glob_spelling import misspelling
from tests.support import entry

FILES = ["app/a.js", "app/a.ts", "lib/a.py", "a,b/c.py", "pages/post[id].vue", "docs/x copy.md"]


@pytest.mark.parametrize(
    ("pattern", "advice"),
    [
        ("app/**/*.py,lib/**/*.py", "'app/**/*.py' and 'lib/**/*.py'"),
        ("app/, lib/", "'app/' and 'lib/'"),
        ("*.js *.ts", "'*.js' and '*.ts'"),
        ("*.{js,ts};*.py", "'*.{js,ts}' and '*.py'"),
        ('["app/**", "lib/**"]', "'app/**' and 'lib/**'"),
        ('"app/**"', "write 'app/**'"),
        ("app/**/*.{js, ts}", "'app/**/*.{js,ts}'"),
        ("app/**/*.{js ,ts}", "'app/**/*.{js,ts}'"),
        ("{app, lib}/**", "'{app,lib}/**'"),
        ("app/*.{js|ts}", "'app/*.{js,ts}'"),
        ("app/**/*.[jt]s", "'app/**/*.{j,t}s'"),
        ("*.[ch]", "'*.{c,h}'"),
        ("[Tt]ests/**", "'{T,t}ests/**'"),
        ("db/[0-9]*.sql", "'db/?*.sql'"),
        ("db/v{1..3}/**", "'db/v{1,2,3}/**'"),
        ("app/**/*.@(js|ts)", "'app/**/*.{js,ts}'"),
        ("**/*.[jt]s?(x)", "'**/*.{j,t}s{x,}'"),
        ("(app|lib)/**", "'{app,lib}/**'"),
        ("lib/**.py", "'lib/**/*.py'"),
        (r"app/\[id\]/**", "'app/[id]/**'"),
        ("app/[[]id]/**", "'app/[id]/**'"),
        ("app/!(test)/**", "excludes nothing"),
        (r"^src/.*\.py$", "regular expression"),
        ("*.{js,ts", "brace"),
        ("{a,b}" * 40, "alternatives"),
    ],
)
def test_another_tools_spelling_is_given_ours(pattern, advice):
    assert advice in misspelling(pattern, lambda: FILES)


@pytest.mark.parametrize(
    "pattern",
    [
        *("**", "**.py", "src/**/*.{js,ts}", "{a,b/{c,d}}/**", "src\\app\\*.py", "./src/", "My Documents/**"),
        *("app/[id]/**", "app/[user-id]/page.tsx", "app/[...slug]/**", "app/[[...slug]]/**", "app/[id].tsx"),
        *("app/(shop)/@modal/(.)photo/**", "routes/$id.tsx", "routes/+page.svelte", "app/{[id],[slug]}/**"),
        *("a,b/**", "pages/post[id].vue", "docs/* copy.md", "docs/x{, copy}.md", "my docs/old notes/*.md"),
    ],
)
def test_ours_and_the_names_of_real_files_stand(pattern):
    assert misspelling(pattern, lambda: [*FILES, "my docs/old notes/a.md"]) is None


@given(st.text("ab1/*?{}[](),|.!@-\\\"' ", max_size=14))
def test_any_text_is_passed_or_explained(pattern):
    reason = misspelling(pattern, lambda: FILES)
    assert reason is None or reason.startswith(repr(pattern))


def test_saving_refuses_it_and_what_is_stored_is_reported(repo):
    with pytest.raises(InvalidError, match=r"paths: .*\{j,t\}s"):
        repo.add(paths=["src/*.[jt]s"])
    repo.append(entry(id="lesson-old-00000000", paths=["src/*.{py, ts}"]))
    repo.memory.update("lesson-old-00000000", {"title": "It can still be edited"})
    assert "write 'src/*.{py,ts}'" in repo.efm("verify").stdout


def test_a_rulesets_glob_fails_the_check_and_the_rule_stays_on(repo):
    rule = {"id": "no-eval", "severity": "FAIL", "paths": ["src/*.{py, ts}"], "guard": {"forbid": "eval"}}
    repo.write(".memory/rules/r.json", json.dumps({"rules": [rule]}))
    assert "write 'src/*.{py,ts}'" in repo.efm("check", status=1).stdout
    assert repo.tool("Write", file_path="src/new.py", content="eval")["permissionDecision"] == "deny"


def test_the_globs_of_an_imported_rule_file_are_translated():
    front = {"globs": "app/*.{js, ts},lib/*.[ch]"}
    assert rule_files.scope(".cursor/rules/a.mdc", front) == ["app/*.{js,ts}", "lib/*.{c,h}"]
