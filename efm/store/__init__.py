"""One memory on disk: reading it through a fresh index, and saving to it."""

from efm.store.store import Store

__all__ = ["Store"]
