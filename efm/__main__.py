"""The `efm` command."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:  # before click is loaded: hooks must be quick
        from efm.claude import hook

        return hook.main()
    from efm.cli.main import run

    return run()


if __name__ == "__main__":
    main()
