"""What to do about frictions that share a cause. Only what is particular to the project is said. Pure."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from passdown.activity import shell
from passdown.reflect.schema import Evidence
from passdown.text import causes
from passdown.text.teaching import teaches

Cases = Sequence[Sequence[Evidence]]  # one pattern's frictions, transcript by transcript
_NAMED = 6
_HABITUAL = 3  # transcripts in which a command was refused with no reason that concerns it
# Running these between a failure and a pass shows no step that the project needs.
_NO_CURE = (
    r"(?:git|gh|rm|mv|cp|mkdir|touch|sleep|kill|pkill|which|awk|perl|printf|true|for|done|if|fi)(?: |$)|"
    r"(?:python3?|node|bash|sh)$"
)
_IDENTIFIER = r"(?:\w+ )?\w*(?:[a-z][A-Z]|[A-Za-z]_[A-Za-z])\w*"  # a glob or a common word has no one place
_MEND = "Mend it, or record its cure: `passdown note fact TEXT`."


def causes_of(friction: Evidence) -> list[str]:
    return list(causes.distinct(friction["causes"]) if friction["kind"] == "command" else friction["causes"])


def prerequisite(friction: Evidence) -> str | None:
    """The command after which a failing check passed, with nothing edited."""
    ran = re.fullmatch(r"running `(.+)`", friction["fix"])
    if ran and shell.is_check(friction["cause"]) and not re.match(_NO_CURE, ran[1]):
        # Another run of tests or of a linter changes nothing, but a build may.
        return None if shell.is_check(ran[1]) and "build" not in ran[1] else ran[1]
    return None


def _launch(friction: Evidence) -> str | None:
    """The way of starting a failing command that made it pass."""
    found = re.fullmatch(r"starting it as `(.+)`", friction["fix"])
    return found[1] if found else None


def is_flaky(friction: Evidence) -> bool:
    sorts = set(map(causes.sort_of, causes_of(friction)))
    return friction["fix"] == "a plain retry" and shell.is_check(friction["cause"]) and not sorts & {"slip", "rule"}


def is_preference(friction: Evidence) -> bool:
    """Whether the user, in stopping the agent, said something that may hold beyond that moment."""
    return friction["kind"] in ("refusal", "interrupt", "correction") and teaches(friction["fix"])


def _tally(cases: Cases, names: Callable[[Evidence], Iterable[str | None]], least: int = 1) -> dict[str, int]:
    """In how many transcripts each name occurs, the commonest first."""
    tally = Counter(name for case in cases for name in {name for f in case for name in names(f)} if name)
    return {name: n for name, n in sorted(tally.items(), key=lambda item: (-item[1], item[0])) if n >= least}


def _recurring(tally: dict[str, int]) -> dict[str, int]:
    """Without those seen once, unless there are no others."""
    return {name: n for name, n in tally.items() if n > 1} or tally


def main_causes(cases: Cases) -> dict[str, int]:
    return dict(list(_recurring(_tally(cases, causes_of)).items())[:_NAMED])


def _of_sort(sort: causes.Sort) -> Callable[[Evidence], list[str]]:
    return lambda friction: [name for name in causes_of(friction) if causes.sort_of(name) == sort]


def _listed(names: Iterable[str]) -> str:
    *others, last = list(names)[:_NAMED]
    return f"{', '.join(others)} and {last}" if others else last


def _about_command(command: str, cases: Cases, least: int) -> Iterable[str]:
    rules, tests = _of_sort("rule"), _of_sort("test")
    if first := _tally(cases, lambda friction: [prerequisite(friction)], least):
        yield f"Run `{next(iter(first))}` before `{command}`, which has failed here without it."
    elif launch := _tally(cases, lambda friction: [_launch(friction)], least):
        yield f"Run `{command}` as `{next(iter(launch))}`: it has failed here otherwise."
    elif absent := _tally(cases, lambda friction: [] if friction["fix"] else _of_sort("program")(friction), least):
        yield f"{next(iter(absent))} here."
    if sum(any(map(rules, case)) for case in cases) >= least:
        broken = _listed(_recurring(_tally(cases, rules)))
        yield f"Write code that passes {broken}: that is where `{command}` fails here."
    if len(flaky := list(filter(None, ([*filter(is_flaky, case)] for case in cases)))) >= least:
        where = f" in {_listed(named)}" if (named := _tally(flaky, tests)) else ""
        yield f"`{command}` is flaky{where}: it has passed on a plain retry, so run it again before changing code."


def lesson(cases: Cases, least: int, tried: int = 0) -> str | None:
    """What at least so many transcripts show. `tried` is the number in which the command was called at all.

    It is fit for the team's history: names of commands, rules and files, but no output, prompt or transcript id.
    """
    frictions = [friction for case in cases for friction in case]
    kind, cause = frictions[0]["kind"], frictions[0]["cause"]
    if len(cases) < least:
        return None
    if kind == "command":
        return " ".join(_about_command(cause, cases, least)) or None
    if kind == "missing" and not re.match(r"[/~]|\w:", cause):  # outside the project it is one machine's affair
        meant = next((friction["fix"] for friction in frictions if friction["fix"]), None)
        return f"There is no {cause}" + (f"; the file is {meant}." if meant else ".")
    # People mostly refuse a call in order to say something else. It is about the command if they often do, or say so.
    meant_it = sum(any(map(is_preference, case)) for case in cases) >= least
    if kind == "refusal" and tried and (meant_it or len(cases) >= max(_HABITUAL, tried / 2)):
        return f"Ask before running `{cause}`: the user has refused it here."
    return None


def key_words(recommendation: str, causes: Iterable[str]) -> list[str]:
    """What a text must name to have said as much. Naming the command alone does not say what it needs."""
    named = [name for name in re.findall(r"`([^`]+)`", recommendation) if not name.startswith("passdown note")]
    return [*named, *(word for word in (*causes, "flaky") if word in recommendation)]


def _errors(friction: Evidence) -> list[str]:
    """A failed import is the same error only if it is of the same module."""
    return [
        f"{name}: {friction['causes'][name]}" if causes.sort_of(name) == "import" else name
        for name in causes_of(friction)
        if causes.sort_of(name) != "slip"
    ]


def question(cases: Cases, least: int) -> str:
    """What the evidence leaves to someone's judgement, if anything."""
    kind, cause = cases[0][0]["kind"], cases[0][0]["cause"]
    if kind == "command" and (same := _tally(cases, _errors, least)):
        error, transcripts = next(iter(same.items()))
        return f"One failure recurs in {transcripts} transcripts: {error}. {_MEND}"
    if kind == "search" and re.fullmatch(_IDENTIFIER, cause):
        return f"Record where `{cause}` lives, so that it need not be hunted for: `passdown note fact TEXT`."
    return _MEND if kind == "reported" else ""
