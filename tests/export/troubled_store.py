"""A memory of about 70 entries, with each kind of trouble that a team's gathers."""

from efm.core import times
from tests.support import Repo, entry

LONG_TITLES = [
    "金額は必ず最後に一度だけ丸めること。途中で丸めると請求書の合計が合わなくなるので注意すること",
    "数据库迁移必须可以回滚并且在部署之前必须在预发布环境中完整地测试一遍",
    "👩‍👩‍👧‍👦 Family plans share one invoice 🧾🧾🧾🧾🧾🧾🧾🧾🧾🧾🧾🧾🧾🧾🧾🧾🧾🧾🧾🧾",
    "결제 재시도는 멱등 키를 사용한다",
    "AnIdentifierWithNoSpaceInItThatGoesOnForMuchLongerThanAnyLabelIsWide",
]
FEES, PAGES = "lesson-fees-0000fee5", "lesson-pages-00000020"
S1, S2 = ({"classification": "hard", "severity": severity} for severity in ("S1", "S2"))


def troubled_store(root):
    repo = Repo.create(root)
    _write_rates(repo, 0)
    for name in ("fees", "old", "jobs/lock"):
        repo.write(f"src/{name}.py", f"def {name[-3:]}(amount):\n    return lookup({name!r}, amount, 2)\n")
    repo.write("billing/post.py", "POSTED = []\n")
    repo.commit()
    repo.append(*({**each, "source": ["PR #9"], "created_at": times.stamp()} for each in _typed_entries()))
    repo.memory.add_many([*_sound_entries(), *_entries_in_for_trouble()])
    repo.memory.archive("done")
    repo.memory.deprecate("ledger-12", by="ledger-1")
    repo.commit()

    _merge_a_later_edit_that_loses(repo)

    repo.efm("drafts", "add", "-", stdin=entry("A draft that lost its code", source=["src/old.py::old"]))
    _write_rates(repo, 100)
    repo.write("src/fees.py", "def ees(amount):\n    return lookup('fees', amount, 4)\n")
    repo.git("rm", "-q", "src/old.py")
    repo.git("mv", "src/jobs", "src/tasks")
    repo.commit()
    repo.append(
        '{"id": "torn", "title": "Half a li',
        entry(
            "Never print a card number", id="cards", paths=["src/app.py"], guard={"forbid": "print(("}, **S1
        ),
        entry("Typed by hand", id="-typed 'by' hand"),
        entry("Written long ago", id="aged", source=["PR #2"], created_at="2020-01-02T00:00:00Z"),
    )
    repo.efm("drafts", "add", "-", stdin=entry("Store amounts in cents"))
    for session in ("s1", "s2"):
        repo.tool("Write", session, file_path="billing/post.py", content="DELETE FROM ledger\n")
    return repo


def _merge_a_later_edit_that_loses(repo):
    """As git's union merge leaves the log. A hash breaks the tie, so either edit may win a given try."""
    base = repo.log.read_bytes()
    for _ in range(40):
        edits = []
        for rule in ("Round half up", "Round down"):
            repo.log.write_bytes(base)
            repo.memory.update(FEES, {"rule": rule, "implication": f"{rule}, or totals drift"})
            edits.append(repo.log.read_bytes().removeprefix(base))
        repo.log.write_bytes(base + b"".join(edits))
        merged = repo.memory.get(FEES)
        if merged.rule == "Round half up" and merged.implication.startswith(merged.rule):
            return
    raise AssertionError("the later edit always won")


def _write_rates(repo, more):
    for n in range(10):
        repo.write(
            f"src/rate{n}.py", f"def rate{n}(amount):\n    check(amount)\n    return amount * {n + more}\n"
        )


def _typed_entries():
    ledger = {"tags": ["ledger", "money"], **S1}
    yield entry(
        "The ledger is append-only",
        id="ledger-1",
        paths=["billing/**/*.py"],
        triggers=["alembic downgrade"],
        guard={"forbid": "DELETE FROM ledger"},
        **ledger,
    )
    yield entry("Invoices follow the ledger", id="invoices", content=["See [[ledger-1]]"], **ledger)
    yield entry("Rows may be edited", id="ledger-12", **ledger)
    yield entry("Close the books monthly", id="ledger-10", tags=["ledger-close"], **S1)
    yield entry("The migration is over", id="done", tags=["ledger"])


def _sound_entries():
    yield from (entry(title, tags=["多言語", "🧾"]) for title in LONG_TITLES)
    for n in range(38):
        yield entry(
            f"Note {n}", rule=f"Mind item{n}", source=[f"PR #{n + 1}"], tags=["notes", f"area{n % 14}"]
        )


def _entries_in_for_trouble():
    for n in range(10):
        strength = [{}, S2, S1][n % 3]
        source = [f"src/rate{n}.py::rate{n}"]
        yield entry(f"Rate {n} is fixed", rule=f"Mind rate{n}", source=source, tags=["money"], **strength)
    yield entry("Fees are rounded", id=FEES, source=["src/fees.py::ees"], **S1)
    yield entry("All of its evidence went", source=["src/old.py::old"])
    yield entry("Half of its evidence went", source=["src/old.py::old", "src/rate1.py::rate1"])
    yield entry("Retries follow the runbook", links=["no-such-entry", "invoices"])
    yield entry("Jobs take a lock", paths=["src/jobs/**"])
    guarded = {"paths": ["src/jobs/**"], "guard": {"forbid": "sleep"}, **S2}
    yield entry("Workers never wait", source=["src/rate2.py::rate2"], **guarded)
    yield entry("Small pages", id=PAGES, rule="The page size MUST be 20")
    yield entry("Large pages", rule="The page size MUST be 500", links=[PAGES])
    for seconds in (30, 300):
        yield entry(f"Timeout of {seconds}", rule=f"The timeout MUST be {seconds}s")
