"""Starts EFM's hook. `efm init` wires it as `python -EPS efm_hook.py`; it is compiled anew on every call."""

import gc
import os
import sys


class LateSite:
    """Sets up site-packages when an import first needs them. Most hooks use the standard library only."""

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> object:
        import importlib.util
        import site

        sys.meta_path.remove(cls)  # type: ignore[arg-type]
        site.main()
        return importlib.util.find_spec(name)


def main() -> None:
    gc.disable()
    home = os.path.dirname(os.path.dirname(__file__))
    if os.path.basename(home) == "_assets":  # from a wheel; otherwise this is a checkout
        home = os.path.dirname(os.path.dirname(home))
    sys.path.append(home)
    sys.meta_path.append(LateSite)  # type: ignore[arg-type]
    # Wherever pandas is installed, sqlite-utils imports it, which would use up the time for a new index.
    sys.modules["pandas"] = None  # type: ignore[assignment]

    from efm.agents.startup import hasten

    hasten()
    from efm.agents import hook

    hook.main()
    os._exit(0)  # all is written by now, and an orderly exit would add a tenth to the time


if __name__ == "__main__":
    main()
