"""Starts EFM's hook. `efm init` wires it as `python -EPS efm_hook.py`; it is compiled anew on every call."""

import os
import sys

if __name__ == "__main__":
    home = os.path.dirname(os.path.dirname(__file__))
    if os.path.basename(home) == "_assets":  # from a wheel; otherwise this is a checkout
        home = os.path.dirname(os.path.dirname(home))
    sys.path.append(home)

    from efm.agents import startup

    startup.hasten()
    from efm.agents import hook

    hook.main()
    os._exit(0)  # all is written by now, and an orderly exit would add a tenth to the time
