"""Where a cited Markdown section ends, with markdown-it as the judge."""

import json
import random
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from efm.core.project import Project
from efm.evidence.document import Document
from efm.evidence.glance import glance
from efm.evidence.locate import Locator
from efm.evidence.pins import Pinner
from efm.text.markdown import FRONT_MATTER
from efm.text.outline import blank

ROOT = Path(__file__).parents[2]
PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
# A document, and the pins that the released 4.0 made of it.
OLD = json.loads(Path(__file__).with_name("sections-4.0.json").read_text(encoding="utf-8"))
PIECES = [
    *("", "", "", "", "text", "more text", "# One", "## Two ##", "### Three", "#", "#tag", "   ## Indented"),
    *(
        "===",
        "---",
        "--",
        "***",
        "~~~~~~~~",
        "^^^^^^^^",
        "== Not one",
        "\n    # code",
        "\n\t# code",
        "```",
        "~~~",
    ),
    *("````md", "``` `span` ```", "<!--", "-->", "<!-- note -->", "text <!--", "<details>", "</details>"),
    *("<pre>", "</pre>", '<img src="a">', "<b>bold</b> text", "- item", "1. item", "2. item", "- ```"),
    *("  ```", "  # In an item", "- # Item", "> quote", "> # Quoted", "> ```", ">", "\na | b\n--|--"),
    "\n[link]: /there\n",
]


def expected(text):
    """The first and last line of each section. One in a list or a quotation ends none around it."""
    rows, head = text.removesuffix("\n").split("\n"), FRONT_MATTER.match(text)
    tokens = PARSER.parse(blank(head[0]) + text[head.end() :] if head else text)
    starts = [(t.map[0], int(t.tag[1]) + 6 * bool(t.level)) for t in tokens if t.type == "heading_open"]
    for start, level in starts:
        stop = next((at for at, other in starts if at > start and other <= level), len(rows))
        yield start + 1, max(at + 1 for at in range(start, stop) if rows[at].strip())


def bounds(text):
    return [(part.first, part.last) for part in Document("a.md", text).parts]


def test_this_repository_s_documents():
    files = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("tests/data/**/*.md")]
    assert len(files) > 10
    for file in files:
        text = file.read_text(encoding="utf-8")
        assert bounds(text) == list(expected(text)), file


def test_generated_documents():
    choose = random.Random(16)
    for _ in range(3000):
        text = "\n".join(["Start", "", *choose.choices(PIECES, k=12)]) + "\n"
        assert bounds(text) == list(expected(text)), text


def test_a_heading_in_an_mdx_component_is_one():
    assert [part.names for part in Document("a.mdx", "<Tab>\n## Linux\n</Tab>\n").parts] == [("Linux",)]


def test_a_change_below_a_commented_heading_is_seen(repo):
    project = Project(repo.root)
    repo.write("ops.md", OLD["text"])
    source, pin = Pinner(project).pin("ops.md#Deploy")
    repo.write("ops.md", OLD["text"].replace("Never", "Always"))
    assert glance(project, source, pin)[0] == Locator(project).locate(source, pin).state == "changed"


@pytest.mark.parametrize("committed", [False, True])
def test_pins_of_4_0_raise_no_false_alarm(repo, committed):
    project = Project(repo.root)
    repo.write("ops.md", OLD["text"])
    if committed:
        repo.commit()
    repo.write("ops.md", f"Preface.\n\n{OLD['text']}\n# Appendix\n")
    for source, pin in OLD["pins"].items():
        states = {glance(project, source, pin)[0], Locator(project).locate(source, pin).state}
        assert states == {"moved" if ":L" in source else "intact"}, source


def test_git_supplies_what_a_pin_of_4_0_left_out(repo):
    repo.write("ops.md", OLD["text"])
    repo.commit()
    repo.write("ops.md", OLD["text"].replace("Never", "Always"))
    evidence = Locator(Project(repo.root)).locate("ops.md#Deploy", OLD["pins"]["ops.md#Deploy"])
    assert (evidence.state, "Always deploy" in evidence.detail) == ("changed", True)
