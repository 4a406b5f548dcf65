"""The `passdown` command. A hook is dispatched before the CLI framework loads."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    if len(arguments) == 2 and arguments[0] == "hook" and not arguments[1].startswith("-"):
        from passdown.hooks import run

        run(arguments[1])
    else:
        from passdown.cli import main as cli

        cli()


if __name__ == "__main__":
    main()
