"""Following evidence as the code around it changes."""

import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from efm.core.project import Project
from efm.evidence.glance import glance
from efm.evidence.locate import Locator
from efm.evidence.pins import Pinner
from tests.support import APP, Repo

TOTAL, REFUND = APP.split("\n\n\n")
TOTAL += "\n"
EDITED = APP.replace("amount, 2", "amount, 3")
CLIENT = """\
class {0}:
    def close(self):
        if self.open:
            self.pool.drain(timeout=5)
        self.open = False

"""
GUIDE = "# Guide\n\n## Rollback\nStop the nightly job before\nrestoring the ledger.\n\n## Deploy\nTag it.\n"


def after(repo, source, files):
    """Pin the source, write or delete files, and locate it."""
    project = Project(repo.root)
    spelling, pin = Pinner(project).pin(source)
    for path, text in files.items():
        (repo.root / path).unlink() if text is None else repo.write(path, text)
    return Locator(project).locate(spelling, pin)


def outcome(repo, source, files):
    evidence = after(repo, source, files)
    return evidence.state, evidence.now


@pytest.mark.parametrize(
    ("source", "files", "state", "now"),
    [
        (":L1-L6", {"src/app.py": APP.replace("    ", "\t")}, "intact", "src/app.py:L1-L6"),
        (":L1-L6", {"src/app.py": "\ufeff" + APP}, "intact", "src/app.py:L1-L6"),
        (":L1-L6", {"src/app.py": APP.encode("utf-16")}, "intact", "src/app.py:L1-L6"),
        (":L1-L6", {"src/app.py": APP.replace("-total", "total")}, "intact", "src/app.py:L1-L6"),
        (":L1-L7", {"src/app.py": "x = 1\n" + APP}, "moved", "src/app.py:L2-L8"),
        (":L7-L8", {"src/app.py": APP + "x = 1\n"}, "intact", "src/app.py:L7-L8"),
        (
            ":L1-L6",
            {"src/app.py": APP.replace("amount, 2", "\n amount,\n 2,\n")},
            "moved",
            "src/app.py:L1-L9",
        ),
        (":L1-L6", {"src/app.py": REFUND + TOTAL}, "moved", "src/app.py:L3-L8"),
        (":L1-L6", {"src/app.py": REFUND, "lib/sums.py": "import a\n" + TOTAL}, "moved", "lib/sums.py:L2-L7"),
        (":L1-L6", {"src/app.py": None, "b.py": EDITED}, "changed", "b.py:L1-L6"),
        (":L1-L6", {"src/app.py": EDITED, "vendor/app.py": APP}, "changed", "src/app.py:L1-L6"),
        (":L1-L6", {"src/app.py": APP.replace("2)\n", "2)\n    log()\n")}, "changed", "src/app.py:L1-L7"),
        (":L1-L6", {"src/app.py": APP.replace("def total", "def gross")}, "changed", "src/app.py:L1-L6"),
        (":L1-L6", {"src/app.py": "def total(x):\n    return 0\n"}, "changed", "src/app.py:L1-L2"),
        (":L1-L6", {"src/app.py": "@cache\n" + APP}, "changed", "src/app.py:L1-L7"),
        (":L1-L6", {"src/app.py": "setup()\n" + APP}, "moved", "src/app.py:L2-L7"),
        (":L1-L6", {"src/app.py": REFUND}, "gone", None),
        (":L1-L6", {"src/app.py": ""}, "gone", None),
        (":L1-L6", {"src/app.py": None, ".gitignore": "out/", "out/app.py": APP}, "gone", None),
        (":L3", {"src/app.py": APP.replace("= 0", "= 0 + fee")}, "changed", "src/app.py:L3"),
        (":L3", {"src/app.py": APP.replace("amount = 0", "# amount = 0")}, "changed", "src/app.py:L3"),
        (":L3", {"src/app.py": APP.replace("    amount = 0\n", ""), "b.py": "amount = 0\n"}, "gone", None),
        (":L4-L5", {"src/app.py": "\n" + APP.replace("+=", "-=")}, "changed", "src/app.py:L5-L6"),
        (
            ":L4-L6",
            {"src/app.py": APP.replace("    return r", "        return r")},
            "changed",
            "src/app.py:L4-L6",
        ),
        ("::total", {"src/app.py": "\n\n" + APP}, "intact", "src/app.py:L3-L8"),
        ("::total", {"src/app.py": "@cache\n" + APP}, "changed", "src/app.py:L1-L7"),
        ("::total", {"src/app.py": REFUND}, "gone", None),
        ("::total", {"src/app.py": "from b import total\n", "b.py": TOTAL}, "moved", "b.py:L1-L6"),
        ("", {"src/app.py": APP.replace("\n\n\n", "\n")}, "intact", "src/app.py"),
        ("", {"src/app.py": EDITED}, "changed", "src/app.py"),
        ("", {"src/app.py": None, "b.py": APP}, "moved", "b.py"),
        ("", {"src/app.py": None, "b.py": EDITED}, "changed", "b.py"),
        ("", {"src/app.py": b"\0"}, "changed", "src/app.py"),
    ],
)
def test_state_and_place(repo, source, files, state, now):
    assert outcome(repo, "src/app.py" + source, files) == (state, now)


