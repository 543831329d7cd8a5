"""What has gone wrong out of sight, in a hook or in the worker, for the next start to say."""

from __future__ import annotations

import time

from efm.core import cache, files, quick
from efm.core.errors import EfmError
from efm.core.project import Project
from efm.core.text import count, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.record import Json

_KEPT_SECONDS = 7 * 86400


def record_failure(project: Project, where: str, error: object) -> None:
    """Never raises: there is nobody left to tell."""
    from efm.core.secrets import redact

    known = _load(project)
    now = time.time()
    earlier = known.get(where, {"count": 0, "first": now})
    message = str(error) if isinstance(error, EfmError | str) else f"{type(error).__name__}: {error}"
    known[where] = {**earlier, "count": earlier["count"] + 1, "last": now, "told": False}
    known[where]["error"] = one_line(redact(message[:2000]), 300)
    _save(project, known)


def failures(project: Project, *, untold: bool = False) -> list[str]:
    """A line for each part that failed in the last week. `untold` gives each only once for each failure."""
    known = _load(project)
    chosen = {where: failure for where, failure in known.items() if not (untold and failure["told"])}
    if untold and chosen:
        _save(project, {where: {**failure, "told": True} for where, failure in known.items()})
    return [
        f"{where} failed {count(failure['count'], 'time')} since "
        f"{time.strftime('%Y-%m-%d', time.localtime(failure['first']))}: {failure['error']}"
        for where, failure in chosen.items()
    ]


def record_success(project: Project, where: str) -> None:
    """That part works again, so its failure is no longer news."""
    known = _load(project)
    if known.pop(where, None):
        _save(project, known)


def forget_failures(project: Project) -> None:
    files.remove(project.cache("failures.json"))


def _load(project: Project) -> Json:
    def recent(known: Json) -> Json:
        return {where: each for where, each in known.items() if time.time() - each["last"] < _KEPT_SECONDS}

    return cache.load(project.cache("failures.json"), recent) or {}


def _save(project: Project, known: Json) -> None:
    try:
        project.make_cache()
        files.write_atomic(project.cache("failures.json"), quick.dumps(known))
    except (EfmError, OSError):
        pass
