"""An instruction file's Markdown as a tree of plain blocks, without what no person wrote for an agent."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from passdown.base.errors import InvalidInput
from passdown.base.files import too_deep
from passdown.harnesses.prompts import SIGNATURE
from passdown.text.prose import FENCE

MAX_NESTING = 20  # lists within lists
_CODE_OR_COMMENT = re.compile(rf"(?s){FENCE}|`[^`\n]*`|(?P<comment><!--(?:(?!<!--).)*?-->)")
_TAG = re.compile(r"(?i) {0,3}<(/?)([a-z][\w-]*)((?: [^<>]*)?)>\s*")
_MARKER = re.compile(r"(?i)\s*<!--(.{0,200})-->\s*")
_EDGE = re.compile(r"(?i)(?<![a-z])(?:(begin|start)|end)(?![a-z])")
_BY_HAND = re.compile(r"(?i)manual|custom|user|project|team|local")
_GENERATED_TAGS = ("passdown", "claude-mem-context", "laravel-boost-guidelines", "skills_system")
_HTML = ("details", "div", "p", "br", "hr", "img", "ul", "ol", "table", "a", "center", "section")


class Block(NamedTuple):
    """`lines` are its first and the one after its last, from 0. A heading has a `level`; a list's `parts` are items."""

    kind: Literal["heading", "text", "code", "list", "numbered", "item"]
    text: str
    lines: tuple[int, int]
    parts: Sequence["Block"] = ()
    level: int = 0


def read(text: str) -> tuple[list[Block], list[str]]:
    """The blocks, and the names of the generated stretches that were left out."""
    if any(SIGNATURE in line and line.lstrip().startswith(("<!--", "#", "//")) for line in text.splitlines()):
        return [], ["passdown"]
    with suppress(ValueError, RecursionError):
        if text.lstrip().startswith("{") and not too_deep(value := json.loads(text)):  # as `.cursorrules` may be
            text = "\n".join(_outline(value, ""))
    text, generated = _without_generated(text.replace("\xa0", " ").split("\n"))
    text = _CODE_OR_COMMENT.sub(lambda found: "\n" * found[0].count("\n") if found["comment"] else found[0], text)
    text = re.sub(r"(?m)^( *)[•·▪◦] ", r"\1- ", text)
    parser = MarkdownIt(options_update={"maxNesting": 2 * MAX_NESTING + 4}).enable("table")
    tokens = parser.disable(["inline", "code", "html_block"]).parse(text)
    if deep := next((token for token in tokens if token.level > 2 * MAX_NESTING + 1 and token.map), None):
        raise InvalidInput(f"line {(deep.map or [0])[0] + 1}: lists are nested over {MAX_NESTING} deep")
    return list(_blocks(SyntaxTreeNode(tokens))), generated


def _outline(value: object, indent: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            nested = isinstance(item, dict | list)
            yield f"{indent}- {key}:" + ("" if nested else f" {item}")
            yield from _outline(item, f"{indent}  ") if nested else ()
    elif isinstance(value, list):
        yield from (line for item in value for line in _outline(item, indent))
    else:
        yield f"{indent}- {value}"


def _edge(line: str) -> tuple[str, bool] | None:
    """The name of the generated stretch that the line opens or closes, and whether it opens it."""
    if (tag := _TAG.fullmatch(line)) and tag[2].lower() in _GENERATED_TAGS:
        return tag[2].lower(), not tag[1]
    if (marker := _MARKER.fullmatch(line)) and (edge := _EDGE.search(marker[1])) and not _BY_HAND.search(marker[1]):
        name = re.search(r"\w[\w-]*\w", _EDGE.sub(" ", marker[1], count=1))
        return (name[0].lower(), bool(edge[1])) if name else None
    return None


def _without_generated(lines: list[str]) -> tuple[str, list[str]]:
    opened: dict[str, int] = {}
    names = []
    for number, line in enumerate(lines):
        if edge := _edge(line):
            if edge[1]:
                opened.setdefault(edge[0], number)
            elif (start := opened.pop(edge[0], None)) is not None:
                lines[start : number + 1] = [""] * (number + 1 - start)
                names.append(edge[0])
    return "\n".join(lines), list(dict.fromkeys(names))


def _inline(node: SyntaxTreeNode) -> str:
    return node.children[0].content if node.children else ""


def _span(node: SyntaxTreeNode) -> tuple[int, int]:
    return node.map or (0, 1)


def _blocks(parent: SyntaxTreeNode) -> Iterator[Block]:
    for node in parent.children:
        if node.type == "heading" and node.markup == "-" and (len(_inline(node)) > 60 or _inline(node).endswith(".")):
            yield from _paragraph(_inline(node), _span(node)[0])  # a ruler right below a sentence
        elif node.type == "heading":
            yield Block("heading", _inline(node), _span(node), level=int(node.tag[1]))
        elif node.type == "paragraph":
            yield from _paragraph(_inline(node), _span(node)[0])
        elif node.type == "fence":
            yield Block("code", f"{node.info.strip().lower()}\n{node.content.rstrip()}", _span(node))
        elif node.type == "blockquote":
            yield from _blocks(node)
        elif node.type == "table":
            yield _table(node)
        elif node.type in ("bullet_list", "ordered_list"):
            items = [Block("item", "", _span(item), list(_blocks(item))) for item in node.children]
            yield Block("list" if node.type == "bullet_list" else "numbered", "", _span(node), items)


def _paragraph(text: str, start: int) -> Iterator[Block]:
    """A tag on a line of its own, as in `<never>`, is a heading of the lowest level until it closes."""
    held: list[str] = []
    for number, line in enumerate([*text.split("\n"), "<br>"], start):
        if not (tag := _TAG.fullmatch(line)):
            held.append(re.sub(r"^<([\w-]+)>(.*)</\1>$", r"\1: \2", line.strip()))
            continue
        if held:
            yield Block("text", "\n".join(held), (number - len(held), number))
            held = []
        if tag[2].lower() not in _HTML:
            title = " ".join([*re.findall(r'="([^"]*)"', tag[3]), tag[2].replace("_", " ")])
            yield Block("heading", "" if tag[1] else title, (number, number + 1), level=7)


def _table(table: SyntaxTreeNode) -> Block:
    """A list in which each cell is named by its column."""
    head, *rows = (row for part in table.children for row in part.children)
    items = []
    for row in rows:
        cells = ((_inline(name), _inline(cell)) for name, cell in zip(head.children, row.children, strict=False))
        text = ", ".join(f"{name}: {cell}" if name else cell for name, cell in cells if cell)
        items.append(Block("item", "", _span(row), [Block("text", text, _span(row))]))
    return Block("list", "", _span(table), items)
