"""Each transcript's summary, from the cache where it is current."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from passdown.base.clock import stamp
from passdown.base.errors import InvalidInput
from passdown.base.values import as_dict, as_list, whole
from passdown.harnesses.transcript import Source
from passdown.reflect.cache import RULES, Cache
from passdown.reflect.outcome import verdict
from passdown.reflect.schema import Assessment, Judgement, Summary, judge_of
from passdown.transcripts.walk import Walk

Progress = Callable[[Sequence[Source]], Iterable[Source]]


def _assessment(summary: Summary) -> Assessment:
    return Assessment(
        success=summary["success"],
        confidence=summary["confidence"],
        frictions=summary["frictions"],
        recommendations=summary["recommendations"],
    )


def with_judgement(summary: Summary, judgement: Judgement | None) -> Summary:
    """A judgement decides the outcome, and is marked with whose it is. What the rules found stays beside it."""
    if not judgement:
        return summary
    measured = summary.get("measured") or _assessment(summary)
    decider = measured if judgement.get("success") is None else judgement

    def marked(texts: list[str]) -> list[str]:
        return [f"{text} (judged by {judge_of(judgement)})" for text in texts]

    return {
        **summary,
        "success": decider["success"],
        "confidence": decider["confidence"],
        "frictions": measured["frictions"] + marked(judgement.get("frictions", [])),
        "recommendations": measured["recommendations"] + marked(judgement.get("recommendations", [])),
        "verdict": verdict(decider["success"], decider["confidence"]),
        "judgement": judgement,
        "measured": measured,
    }


def _is_void(summary: Summary) -> bool:
    return "copied_from" in summary and not (summary["goal"] or summary["tool_calls"])


class Summaries:
    def __init__(self, cache: Cache, walk: Walk, tell: Callable[[str], None], store: str) -> None:
        self.cache = cache
        self.fresh = 0
        self._walk, self._tell, self._store = walk, tell, whole(store)

    @cached_property
    def sources(self) -> dict[str, Source]:
        forgotten = self.cache.left_by_earlier("forgotten", "sessions")
        return {source.id: source for source in self._walk.sources if source.id not in forgotten}

    @cached_property
    def _earlier_roots(self) -> list[object]:
        return as_list(as_dict(self.cache.left_by_earlier("worktrees", self._store)).get("roots"))

    def load(self, id: str) -> Summary | None:
        """As the policy leaves it; None also if it is another project's."""
        if (summary := self.cache.load(id)) is None:
            return None
        folder = summary["project"]
        home = self._walk.home_of(folder) or (folder in self._earlier_roots and (self._walk.policy, folder))
        kept = self.cache.conformed(summary, *home) if home else None
        return kept if home and home[0].terms(home[1]).observes else None

    def _policy_key(self, source: Source) -> str:
        return home[0].key if (home := self._walk.home_of(source.project)) else ""

    @cached_property
    def _outlived_marks(self) -> dict[str, frozenset[str]]:
        return self.cache.marks(but=(source.id for source in self._walk.survey.sources))

    def _is_current(self, kept: Summary | None, source: Source) -> bool:
        if (
            kept is None
            or kept["version"] != f"{RULES}:{source.version}"
            or kept.get("cleaned_by", "") != self._policy_key(source)
        ):
            return False
        return all(id in self._outlived_marks for id in kept.get("copied_from", ()))

    def summaries(self, *, last: int | None, since: float | None, progress: Progress | None) -> list[Summary]:
        """The latest first. A summary outlives its transcript."""
        sources, reviews = self.sources, self._walk.survey.no_conversations
        for id in reviews.intersection(self.cache.sessions()):
            with suppress(OSError):
                self.cache.remove(id)
        outlived = {s["session"]: s for id in self.cache.sessions() if id not in sources and (s := self.load(id))}
        times = {id: str(s.get("ended_at") or s["timestamp"]) for id, s in outlived.items()} | {
            id: s.ended_at for id, s in sources.items()
        }
        chosen = sorted(
            (id for id, at in times.items() if since is None or at >= stamp(max(since, 0))),
            key=lambda id: (times[id], id),
            reverse=True,
        )[:last]
        known = {id: self.load(id) if id in sources else outlived[id] for id in chosen}
        stale = [sources[id] for id, kept in known.items() if id in sources and not self._is_current(kept, sources[id])]
        for source in progress(stale) if progress and stale else stale:
            known[source.id] = self._summarize(source, known[source.id])
        for problem in self.cache.unreadable:
            self._tell(f"skipped a summary: {problem}")
        return [summary for summary in known.values() if summary and not _is_void(summary)]

    def _summarize(self, source: Source, old: Summary | None) -> Summary | None:
        from passdown.reflect.summary import summarize

        try:
            transcript, _, marks, copied_from, is_void = self._walk.read(source, self._outlived_marks)
            summary = summarize(transcript)
            summary["ended_at"], summary["version"] = source.ended_at, f"{RULES}:{source.version}"
        except (InvalidInput, OSError) as error:
            self._tell(f"skipped {source.path}: {error}")
            return old
        if copied_from or is_void:
            summary["copied_from"] = copied_from
        if key := self._policy_key(source):
            summary["cleaned_by"] = key
        if old and not old["version"]:  # written by a model, in the source system: keep what it said
            old["judgement"] = {
                "by": "an earlier reflection",
                "at": old["timestamp"],
                "goal": old["goal"],
                **_assessment(old),
            }
        summary = with_judgement(summary, old.get("judgement") if old else None)
        try:
            self.cache.save_marks(source.id, marks)
            self.cache.save(summary)
            self.fresh += 1
        except OSError as error:
            self._tell(f"summaries are not being kept: cannot write to {self.cache.folder} ({error.strerror})")
        return summary
