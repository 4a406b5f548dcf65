"""Enters what an agent does in its conversation's journal. Where no words may be kept, only rules' ids are."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from passdown.activity import shell
from passdown.base.secrets import mask
from passdown.base.values import key_of, whole
from passdown.check import matching
from passdown.check.journal import Entry, Journal
from passdown.check.matching import Action
from passdown.check.rules import Rule
from passdown.code import diffs
from passdown.code.contents import content_of
from passdown.code.diffs import Hunk
from passdown.live.recorder import Recorder
from passdown.live.tracking import cleaner

_TEXT, _OUTPUT, _LINES, _WIDTH = 6000, 2000, 1500, 400  # characters, and lines of one edit
_FILES = 200  # more at once are a generator's, and no edit
_COMPARED = 30


class JournalWriter:
    def __init__(self, recorder: Recorder, journal: Journal, rules: Sequence[Rule]) -> None:
        self._workspace, self._activity, self._journal, self._rules = (
            recorder.workspace,
            recorder.activity,
            journal,
            rules,
        )
        self._may_keep, self._root = recorder.may_keep, recorder.workspace.project.root
        self._clean: Callable[[str], str] = cleaner(self._workspace)
        self._call = key_of(self._activity.agent, self._activity.call or self._activity.command)
        self._watches_files = self._workspace.settings.auto_check or any(
            r.trigger.needs or r.trigger.if_added for r in rules
        )

    def kept(self, text: str, length: int) -> str:
        if not self._may_keep:
            return ""
        text = mask(text if len(text) <= 4 * length else f"{text[: 2 * length]}\n{text[-2 * length :]}")[0]
        ends = text if len(text) <= length else f"{text[: length // 2]}\n{text[-length // 2 :]}"
        return whole("\n".join(map(self._clean, ends.split("\n"))))

    def _kept_hunks(self, hunks: Sequence[Hunk]) -> list[Hunk]:
        kept, room = [], _LINES * self._may_keep
        for hunk in (hunk for hunk in hunks if self._may_keep and not self._workspace.privacy.hides(hunk.path)):
            lines = mask("\n".join(line[:_WIDTH] for line in hunk.lines[: max(room, 1)]))[0].split("\n")
            kept.append(hunk._replace(lines=[whole(line[:1] + self._clean(line[1:])) for line in lines if line]))
            room -= len(lines)
        return kept

    def closing(self) -> str:
        """Where no words may be kept, only whether they end in a question."""
        return self.kept(self._activity.text, _OUTPUT) or "?" * matching.asks(self._activity.text)

    def request(self) -> None:
        text = self._activity.text
        asked = [rule.id for rule in self._rules if matching.was_asked_for(rule, text)]
        self._journal.add(Entry(Action("request", self.kept(text, _TEXT)), rules=asked))
        self._journal.shorten()

    def begin(self) -> None:
        """A command is entered before it runs, since its end may be heard of late."""
        activity, project = self._activity, self._workspace.project
        if activity.tool == "edit" and self._watches_files:
            self._copy(project.own_paths([edit.path for edit in activity.edits if edit.old is None]), only=False)
        if activity.tool != "shell" or not self._watches_files:
            return
        base = None
        if project.git and shell.may_write(activity.command):
            from passdown.base.git import GitError
            from passdown.code.versions import differing

            with suppress(GitError):
                if len(paths := differing(self._root, None, None, self._workspace.git_deadline())) <= 10 * _FILES:
                    self._copy(paths, only=True)
                    base = project.commit or ""
        action, needing = (
            Action("command", self.kept(activity.command, _OUTPUT)),
            matching.needed_in(self._rules, activity.command),
        )
        self._journal.add(Entry(action, rules=needing, call=self._call, base=base))

    def _copy(self, paths: Sequence[str], *, only: bool) -> None:
        if not (paths or only):
            return
        from passdown.code.versions import hashed, stat_of

        file, conversation = self._journal.file, self._journal.conversation
        had, now = file.versions(conversation), {key_of(path): (path, stat_of(self._root, path)) for path in paths}
        new = {
            key: (stat, hashed(content_of(self._root, path)))
            for key, (path, stat) in now.items()
            if had.get(key) != stat
        }
        file.keep_copies(conversation, new, had.keys() - now.keys() if only else ())

    def end(self) -> list[Hunk]:
        """Returns what an edit changed."""
        activity = self._activity
        if activity.tool == "shell" and self._watches_files:
            passed = shell.has_passed(activity.command, activity.failed, activity.text)
            action = Action(
                "command",
                self.kept(activity.command, _OUTPUT),
                "" if passed else self.kept(activity.text, _OUTPUT),
                passed,
            )
            action = action._replace(settles=matching.needed_in(self._rules, activity.command) * passed)
            with self._journal.file.db.transaction():
                begun = [entry for entry in self._journal.unfinished() if entry.call == self._call and not entry.ended]
                if begun and (own := begun[-1].action):
                    action = action._replace(hunks=own.hunks, unsettles=own.unsettles)
                    self._journal.replace(begun[-1]._replace(action=action, rules=(), ended=time.time()))
                else:
                    self._journal.add(Entry(action, ended=time.time()))
        if activity.tool != "edit" or activity.failed or not self._watches_files:
            return []

        project, hunks = self._workspace.project, list[Hunk]()
        for named, old, new in activity.edits:
            for path in project.own_paths([named]):
                hunks += (
                    self._written(path, new)
                    if old is None
                    else diffs.in_place(path, old, new, content_of(self._root, path))
                )
        paths = project.own_paths(activity.paths)
        self._journal.add(
            Entry(Action("edit", hunks=self._kept_hunks(hunks), unsettles=matching.unsettled_by(self._rules, paths)))
        )
        if any(
            entry.base is not None for entry in self._journal.unfinished()
        ):  # a command that runs meanwhile did not do it
            self._copy(paths, only=False)
        return hunks

    def _written(self, path: str, content: str, base: str | None = None) -> list[Hunk]:
        from passdown.base.git import GitError
        from passdown.code import versions

        copy, old = self._journal.file.copy(self._journal.conversation, key_of(path)), ""
        try:
            if copy != "":
                old = versions.committed(
                    self._root, base or self._workspace.project.commit, path, self._workspace.git_deadline()
                )
        except GitError:
            if copy is None:
                return []
        own = (
            line[1:]
            for action in self._journal.actions()
            for hunk in action.hunks
            if hunk.path == path
            for line in hunk.lines
        )
        return versions.since(path, versions.hashed(old) if copy is None else copy, content, [*old.splitlines(), *own])

    def catch_up(self, *, all_over: bool = False) -> list[Hunk]:
        """What commands have changed since it was last asked. Not what another agent did, or anyone after them."""
        open_ = [entry for entry in self._journal.unfinished() if entry.base is not None]
        if not open_:
            return []
        from passdown.base.git import GitError
        from passdown.code import versions
        from passdown.code.changes import changed_at

        workspace, first, last = self._workspace, open_[0], open_[-1]
        had, caller = self._journal.file.versions(self._journal.conversation), workspace.caller()
        until = max(entry.ended or float("inf") for entry in open_)

        def is_own(path: str) -> bool:
            if (
                had.get(key_of(path)) == versions.stat_of(self._root, path)
                or not first.at - 0.05 <= changed_at(self._root, path) <= until
            ):
                return False
            editors = {id for id, _ in workspace.trail.editors(os.path.join(self._root, path), first.at)}
            return editors <= {caller.key, caller.parent}

        paths: list[str] = []
        with suppress(GitError):
            paths = [
                *filter(
                    is_own,
                    versions.differing(self._root, first.base, workspace.project.commit, workspace.git_deadline()),
                )
            ]
        hunks = [
            hunk
            for path in paths[: _COMPARED * (len(paths) <= _FILES)]
            if (now := content_of(self._root, path)) or not os.path.lexists(os.path.join(self._root, path))
            for hunk in self._written(path, now, first.base)
        ]
        self._copy(paths[:_FILES], only=False)
        with self._journal.file.db.transaction():
            for entry in filter(None, (self._journal.get(each.n) for each in open_)):
                if (action := entry.action) and entry.n == last.n:
                    unsettles = {*action.unsettles, *matching.unsettled_by(self._rules, paths)}
                    action = action._replace(
                        hunks=[*action.hunks, *self._kept_hunks(hunks)], unsettles=sorted(unsettles)
                    )
                is_over = all_over or entry.ended or entry.n < last.n
                self._journal.replace(entry._replace(action=action, base=None if is_over else entry.base))
        return hunks
