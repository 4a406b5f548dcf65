"""Reflection on past transcripts."""

import glob
import os
from contextlib import suppress
from typing import TYPE_CHECKING

from passdown.activity.policy import Policy
from passdown.base.clock import stamp
from passdown.base.dates import read_since
from passdown.base.errors import InvalidInput, NotFound, StoreError
from passdown.base.ids import the_one
from passdown.base.strings import clip
from passdown.base.values import whole, with_texts
from passdown.harnesses import builtin
from passdown.harnesses.instructions import loading
from passdown.harnesses.prompts import SIGNATURE
from passdown.memory.notes.proposal import Proposal
from passdown.memory.notes.proposals import inbox_store
from passdown.memory.workspace import Workspace
from passdown.reflect import report, summaries
from passdown.reflect.cache import Cache, folder_of, trends
from passdown.reflect.patterns import Pattern
from passdown.reflect.report import Report
from passdown.reflect.schema import Judgement, Summary, Trend
from passdown.reflect.summaries import Progress, Summaries
from passdown.transcripts.membership import Membership
from passdown.transcripts.walk import Walk

if TYPE_CHECKING:
    from passdown.search.hit import Hit

DEFAULT_LAST, MAX_LAST = 50, 100
_OWN_FILES = ("*/commands/*.md", "*/commands/*.toml", "*/command/*.md", "*/skills/*/SKILL.md")


