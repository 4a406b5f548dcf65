"""What to do about frictions that share a cause. Where nothing specific can be said, nothing is. Pure."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from passdown.learn.failures import REMEDIES
from passdown.learn.schema import Evidence

_EDITS = {
    "text not unique": "hold repeated passages: include the enclosing function's first line in the text to replace",
    "file not read first": "were edited unread: read a file with the read tool, not the shell, before editing it",
    "file changed since it was read": (
        "changed under an edit: read them again after a formatter, a rebase or a generator runs"
    ),
    "text not found": "differed from what the edit expected: read the passage again and copy its whitespace exactly",
}


def main_causes(frictions: Sequence[Evidence]) -> list[tuple[str, int]]:
    """The commonest first. Among many frictions, a cause seen once is chance unless its remedy is known."""
    tally = Counter(cause for friction in frictions for cause in friction["causes"])
    ranked = sorted(tally.items(), key=lambda item: (-item[1], item[0]))
    return ([item for item in ranked if item[1] > 1 or item[0] in REMEDIES] or (ranked if len(frictions) < 5 else []))[
        :5
    ]


def _commonest_fix(frictions: Sequence[Evidence], start: str) -> str | None:
    tally = Counter(friction["fix"] for friction in frictions if friction["fix"].startswith(start))
    return next((fix for fix, times in tally.most_common(1) if times * 3 >= len(frictions)), None)


def lesson(frictions: Sequence[Evidence]) -> str | None:
    """Words fit for the team's history: names of commands, rules and files, but no output, prompt or transcript id."""
    kind, cause, causes = frictions[0]["kind"], frictions[0]["cause"], [name for name, _ in main_causes(frictions)]
    if kind == "command":
        advice = [f"{REMEDIES[name]} ({name})" for name in causes if name in REMEDIES]
        if helper := _commonest_fix(frictions, "running "):
            advice.insert(0, f"run {helper.removeprefix('running ')}")
        said = f"Before `{cause}`: {'; '.join(advice)}." if advice else ""
        if others := [name for name in causes if name not in REMEDIES]:
            said += (
                f" It also fails on {', '.join(others)}."
                if said
                else f"`{cause}` fails here on {', '.join(others)}: check for that first."
            )
        if _commonest_fix(frictions, "a plain retry"):
            said += f" `{cause}` has passed on a plain retry: run it again before changing code."
        fixes = [f["fix"].removeprefix("editing ").split(", ") for f in frictions if f["fix"].startswith("editing ")]
        subject = "The fix" if said else f"When `{cause}` fails, the fix"
        if len(fixes) >= 3 and 3 * sum(bool(re.search("test|spec", files[0], re.I)) for files in fixes) >= 2 * len(
            fixes
        ):
            said += (
                f" {subject} has usually been in a test: update the tests in the same step as the code that they cover."
            )
        elif usual := [name for name, times in Counter(chain(*fixes)).most_common(2) if times > 1]:
            said += f" {subject} has more than once been in {' or '.join(usual)}."
        return said.strip() or None
    if kind == "edit" and cause in _EDITS:
        files = list(dict.fromkeys([*causes, *(name for friction in frictions for name in friction["causes"])]))
        return f"Files such as {', '.join(files[:3])} {_EDITS[cause]}."
    if kind == "missing":
        meant = next((friction["fix"] for friction in frictions if friction["fix"]), None)
        return f"There is no {cause}" + (f"; the file is {meant}." if meant else ".")
    if kind == "refusal" and cause not in ("edits", "ExitPlanMode", "AskUserQuestion"):
        return f"Ask before running `{cause}`: the user has refused it here."
    return None


def recommendation(frictions: Sequence[Evidence]) -> str:
    """The lesson, or else the specific question that the evidence leaves to someone's judgement."""
    kind, cause = frictions[0]["kind"], frictions[0]["cause"]
    if learned := lesson(frictions):
        return learned
    if kind == "rework":
        return (
            f"Record on {cause} what makes it hard to get right: `passdown note constraint TEXT --file {cause}` is "
            "shown to whoever opens it."
        )
    if kind == "search":
        return f"Record where `{cause}` lives, so that it need not be hunted for: `passdown note fact TEXT`."
    if kind == "compaction":
        return (
            "These ran out of context. Record their decisions as they are made, and split such work with `passdown "
            "handoff`."
        )
    if kind in ("refusal", "interrupt", "correction") and (said := [f'"{f["fix"]}"' for f in frictions if f["fix"]]):
        return (
            "Judge whether these are standing preferences, and record each that is as a constraint: "
            f"{'; '.join(said[:4])}"
        )
    return "The cause differs each time, so there is no one lesson: see the evidence."
