"""An index of what was known at some moment, built in memory from the history."""

from __future__ import annotations

from datetime import date, datetime, time

from efm.core import times
from efm.core.errors import InvalidError
from efm.index import projection
from efm.index.reader import Index
from efm.index.writer import Writer
from efm.log.history import states_at
from efm.store.store import Store


def index_at(store: Store, when: str | date) -> Index:
    """A date without a time means the end of that day, in UTC."""
    try:
        moment = times.parse(when if isinstance(when, str) else when.isoformat())
    except ValueError as error:
        raise InvalidError(f"--as-of: {error}") from None
    if not isinstance(when, datetime) and ":" not in str(when) and moment.time() == time():
        moment = datetime.combine(moment, time.max, moment.tzinfo)
    elif not moment.microsecond:  # times are shown to the second, and a version shown at that second counts
        moment = moment.replace(microsecond=999_999)
    db = projection.blank(":memory:")
    seen = set()
    with Writer(db) as writer:
        for log in store.logs:
            for name, state in states_at(log, moment):
                if name not in seen:
                    seen.add(name)
                    writer.put(projection.project_state(store.project, log, name, state, "", 1))
    return Index(db, store.project)
