"""What all commands share: the common options, the open memory, and output that stored text cannot abuse."""

import json
import os
import re
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Any

import click

from passdown.api import Passdown
from passdown.base.errors import InvalidInput
from passdown.base.strings import MAX_TEXT, printable
from passdown.base.values import plain, whole
from passdown.live.callers import Origin

_STYLES: dict[str, dict[str, Any]] = {
    "dim": {"dim": True},
    "bold": {"bold": True},
    "id": {"fg": "cyan"},
    "good": {"fg": "green"},
    "bad": {"fg": "red"},
    "warn": {"fg": "yellow"},
}
# What other trackers call our commands.
_ELSEWHERE_CALLED = {"close": "complete", "done": "complete", "add": "create", "new": "create", "remember": "note"}
Part = str | tuple[str, str]  # text, or text and a style
Line = Part | list[Part]


def _keep(ctx: click.Context, option: click.Parameter, value: object) -> None:
    if value:  # so that a common option counts before or after the command's name
        ctx.meta[f"passdown.{option.name}"] = value


def _common(*names: str, **settings: Any) -> click.Option:
    return click.Option(names, expose_value=False, callback=_keep, **settings)


_FLAGS = ("author", "role", "model", "effort", "topic", "episode")
COMMON = (
    _common("--json", "as_json", is_flag=True, help="Print one JSON document."),
    _common("-C", "folder", metavar="DIR", help="Run as if started in DIR."),
    *(_common("--author" if name == "author" else f"--agent-{name}", f"agent_{name}", hidden=True) for name in _FLAGS),
)


class Call:
    """One run of a command."""

    def __init__(self, ctx: click.Context) -> None:
        self.json = bool(ctx.meta.get("passdown.as_json"))
        self.folder = ctx.meta.get("passdown.folder", ".")
        self.memory = Passdown.open(self.folder)
        self.origin = Origin({name: ctx.meta.get(f"passdown.agent_{name}") for name in _FLAGS}, " ".join(sys.argv[1:]))

    def show(self, value: object, lines: Iterable[Line] = ()) -> None:
        """The value with --json, else the lines."""
        if self.json:
            print_json(value)
        self.tell(lines)

    def tell(self, lines: Iterable[Line]) -> None:
        """Lines for a person, which --json leaves out."""
        if not self.json:
            for line in lines:
                say(line)

    def warn(self, *, dry_run: bool = False) -> None:
        """Print the notices so far, so that they stand beside what they are about."""
        for notice in self.memory.notices:
            warn("dry run: " * dry_run + notice)
        self.memory.notices.clear()

    @property
    def can_ask(self) -> bool:
        return not self.json and sys.stdin.isatty() and sys.stdout.isatty()

    def ask(self, question: str) -> bool:
        """Without a terminal nothing prompts, and the answer is no."""
        return self.can_ask and click.confirm(printable(question))


