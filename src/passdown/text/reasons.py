"""How much of a rule or a reason a text gives, by the English words that usually carry one. Pure."""

import re
from functools import cache

from passdown.text.words import runs

_CUES = {
    "firm": """must, mustn t, never, always, do not, don t, deliberate, deliberately, intentional, intentionally,
        on purpose, by design, we decided, we agreed, policy, rule, convention, from now on, going forward,
        not allowed, has to, have to""",
    "rule": """keep, kept, stay, stays, only, exactly, decided, decision, agreed, settled, rules, pinned, require,
        requires, required, instead of, rather than, leave it""",
    "because": "because, so that, otherwise, due to",
    "reason": """since, why, reason, cause, caused, causes, causing, broke, breaks, avoid,
        avoids, prevent, prevents, to match, incident, measured, turned out, turns out, regression, would,
        expects, relies, depends on""",
    "conclusion": """recap, to summarize, to sum up, in full, final rule, settled, amended, amending, decision, decided,
        root cause, found it, found the bug, the fix is, the problem is, the problem was, the issue is, the issue was,
        the cause, the bug is, caused by, workaround, culprit, here s why, here s how, here s what s""",
    "mending": "fixed, the fix, solved, resolved, works now, now works, now passes",
    "amendment": """amend, amended, amending, amendment, supersede, supersedes, superseding, superseded, revise,
        revised, revising, no longer, anymore, any more, from now on, going forward, change of plan,
        changed my mind, changed our minds, update to the, updates to the, new rule, new policy, scrap,
        overrule, overruled, reverse, reversing, we settled, we agreed, we decided, earlier decision,
        previous decision, old rule, switch back, switching to, switched to, now use, now uses, now wants,
        now requires""",
    "doubt": "not sure, likely, might, maybe, perhaps, probably, suspect, suspicion, assumed, could be, my guess",
    "chore": """bump, typo, typos, reformat, formatting, lint, simplify, cleanup, clean up, tidy, whitespace, spelling,
        changelog, release notes, wip, copyright, chore, merge branch, merge remote, fixup""",
}
_CONTRAST = (", not ", ", so ", "; so ", " - not ", " — not ")
_TRAILER = (
    r"(?im)^[ \t]*(?:[\w-]+-(?:by|id|to|on|in|checkpoint|session):|\(cherry picked from|\W*generated with|"
    r"(?:closes|fixes|resolves|refs?|bug|cc|url):? *(?:#|http|[\w/-]+#)).*\n?"
)
SWEEP = 20  # files; a commit with more says little about any one of them


@cache
def _table() -> dict[str, list[tuple[str, str]]]:
    """Each cue and its sort, under its first word."""
    table: dict[str, list[tuple[str, str]]] = {}
    for sort, listed in _CUES.items():
        for cue in (" ".join(cue.split()) for cue in listed.split(",")):
            table.setdefault(cue.partition(" ")[0], []).append((f" {cue} ", sort))
    return table


class Cues:
    """How many different cues of each sort a text holds."""

    def __init__(self, text: str) -> None:
        said, table = runs(text), _table()
        line = f" {' '.join(said)} "
        found = [sort for word in table.keys() & said for cue, sort in table[word] if cue in line]
        self.firm, self.conclusions = found.count("firm"), found.count("conclusion")
        self.rules = self.firm + found.count("rule")
        self.corrects = said[:1] in (["no"], ["nope"]) or ", not " in text
        self.mends = self.conclusions > 0 or "mending" in found
        self.because = "because" in found
        self.reasons = found.count("reason") + found.count("because") + any(mark in text for mark in _CONTRAST)
        self.amends, self.doubts, self.chore = "amendment" in found, "doubt" in found, "chore" in found


def without_trailers(message: str) -> str:
    return (re.sub(_TRAILER, "", message) if "\n" in message else message).strip()


def of_commit(message: str, files: int) -> float:
    """From 0 for a chore to 1. A long body counts for something in any language: in bytes, as some scripts
    say more with each character."""
    subject, _, body = message.partition("\n")
    cues = Cues(message[:3000])
    weight = (
        min(len(body.strip().encode(errors="replace")) / 250, 1) * 0.35
        + min(cues.rules, 3) * 0.12
        + min(cues.reasons * 0.25, 0.35)
    )
    weight += 0.15 * cues.because
    if cues.chore and cues.rules + cues.reasons < 2 and Cues(subject).chore:
        weight *= 0.3
    return round(min(weight, 1) * min(SWEEP / 2 / max(files, 1), 1), 3)
