"""Changes to files as hunks: from an edit, from two versions, or from a unified diff. Pure."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

_CONTEXT = 2
_MOST_COMPARED = 3000  # lines; beyond, comparing could take a hook's whole time


class Hunk(NamedTuple):
    """Each line starts with `+`, `-` or a space. `start` is the first one's number in the new file, or 0 if unknown."""

    path: str
    lines: Sequence[str]
    start: int = 0

    def added(self) -> Iterator[tuple[int, str]]:
        """With their numbers, or 0."""
        kept = (line for line in self.lines if line[:1] != "-")
        return ((self.start and self.start + at, line[1:]) for at, line in enumerate(kept) if line[:1] == "+")


def between(path: str, old: str, new: str, *, numbered: bool = False) -> list[Hunk]:
    """`numbered` if they are whole files."""
    before, after = old.splitlines(), new.splitlines()
    if len(before) + len(after) > _MOST_COMPARED:
        known = set(before)
        return [Hunk(path, [f"+{line}"], numbered * at) for at, line in enumerate(after, 1) if line not in known]
    hunks = []
    for group in SequenceMatcher(None, before, after).get_grouped_opcodes(_CONTEXT):
        lines: list[str] = []
        for how, a, b, c, d in group:
            changed = [*(f"-{line}" for line in before[a:b]), *(f"+{line}" for line in after[c:d])]
            lines += [f" {line}" for line in after[c:d]] if how == "equal" else changed
        hunks.append(Hunk(path, lines, numbered * (group[0][3] + 1)))
    return hunks


def in_place(path: str, old: str, new: str, content: str) -> list[Hunk]:
    """An edit may replace part of a line. Where the file shows its place, that is whole lines, with their numbers."""
    if not new.strip() or content.count(new) != 1:
        return between(path, old, new)
    head, _, tail = content.partition(new)
    before, after = head[head.rfind("\n") + 1 :], tail.partition("\n")[0]
    hunks = between(path, before + old + after, before + new + after, numbered=True)
    return [hunk._replace(start=hunk.start + head.count("\n")) for hunk in hunks]


def _path(header: str) -> str:
    name = header[4:].split("\t")[0].strip()
    if name.startswith('"'):  # git quotes an unusual name as C does
        name = name.strip('"').encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
    return "" if name == "/dev/null" else re.sub(r"^[abciow]/", "", name)


def parse(diff: str) -> list[Hunk]:
    """A hunk's header says how many lines are its own, so an added `++ x` is never taken for a file's name."""
    hunks, path, old, new, lines = list[Hunk](), "", 0, 0, list[str]()
    for line in re.sub(r"\x1b\[[\d;]*m", "", diff).replace("\r\n", "\n").split("\n"):
        if (old > 0 or new > 0) and line[:1] in ("+", "-", " ", ""):
            lines.append(line or " ")
            old, new = old - (line[:1] != "+"), new - (line[:1] != "-")
        elif line.startswith(("--- ", "+++ ")):
            path = _path(line) or path
        elif header := re.match(r"@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", line):
            old, new, lines = int(header[1] or 1), int(header[3] or 1), []
            hunks.append(Hunk(path, lines, int(header[2])))
    return hunks


def net(hunks: Iterable[Hunk]) -> list[Hunk]:
    """Of successive changes, without the lines that one added and a later one took out again."""
    kept: list[tuple[Hunk, list[str]]] = []
    added: dict[tuple[str, str], list[list[str]]] = {}
    for hunk in hunks:
        lines = []
        for line in hunk.lines:
            if line[:1] == "-" and (holders := added.get((hunk.path, line[1:]))):
                holders.pop().remove(f"+{line[1:]}")
            else:
                lines.append(line)
        for line in (line for line in lines if line[:1] == "+"):
            added.setdefault((hunk.path, line[1:]), []).append(lines)
        kept.append((hunk, lines))
    return [hunk._replace(lines=lines) for hunk, lines in kept if any(line[:1] != " " for line in lines)]
