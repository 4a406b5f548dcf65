"""Applies and undoes each sort of edit, on a file's text. Pure."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Generic, Protocol, TypeVar

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from passdown.base import jsonc
from passdown.base.errors import Conflict, InvalidInput
from passdown.base.values import Json, as_dict, as_list, as_text
from passdown.harnesses.plan import Edit, JsonEntry, OwnFile, TomlDefault, TomlServer
from passdown.harnesses.prompts import SIGNATURE

E = TypeVar("E", bound=Edit)

_OUR_HOOK = re.compile(r"""(?i:passdown(\.exe)?)['"]? hook \w+""")  # Windows has spelled it passdown.EXE
_INLINE_SERVERS = re.compile(r"""(?m)^[ \t]*(["']?)mcp_servers\1[ \t]*=[ \t]*\{""")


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


def _in_background(entry: Any) -> bool:
    return any(
        as_dict(hook).get("async") or as_dict(hook).get("asyncRewake") for hook in as_list(as_dict(entry).get("hooks"))
    )


class _JsonEntry(_Editor[JsonEntry]):
    def _ours(self, item: Any) -> bool:
        """An entry that this or any other installation wrote, nested or flat."""
        hooks = as_list(as_dict(item).get("hooks")) or [item]
        commands = (" ".join(map(as_text, as_dict(hook).values())) for hook in hooks)
        same_manner = _in_background(item) == _in_background(self._edit.value)  # an event may have one of each
        return item == self._edit.value or (all(map(_OUR_HOOK.search, commands)) and same_manner)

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
    """Text is added or cut where that is possible, which leaves every byte of the rest alone."""

    def _block(self, text: str) -> str:
        block = "\n" + tomlkit.dumps({"mcp_servers": {"passdown": self._edit.table}})
        return block.replace("\n", "\r\n") if "\r\n" in text else block

    def _member(self, *, alone: bool) -> str:
        (table := tomlkit.inline_table()).update(self._edit.table)
        return f" passdown = {table.as_string()}{' ' if alone else ','}"

    def _additions(self, text: str) -> Iterator[str]:
        if not isinstance(servers := tomlkit.parse(text).get("mcp_servers"), InlineTable):
            yield text + self._block(text)
            return
        for found in _INLINE_SERVERS.finditer(text):  # no later header may add to an inline table
            yield text[: found.end()] + self._member(alone=not servers) + text[found.end() :]

    def _removals(self, text: str) -> Iterator[str]:
        for added in (self._block(text), self._member(alone=False), self._member(alone=True)):
            yield text.replace(added, "")
        yield re.sub(r"(?m)^mcp_servers\.passdown\..*\n?", "", text)  # older tomlkit deletes only some dotted keys
        document: Any = tomlkit.parse(text)
        del document["mcp_servers"]["passdown"]
        yield tomlkit.dumps(document)

    def _updates(self, text: str, present: Json) -> Iterator[str]:
        document: Any = tomlkit.parse(text)
        for name, value in self._edit.table.items():
            if present.get(name) != value:
                document["mcp_servers"]["passdown"][name] = value
        yield tomlkit.dumps(document)

    def apply(self, text: str | None) -> str:
        rest, servers = _servers_in(text := text or "")
        if not isinstance(servers, dict) or not isinstance(present := servers.get("passdown", {}), dict):
            raise InvalidInput("`mcp_servers` and its members must be tables; mend it, then run this again")
        drafts = self._updates(text, present) if "passdown" in servers else self._additions(text)
        return _first_meaning(drafts, rest, servers | {"passdown": present | self._edit.table})

    def undo(self, text: str, depth: int) -> str | None:
        rest, servers = _servers_in(text)
        if "passdown" in as_dict(servers):
            del servers["passdown"]
            text = _first_meaning(self._removals(text), rest, servers)
        return None if depth < 0 and not text.strip() else text


def _servers_in(text: str) -> tuple[Json, Any]:
    """A TOML file's other settings, and its servers."""
    settings = tomlkit.parse(text).unwrap()
    return settings, settings.pop("mcp_servers", {})


def _first_meaning(drafts: Iterator[str], rest: Json, servers: Json) -> str:
    """TOML can spell a table in many ways, so an edit counts only if it reads back as what was meant."""
    for draft in drafts:
        with suppress(TOMLKitError):
            if _servers_in(draft) == (rest, servers):
                return draft
    raise InvalidInput("its `mcp_servers` cannot be edited safely; write each server as [mcp_servers.NAME]")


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
