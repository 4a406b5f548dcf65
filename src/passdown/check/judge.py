"""Puts a change and the rules to a model, and keeps of its findings those that name a rule and point at the change."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from passdown.activity import shell
from passdown.base.secrets import mask
from passdown.base.strings import clip, printable
from passdown.base.values import Json
from passdown.check.matching import Action, Finding, this_turn
from passdown.code import diffs
from passdown.code.diffs import Hunk
from passdown.models.answer import inline, items_in, text_of
from passdown.models.model import Question, filled, prompt
from passdown.text import errors, words

MOST_FINDINGS = 2
# Characters of a packet. Together they make about 7,000 tokens, which few changes fill.
_RULES, _DECISIONS, _CHANGES, _COMMANDS = 7500, 1800, 11_000, 1500
_REQUEST, _EARLIER, _CLOSING, _LINE = 1400, 300, 400, 160
_SHORTEST = 6  # characters of a quotation
_GENERATED = r"(?:[.-]lock(?:\.\w+)?|\.sum|\.min\.\w+|\.svg|\.snap)$"


class Case(NamedTuple):
    """`rules` and `decisions` are texts, by id. `actions` end with the turn that is judged."""

    rules: Mapping[str, str]
    decisions: Mapping[str, str]
    actions: Sequence[Action]
    closing: str = ""

    @property
    def is_open(self) -> bool:
        """Whether there is anything to judge."""
        return bool((self.rules or self.decisions) and self.hunks)

    @property
    def hunks(self) -> list[Hunk]:
        return diffs.net(hunk for action in this_turn(self.actions) for hunk in action.hunks)


def _section(title: str, lines: Sequence[str]) -> str:
    return "\n".join([f"## {title}", *lines]) if lines else ""


def _safe(text: str, length: int) -> str:
    """Masked first, since a cut could leave half of a secret."""
    text = mask(text[:40_000])[0]
    return inline(text if len(text) <= length else f"{text[: length * 2 // 3]} … {text[-length // 3 :]}")


def _fitting(texts: Mapping[str, str], about: frozenset[str], room: int) -> list[str]:
    """Where not all fit, those that share the most words with the change."""

    def nearness(id: str) -> float:
        return len((own := words.stems(texts[id])) & about) / (len(own) + 3)

    lines = {id: f"[{id[:8]}] {_safe(texts[id], 900)}" for id in sorted(texts, key=nearness, reverse=True)}
    return [line for line in lines.values() if (room := room - len(line)) >= 0]


def _changes(hunks: Sequence[Hunk]) -> list[str]:
    """Every file is named. Small ones are whole, and large ones share the rest of the room, removed lines going
    first."""
    files: dict[str, list[str]] = {}
    for hunk in hunks:
        lines = mask("\n".join(hunk.lines))[0].split("\n") if not re.search(_GENERATED, hunk.path) else []
        # Indentation costs tokens, and the mark before each line keeps it from passing for a heading.
        kept = (
            f"{line[0] if line[0] in '+-' else ' '}{inline(line[1:])[:_LINE]}" for line in lines if line[1:].strip()
        )
        files.setdefault(hunk.path, []).extend([*kept, "…"])
    shown, room = {}, _CHANGES
    for left, path in zip(
        range(len(files), 0, -1), sorted(files, key=lambda path: len("".join(files[path]))), strict=True
    ):
        lines, share = files[path][:-1], room // left
        if len("".join(lines)) > share:
            lines = [line for line in lines if line[0] in "+…"] or lines
        fitting = [line for line in lines if (share := share - len(line)) >= 0]
        shown[path] = [*fitting, *[f"(and {len(lines) - len(fitting)} more lines)"] * (len(fitting) < len(lines))]
        room -= len("".join(fitting))
    return [line for path in list(files)[:200] for line in (f"### {_safe(path, 200)}", *shown[path])]


def _commands(turn: Sequence[Action]) -> list[str]:
    """The latest, with where files were changed between them."""
    lines: list[str] = []
    for action in turn:
        if (
            action.kind == "command"
            and (shell.runs(action.text) or "git " in action.text)
            and not set(shell.signatures(action.text)) <= shell.LOOKING
        ):
            how = "; ".join(errors.failing(action.output)) if action.passed is False else ""
            result = {True: "passed", False: f"FAILED {_safe(how, 160)}".strip(), None: "no result"}[action.passed]
            lines.append(f"$ {_safe(action.text, 180)} -> {result}")
        if action.hunks and lines[-1:] != ["(files changed)"]:
            lines.append("(files changed)")
    room = _COMMANDS
    return [line for line in reversed(lines) if (room := room - len(line)) >= 0][::-1]


def question(case: Case) -> Question:
    turn, changes = this_turn(case.actions), _changes(case.hunks)
    asked = [action.text for action in case.actions if action.kind == "request" and action.text][-3:]
    before = dict.fromkeys(
        hunk.path for action in case.actions[: len(case.actions) - len(turn)] for hunk in action.hunks
    )
    about = words.stems(" ".join([*asked[-1:], *changes])[:20_000])
    requests = [
        *(f"earlier: {_safe(text, _EARLIER)}" for text in asked[:-1]),
        *(f"now: {_safe(text, _REQUEST)}" for text in asked[-1:]),
    ]
    requests += [f"Earlier turns changed: {_safe(', '.join(before), 500)}"] * bool(before)
    text = filled(
        "check.md",
        rules=_section("Rules", _fitting(case.rules, about, _RULES)),
        decisions=_section("Decisions on record for this code", _fitting(case.decisions, about, _DECISIONS)),
        requests=_section("What the person asked", requests),
        changes=_section("The change", changes),
        commands=_section("Commands, in order", _commands(turn) or ["none"]) if asked else "",
        closing=_section("What the agent said at the end", [_safe(case.closing, _CLOSING)] * bool(case.closing)),
    )
    return Question(text, json.loads(prompt("check.schema.json")))


def _pointed_at(case: Case, item: Json) -> tuple[str, int, str] | None:
    """The file, the line's number and its text; a command has no file."""
    first = next(filter(str.strip, text_of(item.get("quote")).splitlines()), "")
    quote = inline(re.sub(r"^[+$-] ?| -> (?:passed|FAILED).*", "", first.strip())).rstrip("… ")

    def is_quoted(text: str) -> bool:
        return len(quote) >= _SHORTEST and (quote in inline(text) or quote in inline(mask(text)[0]))

    hunks = case.hunks
    lines = [(hunk.path, n, text) for hunk in hunks for n, text in hunk.added()]
    lines += [(hunk.path, hunk.start, line[1:]) for hunk in hunks for line in hunk.lines if line[:1] == "-"]
    lines += [("", 0, action.text) for action in this_turn(case.actions) if action.kind == "command"]
    named = (item.get("file"), item.get("line"))
    return next((line for line in lines if is_quoted(line[2]) or (not quote and line[1] and line[:2] == named)), None)


def findings(case: Case, answer: str, most: int = MOST_FINDINGS) -> list[Finding]:
    known, found = {id[:8]: id for id in (*case.decisions, *case.rules)}, dict[tuple[str, str], Finding]()
    for item in items_in(answer, "findings"):
        id = known.get(text_of(item.get("rule") or item.get("note")).strip("[]")[:8])
        if id and (place := _pointed_at(case, item)):
            text = printable(clip(mask(text_of(item.get("text"))[:2000] or place[2])[0], 300))
            found.setdefault((id, place[0]), Finding(id, place[0], place[1], text))
    return list(found.values())[:most]
