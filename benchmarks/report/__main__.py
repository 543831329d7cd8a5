"""The report of a large memory: writing it, and using it in headless Chromium.

python -m benchmarks.report --work DIR --entries 10000
"""

import argparse
import shutil
import statistics
from itertools import pairwise
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks import corpus
from benchmarks.harness import Bench, table

ACTIONS = {
    "Search for words": "enter('query', 'return value', 'input')",
    "Search for a path": f"enter('query', '{corpus.HOT_FILE}', 'input')",
    "Filter": "enter('state', 'doubt', 'change')",
    "Open an entry": "click('#list a')",
    "Open a topic": "click('#graph .node:has(.topic)')",
    "Show 100 more cards": "click('#findings > button')",
}


def use(browser, path):
    """Processor milliseconds of the page's main thread, until the load and then each action is painted."""
    page = browser.new_page(offline=True)
    page.add_init_script(path=Path(__file__).with_name("actions.js"))
    meter = page.context.new_cdp_session(page)
    meter.send("Performance.enable", {"timeDomain": "threadTicks"})
    page.goto(path.as_uri())
    spent = [0]
    for action in ["", *ACTIONS.values()]:
        page.evaluate(f"() => {{ {action}; return painted(); }}")
        metrics = meter.send("Performance.getMetrics")["metrics"]
        spent += [1000 * metric["value"] for metric in metrics if metric["name"] == "TaskDuration"]
    page.close()
    return [after - before for before, after in pairwise(spent)]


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
        ("`efm report`", writing),
        ("The file", f"{path.stat().st_size / 2**20:.1f} MB"),
    ]
    for name, *times in zip(["Load the page", *ACTIONS], *runs, strict=True):
        rows.append((name, f"{statistics.median(times):,.0f} ms"))
    table(["", f"{options.entries:,} entries"], rows)


if __name__ == "__main__":
    main()
