"""Whether a conversation succeeded, from evidence alone: the agent's own word is not evidence. Pure."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from passdown.activity import shell
from passdown.harnesses.transcript import Step
from passdown.reflect.frictions import has_failed, is_cancelled
from passdown.text.cues import PLEASED, is_correction

NEEDS_EVIDENCE = 0.5


class Outcome(NamedTuple):
    success: bool | None
    confidence: float
    evidence: str


def verdict(success: bool | None, confidence: float) -> str:
    if success is None or confidence < NEEDS_EVIDENCE:
        return "needs more evidence"
    return (
        f"{'clear' if confidence >= 0.9 else 'likely' if confidence >= 0.7 else 'uncertain'} "
        f"{'success' if success else 'failure'}"
    )


def judge(steps: Sequence[Step]) -> Outcome:
    last = dict.fromkeys(("edit", "check", "commit", "prompt"), -1)
    for at, step in enumerate(steps):
        activity = step.activity
        if activity.kind == "prompt":
            last["prompt"] = at
        elif activity.tool == "edit" and not activity.failed:
            last["edit"] = at
        elif activity.tool == "shell" and activity.failed is not None and not step.never_ran:
            if shell.check_in(activity.command) and not is_cancelled(step):
                last["check"] = at
            if not activity.failed and {"git commit", "git push", "gh pr create"} & set(
                shell.signatures(activity.command)
            ):
                last["commit"] = at
    edit, check, commit, prompt = last.values()
    if prompt > 0 and prompt > max(edit, check):
        said, line = steps[prompt].activity.text, steps[prompt].line
        if is_correction(said):
            return Outcome(False, 0.7, f"the user's last word is a complaint, and no fix follows (line {line})")
        if len(said) < 80 and re.search(PLEASED, said):
            return Outcome(True, 0.9, f"the user's last word is approval (line {line})")
    checked = f"`{shell.check_in(steps[check].activity.command)}` (line {steps[check].line})" if check >= 0 else ""
    if check > max(edit, commit) and has_failed(steps[check]):
        return Outcome(False, 0.75, f"the last check failed: {checked}")
    passed = check > edit and not has_failed(steps[check])
    if commit > edit:
        return Outcome(
            True,
            0.95 if passed else 0.8,
            f"the work was committed or pushed (line {steps[commit].line})" + f", and {checked} passed" * passed,
        )
    if not steps or steps[-1].activity.kind in ("interrupt", "prompt") or steps[-1].never_ran:
        return Outcome(None, 0.2, "it stops in the middle")
    if passed and edit >= 0:
        return Outcome(True, 0.85, f"after the last edit {checked} passed")
    if check >= 0 and has_failed(steps[check]):
        return Outcome(False, 0.55, f"{checked} failed, and the edits after it were never checked")
    if passed:
        return Outcome(True, 0.55, f"nothing was edited, and {checked} passed")
    return Outcome(
        None, 0.4, "the last edits were neither checked nor committed" if edit >= 0 else "nothing was edited or checked"
    )
