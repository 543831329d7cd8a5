"""Keeping `.claude/rules/ef-memory/` level with the hard entries.

Each entry has a file of its own, because the client loads a rule file once in a context: a rule added to a
file that had already loaded would never be seen.
"""

from __future__ import annotations

import os

from efm.core import cache, files, quick
from efm.core.errors import StorageError
from efm.core.project import RULES, Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from efm.core.record import Json
    from efm.index.reader import Index
    from efm.store import Store


def manifest(project: Project) -> Json:
    """`rules` has, by id, each rule's `file`, `paths` (none: always), and its entry's `stamp`, `digest`."""
    empty: Json = {"key": None, "inputs": None, "rules": {}}
    return cache.load(project.cache("rules.json"), lambda saved: {k: saved[k] for k in empty}) or empty


def is_level(store: Store, index: Index, known: Json) -> bool:
    return bool(known["key"] == _key(store, index))


def refresh(store: Store, *, thorough: bool = False, dry_run: bool = False, timeout: float = 120) -> Json:
    """Returns the names `written`, `removed` and `unchanged`, and the number `left_to_hooks`.

    Unless `thorough`, nothing is rendered while the hard entries, the settings and the folder stay the same.
    """
    from efm.core.lock import FileLock

    project = store.project
    project.make_cache()
    with store.reading():  # may wait for the log's lock, which must not happen under ours
        pass
    with FileLock(project.cache("rules.lock"), timeout), store.fresh_index() or store.reading() as index:
        known = manifest(project)
        candidates = _candidates(store, index)
        rules = known["rules"]
        changes: Json = {"written": [], "removed": []}
        if thorough or known["inputs"] != _inputs(store, index, candidates):
            rules, texts = _plan(store, index, candidates)
            changes = _write(project, texts, dry_run)
        state = {"key": _key(store, index), "inputs": _inputs(store, index, candidates), "rules": rules}
        if not dry_run and state != known:
            files.write_atomic(project.cache("rules.json"), quick.dumps(state))
        unchanged = sorted({rule["file"] for rule in rules.values()} - set(changes["written"]))
        return {**changes, "unchanged": unchanged, "left_to_hooks": index.meta["totals"]["hard"] - len(rules)}


def clean(project: Project, *, dry_run: bool = False) -> Json:
    """Remove every rule file. They return with the next hook or save, unless `rules.enabled` is off."""
    changes = _write(project, {}, dry_run)
    if not dry_run:
        files.remove(project.cache("rules.json"))
    return changes


def withdraw(project: Project, known: Json, ids: Iterable[str]) -> None:
    """Remove the files of entries that have changed in the log, while the index is too far behind to ask."""
    for name in ids:
        files.remove(os.path.join(_folder(project), os.path.basename(known["rules"].pop(name)["file"])))
    files.write_atomic(project.cache("rules.json"), quick.dumps({**known, "key": None, "inputs": None}))


def is_from_3_2(name: str, text: str) -> bool:
    comments = (row for row in text[:1000].split("\n")[:3] if row.startswith("<!--"))
    return name == "_index.md" or any("EF Memory Auto-Inject" in row for row in comments)


def _candidates(store: Store, index: Index) -> list[tuple[str, str, str]]:
    """Most severe first, then newest. A bounded number, so that a save costs the same in any store."""
    settings = store.config.rules
    return index.hard(2 * settings.max_files if settings.enabled else 0)


def _circumstances(store: Store, index: Index) -> str:
    signatures = (files.signature(path) for path in (store.project.config, store.project.rules))
    return " ".join([index.meta["born"], str(index.meta.get("findings")), *signatures])


def _key(store: Store, index: Index) -> str:
    return f"{_circumstances(store, index)} {index.meta['signature']}"


def _inputs(store: Store, index: Index, candidates: list[tuple[str, str, str]]) -> str:
    import zlib

    return f"{_circumstances(store, index)} {zlib.crc32(''.join(row[2] for row in candidates).encode())}"


def _plan(store: Store, index: Index, candidates: list[tuple[str, str, str]]) -> tuple[Json, dict[str, str]]:
    from efm.delivery import rule_text

    budget = rule_text.Budget(store.config.rules)
    rules: Json = {}
    texts: dict[str, str] = {}
    for name, stamp, digest in candidates:
        if len(rules) == store.config.rules.max_files:
            break
        (record,) = index.many([name])
        patterns = rule_text.scope(store.project, index, record)
        text = rule_text.render(store.project, index, record, patterns)
        if budget.admit(patterns, len(text)):
            rules[name] = {
                "file": rule_text.file_name(record),
                "paths": patterns,
                "stamp": stamp,
                "digest": digest,
            }
            texts[rules[name]["file"]] = text
    return rules, texts


def _write(project: Project, texts: dict[str, str], dry_run: bool) -> Json:
    folder = _folder(project)
    present = (
        {name for name in os.listdir(folder) if name.endswith(".md")} if os.path.isdir(folder) else set()
    )
    written = [
        name
        for name, text in texts.items()
        if name not in present or files.read_text(os.path.join(folder, name), lossless=True) != text
    ]
    removed = sorted(name for name in present - texts.keys() if _is_generated(folder, name))
    if not dry_run:
        for name in removed:
            files.remove(os.path.join(folder, name))
        for name in written:
            files.write_atomic(os.path.join(files.private_folder(folder), name), texts[name])
    return {"written": sorted(written), "removed": removed}


def _is_generated(folder: str, name: str) -> bool:
    """By this release or by EFM 3.2. Git ignores the folder, so a person's own file could not be got back."""
    if name.startswith(("s1-", "s2-", "s3-", "s4-")):
        return True
    path = os.path.join(folder, name)
    return is_from_3_2(name, files.read_text(path, lossless=True) if os.path.isfile(path) else "")


def _folder(project: Project) -> str:
    """Files here are deleted, so it must not be a link to somewhere else."""
    if os.path.islink(project.rules) or project.relative(RULES) is None:
        raise StorageError(
            f"{RULES} leads through a symbolic link. Remove it, or set rules.enabled to false."
        )
    return project.rules
