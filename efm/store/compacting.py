"""Compacting a store: when that is allowed, when it is due, and keeping the index in step."""

from __future__ import annotations

import os
import sqlite3
from contextlib import suppress

from efm.core.errors import EfmError, StorageError
from efm.core.git import git
from efm.log.compaction import Compacted, Compaction, quarter
from efm.log.files import append_durably, signature_of
from efm.log.history import left_in_archive
from efm.log.reader import Snapshot, no_garbage_collection
from efm.store.indexing import following, locked
from efm.store.store import Store

_UNDER_WAY = {
    "MERGE_HEAD": "merge",
    "SQUASH_MSG": "squash merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick or revert",  # of several commits, between two of them
    "BISECT_LOG": "bisect",
}
_REFS = ("CHERRY_PICK_HEAD", "REVERT_HEAD")  # these need not be files: a reftable repository has none


def compact(store: Store, *, dry_run: bool = False) -> Compacted:
    if not dry_run and (reason := obstacle(store)):
        raise EfmError(reason)
    log = store.log
    with locked(store):
        signature = log.signature()
        level = False
        if index := store.fresh_index():
            with index:
                level = not index.meta["problem_count"]
        others = signature_of(store.logs[1:])
        with no_garbage_collection(), Snapshot(log.parts()) as snapshot:
            compaction = Compaction(log, snapshot, sort=store.config.compaction.sort_output)
            if dry_run:
                return compaction.result
            compaction.run(signature)
        result = compaction.result
        if level and result.changed and compaction.same_ids and others == signature_of(store.logs[1:]):
            # No entry's state has changed, so hooks need not go silent while every one is folded again.
            with suppress(sqlite3.Error), following(store.project) as writer:
                writer.set_lines(compaction.rewritten)
                writer.meta["signature"] = signature_of(store.logs)
    return result


def compact_if_due(store: Store) -> Compacted | None:
    settings = store.config.compaction
    if not settings.auto_compact or store.log.team:
        return None
    totals = store.read(lambda index: index.meta["totals"])
    due = totals["kept"] < totals["lines"] >= totals["kept"] * settings.auto_suggest_threshold
    return compact(store) if due and not obstacle(store) else None


def keep_old_deprecations(store: Store) -> int:
    """Append a tombstone for each entry that only EFM 3.2's archive records as deprecated.

    Without one, a merge with an older branch would bring the entry back. Returns how many there were.
    """
    log = store.log
    log.require_checked_out()
    with locked(store):
        with Snapshot(log.parts()) as snapshot:
            found = left_in_archive(log, None, snapshot.places)
        plans = [state.compacted() for state in found.values()]
        for version in (version for _, adopted in plans for version in adopted):
            append_durably(log.own(log.shard(quarter(version.time))), version.raw + b"\n")
        if plans:
            log.append([line for kept, _ in plans for line in kept])
    return len(found)


def obstacle(store: Store) -> str | None:
    """Why the log must not be rewritten now, if it must not."""
    git_dir = store.project.git_dir()
    if git_dir is None:
        return None
    for marker, operation in _UNDER_WAY.items():
        if os.path.exists(os.path.join(git_dir, marker)) or (
            marker in _REFS and git(store.project.root, "rev-parse", "--verify", "--quiet", marker)
        ):
            return f"A git {operation} is under way. Finish or abort it, then compact."
    if git(store.project.root, "ls-files", "--unmerged", ":/"):  # as after `git stash pop`
        return "Git has unresolved conflicts. Resolve them, then compact."
    try:
        store.log.require_checked_out()
    except StorageError as error:
        return str(error)
    if store.log.team:
        branch = (git(store.project.root, "branch", "--show-current") or "").strip()
        if branch != (default := _default_branch(store) or branch):
            return (
                f"In team mode only the default branch is compacted, or pull requests would conflict. "
                f"Switch to {default}, or name yours with `efm config team.default_branch NAME`."
            )
    return None


def _default_branch(store: Store) -> str | None:
    root = store.project.root
    if named := store.config.team.default_branch:
        return named
    if remote := git(root, "symbolic-ref", "--short", "refs/remotes/origin/HEAD"):
        return remote.strip().removeprefix("origin/")
    branches = (
        git(root, "for-each-ref", "--format=%(refname:short)", "refs/heads", "refs/remotes") or ""
    ).split()
    names = {name.removeprefix("origin/") for name in branches}
    return next(
        (name for name in ("main", "master", "trunk") if name in names), None if len(names) < 2 else "main"
    )
