"""`Memory`, the one API. Each module of this package holds the methods of one area.

Those modules import what they need inside their methods, so that a search loads nothing that writing needs.
"""

from efm.memory.capture import CaptureMethods
from efm.memory.checks import CheckMethods
from efm.memory.delivery import DeliveryMethods
from efm.memory.documents import DocumentMethods
from efm.memory.entries import EntryMethods
from efm.memory.evidence import EvidenceMethods
from efm.memory.knowledge import KnowledgeMethods
from efm.memory.maintenance import MaintenanceMethods
from efm.memory.plans import PlanMethods
from efm.memory.providers import ProviderMethods
from efm.memory.setup import SetupMethods
from efm.memory.upkeep import UpkeepMethods


class Memory(
    EntryMethods,
    MaintenanceMethods,
    EvidenceMethods,
    CheckMethods,
    CaptureMethods,
    DocumentMethods,
    PlanMethods,
    DeliveryMethods,
    UpkeepMethods,
    KnowledgeMethods,
    ProviderMethods,
    SetupMethods,
):
    """The memory of the project at or above `path`; by default EFM_ROOT, else the working folder.

    It holds nothing open, sees what other processes change, and may be shared between threads. Whatever it
    refuses or cannot do raises an `EfmError`.
    """
