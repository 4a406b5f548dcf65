"""Reflection on past transcripts."""

import glob
import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from passdown import harnesses
from passdown.api.choosing import the_one
from passdown.base.clock import epoch, stamp
from passdown.base.dates import read_since
from passdown.base.errors import InvalidInput, NotFound
from passdown.base.project import Project, user_folder
from passdown.base.text import clip
from passdown.base.values import Json
from passdown.harnesses import builtin
from passdown.memory.ledger import Ledger
from passdown.reflect import library, report
from passdown.reflect.cache import Cache, trends
from passdown.reflect.library import Library, Progress
from passdown.reflect.report import Report

if TYPE_CHECKING:
    from passdown.memory.finder import Hit

DEFAULT_LAST, MAX_LAST = 50, 100
_OWN_FILES = ("*/commands/*.md", "*/commands/*.toml", "*/command/*.md", "*/skills/*/SKILL.md", "*/rules/*.md")


class Reflection:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        folder = os.environ.get("PASSDOWN_REFLECTIONS_DIR") or ledger.settings.reflections_dir
        self.cache = Cache(os.path.expanduser(folder) if folder else os.path.join(user_folder("data"), "reflections"))

    def _library(self) -> Library:
        return Library(self.cache, self._ledger.tell)

    def summaries(
        self,
        *,
        sessions: bool = False,
        last: int | None = None,
        since: str | None = None,
        progress: Progress | None = None,
    ) -> list[Json]:
        """Of this repository's transcripts, or with `sessions` of every project's; the latest first."""
        shelf, settings = self._library(), self._ledger.settings
        roots = None if sessions else self._ledger.project.worktrees()
        found = shelf.summaries(roots, last=last, since=read_since(since) if since else None, progress=progress)
        if shelf.fresh or (found and not self.cache.has_trends()):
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
            self._ledger.tell(f"--last is at most {MAX_LAST}; --since and --all go further")
        limit = last if all or since else min(last or DEFAULT_LAST, MAX_LAST)
        found = self.summaries(sessions=sessions, last=limit, since=since, progress=progress)
        if sessions:
            return report.make("all projects", theme, found, {}, [])
        from passdown.memory.notes import Notes

        failures = [
            f'{note.short_id} "{clip(note.text, 160)}"' for note in Notes(self._ledger).list(kind="failure", limit=5)
        ]
        return report.make(os.path.basename(self._ledger.project.main_root), theme, found, self.existing(), failures)

    def existing(self) -> dict[str, str]:
        """What the project already tells its agents, by name."""
        from passdown.memory.notes import Notes

        root = self._ledger.project.root
        paths = [path for key in harnesses.known() for path in harnesses.part(key).instructions(root)]
        paths += [
            path
            for pattern in _OWN_FILES
            for path in sorted(glob.glob(os.path.join(glob.escape(root), f".{pattern}")))[:200]
        ]
        texts = {self._ledger.project.relative(path): builtin.read(path) for path in paths}
        notes = (
            note for kind in ("lesson", "constraint", "fact") for note in Notes(self._ledger).list(kind=kind, limit=300)
        )
        texts |= {f"note {note.short_id}": f"{note.text} {' '.join(note.files)}" for note in notes if not note.task}
        return {name: text for name, text in texts.items() if text and "Written by Passdown" not in text}

    def weekly(self, summaries: list[Json]) -> list[Json]:
        return list(trends(summaries, "weekly").values())

    def judge(
        self,
        session: str,
        *,
        success: bool | None = None,
        frictions: list[str] | None = None,
        recommendations: list[str] | None = None,
    ) -> Json:
        """Write an agent's or person's own judgement into a summary, marked as such."""
        ids = [id for id in self.cache.sessions() if session and id.startswith(session)]
        missing = f"no summary has the id {session!r}; `passdown reflect` makes them"
        whole_id = session if session in ids else the_one(session, ids, listed=ids[:5], missing=missing)
        if (summary := self.cache.load(whole_id)) is None:
            raise NotFound(missing)
        said = {
            "frictions": self._ledger.accept.texts(frictions, "a friction"),
            "recommendations": self._ledger.accept.texts(recommendations, "a recommendation"),
        }
        judgement = {"by": self._ledger.caller().name, "at": stamp(), "success": success, "confidence": 0.9, **said}
        self.cache.save(summary := library.with_judgement(summary, judgement))
        return summary

    def prune(self, *, days: int | None = None, keep: int | None = None) -> int:
        settings = self._ledger.settings
        return self.cache.tidy(
            settings.reflections_days if days is None else days, settings.reflections_keep if keep is None else keep
        )

    def count(self) -> int:
        """How many transcripts this repository has."""
        return len(self._library().sources(self._ledger.project.worktrees()))

    def search(self, query: str, limit: int = 10, *, sessions: bool = False) -> list["Hit"]:
        from passdown.reflect.recall import search

        sources = self._library().sources(None if sessions else self._ledger.project.worktrees())
        return search(map(library.read, sources), query, limit)

    def seed_trail(self) -> int:
        """Read recent transcripts into the trail, so that the first brief says where their work stopped."""
        from passdown.api.callers import instance
        from passdown.api.tracking import allowed, is_private
        from passdown.base.clock import DAY
        from passdown.memory import continuity
        from passdown.reflect.frictions import relative

        ledger, seeded = self._ledger, 0
        if not ledger.settings.trail or is_private(ledger, ""):
            return 0
        roots = sorted(ledger.project.worktrees(), key=len, reverse=True)
        for source in self._library().sources(roots)[:20]:
            if source.ended_at < stamp(time.time() - min(ledger.settings.trail_days, 3650) * DAY):
                break
            transcript, work = library.read(source), Json()
            root = next(root for root in roots if library.belongs(source.project, [root]))
            for step in transcript.steps:
                paths = (relative(os.path.join(source.project, path), root) for path in step.activity.paths)
                continuity.observe(
                    work, allowed(ledger, step.activity, [path for path in paths if not os.path.isabs(path)])
                )
            branch = transcript.branch or Project(root).branch or ""
            state: Json = {
                "harness": transcript.harness,
                "branch": branch,
                "worktree": root,
                "seen": epoch(source.ended_at),
                "work": work,
            }
            if work.get("changed"):
                ledger.trail.adopt(instance(transcript.harness, transcript.id), state["seen"], state)
                seeded += 1
        return seeded
