"""`Memory`, the one API. Each method hands its work to a lower layer.

A method imports what it needs, so that a search loads nothing that writing needs.
"""

from __future__ import annotations

import os

from efm.agents import conversations as transcripts
from efm.core.agent_env import current_session
from efm.core.errors import EfmError, InvalidError
from efm.core.project import Project
from efm.memory.results import Dossier, Entries, Saved, drafted, entry_of, saved
from efm.store import Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
    from datetime import date
    from typing import Any, Literal, Self

    from efm import (
        CheckReport,
        Consolidation,
        Diagnosis,
        Entry,
        Evolution,
        Hit,
        Page,
        Reasoning,
        Results,
        ReviewQueue,
        Setup,
        Verification,
    )
    from efm.core.record import Json, Record
    from efm.drafts.pending import Drafts
    from efm.pipeline import Progress
    from efm.store.setup.config_file import ConfigFile


class Memory:
    """The memory of the project at or above `path`; by default EFM_ROOT, else the working folder.

    It holds nothing open, sees what other processes change, and may be shared between threads. Whatever it
    refuses or cannot do raises an `EfmError`.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self._project = Project.require(path)

    def __repr__(self) -> str:
        return f"Memory({self.root!r})"

    @property
    def root(self) -> str:
        """The project's folder."""
        return self._project.root

    # Setting up

    @classmethod
    def create(
        cls,
        path: str | os.PathLike[str],
        *,
        preset: str | None = None,
        archetype: str | None = None,
        team: bool = False,
    ) -> Self:
        """Create `.memory/` in `path`, or complete the one there. Only `init` connects an agent."""
        from efm.store.setup.changes import Changes
        from efm.store.setup.create import plan_store

        changes = Changes(Project(path))
        plan_store(changes, preset=preset, archetype=archetype, team=team)
        changes.apply()
        return cls(path)

    @staticmethod
    def init(
        path: str | os.PathLike[str],
        *,
        agents: Iterable[str] = (),
        preset: str | None = None,
        archetype: str | None = None,
        team: bool = False,
        local: bool = False,
        force: bool = False,
        upgrade: bool = False,
        dry_run: bool = False,
        announce: Callable[[str], None] | None = None,
    ) -> Setup:
        """Create the memory in the folder `path`, and connect it to the agents: call `Memory.init(path)`.

        `agents` are of claude, codex, copilot and gemini; by default those already wired, or else claude.
        `local` keeps the hooks out of the tracked settings. `announce` is told of a model's download.
        """
        from efm.agents.setup import installer
        from efm.agents.setup.first_run import first_run

        setup = installer.init(
            installer.locate(os.path.abspath(path)),
            agents=agents,
            preset=preset,
            archetype=archetype,
            team=team,
            local=local,
            force=force,
            upgrade=upgrade,
            dry_run=dry_run,
        )
        if not dry_run:
            first_run(setup, announce or (lambda _: None))
        return setup

    def uninstall(self, *, agents: Iterable[str] = (), local: bool = False, dry_run: bool = False) -> Setup:
        """Undo `init`, for all `agents` by default. What the memory holds is kept.

        With `local`, only in files that git does not share.
        """
        from efm.agents.setup.uninstaller import uninstall

        return uninstall(self._project, agents=agents, local=local, dry_run=dry_run)

    def doctor(self, *, forget: bool = False) -> Diagnosis:
        """Check the setup, and run the hooks as wired. `forget` first clears the record of failed hooks."""
        from efm.agents.setup.doctor import examine
        from efm.store.failures import forget_failures

        if forget:
            forget_failures(self._project)
        return examine(self._project)

    def settings(self) -> Json:
        """Every setting in force, nested as in config.json."""
        return self._config_file().values()

    def setting(self, key: str) -> Any:
        """One setting or section, by its dotted key."""
        from efm.store.setup.config_file import full_key

        return self._config_file().value(full_key(key))

    def configure(self, key: str, value: object) -> Json:
        """Check and save a setting; None gives it back to the preset. The agent's permissions follow it.

        Returns `key`, `value`, `warnings` and `permissions_updated`.
        """
        from efm.agents.setup.installer import follow_review
        from efm.delivery import rule_files

        config = self._config_file()
        key = config.set(key, value)
        config.save()
        try:
            rule_files.refresh(self._store)
            value, warnings = config.value(key), config.warnings
        except EfmError as error:  # another key may still be wrong
            warnings = [str(error)]
        updated = follow_review(self._project, warnings)
        return {"key": key, "value": value, "warnings": warnings, "permissions_updated": updated}

    @staticmethod
    def stores(*, add: tuple[str, str] | None = None, remove: str | None = None) -> dict[str, str]:
        """The read-only stores that all the user's projects draw on: each one's folder, by its name.

        `add` is a name and a folder, and `remove` a name. It needs no project: call `Memory.stores()`.
        """
        from efm.log.files import shared_stores
        from efm.store import shared

        if add:
            shared.add_store(*add)
        if remove:
            shared.remove_store(remove)
        return shared_stores()

    def consent(
        self,
        provider: str,
        *,
        address: str | None = None,
        key_env: str | None = None,
        everywhere: bool = False,
        conversations: bool = False,
    ) -> Json:
        """Let this project, or with `everywhere` all of the user's, send text to a remote provider.

        Without `address`, it is the one in the provider's own variable, else the usual one. For "local",
        allow the download of the model that the settings name. Returns the grant, with `notes` on it.

        `conversations` is a consent apart: the provider, or "claude" for the installed client, judges
        ended conversations in the background.
        """
        from efm.providers import granting

        return granting.give(
            self._project,
            self._store.config,
            provider,
            address=address,
            key_env=key_env,
            everywhere=everywhere,
            conversations=conversations,
        )

    def revoke_consent(
        self, provider: str, *, everywhere: bool = False, conversations: bool = False
    ) -> list[Json]:
        """Withdraw the grants that cover this project, or all for the provider. Returns them.

        With `conversations`, only those for conversations go.
        """
        from efm.providers import granting

        return granting.withdraw(self._project, provider, everywhere=everywhere, conversations=conversations)

    def consents(self) -> list[Json]:
        """The user's grants, for all projects. One for conversations has `conversations`."""
        from efm.providers import granting

        return granting.listed()

    # Looking up

    def search(
        self,
        query: str,
        *,
        mode: str | None = None,
        limit: int | None = None,
        archive: bool = False,
        as_of: str | date | None = None,
    ) -> Results:
        """A list of hits, best first, whose `mode` is the level that answered.

        `archive` also reaches deprecated entries. `as_of` answers from what was known at that time.
        """
        if as_of is None and not archive:
            return self._store.search(query, mode=mode, limit=limit)
        from efm.store.past import search_archive, search_at

        if as_of is None:
            return search_archive(self._store, query, mode=mode, limit=limit)
        return search_at(self._store, as_of, query, mode=mode, limit=limit, archive=archive)

    def get(self, entry_id: str) -> Entry:
        """An entry of any scope, deprecated or not."""
        return entry_of(self._store.get(entry_id))

    def entries(self, *, deprecated: bool = False) -> list[Entry]:
        """The live entries of every scope, archived ones included; with `deprecated`, those too."""
        return [entry_of(record) for record in self._store.records(retired=deprecated, all_scopes=True)]

    def history(self, entry_id: str) -> list[Json]:
        """Each version, oldest first: the entry as it was, with `version`, `at`, `by` and `changes`."""
        from efm.store.past import versions_of

        return versions_of(self._store, entry_id)

    def why(self, path: str | os.PathLike[str] | None = None) -> Json:
        """The `entries` that apply to a file, which need not exist. A relative path starts at the root.

        With no path: the last `delivery` of the hooks, and the last `silence` since, each with its reasons.
        """
        from efm.delivery import explanation, rule_files

        store = self._store
        if path is None:
            return store.read(explanation.of_last)
        inside = self._project.relative(os.fspath(path))
        if inside is None:
            raise InvalidError(f"{os.fspath(path)} is outside {self.root}. Name a file in the project.")
        rules = rule_files.manifest(self._project)["rules"] if store.config.rules.enabled else {}
        return store.read(lambda index: explanation.of_file(index, store.config, rules, inside))

    def graph(self, term: str) -> Json:
        """What a term connects to. It may be an id, a title, a tag, a cited file or a search.

        Has `matches`, `links`, `backlinks`, `related` and `second_degree`, each neighbour with the `path` to
        it and the `via` of each step; and `topic`, if the term is a tag.
        """
        from efm.analysis.connections import connections

        return connections(self._store, term)

    def annotate(self, hits: Iterable[Hit]) -> dict[str, list[str]]:
        """By id, the reasons to doubt each hit: a contradiction, changed evidence, supersession or age."""
        from efm.analysis import risks

        return risks.annotate(self._store, [hit.id for hit in hits])

    # Saving and changing

    def add(self, entry: Mapping[str, Any], *, scope: str = "project", allow_secret: bool = False) -> Saved:
        """Save an entry to the "project", "local" or "user" memory. It is on the disk when this returns.

        `allow_secret` saves text that only looks like a secret. It is refused to the agent.
        """
        return self.add_many([entry], scope=scope, allow_secret=allow_secret)[0]

    def add_many(
        self, entries: Iterable[Mapping[str, Any]], *, scope: str = "project", allow_secret: bool = False
    ) -> list[Saved]:
        """Save all of them, or none if one is invalid."""
        from efm.analysis.neighbours import remark_on
        from efm.drafts.quotes import with_checked_quote
        from efm.store import editing

        store = self._store
        stored = editing.add(
            store,
            entries,
            scope,
            lambda raw: with_checked_quote(store.project, raw, transcripts, allow_secret=allow_secret),
            allow_secret=allow_secret,
        )
        remark_on(store, [record for record, written in stored if written])
        return saved(stored, store.notices)

    def update(
        self,
        entry_id: str,
        fields: Mapping[str, Any],
        *,
        take: Mapping[str, int] | None = None,
        allow_secret: bool = False,
    ) -> Saved:
        """Change the given fields; None clears one. Any update also settles the entry's merge conflicts.

        `take` picks a side for each conflicting field: 1 is the value in force, 2 the other branch's.
        """
        from efm.store import editing

        return self._changed(
            lambda store: [editing.update(store, entry_id, fields, take or {}, allow_secret)]
        )[0]

    def deprecate(self, entry_id: str, *, by: str | None = None) -> Saved:
        """Retire an entry that is no longer true or wanted. `by` is the id of its replacement."""
        return self.deprecate_many([entry_id], by=by)[0]

    def deprecate_many(self, ids: Iterable[str], *, by: str | None = None) -> list[Saved]:
        """Retire all of them, or none if one is refused."""
        from efm.store import editing

        return self._changed(lambda store: editing.deprecate(store, ids, by))

    def archive(self, entry_id: str) -> Saved:
        """Take a finished but true entry out of rule files, guards and ordinary delivery."""
        return self.archive_many([entry_id])[0]

    def archive_many(self, ids: Iterable[str]) -> list[Saved]:
        """Archive all of them, or none if one is refused."""
        from efm.store import editing

        return self._changed(lambda store: editing.archive(store, ids))

    def restore(self, entry_id: str) -> Saved:
        """Undo a deprecation or an archiving."""
        return self.restore_many([entry_id])[0]

    def restore_many(self, ids: Iterable[str]) -> list[Saved]:
        """Restore all of them, or none if one is refused."""
        from efm.analysis.consolidation import restore

        return self._changed(lambda store: restore(store, ids))

    def purge(self, entry_id: str) -> list[str]:
        """Remove an entry's text from every file that EFM keeps. Git's history is not rewritten.

        Returns the folders of the other worktrees that still hold it. Purge it in each.
        """
        from efm.memory.purging import purge

        return purge(self._store, entry_id)

    # Checking

    def verify(
        self, entry_id: str | None = None, *, fix: bool = False, confirm: bool = False
    ) -> Verification:
        """Check one entry, or every live one and the store itself. The log changes only on request.

        `fix` records moves and pins sources that have no pin; it never accepts a change. `confirm` records
        that a person re-read the entry (without an id: each whose evidence changed) and pins it anew. The
        result is the state after either.
        """
        from efm.checks import verify

        store, recorded = self._store, {}
        if fix or confirm:
            from efm.checks.amend import amend

            recorded = amend(store, entry_id, fix=fix, confirm=confirm)
        result = verify.verify(store, entry_id)
        for verdict in result.entries:
            verdict.recorded = recorded.get(verdict.id, [])
        return result

    def check(
        self,
        *,
        staged: bool = False,
        base: str | None = None,
        whole: bool = False,
        pre_commit: Sequence[str] | None = None,
    ) -> CheckReport:
        """The guards that a change breaks or weakens, and the entries that it saves or puts in doubt.

        The change is all that is uncommitted, or what is `staged`, or the branch since it left `base`.
        `whole` takes every file as new. `pre_commit` takes the file names that pre-commit gives a hook, and
        checks what that run is about. Stores in subfolders apply too. Nothing is written.
        """
        from efm.checks.check import check
        from efm.checks.subject import Subject

        return check(self._project, Subject.chosen(staged, base, whole, pre_commit))

    # Drafts, and where they come from

    def drafts(self, *, expired: bool = False) -> Entries:
        """The pending drafts, oldest first; or those that have `expired`."""
        return self._with_drafts(lambda drafts: drafts.expired() if expired else drafts.pending())

    def draft(self, draft_id: str) -> Dossier:
        """One draft, by its id or by the last characters of that."""
        from efm.drafts.pending import Drafts
        from efm.drafts.recheck import exhibits, guard_remarks, reach
        from efm.drafts.repeats import resembling

        store = self._store
        draft = Drafts(store).get(draft_id)
        remarks = guard_remarks(store.project, draft)
        evidence, similar = exhibits(store.project, draft), resembling(store, draft)
        return Dossier(draft, evidence, similar, remarks, reach(store.project, draft))

    def propose(
        self, entries: Iterable[Mapping[str, Any]], *, by: str | None = None, dry_run: bool = False
    ) -> Entries:
        """Make drafts: all, or none if one is invalid. A repeat is left out, with a warning.

        `by` names the proposer; by default the agent if one runs this, and otherwise the user.
        """
        from efm.core import git
        from efm.drafts import quotes
        from efm.store.editing import batch

        given = batch(entries)
        proposer = by or ("agent" if current_session() else git.author(self.root))
        request = quotes.current_request(self._project, transcripts)
        return self._with_drafts(
            lambda drafts: drafts.propose(given, by=proposer, request=request, dry_run=dry_run, strict=True)
        )

    def edit_draft(self, draft_id: str, fields: Mapping[str, Any]) -> Entry:
        """Change the given fields of a draft, which stays pending."""
        return self._with_drafts(lambda drafts: [drafts.edit(draft_id, dict(fields))])[0]

    def approve(self, *draft_ids: str) -> Entries:
        """Save drafts to the log: all, or none if one is no longer valid."""
        return self._with_drafts(lambda drafts: drafts.approve(list(draft_ids)))

    def reject(self, *draft_ids: str) -> Entries:
        """Delete drafts. They are not proposed again."""
        return self._with_drafts(lambda drafts: drafts.reject(list(draft_ids)))

    def restore_drafts(self, *draft_ids: str) -> Entries:
        """Bring back expired drafts. Each then has as long as a new one."""
        return self._with_drafts(lambda drafts: drafts.restore(list(draft_ids)))

    def harvest(
        self, transcript: str | os.PathLike[str], *, full: bool = False, dry_run: bool = False
    ) -> Entries:
        """Make drafts from what is new in a transcript, or with `full` from all of it."""
        from efm.capture.conversation.harvest import harvest

        store = self._store
        drafts = harvest(store, transcripts, os.fspath(transcript), full=full, dry_run=dry_run)
        return Entries(drafts, store.notices)

    def digest(
        self,
        transcript: str | os.PathLike[str] | None = None,
        *,
        history: bool = False,
        documents: bool | str | os.PathLike[str] = False,
        everything: bool = False,
        judged: str | None = None,
    ) -> Page:
        """The next page of what a model has yet to judge: by default, this project's conversations.

        `documents` may be a path from the project's root. `judged` is the `mark` of a page that has been
        dealt with, and is left out from now on. `everything` gives one page of all, judged or not.
        """
        from efm.capture.digest.request import Request, answer

        path = None if isinstance(documents, bool) else os.fspath(documents)
        file = None if transcript is None else os.path.abspath(transcript)
        request = Request(file, history, documents is not False, path)
        return answer(self._store, transcripts, request, everything=everything, mark=judged)

    def import_from(self, path: str | os.PathLike[str], *, dry_run: bool = False) -> Entries:
        """Draft entries from a file of the project, or from a folder that is a Markdown vault.

        A relative path starts at the project's root. `dry_run` returns the drafts without keeping them.
        """
        from efm.capture.documents.scan import import_file
        from efm.export.vault.reading import import_vault

        store = self._store
        if os.path.isdir(folder := os.path.join(self.root, path)):
            found = import_vault(store, folder, dry_run=dry_run)
        else:
            found = import_file(store, os.fspath(path), dry_run=dry_run)
        return drafted(found.drafts, found.notices, store.notices)

    def scan(
        self,
        *,
        dry_run: bool = False,
        everything: bool = False,
        auto_memory: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> Entries:
        """Draft entries from rule files, decision records, post-mortems and marked comments.

        `everything` lifts `scan.max_documents`, and also reads unchanged files and those that Claude Code
        loads by itself. `auto_memory` also reads Claude Code's own notes.
        `progress` gets the number of files done, and their total.
        """
        from efm.capture.documents.scan import scan

        store = self._store
        found = scan(store, dry_run=dry_run, everything=everything, notes=auto_memory, progress=progress)
        return drafted(found.drafts, found.notices, store.notices)

    # Plans. Without a name, "the plan" is that of the conversation that runs this, if any does. A plan is
    # reported as its `name`, `task`, `folder`, whether it is `finished`, its `done` and `open` steps, and its
    # `findings` and `progress`.

    def plan_start(self, task: str, *, steps: Iterable[str] = ()) -> Json:
        """Start a plan. `prefilled` has the ids of the entries put at the top of its findings."""
        from efm.capture.plans import actions

        return actions.start(self._store, self._session, task, steps)

    def plans(self) -> list[Json]:
        """Every plan, the one that was last started or resumed first."""
        from efm.capture.plans import actions

        return actions.statuses(self._store)

    def plan_status(self, name: str | None = None) -> Json | None:
        """None if there is no plan to call "the plan"."""
        from efm.capture.plans import actions

        return actions.status(self._store, self._session, name)

    def plan_resume(self, name: str | None = None) -> Json:
        """Take over a plan: the named one, else the conversation's own, else the latest unfinished."""
        from efm.capture.plans import actions

        return actions.resume(self._store, self._session, name)

    def plan_note(
        self,
        text: str,
        *,
        kind: Literal["finding", "progress", "todo", "done"] = "finding",
        name: str | None = None,
    ) -> Json:
        """Keep a finding, log progress, add a step, or tick the open step that contains `text`."""
        from efm.capture.plans import actions

        return actions.note(self._store, self._session, text, kind, name)

    def plan_harvest(self, name: str | None = None, *, dry_run: bool = False) -> Json:
        """Harvest the plan's new findings. Returns its `name`, the entries `saved` and the `drafts`."""
        from efm.capture.plans import actions

        return actions.take_findings(self._store, self._session, name, dry_run=dry_run)

    def plan_clear(self, name: str | None = None) -> Json:
        """As `plan_harvest`, and then delete the plan, finished or not."""
        from efm.capture.plans import actions

        return actions.clear(self._store, self._session, name)

    # Keeping in order

    def status(self) -> Json:
        """Counts, and all that needs attention: `problems` in the log, `conflicts`, `untracked` files."""
        from efm.memory.status import status

        return status(Store(self._project, lenient=True))

    def review_queue(
        self, *, kinds: Collection[str] = (), source: str | None = None, path: str | None = None
    ) -> ReviewQueue:
        """All that needs a person, the most severe first: a list of `ReviewItem`.

        `kinds` chooses among "draft", "evidence", "conflict" and "contradiction". `source` is text in a
        source or in the proposer's name, and `path` a file, folder or glob, from the root.
        """
        from efm.memory.review_queue import ReviewQueue

        return ReviewQueue(lambda: self._store, [kinds] if isinstance(kinds, str) else kinds, source, path)

    def delivery_counts(self) -> Json:
        """What the hooks have done in this checkout `since` they began to count, and a one-line `summary`."""
        from efm.delivery import explanation

        return explanation.of_counts(self._project)

    def stats(self) -> Json:
        """How often each live entry was delivered, denied or waived in this checkout, and what that cost."""
        from efm.delivery import usage

        return usage.stats(self._project, self._store.records(all_scopes=True))

    def sync(self, *, full: bool = False, progress: Progress | None = None) -> Json:
        """Bring the index and the vectors up to date, downloading the model if need be. `full` rebuilds."""
        return self.pipeline(["sync_embeddings"], full=full, progress=progress)[0]

    def pipeline(
        self, steps: Sequence[str] | None = None, *, full: bool = False, progress: Progress | None = None
    ) -> list[Json]:
        """Run the configured steps, or those given. Each has `step`, `status`, `summary`, `findings`."""
        from efm.pipeline import Pipeline

        results = Pipeline(self._store, download=True, full=full, progress=progress).run(steps)
        return [vars(result) for result in results]

    def rules(self, *, dry_run: bool = False, clean: bool = False) -> Json:
        """Write the rule files, or with `clean` remove them. Returns the names `written` and `removed`."""
        from efm.delivery import rule_files

        store = self._store
        if clean:
            return rule_files.clean(store.project, dry_run=dry_run)
        return rule_files.refresh(store, thorough=True, dry_run=dry_run)

    def compact(self, *, dry_run: bool = False) -> Json:
        """Move superseded and deprecated lines to the archive. No entry's state changes."""
        from efm.store.compacting import compact

        return vars(compact(self._store, dry_run=dry_run))

    def repair(self, *, dry_run: bool = False) -> Json:
        """Set damaged lines aside, in `.memory/damaged/`. Nothing is discarded."""
        from efm.store.repairing import repair_logs

        return repair_logs(self._store, dry_run=dry_run)

    def evolve(self, entry_id: str | None = None, *, parts: Collection[str] | None = None) -> Evolution:
        """The memory's health, or one entry's, with suggestions. The log is left as it is.

        `parts` chooses among "confidence", "duplicates", "deprecations", "orphans" and "untaught";
        the default is all.
        """
        from efm.analysis import evolution

        return evolution.report(self._store, evolution.PARTS if parts is None else parts, entry_id)

    def consolidate(self, ids: Sequence[str] = (), *, apply: bool = False) -> Consolidation:
        """Propose one entry for each group of older duplicates, or only for the groups of these ids.

        `apply` saves the proposals and supersedes their originals.
        """
        from efm.analysis import consolidation

        store = self._store
        planned = consolidation.preview(store, ids)
        return consolidation.apply(store, planned) if apply else planned

    def reason(
        self, *, parts: Collection[str] | None = None, risks: str | None = None, llm: bool = True
    ) -> Reasoning:
        """What the entries say about each other. The log is left as it is.

        `parts` chooses among "contradictions", "correlations" and "syntheses"; the default is all, or none
        if `risks` describes a task. `llm=False` keeps to stage one even where a language model is enabled.
        """
        from efm.analysis import reasoning

        if parts is None:
            parts = reasoning.PARTS if risks is None else ()
        return reasoning.report(self._store, parts, risks, llm=llm)

    # Taking it elsewhere

    def export(self, folder: str | os.PathLike[str], *, all_scopes: bool = False) -> Json:
        """Write a Markdown vault. Returns the paths `written`, `removed`, and `skipped` as edited.

        Only the project's entries go into it, unless `all_scopes`.
        """
        from efm.capture.plans.harvest import open_notes
        from efm.drafts.pending import Drafts
        from efm.export.vault.export import export

        store = self._store
        records = store.records(retired=True, all_scopes=all_scopes)
        return export(folder, records, Drafts(store).pending(), open_notes(store))

    def report(self, path: str | os.PathLike[str] | None = None, *, all_scopes: bool = False) -> str:
        """Write one self-contained HTML page, by default in the git-ignored cache, and return its path."""
        from efm.export.report.writing import write_report

        return write_report(self._store, path, all_scopes=all_scopes)

    # Shared by the methods above

    @property
    def _store(self) -> Store:
        """A new one each time, so that a long-lived Memory sees changed settings and suits any thread."""
        return Store(self._project, on_saved=_after_save)

    @property
    def _session(self) -> str:
        """The conversation that runs this, by the name that its hooks know it by; empty for a person."""
        return transcripts.current(self._project)

    def _changed(self, change: Callable[[Store], list[tuple[Record, bool]]]) -> list[Saved]:
        store = self._store
        return saved(change(store), store.notices)

    def _with_drafts(self, action: Callable[[Drafts], list[Record]]) -> Entries:
        from efm.drafts.pending import Drafts

        store = self._store
        return Entries(action(Drafts(store, transcripts)), store.notices)

    def _config_file(self) -> ConfigFile:
        from efm.store.setup.config_file import ConfigFile
        from efm.store.setup.identity import refuse_foreign

        refuse_foreign(self._project)
        return ConfigFile(self._project)


def _after_save(store: Store) -> None:
    """The save is on the disk by now, so nothing here may make it look as if it had failed."""
    from efm.core.notices import Notice
    from efm.delivery import rule_files
    from efm.store import jobs

    try:
        rule_files.refresh(store)
        if store.config.embedding.enabled:
            jobs.enqueue(store.project, "pipeline", steps=["sync_embeddings"])
    except Exception as error:
        store.notices.append(
            Notice("warning", f"saved, but the rule files are behind: {error} Then run `efm rules`.")
        )