@pytest.mark.parametrize("lines", ["L2-L5", "L3-L4"])
def test_a_twin_never_stands_in_for_the_cited_code(repo, lines):
    sync, other = CLIENT.format("Client"), CLIENT.format("AsyncClient")
    for text, state in [(sync.replace("5", "9") + other, "changed"), ("import a\n" + other, "gone")]:
        repo.write("c.py", sync + other)
        assert outcome(repo, f"c.py:{lines}", {"c.py": text})[0] == state


def test_the_right_twin_is_followed(repo):
    sync, other = CLIENT.format("Client"), CLIENT.format("AsyncClient")
    repo.write("c.py", sync + other)
    assert outcome(repo, "c.py:L2-L5", {"c.py": "\n" + other + sync}) == ("moved", "c.py:L9-L12")


def test_a_method_is_followed_into_a_renamed_class(repo):
    repo.write("c.py", CLIENT.format("Client"))
    evidence = after(repo, "c.py::Client.close", {"c.py": CLIENT.format("Session")})
    assert (evidence.state, evidence.citation) == ("moved", "c.py::Session.close")


@pytest.mark.parametrize(
    ("source", "files", "state", "citation"),
    [
        ("#Rollback", {"g.md": GUIDE.replace("before\n", "before ")}, "intact", "g.md#Rollback"),
        ("#Rollback", {"g.md": GUIDE.replace("before", "after")}, "changed", "g.md#Rollback"),
        ("#Rollback", {"g.md": GUIDE.replace("Rollback", "Undo")}, "changed", "g.md#Undo"),
        ("#Rollback", {"g.md": "# Guide\n\n## Deploy\nTag it.\n"}, "gone", None),
        ("#Rollback", {"g.md": None, "docs/ops.md": GUIDE}, "moved", "docs/ops.md#Rollback"),
        ("#Rollback:L4-L5", {"g.md": "\n" + GUIDE}, "moved", "g.md#Rollback:L5-L6"),
        (":L4", {"g.md": GUIDE.replace("job before\n", "job\nbefore ")}, "moved", "g.md:L4-L5"),
    ],
)
def test_prose(repo, source, files, state, citation):
    repo.write("g.md", GUIDE)
    evidence = after(repo, "g.md" + source, files)
    assert (evidence.state, evidence.citation) == (state, citation)


def test_folders_and_binary_files(repo):
    repo.write("logo.png", b"\0one")
    assert outcome(repo, "logo.png", {"logo.png": None, "img/mark.png": b"\0one"}) == (
        "moved",
        "img/mark.png",
    )
    assert outcome(repo, "img/mark.png", {"img/mark.png": b"\0two"}) == ("changed", "img/mark.png")
    assert outcome(repo, "src/", {"src/app.py": EDITED}) == ("intact", "src")
    project = Project(repo.root)
    pinned = Pinner(project).pin("src")
    (repo.root / "src").rename(repo.root / "lib")
    assert Locator(project).locate(*pinned).now == "lib"
    shutil.rmtree(repo.root / "lib")
    assert Locator(project).locate(*pinned).state == "gone"


def test_the_difference_has_both_sides_when_git_has_the_old_file(repo):
    repo.commit()
    detail = after(repo, "src/app.py:L1-L6", {"src/app.py": "\n" + EDITED}).detail
    assert detail == "- L6      return round(amount, 2)\n+ L7      return round(amount, 3)"


