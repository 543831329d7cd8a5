"""The log's lock: against a deleted cache, against EFM 4.0, and on disks that lack some kind of lock."""

import errno
import os
import shutil
import stat

import pytest

from efm import StorageError
from efm.agents.hook import respond
from efm.core.lock import BusyError, FileLock
from efm.log.files import Log

fcntl = pytest.importorskip("fcntl")


@pytest.fixture
def log(repo):
    return Log("project", str(repo.log.parent))


def test_it_outlasts_the_cache_and_leaves_git_nothing_to_see(repo, log):
    repo.commit()
    with log.lock():
        assert repo.git("status", "--porcelain") == ""
        shutil.rmtree(repo.root / ".memory/cache")
        with pytest.raises(BusyError), log.lock(0):
            pass
    with log.lock(0):
        assert repo.git("status", "--porcelain") == ""


def test_it_and_the_lock_of_4_0_exclude_each_other(repo, log):
    old = FileLock(str(repo.root / ".memory/cache/lock"), 0)
    with log.lock(), pytest.raises(BusyError), old:
        pass
    with old, pytest.raises(BusyError), log.lock(0):
        pass
    with log.lock(0):  # the attempt that failed has let go of the folder
        pass


def test_where_a_folder_cannot_be_locked_the_file_does(log, monkeypatch):
    def files_only(descriptor, how, flock=fcntl.flock):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EBADF, os.strerror(errno.EBADF))
        flock(descriptor, how)

    monkeypatch.setattr(fcntl, "flock", files_only)
    with log.lock(), pytest.raises(BusyError), log.lock(0):
        pass


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_without_locks_a_save_names_the_cause_and_reading_and_guards_go_on(repo, monkeypatch, code):
    guard = {"forbid": "float", "action": "deny"}
    saved = repo.add("No floats", classification="hard", severity="S2", paths=["src/**"], guard=guard)
    shutil.rmtree(repo.root / ".memory/cache")

    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", refuse)
    with pytest.raises(StorageError, match=f"Cannot lock .*{os.strerror(code)}"):
        repo.add("Another")
    assert [hit.id for hit in repo.memory.search("floats")] == [saved]
    write = {
        "tool_name": "Write",
        "tool_input": {"file_path": f"{repo.root}/src/new.py", "content": "float(1)"},
    }
    reply = respond({"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(repo.root), **write})
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
