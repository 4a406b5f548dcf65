"""Stored text as HTML: Markdown rendered, and what it names linked. No tag, image or script of its own gets through."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from urllib.parse import urlencode

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from passdown.api import Passdown
from passdown.base.errors import PassdownError

_MAX_RENDERED, _MAX_LOOKUPS = 100_000, 300  # characters of one text; ids on one page
# Without escapes and entities, a pattern or a Windows path reads as it was written.
_PARSER = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table")
_PARSER.disable(["image", "escape", "entity", "lheading", "reference"])
_ID = r"\b(?P<id>(?:[0-9a-f]{7,40}(?:-[0-9a-f]{4,12}){0,4}|ses_\w{8,40})(?::\d{1,9})?)\b"
_PATH = r"(?<![\w/.-])(?P<path>\.?[\w-]{1,80}(?:[/.][\w-]{1,80}|/\.[\w-]{1,80}){1,20}(?::\d{1,6})?)"
_NAMED = re.compile(f"{_PATH}|{_ID}")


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
        return Markup().join(map(self._block, _PARSER.parse(text)))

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
        closing, in_link = list[str](), False
        for token, following in zip(tokens, [*tokens[1:], None], strict=False):
            if token.nesting < 0:
                in_link &= token.type != "link_close"
                yield closing.pop()
            elif token.nesting > 0:
                opening, end = self._opened(token, following)
                in_link |= end == "</a>"
                closing.append(end)
                yield opening
            elif token.type.endswith("break"):
                yield Markup("<br>")
            else:
                said = escape(token.content) if in_link else self.names(token.content)
                yield Markup("<code>{}</code>").format(said) if token.type == "code_inline" else said

    def _opened(self, token: Token, following: Token | None) -> tuple[str, str]:
        if token.type == "link_open":
            if re.match("(?i)https?://", target := str(token.attrs["href"])):
                return Markup('<a href="{0}" title="{0}" rel="noreferrer">').format(target), Markup("</a>")
            return "[", Markup("]({})").format(self.names(target))
        # The marks in `__init__.py` and `**/*.py` are no emphasis.
        is_meant = token.markup == "**" and following is not None and following.content[:1] not in ("/", ".")
        return (Markup("<strong>"), Markup("</strong>")) if is_meant else (token.markup, token.markup)
