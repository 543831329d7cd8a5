"""The page, in headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.installed import installation, project  # noqa: F401
from tests.support import APP, entry

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(
    not BROWSER and not os.environ.get("REQUIRE_CLIENT"), reason="needs Chromium on PATH"
)
SCRIPT = "</script><script>document.title='hacked'</script><img src=x onerror=alert(1)>"


@pytest.fixture
def browse():
    """Opens a report offline, and fails the test if the page logs an error or asks for anything."""
    trouble = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER)

        def open_page(path, **options):
            page = browser.new_page(offline=True, **options)
            page.on("pageerror", lambda error: trouble.append(error))
            page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
            page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))
            page.goto(f"file://{path}")
            return page

        yield open_page
        browser.close()
    assert trouble == []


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
    for text in (SCRIPT, "round(amount, 4)", "Contradictions (1)", "Store amounts in cents"):
        expect(page.locator("#findings")).to_contain_text(text)
    assert page.locator("#graph canvas").count() and page.locator("#growth path").count()

    page.keyboard.press("/")
    page.keyboard.type("total alone")
    expect(page.locator("#matched")).to_have_text("1 of 3")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("Situation: sum up a basket").first).to_be_visible()
    expect(page.locator("#list ol > li")).to_have_count(2)
    page.get_by_role("button", name="#money").press("Enter")
    expect(page.locator("#focus")).to_contain_text("#money: 1 of 1")


def test_an_empty_memory_light_and_dark(repo, browse):
    page = browse(repo.memory.report(), color_scheme="dark")
    dark = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.get_by_role("button", name="Light or dark").click()
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != dark
    expect(page.locator("#findings")).to_contain_text("Nothing")


def test_a_large_memory_is_paged_and_fits_a_phone(repo, browse):
    repo.append(
        *(
            entry(f"Fact {n}", id=f"e{n}", rule=f"Mind item{n}", source=["PR #1"], tags=[f"t{n % 50}"])
            for n in range(500)
        )
    )
    page = browse(repo.memory.report(), viewport={"width": 375, "height": 700})
    expect(page.locator("#list details")).to_have_count(30)
    page.locator("#list").get_by_role("button", name="Show more").click()
    expect(page.locator("#list details")).to_have_count(60)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_the_page_replaces_nothing_but_a_page(repo):
    saved = repo.add()
    assert "not an HTML page" in repo.efm("report", "--output", repo.log, status=1).stderr
    assert repo.memory.get(saved)
