"""Each transcript's summary, from the cache where it is current."""

from collections.abc import Callable, Iterable, Sequence

from passdown.base.clock import stamp
from passdown.base.errors import InvalidInput
from passdown.harnesses.sources import belongs, discover, read
from passdown.harnesses.transcript import Source
from passdown.learn.cache import RULES, Cache
from passdown.learn.outcome import verdict
from passdown.learn.schema import Assessment, Judgement, Summary

Progress = Callable[[Sequence[Source]], Iterable[Source]]


def _assessment(summary: Summary) -> Assessment:
    return Assessment(
        success=summary["success"],
        confidence=summary["confidence"],
        frictions=summary["frictions"],
        recommendations=summary["recommendations"],
    )


def with_judgement(summary: Summary, judgement: Judgement | None) -> Summary:
    """An agent's judgement decides the outcome, and is marked as its own. What the rules found stays beside it."""
    if not judgement:
        return summary
    measured = summary.get("measured") or _assessment(summary)
    decider = measured if judgement.get("success") is None else judgement

    def marked(texts: list[str]) -> list[str]:
        return [f"{text} (judged by an agent)" for text in texts]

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


class Library:
    def __init__(self, cache: Cache, tell: Callable[[str], None]) -> None:
        self.cache = cache
        self.fresh = 0
        self._tell = tell

    def summaries(
        self, roots: Sequence[str] | None, *, last: int | None, since: float | None, progress: Progress | None
    ) -> list[Summary]:
        """The latest first. A summary outlives its transcript."""
        forgotten = self.cache.forgotten()
        sources = {source.id: source for source in discover(roots, self._tell) if source.id not in forgotten}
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
            if id in sources and (kept is None or kept["version"] != f"{RULES}:{sources[id].version}")
        ]
        for source in progress(stale) if progress and stale else stale:
            known[source.id] = self._summarize(source, known[source.id])
        for problem in self.cache.unreadable:
            self._tell(f"skipped a summary: {problem}")
        return [summary for summary in known.values() if summary]

    def _summarize(self, source: Source, old: Summary | None) -> Summary | None:
        from passdown.learn.summary import summarize

        try:
            summary = summarize(read(source))
            summary["ended_at"], summary["version"] = source.ended_at, f"{RULES}:{source.version}"
        except (InvalidInput, OSError) as error:
            self._tell(f"skipped {source.path}: {error}")
            return old
        if old and not old["version"]:  # written by a model, in the source system: keep what it said
            old["judgement"] = {
                "by": "an earlier reflection",
                "at": old["timestamp"],
                "goal": old["goal"],
                **_assessment(old),
            }
        summary = with_judgement(summary, old.get("judgement") if old else None)
        try:
            self.cache.save(summary)
            self.fresh += 1
        except OSError as error:
            self._tell(f"summaries are not being kept: cannot write to {self.cache.folder} ({error.strerror})")
        return summary
