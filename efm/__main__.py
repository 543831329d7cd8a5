"""The `efm` command."""

import os
import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:  # before click is loaded: hooks must be quick
        from efm.agents import hook

        if os.environ.get("CLAUDE_PLUGIN_ROOT"):
            from efm.agents.claude.install.wiring import plugin_is_needless

            if plugin_is_needless():
                return None
        return hook.main()
    try:
        from efm.cli.main import run

        return run()
    except KeyboardInterrupt:  # click answers it only while a command runs
        sys.exit(130)


if __name__ == "__main__":
    main()
