"""A text's sentences, and its fenced code. Pure."""

import re
from collections.abc import Callable

FENCE = r"(?ms:^[ \t]*(?P<mark>```|~~~)[^\n`]*$(?P<code>.*?)(?:^[ \t]*(?P=mark)[^\n]*$|\Z)|```(?P<inline>.*?)```)"
_END = (
    r"`[^`\n]*`|(?P<end>(?<=[.!?])(?<!\d\.)(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)\s+|(?<=[。！？])"
    r"|\n(?=\s*(?:[-*#|]|\d+\.)))"
)


def sentences(paragraph: str) -> list[str]:
    """A line break ends one only before a list's item, and nothing in backticks does."""
    found, start = [], 0
    for end in re.finditer(_END, paragraph):
        if end["end"] is not None:
            found.append(paragraph[start : end.start()])
            start = end.end()
    return [said for said in (*found, paragraph[start:]) if said.strip()]


def typed_sentences(text: str) -> list[str]:
    """Of what was typed, where each line stands alone."""
    return [said for line in text.splitlines() for said in sentences(line)]


def without_fences(text: str, instead: Callable[[str], str] = lambda code: "") -> str:
    if "```" not in text and "~~~" not in text:
        return text
    return re.sub(FENCE, lambda found: instead((found["code"] or found["inline"] or "").strip()), text)


def without_bold(text: str) -> str:
    """Stars that are a value, a power or a glob stay."""
    return re.sub(r"(?<![\w*`/])\*\*(?=[^\s*/])(.+?)(?<=[^\s*/])\*\*(?![\w*])", r"\1", text) if "**" in text else text
