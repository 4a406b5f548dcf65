"""Which notes, imported from instruction files or exported to them, the calling agent's harness tells it anyway."""

import os
from collections.abc import Sequence
from functools import cached_property

from passdown.base import memo
from passdown.base.globs import fixed_start, matches
from passdown.base.project import EXPORTED_RULES
from passdown.base.values import as_list, key_of
from passdown.harnesses import registry
from passdown.harnesses.instructions import loading
from passdown.harnesses.protocol import Harness
from passdown.memory.note import INSTRUCTIONS, Note, from_view, is_from_instructions, path_key
from passdown.memory.workspace import Workspace
from passdown.search.duplicates import rule_key
from passdown.store import notes as view
from passdown.store.sqlite import Database

_FILE, _KEPT = "instructions.json", 300
_GLANCED_AT, _LOOKED_AT = 150, 2000  # of each kind, the newest


class InContext:
    """It goes by what the files hold now, whichever of them a note came from."""

    def __init__(self, workspace: Workspace) -> None:
        self._project, self._caller = workspace.project, workspace.caller()
        self._folders: dict[str, list[loading.Loaded]] = {}
        self._keys: dict[str, frozenset[str]] = {}

    @cached_property
    def _harness(self) -> Harness | None:
        """None also for a sub-agent that may not be given the files."""
        caller = self._caller
        own = [key for key in registry.BUILT_IN if (caller.harness or "").startswith(key)]  # a name begins with its key
        found = next((each for each in registry.in_use(self._project, own) if each.name == caller.harness), None)
        if found and caller.parent:
            bare = found.loading.bare_agents
            return None if bare is None or (bare and caller.agent_type.lower() in ("", *bare)) else found
        return found

    def _files(self, folder: str) -> list[loading.Loaded]:
        if folder not in self._folders and (harness := self._harness):
            project = self._project
            found = loading.in_folder(harness, project, folder) if folder else loading.at_root(harness, project)
            self._folders[folder] = found
        return self._folders.get(folder, [])

    @property
    def text(self) -> str:
        """What it is told whatever it works on."""
        return "\n".join(each.scope.body for each in self._files("") if not each.scope.files)

    def _rules(self, file: loading.Loaded) -> frozenset[str]:
        """Their keys are kept, since loading a parser of Markdown would double a hook's time."""
        if file.path not in self._keys:
            kept, version = memo.load(path := self._project.file(_FILE)), key_of(file.scope.topic, file.scope.body)
            if version not in kept:
                kept[version] = _keys_of(file)
                memo.save(path, dict(list(kept.items())[-_KEPT:]))
            self._keys[file.path] = frozenset(map(str, as_list(kept[version])))
        return self._keys[file.path]

    def holds(self, note: Note, paths: Sequence[str] = ()) -> bool:
        """Whether it has the rule wherever the note applies or, given `paths`, on those."""
        if self._harness is None:
            return False
        if not is_from_instructions(note):
            return self._has_exported(note, paths)
        key, own = rule_key(note.text), [path_key(path) for path in note.files]
        places = [path for path in paths if any(matches(path, each) for each in own)] or own or [""]
        return all(self._holds_on(key, place) for place in places)

    @cached_property
    def is_exported(self) -> bool:
        return os.path.exists(os.path.join(self._project.root, EXPORTED_RULES))

    def _has_exported(self, note: Note, paths: Sequence[str]) -> bool:
        if not self.is_exported:
            return False
        from passdown.formats.exported_rules import line_of

        near = (f for f in self._files("") if note.files or not f.scope.files)
        return any(
            f"{line_of(note)}\n" in file.scope.body and all(_reaches(file, path) for path in paths[:1]) for file in near
        )

    def among_newest(self, db: Database) -> dict[str, str]:
        """The kind of each, by id. Older ones are looked for only where they could crowd out a project's own notes."""
        found: dict[str, str] = {}
        for kind in ("constraint", "fact") if self._harness else ():
            rows = view.newest_open(db, kind, None, _GLANCED_AT)
            if len(rows) == _GLANCED_AT and any(INSTRUCTIONS in row[2] for row in rows):
                rows = view.newest_open(db, kind, None, _LOOKED_AT)
            notes = (from_view(row[2]) for row in rows if INSTRUCTIONS in row[2])
            found |= {note.id: kind for note in notes if self.holds(note)}
        return found

    def _holds_on(self, key: str, place: str) -> bool:
        parts = fixed_start(place).split("/")
        near = (file for n in range(len(parts) + 1) for file in self._files("/".join(parts[:n])))
        return any(_reaches(file, place) and key in self._rules(file) for file in near)


def _reaches(file: loading.Loaded, place: str) -> bool:
    own = [path_key(path) for path in file.scope.files]
    return not own or place in own or (bool(place) and any(matches(place, each) for each in own))


def _keys_of(file: loading.Loaded) -> list[str]:
    from passdown.base.errors import InvalidInput
    from passdown.base.secrets import mask
    from passdown.harnesses.instructions.rules import split

    try:
        return [rule_key(rule.text) for rule in split(file.scope._replace(body=mask(file.scope.body)[0])).rules]
    except InvalidInput:
        return []
