"""What an agent did before each of a person's turns, in a few lines. The past keeps no calls, so transcripts are
read."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache

from passdown.activity import shell
from passdown.base.errors import InvalidInput
from passdown.base.secrets import mask
from passdown.base.strings import clip
from passdown.base.values import whole
from passdown.check import backtest, matching
from passdown.harnesses.transcript import Source, Step
from passdown.memory.workspace import Workspace
from passdown.models.answer import inline
from passdown.text import words
from passdown.text.everyday import is_everyday
from passdown.transcripts.walk import Walk

_NAMED, _LINE, _LOOKED_AT = 3, 110, 3000


def _calls(steps: Sequence[Step]) -> list[Step]:
    return [step for step in steps if step.activity.kind == "after" and step.activity.tool in ("edit", "shell", "")]


def _names(step: Step) -> list[str]:
    activity = step.inside
    if activity.tool == "edit":
        return [os.path.basename(path) for path in activity.paths]
    if activity.tool == "shell":
        return [each for each in shell.signatures(activity.command) if each not in shell.LOOKING]
    return [step.name]


def _lines(step: Step) -> Iterator[str]:
    activity = step.inside
    if activity.tool == "edit":
        yield from (f"+ {text.strip()}" for hunk in backtest.hunks_of(activity) for _, text in hunk.added())
    elif _names(step):
        yield f"$ {activity.command}" if activity.tool == "shell" else matching.call_text(activity)


def _telling(text: str) -> set[str]:
    return {stem for stem in words.stems(text[:400]) if len(stem) > 2 and not is_everyday(stem)}


class Conduct:
    def __init__(self, workspace: Workspace) -> None:
        self._walk = Walk(workspace, with_input=True)
        self._turns = lru_cache(2)(self._read)

    @cached_property
    def _sources(self) -> dict[str, Source]:
        return {whole(source.id): source for source in self._walk.sources}

    def _read(self, conversation: str) -> tuple[str, dict[int, Sequence[Step]]]:
        """Its root, and the steps before each turn, by the turn's line. An expired transcript has none."""
        with suppress(KeyError, InvalidInput, OSError):
            reading = self._walk.read(self._sources[conversation])
            return reading.root, {turn.reply: turn.steps for turn in backtest.turns_of(reading.transcript)}
        return "", {}

    def before(self, conversation: str, line: int, said: str, most: int = 1) -> list[str]:
        """The last files and programs; then, whole, a call that was stopped and the lines nearest to what was said."""
        root, turns = self._turns(conversation)
        if not (calls := _calls(steps := turns.get(line, ()))):
            return []
        edited, ran = (
            list(
                dict.fromkeys(
                    name for step in calls[::-1] if (step.activity.tool == "edit") == is_edit for name in _names(step)
                )
            )
            for is_edit in (True, False)
        )
        did = [
            f"{verb} {', '.join(names[:_NAMED][::-1])}" + f" +{len(names) - _NAMED}" * (len(names) > _NAMED)
            for verb, names in (("edited", edited), ("ran", ran))
            if names
        ]
        about, lines = _telling(said), [text for step in calls for text in _lines(step)][: -_LOOKED_AT - 1 : -1]
        nearness = {text: len(about & _telling(text)) for text in lines}
        is_terse = len(about) < 12  # what a long turn objects to, it spells out itself
        near = [
            text
            for text in sorted(nearness, key=lambda text: -nearness[text])
            if most > 1 or (is_terse and nearness[text])
        ]
        was_stopped = calls[-1].never_ran or steps[-1].activity.kind == "interrupt"
        shown = list(dict.fromkeys([*[*_lines(calls[-1])][: int(was_stopped)], *near]))[:most]
        texts = ["; ".join(did)] * bool(did) + shown
        return [inline(clip(mask(text[:4000])[0].replace(root + os.sep, ""), _LINE)) for text in texts]
