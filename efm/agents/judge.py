"""The unattended judge's own process: one call can outlast the worker's whole allowance of time."""

import signal
import sys

from efm.agents import conversations as transcripts
from efm.capture.judge import unattended
from efm.core.project import Project
from efm.store import Store, jobs


def job(store: Store, ended: str = "") -> list[str]:
    """The worker's part."""
    if unattended.has_work(store, transcripts, ended):
        jobs.detach(__name__, store.project.root, ended)
    return []


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # unwinding ends the child too
    unattended.run(Project(sys.argv[1]), transcripts, sys.argv[2])
