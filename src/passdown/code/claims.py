"""What a text says of the code: that a name is there, or has a value. Pure."""

import re
from typing import NamedTuple

_LITERAL = r"""-?\d[\w.]*|"[^"\n]{1,60}"|'[^'\n]{1,60}'|(?i:true|false)\b"""
_ASSIGNED = rf"""["']?(?:(?:[ \t]*:)?[ \t]*[\w.\[\]]+)?[ \t]*(?::=|=|:)[ \t]*({_LITERAL})"""


class Claim(NamedTuple):
    """`source` is the code that showed it: the name, or its assignment."""

    name: str
    value: str = ""
    source: str = ""


class Change(NamedTuple):
    """A claim that no longer holds. `path` is where it held, and `now` the name's value."""

    claim: Claim
    path: str
    now: str = ""

    def in_words(self) -> str:
        name, value, _ = self.claim
        if self.now:
            return f"{name} is now {self.now}, not {value}, in {self.path}"
        return f"{name} is no longer in {self.path}" if name else f"{self.path} is gone"


def holds(text: str, name: str) -> bool:
    at = text.find(name)
    while at >= 0:
        edges = text[max(at - 1, 0) : at] + text[at + len(name) : at + len(name) + 1]
        if not any(edge.isalnum() or edge == "_" for edge in edges):
            return True
        at = text.find(name, at + 1)
    return False


def assignments(code: str, name: str) -> list[Claim]:
    found = re.finditer(rf"(?<!\w){re.escape(name)}(?!\w){_ASSIGNED}", code) if name in code else ()
    return [
        Claim(name, each[1].strip("\"'").rstrip(".").replace("_", "" if each[1][0].isdigit() else "_"), each[0])
        for each in found
    ]


def made_by(prose: str, name: str, code: str) -> Claim | None:
    """That of its value, if the code gives it only one and the prose repeats it."""
    if not holds(code, name):
        return None
    given = assignments(code, name)
    said = re.sub(r"(?<=\d)[,_](?=\d{3})", "", prose).lower()
    is_stated = len({each.value for each in given}) == 1 and holds(said, given[0].value.lower())
    return given[0] if is_stated else Claim(name, "", name)


def from_source(source: str) -> Claim:
    name = re.split(r"\W", source, maxsplit=1)[0] if not source.isidentifier() else source
    return next(iter(assignments(source, name)), Claim(source, "", source)) if name != source else Claim(name, "", name)


def other_value(claim: Claim, code: str) -> str:
    """The name's value, if it is no longer the one claimed. One that is now computed may be the same."""
    values = [each.value for each in assignments(code, claim.name)] if claim.value else []
    return values[0] if values and claim.value not in values else ""
