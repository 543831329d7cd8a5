"""`efm search`."""

from __future__ import annotations

import os

import click

from efm.cli.common import command, memory, print_json, say, say_entry, warn
from efm.core.text import one_line
from efm.search.query import MODES, MOST_HITS, Hit


@command(
    example='efm search "why are refunds rounded once?"\nefm search retry --as-of 2026-03-01',
    context_settings={"ignore_unknown_options": True},  # a query may be a flag, such as --no-color
)
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--mode",
    type=click.Choice(MODES, case_sensitive=False),
    help="The level to start at. Default: the best available.",
)
@click.option("--limit", "--max-results", type=click.IntRange(1, MOST_HITS), help="Most hits. Default: five.")
@click.option("--full", is_flag=True, help="Show each entry whole.")
@click.option("--debug", is_flag=True, help="Show what matched, and each score's parts.")
@click.option(
    "--annotate", is_flag=True, help="Note each hit's risks: age, doubtful evidence, contradictions."
)
@click.option("--archive", is_flag=True, help="Also search deprecated entries.")
@click.option("--as-of", metavar="DATE", help="Answer from what was known then.")
def search(
    query: tuple[str, ...],
    mode: str | None,
    limit: int | None,
    full: bool,
    debug: bool,
    annotate: bool,
    archive: bool,
    as_of: str | None,
    as_json: bool,
) -> None:
    """Find entries by a question, an identifier, a path or an error."""
    # numpy's thread pool is slow to start, and unused here.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _point_out_typos(query)
    opened = memory()
    hits = opened.search(" ".join(query), mode=mode, limit=limit, archive=archive, as_of=as_of)
    notes = opened.annotate(hits) if annotate else {}
    if as_json:
        listed = [hit.to_dict() for hit in hits]
        for hit, shown in zip(hits, listed, strict=True):
            shown |= {"parts": hit.parts, "terms": hit.terms, "similarity": hit.similarity} if debug else {}
            shown |= {"annotations": notes.get(hit.id, [])} if annotate else {}
        print_json({"mode": hits.mode, "reason": hits.reason, "hits": listed})
        return
    for hit in hits:
        say_entry(hit.record.data, full=full)
        if hit.replacement:
            say(f"  Now: {one_line(hit.replacement.title)} ({one_line(hit.replacement.id)})", fg="yellow")
        for note in notes.get(hit.id, []):
            say(f"  Note: {note}", fg="yellow")
        if debug:
            _explain(hit)
        say()
    why = f": {hits.reason}" if hits.reason else ""
    say(f"{'' if hits else 'No match. '}Answered by {hits.mode} search{why}.", dim=True)


def _point_out_typos(query: tuple[str, ...]) -> None:
    for word in query:
        if word.startswith("--"):
            from difflib import get_close_matches

            options = [name for option in search.params for name in option.opts if name != word]
            for meant in get_close_matches(word, options, n=1, cutoff=0.8):
                warn(f"{word} is no option, so it is searched for. Did you mean {meant}?")


def _explain(hit: Hit) -> None:
    matched = [f"words {', '.join(hit.terms)}"] if hit.terms else []
    if hit.similarity is not None:
        matched.append(f"similarity {hit.similarity:.2f}")
    if matched:
        say(f"  Matched: {'; '.join(matched)}")
    say(
        f"  Score: {hit.score:.3f} = "
        + " + ".join(f"{name} {part:.3f}" for name, part in hit.parts.items() if part)
    )
