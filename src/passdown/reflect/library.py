"""Finds transcripts in every harness, and gives each one's summary, from the cache where it is current."""

import os
from collections.abc import Callable, Iterable, Sequence

from passdown import harnesses
from passdown.base.clock import stamp
from passdown.base.errors import InvalidInput
from passdown.base.files import is_within
from passdown.base.values import Json
from passdown.harnesses.transcript import Source, Transcript
from passdown.reflect.cache import RULES, Cache
from passdown.reflect.outcome import verdict

Progress = Callable[[Sequence[Source]], Iterable[Source]]
JUDGED = ("success", "confidence", "frictions", "recommendations")


def belongs(project: str, roots: Sequence[str] | None) -> bool:
    return roots is None or (
        os.path.isabs(project)
        and "\0" not in project
        and any(is_within(root, os.path.realpath(project)) for root in roots)
    )


def read(source: Source) -> Transcript:
    transcript: Transcript = harnesses.part(source.key, "transcripts").read(source)
    return transcript


def with_judgement(summary: Json, judgement: Json | None) -> Json:
    """An agent's judgement decides the outcome, and is marked as its own. What the rules found stays beside it."""
    if not judgement:
        return summary
    measured = summary.get("measured") or {name: summary[name] for name in JUDGED}
    judged = {name: judgement[name] for name in ("success", "confidence") if judgement.get("success") is not None}
    added = {
        name: [*measured[name], *(f"{text} (judged by an agent)" for text in judgement.get(name, []))]
        for name in JUDGED[2:]
    }
    summary = summary | measured | judged | added | {"judgement": judgement, "measured": measured}
    return summary | {"verdict": verdict(summary["success"], summary["confidence"])}


class Library:
    def __init__(self, cache: Cache, tell: Callable[[str], None]) -> None:
        self.cache = cache
        self.fresh = 0
        self._tell = tell

    def sources(self, roots: Sequence[str] | None) -> list[Source]:
        """The transcripts of these work trees, or with None of all; the latest first."""
        found: dict[str, Source] = {}
        for key in harnesses.known():
            try:
                for source in harnesses.part(key, "transcripts").discover():
                    if source.id not in found or source.ended_at > found[source.id].ended_at:
                        found[source.id] = source
            except (InvalidInput, OSError) as error:
                self._tell(f"skipped the rest of {harnesses.part(key).TITLE}'s transcripts: {error}")
        return sorted(
            (s for s in found.values() if belongs(s.project, roots)), key=lambda s: (s.ended_at, s.id), reverse=True
        )

    def summaries(
        self, roots: Sequence[str] | None, *, last: int | None, since: float | None, progress: Progress | None
    ) -> list[Json]:
        """The latest first. A summary outlives its transcript."""
        sources = {source.id: source for source in self.sources(roots)}
        outlived = {
            s["session"]: s
            for id in self.cache.sessions()
            if id not in sources and (s := self.cache.load(id)) and belongs(s["project"], roots)
        }
        times = {id: str(s.get("ended_at") or s["timestamp"]) for id, s in outlived.items()} | {
            id: s.ended_at for id, s in sources.items()
        }
        chosen = sorted(
            (id for id, at in times.items() if since is None or at >= stamp(max(since, 0))),
            key=lambda id: (times[id], id),
            reverse=True,
        )[:last]
        known = {id: self.cache.load(id) if id in sources else outlived[id] for id in chosen}
        stale = [
            sources[id]
            for id, kept in known.items()
            if id in sources and (kept or {}).get("version") != f"{RULES}:{sources[id].version}"
        ]
        for source in progress(stale) if progress and stale else stale:
            known[source.id] = self._summarize(source, known[source.id])
        for problem in self.cache.unreadable:
            self._tell(f"skipped a summary: {problem}")
        return [summary for summary in known.values() if summary]

    def _summarize(self, source: Source, old: Json | None) -> Json | None:
        from passdown.reflect.summary import summarize

        try:
            summary = summarize(read(source)) | {"ended_at": source.ended_at, "version": f"{RULES}:{source.version}"}
        except (InvalidInput, OSError) as error:
            self._tell(f"skipped {source.path}: {error}")
            return old
        if old and not old["version"]:  # written by a model, in the source system: keep what it said
            old["judgement"] = {
                "by": "an earlier reflection",
                "goal": old["goal"],
                **{name: old[name] for name in JUDGED},
            }
        summary = with_judgement(summary, old and old.get("judgement"))
        try:
            self.cache.save(summary)
            self.fresh += 1
        except OSError as error:
            self._tell(f"summaries are not being kept: cannot write to {self.cache.folder} ({error.strerror})")
        return summary