def command(
    example: str, name: str | None = None, group: click.Group | None = None, **settings: Any
) -> Callable[[Callable[..., None]], click.Command]:
    """Make a command of a function that takes a Call and its own parameters."""

    def make(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def run(**parameters: Any) -> None:
            call = Call(click.get_current_context())
            try:
                with call.memory, call.memory.acting(call.origin):
                    function(call, **parameters)
            except BrokenPipeError:  # the reader has seen enough, which is no failure
                discard_output()
            call.warn()

        made = click.command(name or function.__name__, epilog=_example(example), context_settings=settings)(run)
        made.params += COMMON
        if group:
            vars(made)["nested"] = True
            group.add_command(made)
        return made

    return make


class Group(click.Group):
    """Answers an unknown command with the nearest ones, wherever they are."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and self.get_command(ctx, args[0]) is None:
            near = self._near(ctx, args[0])
            ctx.fail(f"No such command {args[0]!r}." + (f" Did you mean {' or '.join(near)}?" if near else ""))
        return super().resolve_command(ctx, args)

    def _near(self, ctx: click.Context, name: str) -> list[str]:
        from difflib import get_close_matches

        own = self.list_commands(ctx)
        if _ELSEWHERE_CALLED.get(name) in own:
            return [_ELSEWHERE_CALLED[name]]
        if ctx.parent and isinstance(above := ctx.parent.command, click.Group):
            exact = [f"`passdown {name}`"] * bool(above.get_command(ctx, name))
        else:
            below = (self.get_command(ctx, each) for each in own)
            exact = [f"`passdown {g.name} {name}`" for g in below if isinstance(g, click.Group) and name in g.commands]
        return exact or get_close_matches(name, own)


def command_group(name: str, about: str, example: str) -> click.Group:
    return Group(name, help=about, epilog=_example(example), params=list(COMMON))


def _example(example: str) -> str:
    return "\b\nExample:\n" + "\n".join(f"  passdown {line}" for line in example.split("\n"))


def discard_output() -> None:
    """After a broken pipe, so that the last flush cannot fail too."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def is_coloured() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def say(line: Line) -> None:
    parts = ((part, "") if isinstance(part, str) else part for part in (line if isinstance(line, list) else [line]))
    coloured = is_coloured()
    text = "".join(
        click.style(printable(text), **_STYLES[style]) if style and coloured else printable(text)
        for text, style in parts
    )
    sys.stdout.write(text + "\n")


def warn(message: str) -> None:
    sys.stderr.write(f"passdown: {printable(message)}\n")


def print_json(value: object) -> None:
    text = json.dumps(plain(value), indent=2 if sys.stdout.isatty() else None, ensure_ascii=False)
    print_encoded(text)


def print_encoded(text: str) -> None:
    """JSON text, escaped further where the console could not show a character or would obey it."""
    if not text.isascii() or "\x7f" in text:
        unsafe = (
            "[\x7f-\x9f\u202a-\u202e\u2066-\u2069]" if sys.stdout.encoding.lower().startswith("utf") else "[^\x00-\x7e]"
        )
        text = re.sub(
            unsafe, lambda found: "\\u007f" if found[0] == "\x7f" else json.dumps(found[0])[1:-1], whole(text)
        )
    sys.stdout.write(text + "\n")


def print_file(text: str) -> None:
    """A file's content: exact in a pipe, harmless on a terminal."""
    if sys.stdout.isatty():
        say(text.removesuffix("\n"))
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode(errors="replace"))


def text_of(given: str) -> str:
    """`-` is standard input, without its last line break."""
    if given != "-":
        return given
    from passdown.base.files import encoding_of

    if len(data := sys.stdin.buffer.read(4 * MAX_TEXT + 8)) > 4 * MAX_TEXT + 6:
        raise InvalidInput(f"standard input is over the limit of {MAX_TEXT:,} characters")
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        raise InvalidInput("standard input is not UTF-8") from error
    return text[:-2] if text.endswith("\r\n") else text.removesuffix("\n")


def pairs(given: Sequence[str], what: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for pair in given:
        name, equals, value = pair.partition("=")
        if not equals:
            raise click.UsageError(f"{what} takes NAME=VALUE, not {pair!r}")
        found.setdefault(name.strip(), []).append(value)
    return found


def fields(values: Mapping[str, object]) -> Iterable[Line]:
    """Labelled values, leaving out the empty ones."""
    for label, value in values.items():
        if isinstance(value, list | tuple) and value:
            yield (f"{label}:", "dim")
            yield from ("  - " + str(item).replace("\n", "\n    ") for item in value)
        elif value:
            yield [(f"{label}: ", "dim"), str(value).replace("\n", "\n  ")]


def input_in(path: str, limit: int = 8 << 20, *, strict: bool = True) -> str:
    """A file, or for `-` standard input. A diff may mix encodings, so it is not read strictly."""
    from passdown.base.files import decoded, encoding_of, read_text

    if path != "-":
        return read_text(path, limit)
    if len(data := sys.stdin.buffer.read(limit + 1)) > limit:
        raise InvalidInput(f"standard input is over the limit of {limit >> 20} MB")
    return decoded(data, "standard input") if strict else data.decode(encoding_of(data), errors="replace")


@contextmanager
def ending_cleanly() -> Iterator[None]:
    """The harness runs in a session of its own, so only unwinding stops it."""
    names = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    before = [signal.signal(name, signal.default_int_handler) for name in names]
    try:
        yield
    finally:
        for name, handler in zip(names, before, strict=True):
            signal.signal(name, handler)