class Reflection:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.cache = Cache(folder_of(workspace.settings))

    def summaries(
        self,
        *,
        sessions: bool = False,
        last: int | None = None,
        since: str | None = None,
        progress: Progress | None = None,
    ) -> list[Summary]:
        """Of this repository's transcripts, or with `sessions` of every project's; the latest first."""
        return self._summaries(Walk(self._workspace, everywhere=sessions), last, since, progress)

    def _stored(self, walk: Walk) -> Summaries:
        self._workspace.may_recall()
        return Summaries(self.cache, walk, self._workspace.tell, self._workspace.project.folder)

    def kept(self) -> list[Summary]:
        """Those that have been made, of every project. No transcript is read."""
        stored = self._stored(Walk(self._workspace, everywhere=True))
        return list(filter(None, map(stored.load, self.cache.sessions())))

    def _summaries(self, walk: Walk, last: int | None, since: str | None, progress: Progress | None) -> list[Summary]:
        stored, settings = self._stored(walk), self._workspace.settings
        found = stored.summaries(last=last, since=read_since(since) if since else None, progress=progress)
        walk.tell_of_unread()
        if not (found or self._workspace.observes):
            self._workspace.tell("the settings `trail` or `trail_ignore` keep this work tree's conversations out")
        if stored.fresh or (found and not self.cache.has_trends()):
            with suppress(OSError):
                self.cache.tidy(settings.reflections_days, settings.reflections_keep)
        return found

    def report(
        self,
        theme: str | None = None,
        *,
        sessions: bool = False,
        last: int | None = None,
        since: str | None = None,
        all: bool = False,
        progress: Progress | None = None,
    ) -> Report:
        """The last 50 transcripts, or `last` up to 100. `since` and `all` go further."""
        if last is not None and last < 1:
            raise InvalidInput("--last must be at least 1")
        if last and last > MAX_LAST and not (all or since):
            self._workspace.tell(f"--last is at most {MAX_LAST}; --since and --all go further")
        limit = last if all or since else min(last or DEFAULT_LAST, MAX_LAST)
        found = self._summaries(walk := Walk(self._workspace, everywhere=sessions), limit, since, progress)
        unread = {whole(source.path): source.skipped for source in walk.unread}
        if sessions:
            return report.make("all projects", theme, found, {}, [], unread)
        from passdown.memory.notes.writing import Notes

        failures = [
            f'{note.short_id} "{clip(note.text, 160)}"' for note in Notes(self._workspace).list(kind="failure", limit=5)
        ]
        name = os.path.basename(self._workspace.project.main_root)
        made = report.make(name, theme, found, self.existing(), failures, unread)
        lessons = [self.as_proposal(pattern) for pattern in made.patterns if pattern.lesson]
        if lessons and self._workspace.project.in_use:
            with suppress(StoreError), inbox_store(self._workspace.project, wait=1, create=True) as kept:
                kept.offer_lessons(lessons, only=False)
        return made

    def as_proposal(self, pattern: Pattern) -> Proposal:
        command = pattern.cause if pattern.kind in ("command", "refusal") else None
        was_rejected = pattern.id in self.cache.left_by_earlier("rejected", self._workspace.project.folder)
        lesson = Proposal(
            pattern.id, "lesson", pattern.lesson or "", "reflection", "rejected" if was_rejected else "proposed"
        )
        return lesson._replace(support=len(pattern.sessions), command=command, renewed_at=stamp())

    def existing(self) -> dict[str, str]:
        """What the project already tells its agents, by name."""
        from passdown.memory.notes.writing import Notes

        root = self._workspace.project.root
        paths = [
            path
            for pattern in _OWN_FILES
            for path in sorted(glob.glob(os.path.join(glob.escape(root), f".{pattern}")))[:200]
        ]
        texts = {name: scope.body for name, scope in loading.of_any_harness(self._workspace.project).items()}
        texts |= {self._workspace.project.relative(path): builtin.read(path) for path in paths}
        notes = (note for kind in ("lesson", "constraint", "fact") for note in Notes(self._workspace).list(kind=kind))
        texts |= {f"note {note.short_id}": f"{note.text} {' '.join(note.files)}" for note in notes if not note.task}
        return {name: text for name, text in texts.items() if text and SIGNATURE not in text}

    def weekly(self, summaries: list[Summary]) -> list[Trend]:
        return list(trends(summaries, "weekly").values())

    def judge(
        self,
        session: str,
        *,
        success: bool | None = None,
        frictions: list[str] | None = None,
        recommendations: list[str] | None = None,
    ) -> Summary:
        """Write an agent's or person's own judgement into a summary, marked as such."""
        ids = [id for id in self.cache.sessions() if session and id.startswith(session)]
        missing = f"no summary has the id {session!r}; `passdown reflect` makes them"
        whole_id = session if session in ids else the_one(session, ids, listed=ids[:5], missing=missing)
        if (summary := self._stored(Walk(self._workspace, everywhere=True)).load(whole_id)) is None:
            raise NotFound(missing)
        judgement = Judgement(
            by=self._workspace.caller().name,
            at=stamp(),
            goal=summary["goal"],
            success=success,
            confidence=0.9,
            frictions=self._workspace.accept.texts(frictions, "a friction"),
            recommendations=self._workspace.accept.texts(recommendations, "a recommendation"),
        )
        self.cache.save(summary := summaries.with_judgement(summary, judgement))
        return summary

    def prune(self, *, days: int | None = None, keep: int | None = None) -> int:
        settings = self._workspace.settings
        return self.cache.tidy(
            settings.reflections_days if days is None else days, settings.reflections_keep if keep is None else keep
        )

    def count(self) -> int:
        """How many transcripts this repository has."""
        return len(Walk(self._workspace).sources)

    def search(self, query: str, limit: int = 10, *, sessions: bool = False) -> list["Hit"]:
        from passdown.reflect.search import search

        (walk := Walk(self._workspace, everywhere=sessions)).tell_of_unread()
        return search((walk.read(source).transcript for source in self._stored(walk).sources.values()), query, limit)


def conform(workspace: Workspace, policy: Policy) -> None:
    """The summaries are of all the user's projects. In the others', only a forgotten text is ours to erase."""
    cache, members = Cache(folder_of(workspace.settings)), Membership(workspace)
    for summary in filter(None, map(cache.load, cache.sessions())):
        root = members.root_of(summary["project"])
        if root or summary["session"] in policy.kept_out.ids:
            cache.conformed(summary, policy, root or "")
        elif summary["version"] and (kept := with_texts(summary, policy.unquoted)) != summary:
            cache.save(kept | {"topics": ""})
