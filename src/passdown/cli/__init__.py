"""The command line: parse, call, print."""

import sys
from collections.abc import Sequence
from contextlib import suppress

import click

from passdown import __version__
from passdown.base.errors import PassdownError
from passdown.cli.kit import COMMON, Group, discard_output, warn

FIRST = "init note learn ui sync"
# The help's headings, and the other commands under each.
MORE = {
    "Look things up": "status search why show brief resume",
    "Rules": "inbox accept reject check replay",
    "Notes": "notes resolve pin review confirm merge forget",
    "Tasks and roles": "task handoff claim release focus role workflow",
    "Commits and transcripts": "past reflect lesson judge prune memories semantic",
    "Set up": "doctor on off uninstall import link unlink completion",
    "Keep": "export move backup verify rebuild",
    "Who wrote what": "log episodes coverage whoami",
    "For harnesses": "mcp hook",
}
# Only the module in use is imported.
_HOMES = {
    "conversations": "resume memories",
    "files": "import export",
    "history": "log episodes coverage whoami",
    "learning": "learn inbox accept reject",
    "links": "link unlink",
    "notes": "note notes resolve pin forget",
    "past": "why past",
    "recall": "status brief search show",
    "reflection": "reflect judge prune lesson",
    "roles": "role handoff",
    "rules": "check replay",
    "serving": "mcp ui hook completion",
    "setup": "init doctor on off uninstall",
    "storage": "sync move backup verify rebuild",
    "tasks": "task claim release focus",
    "upkeep": "review confirm merge semantic",
    "workflows": "workflow",
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names.split()}


class _App(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        found = vars(__import__(f"{__name__}.{_MODULES[cmd_name]}", fromlist=["*"])).values()
        return next(
            c for c in found if isinstance(c, click.Command) and c.name == cmd_name and not getattr(c, "nested", False)
        )

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        commands = (self.get_command(ctx, name) for name in FIRST.split())
        with formatter.section("Start here"):
            formatter.write_dl([(c.name or "", c.get_short_help_str(90)) for c in commands if c])
        with formatter.section("More (passdown COMMAND --help)"):
            formatter.write_dl([(heading, names.replace(" ", ", ")) for heading, names in MORE.items()])

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.format_commands(ctx, formatter)
        click.Command.format_options(self, ctx, formatter)


@click.group(
    cls=_App,
    params=list(COMMON),
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog='\b\nExample:\n  passdown init\n  passdown note rule "Use pnpm, never npm" --if-command "^npm "',
)
@click.version_option(__version__, message="passdown %(version)s")
@click.pass_context
def app(ctx: click.Context) -> None:
    """Shared memory for teams of AI coding agents. Correct one agent, and the next is stopped."""
    if ctx.invoked_subcommand is None:
        from passdown.cli.recall import status

        ctx.invoke(status)


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status."""
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            # Agents read through pipes, for which Windows would choose its ANSI code page.
            reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        status = app.main(arguments, "passdown", standalone_mode=False, windows_expand_args=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        status = error.exit_code
    except (click.Abort, KeyboardInterrupt):
        status = 130
    except BrokenPipeError:
        discard_output()
        status = 0
    except PassdownError as error:
        warn(str(error))
        status = 1
    except MemoryError:
        warn("out of memory; nothing was half written")
        status = 1
    except OSError as error:
        warn(f"{error.filename or 'cannot go on'}: {error.strerror or error}")
        status = 1
    with suppress(OSError):
        sys.stdout.flush()
    return int(status or 0)
