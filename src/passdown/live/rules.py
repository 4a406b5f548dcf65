"""Gives each moment to the rules. Most projects have none, and load no more than this."""

from collections.abc import Callable

from passdown.activity.activity import WAKING, Reply
from passdown.check.rules import in_force
from passdown.live.recorder import Recorder


def act(recorder: Recorder, meanwhile: Callable[[Reply], None]) -> Reply:
    workspace, activity = recorder.workspace, recorder.activity
    if activity.kind not in ("prompt", "before", "after", "stop", "end"):
        return Reply()
    with recorder.excused():
        checks = workspace.settings.auto_check and recorder.may_keep
        rules = [rule for rule in in_force(workspace) if checks or rule.trigger.has_patterns]
        if not (checks or (rules and activity.source != WAKING)):
            return Reply()
        if (
            activity.tool in ("read", "search", "todo", "own")
            and not activity.failed
            and not any(rule.trigger.if_tool for rule in rules)
        ):
            return Reply(has_rules=True)
        from passdown.live.acting import Acting
        from passdown.memory.notes.account import rules_file

        with rules_file(workspace.project) as file:
            acting = Acting(recorder, file, rules)
            if activity.kind in ("before", "after"):
                return (acting.before() if activity.kind == "before" else acting.after())._replace(has_rules=True)
            from passdown.live.hand_back import HandBack

            turn = HandBack(acting, meanwhile)
            if activity.kind == "prompt":
                return turn.prompt()._replace(has_rules=True)
            if activity.kind == "stop" and not activity.agent:
                return turn.waking() if activity.source == WAKING else turn.stop()
            turn.settle()
            if not activity.agent:
                turn.end()
    return Reply()
