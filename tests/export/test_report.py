"""The page, in headless Chromium."""

import os
import re
import shlex
import shutil
from itertools import combinations

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect, sync_playwright

from efm.cli.main import efm
from tests.conftest import isolate
from tests.export.troubled_store import FEES, LONG_TITLES, troubled_store
from tests.installed import installation, project  # noqa: F401
from tests.support import APP, Repo, entry

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(
    not BROWSER and not os.environ.get("REQUIRE_CLIENT"), reason="needs Chromium on PATH"
)
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}
SCRIPT = "</script><script>document.title='hacked'</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=BROWSER)
        yield launched
        launched.close()


@pytest.fixture(scope="module")
def tab(browser):
    """Opening a tab is the slow part of a test, so those that need no settings of their own share one."""
    return browser.new_page(offline=True)


@pytest.fixture
def browse(browser, tab):
    """Opens a report offline, and fails the test if the page logs an error or asks for anything."""
    trouble, opened = [], []

    def open_page(path, **options):
        page = browser.new_page(offline=True, **options) if options or opened else tab
        opened.append(page)
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))
        page.goto(f"file://{path}")
        return page

    yield open_page
    for page in opened:
        if page is not tab:
            page.close()
    assert trouble == []


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """With its report written. Tests that change it take a copy."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        isolate(monkeypatch, tmp_path_factory.mktemp("efm-home"))
        repo = troubled_store(tmp_path_factory.mktemp("report") / "shop")
        repo.report = repo.memory.report()
    return repo


@pytest.fixture
def page(store, browse):
    return browse(store.report)


def card(page, title):
    return page.locator("#findings .card").filter(has=page.locator("h3", has_text=title))


def commands(place):
    return place.locator("code.command:visible").all_text_contents()


def run_on_copy(repo, folder, line, monkeypatch):
    """Runs a printed command line, which must succeed, in a copy of the project. Returns the copy."""
    copy = Repo(shutil.copytree(repo.root, folder))
    monkeypatch.chdir(copy.root)
    for command in line.split(" && "):
        program, *words = shlex.split(command)
        done = CliRunner().invoke(efm, words)
        assert (program, done.exit_code) == ("efm", 0), f"{command}: {done.output} {done.exception!r}"
    return copy


def overlapping_labels(page):
    boxes = page.locator("#graph .label").evaluate_all(
        "all => all.map(e => e.getBoundingClientRect().toJSON())"
    )
    assert len(boxes) > 2
    assert all(0 <= box["left"] < box["right"] <= page.viewport_size["width"] for box in boxes)
    return [
        (a, b)
        for a, b in combinations(boxes, 2)
        if a["left"] < b["right"]
        and b["left"] < a["right"]
        and a["top"] < b["bottom"]
        and b["top"] < a["bottom"]
    ]


def test_a_link_opens_its_entry_though_another_mentions_it_and_ids_share_a_prefix(page):
    page.locator("#list a", has_text="Invoices follow the ledger").click()
    page.locator("#entry").get_by_role("link", name="The ledger is append-only").click()
    expect(page.locator("#entry h2")).to_have_text("The ledger is append-only")
    expect(page.locator("#entry p", has_text="Id: ")).to_have_text("Id: ledger-1")


def test_each_kind_of_damage_is_named(page):
    for title, words in {
        "The memory's files": r"damaged line.*events.jsonl:\d+ is skipped",
        "Never print a card number": "its guard is not enforced",
        "Retries follow the runbook": "broken link.*no-such-entry",
        "Typed by hand": "evidence unpinned",
        "Written long ago": r"long unverified.*not verified for [\d,]+ days",
        "Jobs take a lock": "have moved",
    }.items():
        expect(card(page, title).filter(has_text=re.compile(words))).to_have_count(1)
    expect(page.locator("#attention")).not_to_contain_text("Nothing.")


def test_a_misspelled_setting_and_lost_drafts_are_named(repo, browse, tmp_path, monkeypatch):
    repo.efm("drafts", "add", "-", stdin=entry("Left too long"))
    [draft] = (repo.root / ".memory" / "drafts").glob("*.json")
    draft.write_text(re.sub(r'(capture_timestamp": ")\d{4}', r"\g<1>2020", draft.read_text()))
    repo.write(".memory/drafts/torn.json", "{torn")
    repo.write(".memory/config.json", '{"serch": {}}')
    page = browse(repo.memory.report())
    for words in ("unknown key 'serch'", "1 draft expired", "torn.json"):
        expect(page.locator("#findings")).to_contain_text(words)
    assert "`efm" not in page.locator("#findings").inner_text()
    for number, line in enumerate(commands(page)):
        run_on_copy(repo, tmp_path / str(number), line, monkeypatch)


def test_a_log_that_is_not_checked_out_is_not_called_empty(repo, browse):
    repo.add()
    repo.commit()
    repo.git("sparse-checkout", "set", "--no-cone", "/src", "/.memory/.gitignore")
    page = browse(repo.memory.report())
    expect(page.locator("#findings")).to_contain_text("not checked out")
    expect(page.locator("#begin")).to_be_hidden()
    repo.git(*shlex.split(re.search("`git (.*?)`", page.locator("#findings").inner_text())[1]))
    expect(browse(repo.memory.report()).locator("#list a")).to_have_count(1)


def test_back_reload_and_a_copied_address_show_the_same_view(store, page, browse):
    def view(of):
        fields = [of.locator(name).input_value() for name in ("#query", "#state")]
        return [*fields, *(of.locator(name).text_content() for name in ("#list", "#entry", "#connections"))]

    page.locator("#query").fill("follow & more")
    page.locator("#query").fill("invoices follow")
    page.locator("#state").select_option("hard")
    searched = view(page)
    page.locator("#list a").click()
    first = view(page)
    page.locator("#entry").get_by_role("link", name="The ledger is append-only").click()
    second = view(page)
    assert second[:3] == searched[:3] and len({searched[3], first[3], second[3]}) == 3

    sent = browse(page.url.removeprefix("file://"))
    assert view(sent) == second
    expect(sent.locator("#entry h2")).to_be_in_viewport()
    page.reload()
    assert view(page) == second
    for earlier in (first, searched):
        page.go_back()
        assert view(page) == earlier


def test_an_address_that_names_nothing_says_so(store, browse):
    page = browse(f"{store.report}#entry=purged&show=constructor&page=x&listed=-1&topic=%")
    expect(page.locator("#entry")).to_contain_text("This report has no entry purged")
    expect(page.locator("#list a")).to_have_count(30)


def test_every_printed_command_succeeds(store, page, tmp_path, monkeypatch):
    printed = list(dict.fromkeys(commands(page)))
    assert len(printed) > 40
    assert page.locator("body").inner_text().count("efm ") == "\n".join(commands(page)).count("efm ")
    for number, line in enumerate(printed):
        run_on_copy(store, tmp_path / str(number), line, monkeypatch)


@pytest.mark.parametrize(
    ("title", "purpose", "outcome"),
    [
        ("Fees are rounded", "If what it says now", "ok"),
        ("Fees are rounded", "To retire it", "retired"),
        ("Half of its evidence went", "the evidence that is left", "ok"),
        ("All of its evidence went", "To retire it", "retired"),
        ("Never print a card number", "without a guard", "warn"),
        ("Retries follow the runbook", "To drop the broken links", "ok"),
        ("Jobs take a lock", "To follow the files", "ok"),
    ],
)
def test_a_printed_command_does_what_it_says(store, page, tmp_path, monkeypatch, title, purpose, outcome):
    [line] = commands(card(page, title).locator("p", has_text=purpose))
    memory = run_on_copy(store, tmp_path / "copy", line, monkeypatch).memory
    statuses = {verdict.title: verdict.status for verdict in memory.verify().entries}
    assert statuses.get(title, "retired") == outcome


def test_a_printed_command_takes_the_other_side_of_a_conflict(store, page, tmp_path, monkeypatch):
    [line] = commands(card(page, "Fees are rounded").locator("p", has_text="To take"))
    memory = run_on_copy(store, tmp_path / "copy", line, monkeypatch).memory
    assert (store.memory.get(FEES).rule, memory.get(FEES).rule) == ("Round half up", "Round down")
    assert memory.get(FEES).implication == "Round down, or totals drift"
    assert memory.status()["conflicts"] == []


def test_moved_paths_can_be_followed_while_evidence_is_in_doubt(store, page, tmp_path, monkeypatch):
    [line] = commands(card(page, "Workers never wait").locator("p", has_text="To follow"))
    memory = run_on_copy(store, tmp_path / "copy", line, monkeypatch).memory
    assert [each.paths for each in memory.entries() if each.title == "Workers never wait"] == [
        ["src/tasks/**"]
    ]


def test_a_click_selects_a_whole_command(page):
    command = card(page, "Half of its evidence went").locator("code.command").first
    command.click()
    assert page.evaluate("getSelection().toString()").strip() == command.text_content()


def test_approval_is_offered_only_where_it_would_be_accepted(page):
    expect(card(page, "Store amounts in cents")).to_contain_text("efm drafts approve")
    expect(card(page, "lost its code")).to_contain_text("what src/old.py::old held is gone")
    expect(card(page, "lost its code")).not_to_contain_text("approve")


def test_a_contradiction_that_a_person_linked_needs_no_attention(store, page):
    assert len(store.json("reason", status=None)["contradictions"]) == 2
    expect(page.locator("#findings .badge", has_text="contradiction")).to_have_count(1)


def test_evidence_in_doubt_has_a_badge_its_difference_and_a_filter(page):
    page.locator("#state").select_option(label="Evidence changed or gone")
    expect(page.locator("#list a")).to_have_count(14)
    expect(page.locator("#list a", has_text="All of its evidence went")).to_contain_text("evidence gone")
    page.locator("#list a", has_text="Rate 3 is fixed").click()
    expect(page.locator("#entry .badge", has_text="evidence changed").first).to_be_visible()
    expect(page.locator("#entry pre .bad")).to_contain_text("amount * 3")
    expect(page.locator("#entry pre .good")).to_contain_text("amount * 103")


def test_all_cards_are_shown_the_most_severe_first(page):
    headings = page.locator("#findings h3:visible").all_text_contents()
    expect(page.locator("#attention h2")).to_have_text(f"Needs attention ({len(headings)})")
    assert len(headings) >= 20 and "The memory's files" in headings[0]

    def rank(heading):
        level, _, about = heading.partition(": ")
        strength = re.match(r"The memory|hard S\d|", about)[0] or "soft"
        return ["Mend", "Check", "Draft"].index(level), strength

    assert headings == sorted(headings, key=rank) and len(set(map(rank, headings))) >= 6


def test_history_ends_on_the_value_that_won_in_words(store, browse):
    page = browse(f"{store.report}#entry={FEES}")
    steps = page.locator("#entry ol > li")
    expect(steps.nth(-2)).to_contain_text("to “Round down”")
    expect(steps.last).to_contain_text("“Round down” gave way to “Round half up”")
    page.goto(f"file://{store.report}#entry=done")
    expect(steps.last.locator("p")).to_have_text("Archived")
    assert "_meta" not in page.content()


@pytest.mark.parametrize(
    ("typed", "titles"),
    [
        ("#ledger", ["Invoices follow the ledger", "The ledger is append-only"]),
        ("#Ledger invoices", ["Invoices follow the ledger"]),
        ("billing/**", ["The ledger is append-only"]),
        ("billing/deep/post.py", ["The ledger is append-only"]),
        ("billing/deep/post.txt", []),
        ("src/fees.py", ["Fees are rounded"]),
        ("./src/fees.py", ["Fees are rounded"]),
        ("alembic", ["The ledger is append-only"]),
        ("uv run alembic downgrade -1", ["The ledger is append-only"]),
    ],
)
def test_search_finds_a_tag_a_path_or_a_trigger(page, typed, titles):
    page.locator("#query").fill(typed)
    expect(page.locator("#list a")).to_have_text([re.compile(title) for title in titles])


def test_entries_means_the_live_ones_everywhere(store, page):
    counts = store.memory.status()["entries"]
    live = counts["live"]
    assert live > 65
    expect(page.locator("#tiles > div").first).to_have_text(
        f"Live entries{live}+ {counts['archived']} archived, {counts['deprecated']} deprecated"
    )
    expect(page.locator("#matched")).to_have_text(f"{live} of {live} live entries")
    expect(page.locator("#growth svg")).to_have_attribute("aria-label", re.compile(f"to {live} now"))
    page.goto(f"file://{store.report}#topic=%23ledger")  # an archived and a deprecated entry have it too
    expect(page.locator("#graph > a")).to_have_text("#ledger2 live entries")


def test_the_graph_leads_to_every_live_entry(store, page):
    """Follows each link of the graph and of its pager, from each view that they lead to."""
    reached = page.evaluate("""() => {
        const seen = new Set(["#"]), titles = new Set();
        for (const address of seen) {
            history.replaceState(null, "", address);
            dispatchEvent(new PopStateEvent("popstate"));
            titles.add(document.querySelector("#entry h2")?.textContent);
            if (document.querySelectorAll("#graph a").length < 2) throw new Error("dead end: " + address);
            document.querySelectorAll("#connections a").forEach((link) => seen.add(link.hash || "#"));
        }
        return [...titles];
    }""")
    assert {each.title for each in store.memory.entries() if each.id != "done"} <= set(reached)
    page.goto(f"file://{store.report}#topic=%23notes")
    page.locator("#query").fill("kept")
    page.locator("#focus").get_by_role("link", name="Next").click()
    expect(page.locator("#query")).to_have_value("kept")
    expect(page.locator("#focus")).to_contain_text("Page 2 of")
    page.locator("#graph > a").click()
    expect(page.locator("#query")).to_have_value("#notes")


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["desktop", "phone"])
def test_the_graph_has_whole_labels_apart_and_a_legend(store, browse, screen):
    page = browse(store.report, **screen)
    assert overlapping_labels(page) == []
    page.locator("#graph a", has_text="#多言語").click()
    assert overlapping_labels(page) == []
    for title in LONG_TITLES:
        expect(page.locator("#graph").get_by_text(title, exact=True)).to_be_visible()
    assert page.locator("#graph path").count() >= len(LONG_TITLES)
    expect(page.locator("#legend")).to_contain_text(re.compile("Topic.*Hard rule.*Advice", re.DOTALL))


def test_a_finger_on_the_graph_scrolls_the_page(store, browse):
    page = browse(store.report, **PHONE)
    page.get_by_role("button", name="Graph").click()
    box, before = page.locator("#graph").bounding_box(), page.evaluate("scrollY")
    touch = page.context.new_cdp_session(page)
    for kind, moved in [("touchStart", 0), *(("touchMove", 20 * n) for n in range(1, 10))]:
        point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + 40 + moved}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert page.evaluate("scrollY") < before - 100
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


@pytest.mark.parametrize("system", ["light", "dark"])
def test_the_chosen_theme_outlasts_a_reload(store, browse, system):
    page = browse(store.report, color_scheme=system)
    colour = "getComputedStyle(document.body).backgroundColor"
    first = page.evaluate(colour)
    page.get_by_role("button", name="Light or dark").click()
    chosen = page.evaluate(colour)
    page.reload()
    assert page.evaluate(colour) == chosen != first


def test_an_empty_memory_says_how_to_begin(repo, browse, tmp_path, monkeypatch):
    page = browse(repo.memory.report())
    expect(page.locator("#begin")).to_be_visible()
    expect(page.locator("#attention")).to_contain_text("Nothing.")
    expect(page.locator("#graph")).to_be_hidden()
    assert "efm scan" in commands(page)
    for number, line in enumerate(commands(page)):
        run_on_copy(repo, tmp_path / str(number), line, monkeypatch)


def test_an_entry_shows_its_use(store, page):
    [use] = [row for row in store.json("stats")["entries"] if row["last"]]
    page.locator("#state").select_option(label="Never used")
    expect(page.locator("#list")).not_to_contain_text(use["title"])
    page.locator("#state").select_option(label="Live")
    page.locator("#list a", has_text=f"denied {use['denied']}\N{MULTIPLICATION SIGN}").click()
    expect(page.locator("#entry h2")).to_have_text(use["title"])
    expect(page.locator("#entry")).to_contain_text(f"last on {use['last'][:10]}")


@pytest.mark.fault("Report")
def test_the_page_from_the_installed_wheel(project, browse):  # noqa: F811
    saved = project.add(SCRIPT, tags=[SCRIPT, "money"], situations=["sum up a basket", SCRIPT])
    project.efm("update", saved, "--rule", "Round the total alone")
    project.efm("drafts", "add", "-", stdin=entry("Store amounts in cents"))
    project.efm("add", "-", "--scope", "local", stdin=entry("My private trick"))
    for seconds in (30, 300):
        project.add(
            f"Timeout of {seconds}", rule=f"The timeout MUST be {seconds}s", source=["src/app.py::refund"]
        )
    project.write("src/app.py", APP.replace("round(amount, 2)", "round(amount, 4)"))
    page = browse(project.json("report")["path"])

    assert page.title().startswith("Memory of")
    assert "private trick" not in page.content()
    for text in (SCRIPT, "round(amount, 4)", "contradiction", "Store amounts in cents"):
        expect(page.locator("#findings")).to_contain_text(text)
    assert page.locator("#graph a").count() and page.locator("#growth path").count()

    page.keyboard.press("/")
    page.keyboard.type("total alone")
    expect(page.locator("#matched")).to_have_text("1 of 3 live entries")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("Situation: sum up a basket").first).to_be_visible()
    expect(page.locator("#entry ol > li")).to_have_count(2)
    page.locator("#graph").get_by_role("link", name=f"#{SCRIPT.lower()}").press("Enter")
    expect(page.locator("#graph")).to_contain_text(SCRIPT)
    assert page.locator("img").count() == 0


def test_a_large_memory_is_paged_and_fits_a_phone(repo, browse):
    repo.append(
        *(
            entry(f"Fact {n}", id=f"e{n}", rule=f"Mind item{n}", source=["PR #1"], tags=[f"t{n % 50}"])
            for n in range(500)
        )
    )
    page = browse(repo.memory.report(), viewport={"width": 375, "height": 700})
    expect(page.locator("#list a")).to_have_count(30)
    page.locator("#list").get_by_role("button", name="Show more").click()
    expect(page.locator("#list a")).to_have_count(60)
    page.reload()
    expect(page.locator("#list a")).to_have_count(60)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_the_page_replaces_nothing_but_a_page(repo):
    saved = repo.add()
    assert "not an HTML page" in repo.efm("report", "--output", repo.log, status=1).stderr
    assert repo.memory.get(saved)
