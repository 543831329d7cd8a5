"""Shortcuts for the hook's own process, which spends most of its time importing. No library may take them."""

from __future__ import annotations

import gc
import os
import sys
from _frozen_importlib import ModuleSpec  # `importlib.machinery` has these two as well, at a cost
from _frozen_importlib_external import SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    Prepare = Callable[[str], object]


def hasten() -> None:
    gc.disable()
    sys.meta_path.insert(0, _OwnModules)
    if sys.flags.no_site:
        sys.meta_path.append(_LateSite)
    # Wherever pandas is installed, sqlite-utils imports it, which would use up the time for a new index.
    sys.modules["pandas"] = None  # type: ignore[assignment]
    _import_sqlite_alone()


class _LateSite:
    """Sets up site-packages when an import first needs them. Most hooks use the standard library only."""

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        import importlib.util
        import site

        sys.meta_path.remove(cls)
        site.main()
        return importlib.util.find_spec(name)


class _OwnModules:
    """Goes straight to the file of one of EFM's modules, without asking each finder and listing folders."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not (path and name.startswith("efm.")):
            return None
        place = f"{path[0]}{os.sep}{name.rpartition('.')[2]}"
        is_module = os.access(f"{place}.py", os.F_OK)
        file = f"{place}.py" if is_module else f"{place}{os.sep}__init__.py"
        if not (is_module or os.access(file, os.F_OK)):
            return None
        spec = ModuleSpec(name, SourceFileLoader(name, file), origin=file)
        spec.has_location = True
        spec.submodule_search_locations = None if is_module else [place]
        return spec


def _import_sqlite_alone() -> None:
    """It imports `functools`, and so six more modules, only to remember prepared statements."""
    if "functools" in sys.modules:
        return
    stand_in = sys.modules["functools"] = type(sys)("functools")
    vars(stand_in)["lru_cache"] = lambda *size, **options: _remembering
    try:
        import _sqlite3  # noqa: F401
    except (ImportError, AttributeError):
        pass  # this Python wants more of `functools`, and gets it at the next import
    finally:
        del sys.modules["functools"]


def _remembering(prepare: Prepare) -> Prepare:
    """A hook is too short-lived to need a limit."""
    known: dict[str, object] = {}
    return lambda sql: known.get(sql) or known.setdefault(sql, prepare(sql))
