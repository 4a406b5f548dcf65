"""From a key to its harness, which is imported only then.

Another package adds one with an entry point in the group `passdown.harnesses`. Looking for entry points takes longer
than a whole hook, so it is done only for set-up, for transcripts, and in a project that has wired such a harness up.
"""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from importlib import import_module

from passdown.base.errors import InvalidInput
from passdown.base.project import Project
from passdown.harnesses.protocol import Harness

GROUP = "passdown.harnesses"
USES_PLUGINS = "harness-plugins"  # a marker in the store's folder
BUILT_IN = {
    "claude": "Claude",
    "codex": "Codex",
    "gemini": "Gemini",
    "opencode": "OpenCode",
    "copilot": "Copilot",
    "qwen": "Qwen",
    "kilo": "Kilo",
    "pi": "Pi",
    "cline": "Cline",
    "cursor": "Cursor",
    "vscode": "VSCode",
}
WITH_MEMORIES = ("claude", "codex", "qwen")
_MARKS = {key: (key.upper(),) for key in BUILT_IN} | {
    "vscode": ("AI_AGENT",),
    "opencode": ("OPENCODE", "PASSDOWN_OPENCODE"),
}
_ANY_MARK = tuple(mark for marks in _MARKS.values() for mark in marks)


@cache
def _plugins() -> Mapping[str, Callable[[], Callable[[], Harness]]]:
    from importlib.metadata import entry_points

    return {point.name: point.load for point in entry_points(group=GROUP) if point.name not in BUILT_IN}


def keys() -> list[str]:
    return [*BUILT_IN, *sorted(_plugins())]


@cache
def get(key: str) -> Harness:
    if key in BUILT_IN:
        made: Harness = getattr(import_module(f"{__package__}.{key}"), BUILT_IN[key])()
        return made
    if key not in _plugins():
        raise InvalidInput(f"{key} is not a harness; use {', '.join(keys())}")
    try:
        return _plugins()[key]()()
    except Exception as error:  # another package's code may raise anything
        raise InvalidInput(f"the harness {key} did not load ({type(error).__name__}: {error})") from error


def known(tell: Callable[[str], None] = lambda _: None) -> list[Harness]:
    """All that load. `tell` hears of the others."""
    found = []
    for key in keys():
        try:
            found.append(get(key))
        except InvalidInput as error:
            tell(str(error))
    return found


def in_use(project: Project, among: Collection[str] = BUILT_IN) -> list[Harness]:
    """Those that may be at work in the project. `among` spares importing built-in ones that cannot matter."""
    return known() if os.path.exists(project.file(USES_PLUGINS)) else [get(key) for key in BUILT_IN if key in among]


def marked_in(environ: Iterable[str]) -> set[str]:
    """The built-in ones whose shell this may be, by how the names of its variables begin."""
    return {
        key for name in environ if name.startswith(_ANY_MARK) for key, marks in _MARKS.items() if name.startswith(marks)
    }


def full_name(name: str) -> str:
    """`claude` as provenance spells it: `claude-code`."""
    return get(name).name if name in keys() else name
