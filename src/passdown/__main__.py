"""The `passdown` command. A hook is dispatched before the CLI framework loads."""

import gc
import sys


def main() -> None:
    arguments = sys.argv[1:]
    if len(arguments) == 2 and arguments[0] == "hook" and not arguments[1].startswith("-"):
        from passdown.hooks import run

        run(arguments[1])
    else:
        gc.set_threshold(200_000)  # a command makes little garbage, and collecting it is a tenth of its time
        from passdown.cli import main as cli

        try:
            cli()
        finally:
            gc.freeze()  # nor need it be collected on the way out


if __name__ == "__main__":
    main()
