"""`efm graph`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from efm.cli.common import command, complete_id, memory, print_json, say
from efm.core.text import count, one_line

if TYPE_CHECKING:
    from efm.core.record import Json

_GROUPS = {
    "matches": "Matches",
    "links": "Links",
    "backlinks": "Backlinks",
    "related": "Sharing a file or a tag",
    "second_degree": "Two steps away",
}


@command(example="efm graph billing\nefm graph lesson-billing-aa9057e3")
@click.argument("term", nargs=-1, required=True, shell_complete=complete_id)
def graph(term: tuple[str, ...], as_json: bool) -> None:
    """Follow an entry, a topic or a file to what it connects to."""
    found = memory().graph(" ".join(term))
    if as_json:
        print_json(found)
        return
    if topic := found["topic"]:
        _say_topic(topic)
    for group, heading in _GROUPS.items():
        if found[group] and not (topic and group == "matches"):
            say(heading, bold=True)
            for item in found[group]:
                _say_item(item)
    if not found["matches"]:
        say("Nothing matches. Try an id, a title, a tag or a cited file.")


def _say_topic(topic: Json) -> None:
    say(one_line(f"Topic {topic['name']}: {count(topic['entries'], 'entry')}"), bold=True)
    for fact in topic["key_facts"]:
        _say_item(fact)
    if topic["connected"]:
        say("  " + one_line("Connected topics: " + ", ".join(other["name"] for other in topic["connected"])))
    for note in topic["open_notes"]:
        say(f"  Open in a plan: {one_line(note)}")


def _say_item(item: Json) -> None:
    notes = [item["id"], *["deprecated"] * item["deprecated"], *{item["scope"]} - {"project"}]
    say("  " + one_line(f"{item['title']} ({', '.join(notes)})"))
    if "path" in item:
        steps = ", which ".join(
            f"{via} {to}" for via, to in zip(item["via"], [*item["path"][1:-1], "it"], strict=True)
        )
        say("    " + one_line(f"{item['path'][0]} {steps}"), dim=True)
