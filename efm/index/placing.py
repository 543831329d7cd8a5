"""The rows that say where an entry applies, how wide those places are, and where it must not come."""

from __future__ import annotations

from itertools import groupby

from efm.core import globs
from efm.core.instructions import governed_folder
from efm.core.places import implied_places, places
from efm.core.record import Record
from efm.index.breadth import Repository
from efm.index.reader import BROAD, NARROW, ONE_FILE, Index


def placed(record: Record, repository: Repository) -> tuple[list[str], list[tuple[str, str, int]]]:
    """The patterns that confine an entry, if any; and each of its places, with the reason and the reach.

    It is confined to its `paths`, or else to the folders whose own rule files it comes from. Two reasons come
    on top of those of `places`: "folder" for paths that only repeat where the entry's rule file lies, and
    "within" for what an entry with `paths` cites or names inside them.
    """
    cited = record.cited_files()
    found, governed = implied_places(record, cited), _governed(cited)
    within = list(places(record)) if record.paths else governed
    if within:
        found = {path: why for path, why in found.items() if any(globs.matches(p, path) for p in within)}
    if record.paths:
        reason = "folder" if within == governed else "stated"
        found = dict.fromkeys(found, "within") | dict.fromkeys(within, reason)
    wide = [
        (pattern, reason)
        for pattern, reason in found.items()
        if not repository.is_one_file(pattern, stated=reason == "stated")
    ]
    reaches = _reaches(wide, repository) if wide else {}
    return within, [(pattern, reason, reaches.get(pattern, ONE_FILE)) for pattern, reason in found.items()]


def outdated(index: Index, repository: Repository) -> list[tuple[int, int, str]]:
    """The places whose reach has changed with the repository: the new reach, entry number and pattern."""
    sql = f"SELECT n, pattern, reason, reach FROM places WHERE reach != {ONE_FILE} ORDER BY n"
    changed = []
    for n, group in groupby(index.db.execute(sql).fetchall(), key=lambda row: row[0]):
        known = {(pattern, reason): reach for _, pattern, reason, reach in group}
        now = _reaches(list(known), repository)
        changed += [
            (now[pattern], n, pattern) for (pattern, _), reach in known.items() if now[pattern] != reach
        ]
    return changed


def _reaches(wide: list[tuple[str, str]], repository: Repository) -> dict[str, int]:
    """An entry's `paths` are judged together, since five folders may be the whole repository."""
    stated = tuple(sorted(pattern for pattern, reason in wide if reason in ("stated", "folder")))
    return {
        pattern: BROAD if repository.is_broad(stated if pattern in stated else (pattern,)) else NARROW
        for pattern, _ in wide
    }


def _governed(cited: list[str]) -> list[str]:
    folders = [governed_folder(path) for path in cited]
    return [f"{folder}**" for folder in dict.fromkeys(folders)] if all(folders) else []
