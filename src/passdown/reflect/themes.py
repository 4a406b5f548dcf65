"""Which transcripts are about a theme. Pure."""

import re
from collections.abc import Iterator, Sequence

from passdown.activity import shell
from passdown.reflect.schema import Summary
from passdown.text import words

# Beside another word these only say "to do with": a release workflow is releasing.
_FILLERS = "workflow process flow work stuff things issues problems trouble"
# A theme's word, and others that show the same subject.
_KIN = {
    "release": "changelog goreleaser semver",
    "docs": "documentation readme",
    "documentation": "docs readme",
    "lint": "linter",
    "auth": "authentication oauth login",
    "authentication": "auth oauth login",
    "database": "db sql",
    "deploy": "deployment",
    "deployment": "deploy",
    "performance": "perf slow",
    "review": "feedback reviewer",
    "comments": "feedback",
}
_NAME = r"\S*\w(?:[/_\\]|\.(?=[a-z]))\w\S*"  # a path, an address or an identifier

_FILE = r"(?:^|/)\W*([A-Za-z-]+)\.[a-z]{1,4}\W*$"


def _without_names(text: str) -> str:
    """Pasted logs are full of folders and identifiers that are not the subject. A file's plain name may be."""

    def kept(name: re.Match[str]) -> str:
        file = None if "://" in name[0] else re.search(_FILE, name[0])
        return file[1] if file else "…"

    return re.sub(_NAME, kept, text)


def _stems(text: str) -> set[str]:
    return set(map(words.stem, words.runs(text) if text.isascii() else words.split(text)))


def _subjects(summary: Summary, with_names: bool) -> Iterator[str]:
    """Each thing that the conversation was for, or had trouble with. Every conversation runs git and the tests."""
    yield summary["goal"]
    yield from (request["asked"] for request in summary["requests"])
    yield re.sub(r"[/_]", "-", summary["branch"])  # so that it is not taken for a path
    for friction in summary["evidence"]:
        if with_names or friction["kind"] in ("command", "refusal", "reported"):
            yield friction["cause"]
    for command in map(str, summary["commands"]):
        if " " in command and not command.startswith("git ") and not shell.is_check(command):
            yield command


def on_theme(summaries: Sequence[Summary], theme: str) -> dict[str, str]:
    """By transcript, a subject of it that has the theme's words: all of one or two, and two thirds of more."""
    terms = {word for word in words.terms(theme) if not word.isascii() or word in words.runs(theme)}
    stems = set(map(words.stem, terms))
    kin = {words.stem(word): _stems(others) for word, others in _KIN.items()}
    wanted = [{stem, *kin.get(stem, ())} for stem in stems - _stems(_FILLERS) or stems]
    with_names = re.search(_NAME, theme) is not None

    def fits(subject: str) -> bool:
        said = _stems(subject if with_names else _without_names(subject))
        return 3 * sum(not said.isdisjoint(each) for each in wanted) >= 2 * len(wanted) > 0

    found = ((s["session"], next(filter(fits, _subjects(s, with_names)), "")) for s in summaries)
    return {session: subject for session, subject in found if subject}
