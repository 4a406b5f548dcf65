"""The edits that wire a harness up, each of which can be undone."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import tomlkit

from passdown.base.errors import Conflict
from passdown.base.project import Project
from passdown.base.values import Json, as_dict, as_list, as_text
from passdown.harnesses import jsonc
from passdown.harnesses.prompts import COMMANDS, ROLES, agent_prompt

SIGNATURE = "Written by Passdown"


class Target(NamedTuple):
    """`program` starts Passdown. A shared set-up is committed, so it names no path."""

    project: Project
    program: Sequence[str]
    shared: bool
    team: bool

    def hook(self, key: str) -> str:
        if self.shared:
            return f"passdown hook {key} || exit 0"
        quoted = (
            f'"{word}"'.replace("\\", "/") if os.name == "nt" and " " in word else word.replace("\\", "/")
            for word in self.program
        )
        return f"{' '.join(quoted) if os.name == 'nt' else shlex.join(self.program)} hook {key}"

    @property
    def server(self) -> Json:
        return {"command": self.program[0], "args": [*self.program[1:], "mcp"]}

    def folder(self, in_project: str, for_user: str) -> str:
        """Only the user's own folder reaches every worktree, later ones too, without touching what git tracks."""
        return os.path.join(self.project.root, in_project) if self.shared else for_user


class Edit(Protocol):
    """`None` is a file that does not exist. `depth` is how many of the containers around the entry are there."""

    @property
    def path(self) -> str: ...
    @property
    def name(self) -> str: ...
    def depth(self, text: str | None) -> int: ...
    def apply(self, text: str | None) -> str: ...
    def undo(self, text: str, depth: int) -> str | None: ...


class OwnFile(NamedTuple):
    path: str
    content: str
    name: str = ""

    def depth(self, text: str | None) -> int:
        return -1

    def apply(self, text: str | None) -> str:
        if text is not None and SIGNATURE not in text:
            raise Conflict("it is your own file")
        return self.content

    def undo(self, text: str, depth: int) -> str | None:
        return None if SIGNATURE in text else text


class JsonEntry(NamedTuple):
    """A member of an object or, with `in_list`, an item of a list."""

    path: str
    keys: tuple[str, ...]
    value: Any
    in_list: bool = False

    @property
    def name(self) -> str:
        return ".".join(self.keys)

    def ours(self, item: Any) -> bool:
        hooks = as_list(as_dict(item).get("hooks"))
        commands = (as_text(as_dict(hook).get("command")) for hook in hooks)
        return item == self.value or (
            bool(hooks) and all(re.search(r"passdown(\.exe)?['\"]? hook \w+", c) for c in commands)
        )

    def depth(self, text: str | None) -> int:
        return -1 if text is None else len(jsonc.descend(text if text.strip() else "{}", self.keys)) - 1

    def apply(self, text: str | None) -> str:
        return jsonc.put(
            text if text and text.strip() else "{}\n", self.keys, self.value, self.ours if self.in_list else None
        )

    def undo(self, text: str, depth: int) -> str | None:
        text = (
            jsonc.remove(text, self.keys, self.ours if self.in_list else None, max(depth, 0)) if text.strip() else text
        )
        return None if depth < 0 and text.strip() == "{}" else text


class TomlServer(NamedTuple):
    path: str
    table: Json
    name: str = "mcp_servers.passdown"

    def depth(self, text: str | None) -> int:
        return -1 if text is None else 0

    def _block(self, text: str) -> str:
        block = "\n" + tomlkit.dumps({"mcp_servers": {"passdown": self.table}})
        return block.replace("\n", "\r\n") if "\r\n" in text else block

    def apply(self, text: str | None) -> str:
        document = tomlkit.parse(text := text or "")
        present = as_dict(as_dict(document.unwrap().get("mcp_servers")).get("passdown"))
        if not present:  # appending text leaves every byte of the rest alone
            tomlkit.parse(text + self._block(text))
            return text + self._block(text)
        servers: Any = document["mcp_servers"]
        servers["passdown"].update({name: value for name, value in self.table.items() if present.get(name) != value})
        return tomlkit.dumps(document)

    def undo(self, text: str, depth: int) -> str | None:
        document: Any = tomlkit.parse(text)
        present = as_dict(document.unwrap().get("mcp_servers")).get("passdown")
        if present == self.table and self._block(text) in text:
            text = text.replace(self._block(text), "")
        elif present is not None:
            del document["mcp_servers"]["passdown"]
            text = tomlkit.dumps(document)
        return None if depth < 0 and not text.strip() else text


class TomlDefault(NamedTuple):
    """A top-level setting, unless the user has chosen their own."""

    path: str
    name: str
    value: int

    def depth(self, text: str | None) -> int:
        return -1 if text is None else 0

    def apply(self, text: str | None) -> str:
        if self.name in tomlkit.parse(text := text or ""):
            return text
        return f"{self.name} = {self.value}  # {SIGNATURE}" + ("\r\n" if "\r\n" in text else "\n") + text

    def undo(self, text: str, depth: int) -> str | None:
        return re.sub(rf"(?m)^{self.name} = {self.value} +# {SIGNATURE}\r?\n", "", text)


class Plan(NamedTuple):
    edits: list[Edit]
    left_to_user: Sequence[str] = ()


def hook_entries(path: str, command: str, events: Mapping[str, str | None], timeout: int) -> list[Edit]:
    """Command hooks for events, each with its tool matcher. The end of a conversation allows little time."""
    entries: list[Edit] = []
    for event, matcher in events.items():
        hook = {"type": "command", "command": command, **({} if event == "SessionEnd" else {"timeout": timeout})}
        entries.append(
            JsonEntry(path, ("hooks", event), {**({"matcher": matcher} if matcher else {}), "hooks": [hook]}, True)
        )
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
