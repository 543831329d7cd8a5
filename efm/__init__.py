"""EFM: evidence-first project memory for coding agents.

    for hit in efm.Memory(".").search("refund rounding"):
        print(hit.id, hit.score, hit.entry.rule)

The names in `__all__` are the public API. Everything in the subpackages may change.
"""

__version__ = "4.1.0"
__all__ = [
    "CheckReport",
    "Consolidation",
    "Diagnosis",
    "Dossier",
    "EfmError",
    "Entries",
    "Entry",
    "Evolution",
    "Hit",
    "InvalidError",
    "Memory",
    "NotFoundError",
    "Notice",
    "Page",
    "Reasoning",
    "Results",
    "ReviewItem",
    "ReviewQueue",
    "Saved",
    "Setup",
    "StorageError",
    "Verification",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.setup.diagnosis import Diagnosis
    from efm.agents.setup.installer import Setup
    from efm.analysis.consolidation import Consolidation
    from efm.analysis.evolution import Evolution
    from efm.analysis.reasoning import Reasoning
    from efm.capture.digest.pages import Page
    from efm.checks.check_report import CheckReport
    from efm.checks.verify import Verification
    from efm.core.errors import EfmError, InvalidError, NotFoundError, StorageError
    from efm.core.notices import Notice
    from efm.memory import Memory
    from efm.memory.results import Dossier, Entries, Saved
    from efm.memory.review_queue import ReviewItem, ReviewQueue
    from efm.schema.entry import Entry
    from efm.search.query import Hit, Results
else:
    _HOMES = {
        "Diagnosis": "agents.setup.diagnosis",
        "Setup": "agents.setup.installer",
        "Consolidation": "analysis.consolidation",
        "Evolution": "analysis.evolution",
        "Reasoning": "analysis.reasoning",
        "Page": "capture.digest.pages",
        "CheckReport": "checks.check_report",
        "Verification": "checks.verify",
        "EfmError": "core.errors",
        "InvalidError": "core.errors",
        "NotFoundError": "core.errors",
        "StorageError": "core.errors",
        "Notice": "core.notices",
        "Memory": "memory",
        "Dossier": "memory.results",
        "Entries": "memory.results",
        "Saved": "memory.results",
        "ReviewItem": "memory.review_queue",
        "ReviewQueue": "memory.review_queue",
        "Entry": "schema.entry",
        "Hit": "search.query",
        "Results": "search.query",
    }

    def __getattr__(name):
        """Names are imported on first use, because every hook call imports this package."""
        if name not in __all__:
            raise AttributeError(f"module 'efm' has no attribute {name!r}")
        return getattr(__import__(f"efm.{_HOMES[name]}", fromlist=[name]), name)

    def __dir__():
        return [*__all__, "__version__"]
