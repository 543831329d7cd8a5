"""`Memory`, the one API. Each module of this package holds the methods of one area."""

from importlib import import_module
from importlib.util import find_spec

_AREAS = {
    "entries": "EntryMethods",
    "maintenance": "MaintenanceMethods",
    "evidence": "EvidenceMethods",
    "checks": "CheckMethods",
    "providers": "ProviderMethods",
    "capture": "CaptureMethods",
    "documents": "DocumentMethods",
    "plans": "PlanMethods",
    "upkeep": "UpkeepMethods",
    "setup": "SetupMethods",
    "delivery": "DeliveryMethods",
    "knowledge": "KnowledgeMethods",
}


class Memory(
    *[
        getattr(import_module(f"efm.memory.{area}"), name)
        for area, name in _AREAS.items()
        if find_spec(f"efm.memory.{area}")
    ]
):  # type: ignore[misc]
    """The memory of the project at or above `path`; by default EFM_ROOT, else the working folder."""
