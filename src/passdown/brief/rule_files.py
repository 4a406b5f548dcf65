"""The team's rule files, such as `AGENTS.md`, as they are in this work tree. Nothing of them enters the history."""

import os
import time
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from passdown.base import memo
from passdown.base.globs import matches
from passdown.base.values import Json, as_dict, as_list, key_of
from passdown.memory.note import INSTRUCTIONS, LEFT_ITS_FILE, Note, from_view, is_from_instructions, path_key
from passdown.memory.workspace import Workspace
from passdown.store import notes as view

if TYPE_CHECKING:
    from passdown.brief.loaded import InContext
    from passdown.harnesses.instructions.scope import Scope

RULE_FILES = "rule-files.json"
_MOST = 400  # files, with those that they import


class RuleFile(NamedTuple):
    """`scope` is empty for the whole project. `rules` are pairs of a key and a text; `others` are the keys of what only
    describes. `unread` says why some of its rules are missing."""

    name: str
    scope: Sequence[str]
    rules: Sequence[Sequence[str]]
    others: Sequence[str]
    unread: str = ""

    def notes(self) -> list[Note]:
        origin = INSTRUCTIONS + self.name
        return [Note(key, "constraint", text, files=self.scope, origin=origin) for key, text in self.rules]

    def covers(self, path: str) -> bool:
        return any(matches(path, path_key(each)) for each in self.scope)


def forbids(rule: Note) -> bool:
    from passdown.text.agreement import is_negative

    return is_negative(rule.text)


def _stat(path: str) -> list[int]:
    found = os.stat(path) if os.path.isfile(path) else None
    return [found.st_mtime_ns, found.st_size] if found else []


