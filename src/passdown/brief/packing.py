"""Fits lines into a budget in the order of their priorities. Pure."""

from collections.abc import Callable, Sequence

from passdown.brief.lines import PINNED, PROHIBITIONS, STOPPED, Line
from passdown.memory.note import KINDS
from passdown.text.tokens import estimate_tokens

STRICT = 45  # up to this priority, nothing gets in while something with a better priority is left out
_SHARE = 0.65  # beyond it, one sort of line leaves this much room for the sorts after it
_MISSES = 4
_GUARANTEED = (KINDS["exclusion"][1], PINNED, STOPPED, KINDS["constraint"][1], KINDS["failure"][1])
_LEAST_SHARE = 45  # tokens


def size_of(text: str) -> int:
    """In bytes of UTF-8. Codex limits those, and other harnesses characters, of which there are no more."""
    return len(text.encode(errors="surrogatepass"))


class Packer:
    def __init__(self, tokens: int, size: int, admit: Callable[[Line], bool], placed: Callable[[Line], None]) -> None:
        self.tokens, self.size = tokens, size
        self._admit, self._placed = admit, placed
        self._chosen: dict[int, str] = {}
        self._headings: set[str] = {""}

    def _cost(self, line: Line, text: str) -> tuple[int, int]:
        text = text if line.heading in self._headings else f"\n## {line.heading}\n{text}"
        return estimate_tokens(text), size_of(text) + 1

    def _place(self, position: int, line: Line, lengths: Sequence[int], floor: int) -> bool:
        for length in lengths:
            tokens, size = self._cost(line, text := line.render(length))
            if tokens <= self.tokens - floor and size <= self.size:
                self.tokens -= tokens
                self.size -= size
                self._chosen[position] = text
                self._headings.add(line.heading)
                self._placed(line)
                return True
        return False

    def _fill(self, lines: Sequence[Line], positions: Sequence[int], floor: int) -> bool:
        """Whether all of them fitted."""
        misses = 0
        for position in positions:
            line = lines[position]
            if position in self._chosen or not self._admit(line):
                continue
            # The first of its sort is shortened rather than lost, and a long one leaves room for those after it.
            first = line.priority <= STRICT and (line.length > 240 or not misses)
            lengths = [line.length >> n for n in range(6) if line.length >> n >= 40] if first else [line.length]
            roomy = line.length > 240 and self._place(position, line, lengths, self.tokens * 3 // 5)
            if not roomy and not self._place(position, line, lengths, floor) and (misses := misses + 1) >= _MISSES:
                break
        return not misses

    def _guarantee(self, lines: Sequence[Line], priorities: dict[int, list[int]]) -> None:
        """A share for each, so that a flood of one sort of rule cannot hide another."""
        share = self.tokens // len(_GUARANTEED)
        for priority in _GUARANTEED if share >= _LEAST_SHARE else ():
            size, self.size = self.size, self.size // 3
            before = self.size
            self._fill(lines, priorities.get(priority, []), self.tokens - share)
            self.size = size - (before - self.size)

    def pack(self, lines: Sequence[Line]) -> list[str]:
        """Short forms first, so that more lines get in; then what was cut is lengthened with the room left."""
        priorities: dict[int, list[int]] = {}
        guaranteed = False
        for position, line in enumerate(lines):
            priorities.setdefault(line.priority, []).append(position)
        last = [priorities.pop(priority) for priority in sorted(priorities) if priority >= PROHIBITIONS]
        share = self.tokens // 2
        for priority in sorted(priorities):
            if priority >= _GUARANTEED[0] and not guaranteed:
                guaranteed = True
                self._guarantee(lines, priorities)
            shared = priority > STRICT and self.tokens > 400
            if (
                not self._fill(lines, priorities[priority], int(self.tokens * (1 - _SHARE)) if shared else 0)
                and priority <= STRICT
            ):
                last = []
                break
        else:
            for priority in sorted(priorities):
                self._fill(lines, priorities[priority], 0)
        for position in sorted(self._chosen, key=lambda position: lines[position].priority):
            self._lengthen(position, lines[position])
        floor = max(self.tokens - share, 0)
        for positions in last:
            self._fill(lines, positions, floor)
        sections: dict[str, list[str]] = {}
        for position in sorted(self._chosen):
            sections.setdefault(lines[position].heading, []).append(self._chosen[position])
        return [
            text for heading, texts in sections.items() for text in ([f"\n## {heading}"] if heading else []) + texts
        ]

    def _lengthen(self, position: int, line: Line) -> None:
        if "…" not in (short := self._chosen[position]) or self.tokens < 20:
            return
        for length in (line.length * 8, line.length * 3):
            long = line.render(length)
            tokens, size = estimate_tokens(long) - estimate_tokens(short), size_of(long) - size_of(short)
            if tokens <= self.tokens and size <= self.size:
                self._chosen[position] = long
                self.tokens -= tokens
                self.size -= size
                return