def test_the_difference_needs_no_git(repo):
    shutil.rmtree(repo.root / ".git")
    detail = after(repo, "src/app.py:L1-L6", {"src/app.py": EDITED.replace("    amount = 0\n", "")}).detail
    assert detail == "- 3 words and signs removed after L2\n+ L5      return round(amount, 3)"


def test_an_inserted_line_is_shown_without_its_neighbours(repo):
    repo.write("b.py", "import errno\nimport os\n")
    assert (
        after(repo, "b.py", {"b.py": "import errno\nimport json\nimport os\n"}).detail == "+ L2  import json"
    )


def test_a_change_deep_in_a_long_span_is_seen_and_placed(repo):
    text = "".join(f"step_{n} = run({n}, retries={n % 7})\n" for n in range(1, 401))
    repo.write("long.py", text)
    evidence = after(repo, "long.py:L1-L400", {"long.py": text.replace("run(200,", "skip(200,")})
    assert (evidence.state, evidence.now) == ("changed", "long.py:L1-L400")
    first, last = evidence.detail.rpartition(" L")[2].split("-L")
    assert 170 < int(first) <= 200 <= int(last) < 230


def test_a_difference_shows_no_secret(repo):
    token = "ghp_" + "a1B2" * 9
    detail = after(repo, "src/app.py::total", {"src/app.py": APP.replace("= 0", f"= get('{token}')")}).detail
    assert "amount = get(" in detail
    assert token not in detail


def test_commits(repo, tmp_path):
    repo.commit()
    first = repo.git("rev-parse", "--short", "HEAD").strip()
    repo.commit()
    repo.git("clone", "-q", "--depth=1", repo.root.as_uri(), str(tmp_path / "shallow"))
    cited = [(f"commit {first}", None), ("commit 0123abc", None)]
    states = [
        [e.state for e in Locator(Project(root)).locate_all(cited)]
        for root in (repo.root, tmp_path / "shallow")
    ]
    assert states == [["intact", "gone"], ["unverifiable", "unverifiable"]]
    assert Pinner(Project(tmp_path / "shallow")).pin(f"commit {first}") == (f"commit {first}", None)


def test_a_later_release_s_pin_is_not_guessed_at(repo):
    assert Locator(Project(repo.root)).locate("src/app.py:L1-L6", {"v": 2}).state == "unverifiable"


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("edited"))
    project = Project(repo.root)
    pins = dict(Pinner(project).pin(f"src/app.py{part}") for part in ("", ":L3-L5", "::total"))
    repo.write("src/app.py", "import a\n" + APP.replace("+=", "-="))
    repo.write("b.py", APP)
    return project, pins


FIELDS = "v of sum crc top n trace mid chunk pre post words in all twins kin blob at pad"
VALUES = (
    st.none()
    | st.integers(-3, 400)
    | st.text("a0~-é", max_size=9)
    | st.lists(st.integers(-9, 99), max_size=3)
)


@given(damage=st.dictionaries(st.sampled_from(FIELDS.split()), VALUES, max_size=3))
def test_a_malformed_pin_neither_crashes_nor_passes_a_change(edited, damage):
    project, pins = edited
    for source, pin in pins.items():
        assert Locator(project).locate(source, pin | damage).state != "intact"


def test_a_glance_agrees_within_the_file(repo):
    project = Project(repo.root)
    pinned = Pinner(project).pin("src/app.py:L1-L6")
    for text in (APP, "\n" + APP, EDITED, REFUND):
        repo.write("src/app.py", text)
        evidence = Locator(project).locate(*pinned)
        assert glance(project, *pinned) == (evidence.state, evidence.now)


def test_a_glance_at_untouched_lines_imports_nothing_heavy(repo):
    source, pin = Pinner(Project(repo.root)).pin("src/app.py:L1-L6")
    code = (
        "import sys; before = set(sys.modules)\n"
        "from efm.core.project import Project; from efm.evidence.glance import glance\n"
        f"print(glance(Project('.'), {source!r}, {pin!r})[0], *set(sys.modules) - before)"
    )
    state, *loaded = subprocess.check_output([sys.executable, "-c", code], cwd=repo.root, text=True).split()
    assert state == "intact"
    assert not {"hashlib", "typing", "dataclasses", "subprocess", "efm.evidence.syntax.tokens"} & set(loaded)
