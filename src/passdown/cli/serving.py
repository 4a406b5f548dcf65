"""Commands that other programs start."""

import sys

import click

from passdown.base.errors import PassdownError
from passdown.cli.kit import Call, command, print_file
from passdown.harnesses import registry


@command("mcp")
@click.option("--plugin", metavar="HARNESS", hidden=True)
def mcp(call: Call, plugin: str | None) -> None:
    """Serve the MCP tools on standard input and output."""
    from passdown.mcp import serve

    serve(call.memory, idle=bool(plugin and call.memory.setup.is_wired(plugin)))


@command("ui\nui --port 8600 --no-open")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any free port.")
@click.option("--no-open", is_flag=True, help="Only print the address.")
def ui(call: Call, port: int, no_open: bool) -> None:
    """See what it has caught and what needs you, in your browser."""
    try:
        from passdown.web import serve
    except ImportError as error:
        raise PassdownError(
            f'the page needs the `ui` extra ({error.name} is missing): install Passdown as ".[ui]"'
        ) from error

    def ready(address: str) -> None:
        call.show({"url": address}, [address])
        sys.stdout.flush()
        if not no_open:
            import threading
            import webbrowser

            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    serve(call.memory.project.start, port, ready)


# cmd.exe knows no `;`, and passes the end of a hook's line on as arguments.
@command("hook claude < payload.json", allow_extra_args=True)
@click.argument("harness", type=click.Choice(registry.keys()))
@click.option("--lines", is_flag=True, help="Answer one payload on each line, until the input ends.")
def hook(call: Call, harness: str, lines: bool) -> None:
    """Answer a harness's hook. `init` wires this up."""
    from passdown.hooks import run, run_lines

    (run_lines if lines else run)(harness, call.folder)


@command("completion bash >> ~/.bashrc")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(call: Call, shell: str) -> None:
    """Print a shell's completion script."""
    from click.shell_completion import get_completion_class

    kind = get_completion_class(shell)
    assert kind is not None
    script = kind(click.get_current_context().find_root().command, {}, "passdown", "_PASSDOWN_COMPLETE").source()
    if call.json:
        call.show({"shell": shell, "script": script})
    else:
        print_file(script + "\n")
