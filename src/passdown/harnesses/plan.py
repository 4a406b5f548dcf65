"""What a harness asks `init` to write. `install` applies it, and can undo it."""

import json
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any, NamedTuple

import tomlkit

from passdown.base import system
from passdown.base.project import Project
from passdown.base.values import Json
from passdown.harnesses.prompts import COMMANDS, ROLES, SIGNATURE, agent_prompt

STOP_SECONDS = 90  # for the hook at hand-back, which may wait for a model
_PLAIN = re.compile(r"[\w.:+-]*", re.ASCII)
_EXPANDED = re.compile(r"""([$`"\\!“”„]+)""")  # what a shell would still act on inside double quotes


def shell_word(word: str) -> str:
    """Quoted so that sh and PowerShell read it alike. Each name of a path is quoted by itself, since to PowerShell a
    line that begins with a quote is a string, not a command."""

    def quoted(name: str) -> str:
        runs = enumerate(_EXPANDED.split(name))
        return "".join(f"'{run}'" if at % 2 else f'"{run}"' for at, run in runs if run)

    names = (word.replace("\\", "/") if system.WINDOWS else word).split("/")
    return "/".join(name if _PLAIN.fullmatch(name) else quoted(name) for name in names)


class Target(NamedTuple):
    """`program` starts Passdown. A shared set-up is committed, so it names no path."""

    project: Project
    program: Sequence[str]
    shared: bool
    team: bool

    def hook(self, key: str) -> str:
        """One line for sh and PowerShell, since which of them runs it is the harness's choice. It succeeds even if
        the program is gone: some harnesses deny a tool whose hook fails. Windows PowerShell has no `||`."""
        return f"{self.calling(key)} ; exit 0"

    def hook_as_one_command(self, key: str) -> str:
        """For a harness that adds the payload to the line, as Cursor does: in sh as a here-document, which reaches
        only the last command. PowerShell has no such group, so where it may run the line, a missing program fails."""
        return self.calling(key) if self.shared or system.WINDOWS else f"{{ {self.hook(key)} ; }}"

    def hook_with_status(self, key: str) -> str:
        """For a hook whose exit status is its answer, so that it cannot end in `exit 0`. Within `eval`, PowerShell can
        parse the test for the program, and goes on."""
        is_there = shlex.join(["command", "-v", "passdown" if self.shared else self.program[0]])
        guard = shlex.join(["eval", f"{is_there} >/dev/null || exit 0"])
        return f"{guard} ; {self.calling(key)}" if self.shared or not system.WINDOWS else self.calling(key)

    def calling(self, key: str) -> str:
        return f"{'passdown' if self.shared else ' '.join(map(shell_word, self.program))} hook {key}"

    @property
    def server(self) -> Json:
        return {"command": self.program[0], "args": [*self.program[1:], "mcp"]}

    def folder(self, in_project: str, for_user: str) -> str:
        """Only the user's own folder reaches every worktree, later ones too, without touching what git tracks."""
        return os.path.join(self.project.root, in_project) if self.shared else for_user


class OwnFile(NamedTuple):
    path: str
    content: str
    name: str = ""


class JsonEntry(NamedTuple):
    """A member of an object or, with `in_list`, an item of a list."""

    path: str
    keys: tuple[str, ...]
    value: Any
    in_list: bool = False
    label: str = ""  # for a second hook of one event

    @property
    def name(self) -> str:
        return ".".join(filter(None, (*self.keys, self.label)))


class TomlServer(NamedTuple):
    path: str
    table: Json
    name: str = "mcp_servers.passdown"


class TomlDefault(NamedTuple):
    """A top-level setting, unless the user has chosen their own."""

    path: str
    name: str
    value: int


Edit = OwnFile | JsonEntry | TomlServer | TomlDefault


class Plan(NamedTuple):
    """The first edit tells whether the harness is wired up. `hook` is what it will run: a shell's line, or words."""

    edits: list[Edit]
    hook: str | Sequence[str]
    left_to_user: Sequence[str] = ()
    beside_shared: Sequence[Edit] = ()  # those of a personal plan that a shared set-up needs too, and cannot commit


def plugin_source(package: str, target: Target) -> str:
    """A harness's JavaScript plugin as one file, with the part that all of them share."""
    own, asking = (
        resources.files(each).joinpath(name).read_text("utf-8")
        for each, name in ((package, "passdown.js"), ("passdown.harnesses", "asking.js"))
    )
    return own.replace("// ASKING\n", asking, 1).replace('["passdown"]', json.dumps(list(target.program)), 1)


def hook_entries(
    path: str,
    command: str,
    events: Mapping[str, str | None],
    timeout: int,
    *,
    flat: bool = False,
    options: Mapping[str, Json] = {},
) -> list[Edit]:
    """Command hooks for events, each with its tool matcher. A flat entry is the hook; a nested one lists it.

    `options` holds more fields for some events' hooks.
    """
    entries: list[Edit] = []
    for event, matcher in events.items():
        # The end of a conversation allows little time.
        hook = {"type": "command", "command": command, **({} if event == "SessionEnd" else {"timeout": timeout})}
        if event in ("Stop", "AfterAgent", "stop"):
            hook["timeout"] = STOP_SECONDS * (1000 if timeout >= 1000 else 1)  # some count milliseconds
        hook |= options.get(event, {})
        entry = {**({"matcher": matcher} if matcher else {}), **(hook if flat else {"hooks": [hook]})}
        entries.append(JsonEntry(path, ("hooks", event), entry, in_list=True))
    return entries


def markdown(path: str, fields: Mapping[str, str], body: str) -> OwnFile:
    header = "".join(f"{name}: {value}\n" for name, value in fields.items())
    return OwnFile(path, f"---\n# {SIGNATURE}\n{header}---\n{body}\n")


def toml(path: str, fields: Mapping[str, str]) -> OwnFile:
    values = {name: tomlkit.string(value, multiline="\n" in value) for name, value in fields.items()}
    return OwnFile(path, f"# {SIGNATURE}\n{tomlkit.dumps(values)}")


def markdown_commands(folder: str, fields: Mapping[str, str]) -> list[Edit]:
    return [
        markdown(
            os.path.join(folder, "commands", f"{name}.md"),
            {"description": about, **fields},
            prompt.format("$ARGUMENTS"),
        )
        for name, (about, prompt) in COMMANDS.items()
    ]


def markdown_agents(target: Target, folder: str, fields: Mapping[str, str]) -> list[Edit]:
    return [
        markdown(
            os.path.join(folder, "agents", f"{role}.md"),
            {"name": role, "description": about, **fields},
            agent_prompt(role),
        )
        for role, (about, _) in (ROLES.items() if target.team else ())
    ]
