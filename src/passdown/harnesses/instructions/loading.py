"""The instruction files that a harness puts before its model by itself."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from passdown.base.files import is_within
from passdown.base.project import Project
from passdown.harnesses import builtin, registry
from passdown.harnesses.instructions import files, scope
from passdown.harnesses.instructions.scope import Scope
from passdown.harnesses.prompts import SIGNATURE
from passdown.harnesses.protocol import Harness

HOPS = 4  # imports of imports


class Loaded(NamedTuple):
    path: str
    scope: Scope


def name_of(project: Project, path: str) -> str:
    """From the project's root. A file outside it speaks for no folder here, so only its own name counts."""
    inside = is_within(project.root, path) or is_within(project.root, path := _in_real_folder(path))
    return os.path.relpath(path, project.root).replace(os.sep, "/") if inside else os.path.basename(path)


def _in_real_folder(path: str) -> str:
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def imported_by(path: str, text: str) -> list[str]:
    """The Markdown files that it names as `@file`."""
    words = (word.rstrip(".,;:)") for word in text.split() if word.startswith("@"))
    names = [os.path.expanduser(word[1:]) for word in words if word.endswith(".md") and "\0" not in word]
    return [os.path.normpath(os.path.join(os.path.dirname(path), name)) for name in dict.fromkeys(names)]


def _read(harness: Harness, project: Project, paths: Iterable[str]) -> Iterator[Loaded]:
    ahead: list[tuple[str, Scope | None, int]] = [(path, None, 0) for path in paths]
    seen = set()
    for path, outer, hops in ahead:
        if path in seen or not (text := builtin.read(path)):
            continue
        seen.add(path)
        if limit := harness.loading.limit:
            text = text.encode()[:limit].decode(errors="ignore")
        own = scope.read(text, name_of(project, path))
        own = own._replace(files=outer.files) if outer else own
        if not own.occasion:
            yield Loaded(path, own)
            if harness.loading.imports and hops < HOPS:
                ahead += [(other, own, hops + 1) for other in imported_by(path, text)]


def at_root(harness: Harness, project: Project) -> list[Loaded]:
    """With those for certain files, if it loads them once it works on one."""
    found = _read(harness, project, harness.instructions(project.root))
    return [each for each in found if harness.loading.on_demand or not each.scope.files]


def in_folder(harness: Harness, project: Project, folder: str) -> list[Loaded]:
    """What it loads of a sub-folder: because it was started there, or once it works on a file there."""
    place = os.path.normpath(os.path.join(project.root, folder))
    if not is_within(project.root, place) or not (harness.loading.on_demand or is_within(place, project.start)):
        return []
    paths = (os.path.join(place, name) for name in harness.loading.nested)
    return list(_read(harness, project, [path for path in paths if os.path.isfile(path)][:1]))


def of_any_harness(project: Project) -> dict[str, Scope]:
    """By path, all that some agent is told in the project as a whole, or on some of its files."""
    found = {each.path: each.scope for harness in registry.known() for each in at_root(harness, project)}
    for path in files.at_root(project.root):
        found.setdefault(path, scope.read(builtin.read(path), name_of(project, path)))
    return {project.relative(path): each for path, each in found.items() if SIGNATURE not in each.body}
