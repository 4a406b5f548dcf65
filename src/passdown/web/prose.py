"""Stored text as HTML: Markdown rendered, and what it names linked. No tag, image or script of its own gets through."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from urllib.parse import urlencode

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from passdown.api import Passdown
from passdown.base.errors import PassdownError

_MAX_RENDERED, _MAX_LOOKUPS = 100_000, 300  # characters of one text; ids on one page
# Without escapes and entities, a pattern or a Windows path reads as it was written.
_PARSER = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table")
_PARSER.disable(["image", "escape", "entity", "lheading", "reference"])
_ID = r"\b(?P<id>(?:[0-9a-f]{7,40}(?:-[0-9a-f]{4,12}){0,4}|ses_\w{8,40})(?::\d{1,9})?)\b"
_PATH = r"(?<![\w/.-])(?P<path>\.?[\w-]{1,80}(?:[/.][\w-]{1,80}|/\.[\w-]{1,80}){1,20}(?::\d{1,6})?)"
_NAMED = re.compile(f"{_PATH}|{_ID}")


def _cells(row: str) -> int:
    return row.replace("\\|", "").strip().strip("|").count("|")


class Prose:
    """For one page. There is no memory where the project's folder has gone."""

    def __init__(self, memory: Passdown | None) -> None:
        self._memory, self._lookups = memory, 0
        self._is_known = cache(self._look_up)

    def _look_up(self, id: str) -> bool:
        self._lookups += 1
        try:
            return self._memory is not None and self._lookups <= _MAX_LOOKUPS and self._memory.knows(id)
        except PassdownError:
            return False

    def _address(self, found: re.Match[str]) -> str | None:
        if id := found["id"]:
            return f"/show/{id}" if self._is_known(id) else None
        is_file = self._memory and os.path.isfile(os.path.join(self._memory.project.root, found[0].partition(":")[0]))
        return f"/why?{urlencode({'path': found[0]})}" if is_file else None

    def names(self, text: str) -> Markup:
        """Escaped, with each id and file that is known here as a link."""
        parts, at = list[str](), 0
        for found in _NAMED.finditer(text[:_MAX_RENDERED]):
            if address := self._address(found):
                parts += [text[at : found.start()], Markup('<a href="{}">{}</a>').format(address, found[0])]
                at = found.end()
        return Markup().join([*parts, text[at:]])

    def line(self, text: str) -> Markup:
        """The same, with what stands between backticks set as code."""
        parts = enumerate(map(self.names, text.split("`"))) if text.count("`") % 2 == 0 else [(0, self.names(text))]
        return Markup().join(Markup("<code>{}</code>").format(part) if n % 2 else part for n, part in parts)

    def markdown(self, text: str) -> Markup:
        if len(text) > _MAX_RENDERED:
            return Markup("<pre>{}</pre>").format(text)
        lines, parts, hidden_until = text.split("\n"), list[str](), ""
        for token in _PARSER.parse(text):
            rows = lines[slice(*token.map)] if token.type == "table_open" and token.map else []
            if hidden_until:
                hidden_until *= token.type != hidden_until
            elif any(_cells(row) > _cells(rows[0]) for row in rows):  # as a table it would lose them
                parts.append(Markup("<pre>{}</pre>").format("\n".join(rows)))
                hidden_until = "table_close"
            else:
                parts.append(self._block(token))
        return Markup().join(parts)

    def _block(self, token: Token) -> str:
        if token.type == "inline":
            return Markup().join(self._inline(token.children or ()))
        if token.type in ("fence", "code_block"):
            return Markup("<pre><code>{}</code></pre>").format(token.content)
        if token.type == "ordered_list_open":
            return Markup('<ol start="{}">').format(token.attrs.get("start", 1))
        tag = "h3" if token.type.startswith("heading") else token.tag  # the page has its own outline
        return "" if token.hidden else Markup("</{}>" if token.nesting < 0 else "<{}>").format(tag)

    def _inline(self, tokens: Sequence[Token]) -> Iterator[str]:
        """Plain text is gathered first, since marks that are no emphasis may lie inside a name."""
        closing, text, in_link = list[str](), "", False
        for token, following in zip(tokens, [*tokens[1:], None], strict=False):
            if token.nesting > 0:
                part, end = self._opened(token, text, following)
                closing.append(end)
            else:
                part = closing.pop() if token.nesting else self._leaf(token, in_link)
            if isinstance(part, Markup):
                yield text if in_link else self.names(text)
                yield part
                text, in_link = "", part.startswith("<a ") or (in_link and part != "</a>")
            else:
                text += part
        yield self.names(text)

    def _leaf(self, token: Token, in_link: bool) -> str:
        if token.type == "code_inline":
            return Markup("<code>{}</code>").format(token.content if in_link else self.names(token.content))
        return Markup("<br>") if token.type.endswith("break") else token.content

    def _opened(self, token: Token, before: str, following: Token | None) -> tuple[str, str]:
        if token.type == "link_open":
            target = str(token.attrs["href"])
            named = _NAMED.fullmatch(target.partition("#")[0].removeprefix("./"))
            if address := target if re.match("(?i)https?://", target) else named and self._address(named):
                return Markup('<a href="{}" title="{}" rel="noreferrer">').format(address, target), Markup("</a>")
            return "[", f"]({target})"
        # The marks in `__init__.py`, `2**3` and `**/*.py` are no emphasis.
        is_inside = before[-1:].isalnum() or following is None or following.content[:1] in ("/", ".")
        is_meant = token.markup == "**" and not is_inside
        return (Markup("<strong>"), Markup("</strong>")) if is_meant else (token.markup, token.markup)