class RuleFiles:
    """Finding and parsing them would double a hook's time, so that is kept until git's index or one of them changes."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._project = workspace, workspace.project

    @cached_property
    def _kept(self) -> Json:
        return as_dict(memo.load(self._project.file(RULE_FILES)).get(self._project.root))

    @cached_property
    def all(self) -> list[RuleFile]:
        from passdown.harnesses.instructions import files

        project, kept, ignored = self._project, self._kept, [*self._workspace.settings.trail_ignore]
        version = key_of(_stat(os.path.join(project.git or "", "index")), files.at_root(project.root), ignored)
        stats = as_dict(kept.get("stats"))
        if kept.get("version") != version or any(_stat(path) != stat for path, stat in stats.items()):
            left = max(self._workspace.git_deadline() - time.monotonic(), 0.3)
            kept = {"version": version, "commit": project.commit, **self._read(files.of_team(project, seconds=left))}
            trees = {root: each for root, each in memo.load(project.file(RULE_FILES)).items() if os.path.isdir(root)}
            memo.save(project.file(RULE_FILES), trees | {project.root: kept})
        return [RuleFile(*each) for each in as_list(kept.get("files"))]

    def _read(self, paths: Sequence[str]) -> Json:
        from passdown.base.files import is_within
        from passdown.harnesses import builtin
        from passdown.harnesses.instructions import loading, scope

        project, stats, found = self._project, dict[str, list[int]](), list[RuleFile]()
        known, before = (
            as_dict(self._kept.get("stats")),
            {each[0]: RuleFile(*each) for each in as_list(self._kept.get("files"))},
        )
        ahead: list[tuple[str, Sequence[str] | None, int]] = [(path, None, 0) for path in paths]
        for path, outer, hops in ahead:
            if path in stats or not is_within(project.root, os.path.realpath(path)):
                continue
            if len(stats) == _MOST:
                found.append(
                    RuleFile(loading.name_of(project, path), (), (), (), f"it is past the first {_MOST} files")
                )
                break
            stats[path], name = _stat(path), loading.name_of(project, path)
            if self._workspace.settings.trail_ignore and self._workspace.privacy.hides(name):
                continue
            applies = scope.read(text := builtin.read(path), name)
            applies = applies if outer is None else applies._replace(files=tuple(outer), topic="")
            parsed = before[name] if name in before and known.get(path) == stats[path] else _parsed(name, applies)
            if len(text) == builtin.MAX_READ:
                parsed = parsed._replace(unread=f"only its first {builtin.MAX_READ >> 10} KB are read")
            found.append(parsed._replace(scope=applies.files))
            ahead += [
                (other, applies.files, hops + 1) for other in loading.imported_by(path, text) if hops < loading.HOPS
            ]
        return {"stats": stats, "files": found}

    def unread(self) -> list[str]:
        return [f"Some rules in {each.name} may be left out: {each.unread}" for each in self.all if each.unread]

    def on(self, paths: Sequence[str]) -> list[Note]:
        """The rules that hold only for some files, and for one of these. Mostly, the memo says none do."""
        kept = (RuleFile(*each) for each in as_list(self._kept.get("files")))
        if self._kept.get("commit", "") == self._project.commit and not any(
            each.covers(p) for each in kept for p in paths
        ):
            return []
        return self._untold([each for each in self.all if any(map(each.covers, paths))], paths)

    def for_brief(self, paths: Sequence[str], in_context: "InContext", notes: Sequence[Note]) -> list[Note]:
        """Those for the whole project, and for these files, which none of the notes says already."""
        near = [each for each in self.all if not each.scope or any(map(each.covers, paths))]
        if not (untold := self._untold(near, paths, in_context)):
            return []
        from passdown.search.duplicates import rule_key

        said = {rule_key(note.text) for note in notes if note.kind == "constraint"}
        return [rule for rule in untold if rule.id not in said]

    def _untold(
        self, files: Sequence[RuleFile], paths: Sequence[str], in_context: "InContext | None" = None
    ) -> list[Note]:
        """Those that the harness does not load, prohibitions first. Of one that was imported, the note speaks."""
        notes: dict[str, Note] = {}
        for note in (note for each in files for note in each.notes()):
            notes.setdefault(note.id, note)
        if not notes:
            return []
        from passdown.brief.loaded import InContext

        in_context, log = in_context or InContext(self._workspace), self._workspace.log

        def is_imported(note: Note) -> bool:
            row = view.get(log.db, note.id)
            return from_view(row[2]).resolution != LEFT_ITS_FILE if row else log.is_forgotten(f"note:{note.id}")

        untold = [note for note in notes.values() if not (in_context.holds(note, paths) or is_imported(note))]
        return sorted(untold, key=lambda note: not forbids(note))

    def dropped(self, note: Note) -> str | None:
        """Why an imported note no longer stands. A file that was emptied or removed has handed its rules over."""
        if not is_from_instructions(note) or note.confirmed_at or note.pinned:
            return None
        names = (note.origin or "").removeprefix(INSTRUCTIONS).split(", ")
        if not any(each.name in names and each.rules and not each.unread for each in self.all):
            return None
        return None if self.hold(note) else f"it is no longer in {names[0]}"

    def hold(self, note: Note) -> bool:
        """Whether an imported note is only a copy of what they say."""
        from passdown.search.duplicates import rule_key

        return is_from_instructions(note) and rule_key(note.text) in self._keys

    @cached_property
    def _keys(self) -> frozenset[str]:
        return frozenset(key for each in self.all for key in (*(rule[0] for rule in each.rules), *each.others))


def _parsed(name: str, applies: "Scope") -> RuleFile:
    from passdown.base.errors import InvalidInput
    from passdown.base.secrets import mask
    from passdown.harnesses.instructions.rules import split
    from passdown.search.duplicates import rule_key

    try:
        rules = split(applies._replace(body=mask(applies.body)[0])).rules if applies.body.strip() else []
    except InvalidInput as error:
        return RuleFile(name, (), (), (), str(error))
    binding = [(rule_key(rule.text), rule.text) for rule in rules if rule.kind == "constraint"]
    return RuleFile(name, (), binding, [rule_key(rule.text) for rule in rules if rule.kind != "constraint"])
