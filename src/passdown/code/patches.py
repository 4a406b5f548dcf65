"""What is kept of a commit's changed lines: enough to know one of them again, and the commit that undoes them. Pure."""

import zlib

_MOST = 300  # lines of one commit
_SHORTEST = 4  # characters; a shorter line is a bracket or the like


def mark_of(line: str) -> str:
    """The same however it is indented. Empty for a line that says too little to be known again."""
    text = " ".join(line.split())[:160]
    return f"{zlib.crc32(text.encode(errors='replace')):x}" if len(text) >= _SHORTEST else ""


class Patch:
    """`functions` are pairs of a path and a name, and `added` the marks of its new lines."""

    def __init__(self) -> None:
        self.functions: set[tuple[str, str]] = set()
        self.added: list[str] = []
        self._sum = self._lines = 0

    def take(self, path: str, line: bytes, *, is_added: bool) -> None:
        if line := line.strip():
            self._sum += (1 if is_added else -1) * zlib.crc32(line, zlib.crc32(path.encode()))
            self._lines += 1
            if is_added and len(self.added) < _MOST and (mark := mark_of(line[:400].decode(errors="replace"))):
                self.added.append(mark)

    @property
    def signature(self) -> int:
        """That of the patch which undoes it is its negative. 0 if it changes nothing."""
        return self._sum * 1024 + (self._lines % 1024) * ((self._sum > 0) - (self._sum < 0))
