"""Settings for `efm import` and `efm scan`."""

from __future__ import annotations

from efm.schema.sections.base import Positive, Section


class Import(Section):
    pass


class Scan(Section):
    max_documents: Positive = 20
    """Most documents that one scan reads."""
