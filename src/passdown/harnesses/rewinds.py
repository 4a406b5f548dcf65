"""The turns that a person took back. They stay in a transcript's file, but are no longer part of the conversation."""


class Rewinds:
    """`reach_back` if one may have gone to before the first line that was read."""

    def __init__(self) -> None:
        self.lines: list[range] = []
        self.reach_back = False
        self._answers: dict[str, str] = {}  # for each entry, the prompt that it descends from, or else its root
        self._next_prompt: dict[str, int] = {}  # the line of the prompt that followed each of those

    def hold(self, line: int) -> bool:
        return any(line in lines for lines in self.lines)

    def add(self, first: int, now: int) -> None:
        self.lines.append(range(first, now))

    def branch(self, id: str, parent: str, line: int, *, is_prompt: bool) -> None:
        """For a log that is a tree: a second prompt after the same one takes the first one's place."""
        after = self._answers.get(parent, parent)
        if is_prompt and parent:
            if first := self._next_prompt.get(after):
                self.add(first, line)
            elif self._next_prompt and after not in self._answers:
                self.reach_back = True
            self._next_prompt[after] = line
        if id:
            self._answers[id] = id if is_prompt or not parent else after
