"""Applies and undoes each sort of edit, on a file's text. Pure."""

import re
from typing import Any, Generic, Protocol, TypeVar

import tomlkit

from passdown.base.errors import Conflict
from passdown.base.values import as_dict, as_list, as_text
from passdown.harnesses.plan import Edit, JsonEntry, OwnFile, TomlDefault, TomlServer
from passdown.harnesses.prompts import SIGNATURE
from passdown.install import jsonc

E = TypeVar("E", bound=Edit)


class Editor(Protocol):
    """`None` is a file that does not exist. `depth` is how many of the containers around the entry are there."""

    def depth(self, text: str | None) -> int: ...
    def apply(self, text: str | None) -> str: ...
    def undo(self, text: str, depth: int) -> str | None: ...


class _Editor(Generic[E]):
    def __init__(self, edit: E) -> None:
        self._edit = edit

    def depth(self, text: str | None) -> int:
        return -1 if text is None else 0


class _OwnFile(_Editor[OwnFile]):
    def apply(self, text: str | None) -> str:
        if text is not None and SIGNATURE not in text:
            raise Conflict("it is your own file")
        return self._edit.content

    def undo(self, text: str, depth: int) -> str | None:
        return None if SIGNATURE in text else text


class _JsonEntry(_Editor[JsonEntry]):
    def _ours(self, item: Any) -> bool:
        """An entry that this or any other installation wrote, nested or flat."""
        hooks = as_list(as_dict(item).get("hooks")) or [item]
        commands = (" ".join(map(as_text, as_dict(hook).values())) for hook in hooks)
        return item == self._edit.value or all(re.search(r"passdown(\.exe)?['\"]? hook \w+", c) for c in commands)

    def depth(self, text: str | None) -> int:
        return -1 if text is None else len(jsonc.descend(text if text.strip() else "{}", self._edit.keys)) - 1

    def apply(self, text: str | None) -> str:
        return jsonc.put(
            text if text and text.strip() else "{}\n",
            self._edit.keys,
            self._edit.value,
            self._ours if self._edit.in_list else None,
        )

    def undo(self, text: str, depth: int) -> str | None:
        text = (
            jsonc.remove(text, self._edit.keys, self._ours if self._edit.in_list else None, max(depth, 0))
            if text.strip()
            else text
        )
        return None if depth < 0 and text.strip() == "{}" else text


class _TomlServer(_Editor[TomlServer]):
    def _block(self, text: str) -> str:
        block = "\n" + tomlkit.dumps({"mcp_servers": {"passdown": self._edit.table}})
        return block.replace("\n", "\r\n") if "\r\n" in text else block

    def apply(self, text: str | None) -> str:
        document = tomlkit.parse(text := text or "")
        present = as_dict(as_dict(document.unwrap().get("mcp_servers")).get("passdown"))
        if not present:  # appending text leaves every byte of the rest alone
            tomlkit.parse(text + self._block(text))
            return text + self._block(text)
        servers: Any = document["mcp_servers"]
        servers["passdown"].update(
            {name: value for name, value in self._edit.table.items() if present.get(name) != value}
        )
        return tomlkit.dumps(document)

    def undo(self, text: str, depth: int) -> str | None:
        document: Any = tomlkit.parse(text)
        present = as_dict(document.unwrap().get("mcp_servers")).get("passdown")
        if present == self._edit.table and self._block(text) in text:
            text = text.replace(self._block(text), "")
        elif present is not None:
            del document["mcp_servers"]["passdown"]
            text = tomlkit.dumps(document)
        return None if depth < 0 and not text.strip() else text


class _TomlDefault(_Editor[TomlDefault]):
    def apply(self, text: str | None) -> str:
        if self._edit.name in tomlkit.parse(text := text or ""):
            return text
        return f"{self._edit.name} = {self._edit.value}  # {SIGNATURE}" + ("\r\n" if "\r\n" in text else "\n") + text

    def undo(self, text: str, depth: int) -> str | None:
        return re.sub(rf"(?m)^{self._edit.name} = {self._edit.value} +# {SIGNATURE}\r?\n", "", text)


def editor(edit: Edit) -> Editor:
    match edit:
        case OwnFile():
            return _OwnFile(edit)
        case JsonEntry():
            return _JsonEntry(edit)
        case TomlServer():
            return _TomlServer(edit)
        case TomlDefault():
            return _TomlDefault(edit)
