"""python scripts/reference.py: writes the manual's page of commands, from their `--help`."""

from pathlib import Path

import click

from passdown.cli import FIRST, MORE, app
from passdown.cli.kit import COMMON

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference" / "cli.md"
OPENING = """# Command line

This page is made from `--help` by `scripts/reference.py`. `passdown` alone is `passdown status`.

Every command takes `--json`, `-C DIR` (run as if started there) and `--help`. Any write also takes `--author`, and
`--agent-role`, `--agent-model`, `--agent-effort`, `--agent-topic` and `--agent-episode` for its
[provenance](provenance.md). Ids may be cut to a unique prefix, and an open task may go by the short name that it was
created with. Text may be `-` for standard input. Without a terminal nothing prompts. `NO_COLOR` is honoured. Times are
local; in JSON, and in what agents are told, they are UTC.

The exit status is 0 when done (an empty list too), 1 when refused, not found or a check fails, 2 for bad usage, and 130
when interrupted. `--json` prints one document: an object for one thing, an array for a list. Warnings and errors go to
standard error, as text.
"""


def _help(command, parent):
    context = click.Context(command, parent, command.name, terminal_width=116)
    formatter = context.make_formatter()
    command.format_usage(context, formatter)
    command.format_help_text(context, formatter)
    own = (
        each.get_help_record(context)
        for each in command.params
        if isinstance(each, click.Option) and each not in COMMON
    )
    if options := list(filter(None, own)):
        with formatter.section("Options"):
            formatter.write_dl(options)
    command.format_epilog(context, formatter)
    yield f"### {context.command_path.removeprefix('passdown ')}\n\n```text\n{formatter.getvalue()}```\n"
    for inner in getattr(command, "commands", {}).values():
        yield from _help(inner, context)


def text():
    root, parts = click.Context(app, info_name="passdown"), [OPENING]
    for heading, names in {"Start here": FIRST, **MORE}.items():
        parts.append(f"## {heading}\n")
        parts += (part for name in names.split() for part in _help(app.get_command(root, name), root))
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(text())
