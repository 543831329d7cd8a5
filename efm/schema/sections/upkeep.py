"""Settings for evolution and consolidation."""

from __future__ import annotations

from efm.schema.sections.base import Positive, Section


class Evolution(Section):
    confidence_half_life_days: Positive = 120
    """Days in which the age part of confidence halves."""


class Consolidation(Section):
    pass
