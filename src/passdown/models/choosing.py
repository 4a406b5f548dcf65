"""Which harness is asked. A question goes only where the project's conversations already go."""

import os
from collections import Counter
from contextlib import suppress

from passdown.base.errors import InvalidInput
from passdown.base.project import asking_folder
from passdown.base.settings import user_file
from passdown.harnesses import registry
from passdown.harnesses.protocol import Harness, Request
from passdown.memory.workspace import Workspace
from passdown.models.harness import HarnessModel, is_installed
from passdown.transcripts.walk import Walk

_TRIED = 3  # conversations, for one that names its model


class NoHarness(InvalidInput):
    """None was named, and none that held the project's conversations is installed."""


def _named(key: str) -> Harness:
    known = {name: each for each in registry.known() for name in (each.key, each.name)}
    return known.get(key.lower()) or registry.get(key)


def _request(workspace: Workspace, walk: Walk, harness: Harness, model: str | None) -> Request:
    project, used, folders = workspace.project, ("", ""), list[str]()
    for source in [source for source in walk.sources if source.key == harness.key][:_TRIED]:
        with suppress(InvalidInput, OSError):
            if (transcript := walk.read(source).transcript).model:
                used, folders = (transcript.provider, transcript.model), [source.project]
                break
    places = [place for place in dict.fromkeys([project.main_root, project.root, *folders]) if os.path.isdir(place)]
    return Request(asking_folder(), "", model, places, used)


def choose(
    workspace: Workspace, key: str | None, model: str | None, seconds: float, heard: Counter[str]
) -> HarnessModel:
    """`key` is the person's word for this run. `heard` counts the conversations by their harnesses' names."""
    settings, walk = workspace.settings, Walk(workspace)
    held = sorted((each for each in registry.known() if heard[each.name]), key=lambda each: -heard[each.name])
    chosen = _named(named) if (named := key or settings.learn_with) else next(filter(is_installed, held), None)
    if chosen is None:
        raise NoHarness(
            "none of the harnesses that held these conversations is on PATH. Name another with --with, or `learn_with` "
            f"in {user_file()}; or give what --packet prints to any model"
        )
    for other in held if not key and chosen not in held else ():
        try:
            is_bound = HarnessModel(other, _request(workspace, walk, other, None), seconds).run.by_project
        except InvalidInput:
            is_bound = is_installed(other)
        if is_bound:
            raise InvalidInput(
                f"nothing is sent: this project chooses its own provider for {other.title}, and `learn_with` "
                f"would send "
                f"its conversations to {chosen.title}. Name one with --with"
            )
    usual = settings.learn_model if settings.learn_with in ("", chosen.key) else ""
    return HarnessModel(chosen, _request(workspace, walk, chosen, model or usual or None), seconds)
