"""The report of a large memory: writing it, and using it in headless Chromium.

python -m benchmarks.report --work DIR --entries 10000
"""

import argparse
import shutil
import statistics

from playwright.sync_api import sync_playwright

from benchmarks import corpus
from benchmarks.harness import Bench, table

# Runs an action in the page, and gives the milliseconds until its result has been painted.
_TIMED = """async () => {
    const click = (selector) => document.querySelector(selector).click();
    const enter = (id, value, event) => {
        document.getElementById(id).value = value;
        document.getElementById(id).dispatchEvent(new Event(event));
    };
    const start = %s;
    %s;
    await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
    return performance.now() - start;
}"""
ACTIONS = {
    "Search for words": "enter('query', 'return value', 'input')",
    "Search for a path": f"enter('query', '{corpus.HOT_FILE}', 'input')",
    "Filter": "enter('state', 'doubt', 'change')",
    "Open an entry": "click('#list a')",
    "Open a topic": "click('#graph .node:has(.topic)')",
    "Show 100 more cards": "click('#findings > button')",
}


def use(browser, path):
    page = browser.new_page(offline=True)
    page.goto(path.as_uri())
    times = [page.evaluate(_TIMED % ("0", ""))]
    times += [page.evaluate(_TIMED % ("performance.now()", action)) for action in ACTIONS.values()]
    page.close()
    return times


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", required=True, help="a scratch folder, kept between runs")
    parser.add_argument("--entries", type=int, default=10_000)
    options = parser.parse_args(argv)
    bench = Bench(options.work)
    root = bench.project(options.entries, name="report")
    edited = root / corpus.HOT_FILE  # so that hundreds of cards have a diff
    edited.write_text(edited.read_text(encoding="utf-8").replace("self", "this"), encoding="utf-8")
    path = bench.work / "report.html"
    writing = bench.command(root, "report", "--output", path, runs=3)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        runs = [use(browser, path) for _ in range(5)]
    rows = [
        ("`efm report`", f"{writing}, {writing.seconds:.0f} s"),
        ("The file", f"{path.stat().st_size / 2**20:.1f} MB"),
    ]
    for name, *times in zip(["Load the page", *ACTIONS], *runs, strict=True):
        rows.append((name, f"{statistics.median(times):,.0f} ms"))
    table(["", f"{options.entries:,} entries"], rows)


if __name__ == "__main__":
    main()
