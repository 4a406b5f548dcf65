"""The names that lines of code define, in the common languages, by their shape alone. Pure.

It is for hooks, which cannot wait for a parser, and for the languages that `syntax` has none for.
"""

import re
from collections.abc import Sequence

_DEFINITION = re.compile(
    r"""(?x)
    \s*(?:(?:export|default|async|pub(?:\([\w ]+\))?|public|private|protected|internal|static|final|abstract|
        override|open|unsafe|local|data|sealed|suspend)\s+)*
    (?: (?:def|defp|class|fn|fun|function\*?|sub|struct|enum|trait|interface|module|type)\s+(?:self\.)?(\w+)
        \s*(?:[(<{:\[=;]|$|do\b|extends|implements|struct|interface)
      | func\s+(?:\([^)]*\)\s*)?(\w+)
      | (?:const|let|var)\s+(\w+)\s*(?::[^=]+)?=\s*(?:async\s*)?(?:function|\([^)]*\)[^=]*=>|\w+\s*=>|\($)
    )
    | (?:(?:export\s+)?const\s+|\#define\s+)?([A-Z][A-Z\d_]{2,})\s*(?::[^=]+)?=(?!=)
    | (?:[A-Za-z_][\w:<>,*&\[\]]*[\s*&]+)+(?:\w+::)*(\w+)\s*\([^;]*$
    | \s+(?:(?:public|private|protected|internal|static|async|override)\s+)+(?:[\w<>,.?\[\]]+\s+)*(\w+)\s*\([^;]*$
    | \s*(\w+)\s*\([^;()]*\)\s*(?::[^={]+)?\{\s*$
    """
)
_KEYWORDS = frozenset({"if", "for", "while", "switch", "catch", "return", "function", "with", "else", "sizeof"})
_PROSE = (".md", ".mdx", ".rst", ".txt", ".adoc")
_DATA = (".html", ".json", ".jsonl", ".lock", ".yml", ".yaml", ".xml", ".svg", ".csv")
_LOOKED_BACK = 1500  # lines


def is_prose(path: str) -> bool:
    return path.lower().endswith(_PROSE)


def is_code(path: str) -> bool:
    return not path.lower().endswith(_PROSE + _DATA)


def defined(line: str) -> str | None:
    found = (
        _DEFINITION.match(line[:200].rstrip())
        if "(" in line or "=" in line or ":" in line or "{" in line or "def " in line
        else None
    )
    name = found[found.lastindex or 0] if found else None
    return None if name in _KEYWORDS else name


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def holding(lines: Sequence[str]) -> str | None:
    """The function in which the last of these lines lies."""
    depth = 1 << 30
    for line in reversed(lines[-_LOOKED_BACK:]):
        if line.strip() and _depth(line) < depth and line.strip()[0] not in "{)]#/*":
            if name := defined(line):
                return name
            if (depth := _depth(line)) == 0:
                break
    return None


def around(content: str, passages: Sequence[str]) -> list[str]:
    """The functions in which these passages of a file lie, and those that they define."""
    content, names = content.replace("\r\n", "\n"), []
    for passage in (passage.replace("\r\n", "\n").strip() for passage in passages[:20]):
        if passage and (at := content.find(passage)) >= 0:
            end = content.find("\n", at)
            names.append(holding(content[: end if end >= 0 else None].rsplit("\n", _LOOKED_BACK)))
            names += map(defined, passage.split("\n")[1:200])
    return list(dict.fromkeys(filter(None, names)))[:6]
