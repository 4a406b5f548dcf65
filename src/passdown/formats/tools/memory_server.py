"""The MCP reference memory server: a graph of entities and relations, in JSON lines or as `read_graph` gives it."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from passdown.base.errors import InvalidInput
from passdown.base.files import is_within, read_text
from passdown.base.project import Project
from passdown.base.values import Json, key_of
from passdown.formats.document import located
from passdown.formats.tools.entries import Entry, Importer, LeftOut
from passdown.formats.tools.reading import listed, moment, named, objects, opening_keys, words
from passdown.formats.tools.tool import Tool
from passdown.memory.note import Note
from passdown.memory.workspace import Workspace

_KEYS = frozenset({"type", "name", "entity_type", "observations", "from", "to", "relation_type", "created_at"})
_GRAPH = {"entities": "entity", "relations": "relation"}
_SETTINGS = (".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json", ".gemini/settings.json", ".codex/config.toml")
_FILE_SETTING = r"""MEMORY_FILE_PATH["']?\s*[:=]\s*["'](?:\$\{(?:workspaceFolder|PWD)\}[/\\]+)?([^"'\n\0]+)"""
_THE_USER = "default_user"  # what the server's suggested prompt calls the person whom it keeps notes about


def _items(path: str) -> Iterator[tuple[int, Json]]:
    for line, found in objects(path):
        if named(found, _GRAPH).keys() & _GRAPH.keys():
            for name, type in _GRAPH.items():
                yield from ((line, {"type": type} | item) for item in listed(found, name, _KEYS, path))
        else:
            yield line, named(found, _KEYS)


def _needed(item: Json, name: str) -> str:
    if not (said := words(item, name)):
        raise InvalidInput(f"the {words(item, 'type')} has no `{name}`")
    return said


def _facts(item: Json) -> list[tuple[str, str]]:
    """Each with what tells it from the others of its entity."""
    if words(item, "type").lower() == "relation":
        verb = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", _needed(item, "relation_type")).lower()
        return [(f"{verb}>{_needed(item, 'to')}", f"{_needed(item, 'from')} {verb} {words(item, 'to')}")]
    name, type, said = _needed(item, "name"), words(item, "entity_type"), item.get("observations") or []
    if not isinstance(said, list) or not all(isinstance(each, str) for each in said):
        raise InvalidInput("`observations` must be a list of texts")
    subject = f"{name} ({type})" if type else name
    return [(" ".join(each.split()), f"{subject}: {each.strip()}") for each in said if each.strip()] or [("", subject)]


def _entries(path: str, left_out: LeftOut) -> Iterator[Entry]:
    for line, item in _items(path):
        try:
            if (type := words(item, "type").lower()) not in _GRAPH.values():
                left_out["line", "with neither an entity nor a relation"] += 1
                continue
            facts, created = _facts(item), moment(item, "created_at")[0]
        except InvalidInput as error:
            raise located(path, line, error) from error
        name = words(item, "name" if type == "entity" else "from")
        if _THE_USER in (name.lower(), words(item, "to").lower()):
            left_out["fact", f"about {_THE_USER}, as personal"] += len(facts)
            continue
        fields = {key: value for key, value in item.items() if key != "observations"}
        for own, text in facts:
            origin = f"mcp-memory:{name[:200]}#{key_of(type, name, own, length=12)}"
            yield Entry(origin, Note("", "fact", text, created_at=created, author="MCP memory"), fields)


class MemoryServer(Tool):
    format, title = "mcp-memory", "the MCP memory server's graph"

    def left_in(self, project: Project) -> Sequence[str]:
        """A graph outside the project may be about anything, so it is imported only when it is named."""
        names = ["memory.jsonl", "memory.json"]
        for settings in _SETTINGS:
            with suppress(InvalidInput):
                names += re.findall(_FILE_SETTING, read_text(os.path.join(project.root, settings)))
        paths = dict.fromkeys(os.path.realpath(os.path.join(project.root, name)) for name in names)
        return [path for path in paths if is_within(project.root, path) and self.recognises(path)]

    def recognises(self, path: str) -> bool:
        keys = opening_keys(path)
        return bool({"entity_type", "relation_type"}.intersection(keys)) and (
            keys[0] in _GRAPH or (keys[0] in _KEYS and not {"text", "title"}.intersection(keys[:6]))
        )

    def take_in(self, workspace: Workspace, path: str) -> int:
        importer, written = Importer(workspace, "the MCP memory server", path), os.path.getmtime(path)
        entries = list(_entries(path, importer.left_out))
        deleted = importer.deleted([entry.origin for entry in entries], written, is_exact=False)
        return importer.take([*entries, *deleted])
