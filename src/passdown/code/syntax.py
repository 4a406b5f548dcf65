"""The definition in which a line lies, by a real parser. Loading one would double a hook, so hooks use `symbols`."""

import os
from functools import cache
from importlib import import_module

from tree_sitter import Language, Node, Parser

MAX_SOURCE = 1 << 20  # bytes
# From an ending to a grammar's package and function. That of TSX also reads JavaScript.
_GRAMMARS = {
    **dict.fromkeys((".py", ".pyi"), ("python", "language")),
    **dict.fromkeys((".ts", ".mts", ".cts"), ("typescript", "language_typescript")),
    **dict.fromkeys((".tsx", ".js", ".jsx", ".mjs", ".cjs"), ("typescript", "language_tsx")),
    ".c": ("c", "language"),
    ".go": ("go", "language"),
    ".java": ("java", "language"),
    ".rs": ("rust", "language"),
}
_DEFINES = ("function", "method", "constructor", "class", "interface", "enum", "struct", "trait", "type")
_DEFINITIONS = ("_definition", "_declaration", "_item", "_spec")
_FUNCTIONS = ("arrow_function", "function_expression")


def can_parse(path: str) -> bool:
    return os.path.splitext(path)[1].lower() in _GRAMMARS


@cache
def _language(package: str, function: str) -> Language:
    return Language(getattr(import_module(f"tree_sitter_{package}"), function)())


def _name(node: Node) -> str | None:
    if node.type == "decorated_definition":
        node = node.child_by_field_name("definition") or node
    value = node.child_by_field_name("value")
    is_named_function = (
        node.type in ("variable_declarator", "public_field_definition") and value and value.type in _FUNCTIONS
    )
    if not (is_named_function or (node.type.endswith(_DEFINITIONS) and any(word in node.type for word in _DEFINES))):
        return None
    while inner := node.child_by_field_name("declarator"):  # C wraps a name in its type
        node = inner
    named = node if node.type.endswith("identifier") else node.child_by_field_name("name")
    return named.text.decode(errors="replace") if named and named.text else None


class Source:
    """One version of a file that `can_parse`."""

    def __init__(self, path: str, content: bytes) -> None:
        self._lines = content.split(b"\n")
        self._tree = Parser(_language(*_GRAMMARS[os.path.splitext(path)[1].lower()])).parse(content)

    def holding(self, line: int) -> str | None:
        """The innermost function or type at that line, counted from 1."""
        if not 0 < line <= len(self._lines):
            return None
        text = self._lines[line - 1]
        for column in (len(text) - len(text.lstrip()), max(len(text.rstrip()) - 1, 0))[::-1]:
            node: Node | None = self._tree.root_node.descendant_for_point_range((line - 1, column), (line - 1, column))
            while node and not (name := _name(node)):
                node = node.parent
            if node:
                return name
        return None
