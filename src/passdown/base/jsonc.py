"""Adds and removes one entry of a JSON or JSONC document, leaving every other byte as its owner wrote it."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from passdown.base.files import MAX_DEPTH

_GAP = re.compile(r"(?:\s+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_SCALAR = re.compile(r'"(?:[^"\\]++|\\.)*+"|[^\s,:\[\]{}/"]+')
_REST_OF_LINE = re.compile(r"[ \t]*//[^\r\n]*")


class Node(NamedTuple):
    begin: int  # where its key starts, if it has one
    start: int
    end: int
    key: str | None
    value: Any
    children: list["Node"]


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _scalar(text: str, at: int) -> tuple[Any, int]:
    try:
        token = _SCALAR.match(text, at)
        if token:
            return json.loads(token[0]), token.end()
    except ValueError:
        pass
    raise json.JSONDecodeError("expected a value", text, at)


def _node(text: str, at: int, keyed: bool, depth: int) -> Node:
    begin, key = at, None
    if keyed:
        key, at = _scalar(text, at)
        if not isinstance(key, str) or not text.startswith(":", at := _skip(text, at)):
            raise json.JSONDecodeError("expected a name and a colon", text, at)
        at = _skip(text, at + 1)
    if (close := {"{": "}", "[": "]"}.get(text[at : at + 1])) is None:
        value, end = _scalar(text, at)
        return Node(begin, at, end, key, value, [])
    if depth > MAX_DEPTH:
        raise json.JSONDecodeError("nested too deeply", text, at)
    start, children, at = at, [], _skip(text, at + 1)
    while not text.startswith(close, at):
        children.append(_node(text, at, close == "}", depth + 1))
        if text.startswith(",", at := _skip(text, children[-1].end)):
            at = _skip(text, at + 1)
        elif not text.startswith(close, at):
            raise json.JSONDecodeError("expected a comma", text, at)
    value = {child.key: child.value for child in children} if close == "}" else [child.value for child in children]
    return Node(begin, start, at + 1, key, value, children)


def parse(text: str) -> Node:
    root = _node(text, _skip(text, 0), False, 0)
    if _skip(text, root.end) != len(text) or not isinstance(root.value, dict):
        raise json.JSONDecodeError("expected one object", text, root.end)
    return root


def descend(text: str, keys: Sequence[str]) -> list[Node]:
    """The root and the nodes along the keys, as far as they exist."""
    path = [parse(text)]
    for key in keys:
        if (child := next((child for child in reversed(path[-1].children) if child.key == key), None)) is None:
            break
        path.append(child)
    return path


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip())]


def _insert(text: str, parent: Node, key: str | None, value: Any) -> str:
    if isinstance(parent.value, dict) == (key is None) or not isinstance(parent.value, dict | list):
        raise json.JSONDecodeError("this setting has an unexpected type", text, parent.start)
    newline, outer = "\r\n" if "\r\n" in text else "\n", _indent_at(text, parent.begin)
    indent = _indent_at(text, parent.children[-1].begin) if parent.children else ""
    indent = indent if len(indent) > len(outer) else outer + "  "
    entry = ("" if key is None else f"{json.dumps(key, ensure_ascii=False)}: ") + json.dumps(
        value, indent=2, ensure_ascii=False
    )
    entry = f"\n{entry}".replace("\n", newline + indent)
    if not parent.children:
        at = parent.start + 1 + len(text[parent.start + 1 : parent.end - 1].rstrip())
        return text[:at] + entry + (newline + outer if at == parent.start + 1 == parent.end - 1 else "") + text[at:]
    end = parent.children[-1].end
    trailing = text.startswith(",", comma := _skip(text, end))
    at = comma + 1 if trailing else end
    at = remark.end() if (remark := _REST_OF_LINE.match(text, at)) else at
    return text[:at] + entry + "," + text[at:] if trailing else text[:end] + "," + text[end:at] + entry + text[at:]


def _delete(text: str, parent: Node, child: Node) -> str:
    start, position = len(text[: child.begin].rstrip()), parent.children.index(child)
    comma = _skip(text, child.end)
    end = comma + 1 if text.startswith(",", comma) else child.end
    gap = text[parent.children[position - 1].end if position else parent.start : start]
    if "//" in gap.rpartition("\n")[2] and not re.match(r"[ \t]*\r?\n", text[end:]):
        start = child.begin  # what follows must not join a comment's line
    if end > child.end:
        return text[:start] + text[child.end : comma] + text[end:]
    if position:
        comma = _skip(text, parent.children[position - 1].end)
        return text[:comma] + text[comma + 1 : start] + text[end:]
    rest = text[parent.start + 1 : start] + text[end : parent.end - 1]
    return text[: parent.start + 1] + (rest if rest.strip() else "") + text[parent.end - 1 :]


def put(text: str, keys: Sequence[str], value: Any, ours: Callable[[Any], bool] | None = None) -> str:
    """Set the member at the keys or, given `ours`, the one item of the list there that it recognises."""
    path = descend(text, keys)
    if missing := keys[len(path) - 1 :]:
        value = [value] if ours else value
        for key in reversed(missing[1:]):
            value = {key: value}
        return _insert(text, path[-1], missing[0], value)
    present = [child for child in path[-1].children if ours(child.value)] if ours else [path[-1]]
    if not present:
        return _insert(text, path[-1], None, value)
    if (old := present[0]).value == value:
        return text
    return text[: old.start] + json.dumps(value, ensure_ascii=False) + text[old.end :]


def remove(text: str, keys: Sequence[str], ours: Callable[[Any], bool] | None, kept_depth: int) -> str:
    """Undo `put`. Containers left empty go too, but for the outermost `kept_depth`, which were there before."""
    path = descend(text, keys)
    if len(path) <= len(keys):
        return text
    doomed = next((child for child in path[-1].children if ours(child.value)), None) if ours else path.pop()
    if doomed is None:
        return text
    while len(path) > 1 + kept_depth and len(path[-1].children) == 1:
        doomed = path.pop()
    return _delete(text, path[-1], doomed)
