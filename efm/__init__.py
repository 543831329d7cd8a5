"""EFM: evidence-first project memory for Claude Code.

    for hit in efm.Memory(".").search("refund rounding"):
        print(hit.id, hit.score, hit.entry.rule)

The names in `__all__` are the public API. Everything in the subpackages may change.
"""

__version__ = "4.0.0"
__all__ = ["EfmError", "Entry", "Hit", "InvalidError", "Memory", "NotFoundError", "StorageError"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.errors import EfmError, InvalidError, NotFoundError, StorageError
    from efm.memory import Memory
    from efm.schema.entry import Entry
    from efm.search.query import Hit
else:

    def __getattr__(name):
        """Names are imported on first use, because every hook call imports this package."""
        if name not in __all__:
            raise AttributeError(f"module 'efm' has no attribute {name!r}")
        home = {"Memory": "memory", "Hit": "search.query", "Entry": "schema.entry"}.get(name, "core.errors")
        return getattr(__import__(f"efm.{home}", fromlist=[name]), name)

    def __dir__():
        return [*__all__, "__version__"]
