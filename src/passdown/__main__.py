"""The `passdown` command. A hook is dispatched before the CLI framework loads."""

import gc
import os
import sys


def main() -> None:
    arguments = sys.argv[1:]
    # Where no shell reads the line, as under cmd.exe, its `; exit 0` comes as arguments.
    if (
        len(arguments) > 1
        and arguments[2:3] in ([], [";"], ["--lines"])
        and arguments[0] == "hook"
        and not arguments[1].startswith("-")
    ):
        from passdown import hooks

        (hooks.run_lines if hooks.LINES in arguments else hooks.run)(arguments[1])
    else:
        gc.set_threshold(200_000)  # a command makes little garbage, and collecting it is a tenth of its time
        from passdown.cli import main as cli

        status = cli()
        sys.stderr.flush()
        os._exit(status)  # all is closed and flushed, and tearing the interpreter down is another tenth


if __name__ == "__main__":
    main()
