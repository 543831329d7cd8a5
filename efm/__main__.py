"""The `efm` command."""

import os
import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"]:  # before click is loaded: hooks must be quick
        return _hook()
    try:
        from efm.cli.main import run

        return run()
    except KeyboardInterrupt:  # click answers it only while a command runs
        sys.exit(130)


def _hook() -> None:
    if "--help" in sys.argv:  # the wired commands tell 4.0 by its refusal of this
        print("Usage: efm hook [--agent NAME]\n\n  Answer a client's event from stdin. `efm init` wires it.")
        return
    from efm.agents.startup import hasten

    hasten()
    from efm.agents import hook

    if os.environ.get("CLAUDE_PLUGIN_ROOT") and "--agent" not in sys.argv:
        from efm.agents.claude.install.wiring import plugin_is_needless

        if plugin_is_needless():
            return
    hook.main()
    os._exit(0)  # all is written by now, and an orderly exit would add a tenth to the time


if __name__ == "__main__":
    main()
