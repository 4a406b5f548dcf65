"""Where a conversation's work stopped: what the trail keeps of it, and how that changes. Pure."""

import time
from collections.abc import Sequence

from passdown.base.clock import stamp
from passdown.base.hints import NamedTuple
from passdown.base.secrets import mask
from passdown.base.text import clip, whole
from passdown.base.values import Json
from passdown.memory import commands
from passdown.memory.activity import LIVE_SECONDS, Activity

_MAX_FILES, _MAX_TODOS = 40, 20
_FAILURES_WORTH_A_NOTE, _EDITS_WORTH_A_NOTE = 3, 25
_SUBSTANTIAL = 160  # a shorter last word, such as "Pushed.", does not replace the account before it


class Conversation(NamedTuple):
    """`state` is live, ended, or idle where it fell silent without an end."""

    id: str
    harness: str | None
    role: str | None
    branch: str | None
    worktree: str | None
    state: str
    last_active: str
    files: Sequence[str]
    command: str | None
    passed: bool | None
    edited_since: bool
    also_failing: Sequence[str]
    committed: bool
    todos: Sequence[str]
    summary: str | None
    message: str | None
    message_outdated: bool


def conversation(id: str, state: Json) -> Conversation:
    work, check = state.get("work", {}), state.get("work", {}).get("check", {})
    return Conversation(
        id,
        **{name: state.get(name) or None for name in ("harness", "role", "branch", "worktree")},
        state=liveness(state),
        last_active=stamp(state["seen"]),
        files=[path for path in work.get("files", []) if path][::-1],
        command=check.get("command") or None,
        passed=None if check.get("failed") is None else not check["failed"],
        edited_since=check.get("outdated", False),
        also_failing=[name for name in work.get("failures", {}) if name not in (check.get("name"), "")],
        message_outdated=work.get("unsaid", False),
        committed=work.get("committed", False),
        todos=[text for text in work.get("todos", {}).values() if text],
        summary=work.get("summary") or None,
        message=" … ".join(filter(None, (work.get("message"), work.get("last_word")))) or None,
    )


def liveness(state: Json) -> str:
    return "ended" if state.get("ended") else "live" if state.get("seen", 0) > time.time() - LIVE_SECONDS else "idle"


def _kept(text: str, length: int) -> str:
    return clip(mask(whole(text[: length * 8]))[0], length)


def _prose(text: str) -> str:
    """A message without its code blocks, which are file content or command output, and without its markup."""
    lines = "\n".join(text[:40_000].split("```")[::2]).replace("**", "").splitlines()
    return " ".join(line.lstrip("#").strip() for line in lines if line.strip(" -|:="))


def observe(work: Json, activity: Activity) -> None:
    """Fold one activity into a conversation's work. Its paths are already relative, and allowed."""
    if activity.kind == "compacted" and activity.text:
        summary = _prose(activity.text.rpartition("</analysis>")[2].replace("<summary>", "").replace("</summary>", ""))
        work["summary"] = _kept(_state_of_play(summary), 1500)
    elif activity.kind == "stop" and (said := _prose(activity.text)):
        if len(said) >= _SUBSTANTIAL or not work.get("message"):
            work.update(message=_head_and_tail(said), last_word=None, unsaid=False)
        else:
            work.update(last_word=_kept(said, _SUBSTANTIAL), unsaid=False)
    elif activity.kind != "after":
        return
    elif activity.tool == "edit" and activity.paths and not activity.failed:
        paths = [_kept(path, 300) for path in activity.paths]
        work["files"] = [*(path for path in work.get("files", []) if path not in paths), *paths][-_MAX_FILES:]
        work.update(changed=True, committed=False, unsaid=True, edits=work.get("edits", 0) + 1)
        if "check" in work:
            work["check"]["outdated"] = True
    elif activity.tool == "todo":
        todos = {} if activity.all_todos else work.get("todos", {})
        for id, (text, is_open) in activity.todos.items():
            if not is_open:
                todos.pop(id, None)
            elif text and (id in todos or len(todos) < _MAX_TODOS):
                todos[id[:40]] = _kept(text, 200)
        work["todos"] = todos
    elif activity.tool == "shell":
        _observe_command(work, activity)


def _observe_command(work: Json, activity: Activity) -> None:
    if check := commands.check_in(activity.command):
        failed = commands.outcome(activity.command, activity.failed, activity.text)
        *earlier, name = [_kept(signature, 80) for signature in commands.signatures(check)]
        failures = work.setdefault("failures", {})
        for passed in earlier if failed is False else ():
            failures.pop(passed, None)
        if failed:
            failures[name] = failures.pop(name, 0) + 1
            work["failures"] = dict(list(failures.items())[-10:])
        elif failed is False and failures.pop(name, 0) >= _FAILURES_WORTH_A_NOTE:
            work["overcame"] = name
        work["check"] = {"command": _kept(check, 240), "failed": failed, "name": name}
    if not activity.failed and "git commit" in commands.signatures(activity.command):
        work.update(committed=True, failures={})


def _head_and_tail(said: str) -> str:
    """A closing message opens with what was done, and ends with what is left."""
    if len(said) <= 700:
        return _kept(said, 700)
    masked = mask(whole(said))[0]
    return f"{clip(masked, 450)} {masked[-240:].partition(' ')[2]}"


def _state_of_play(summary: str) -> str:
    """Summaries retell the user's prompts first, which the trail must not keep, and end with the state of the work."""
    lowered = summary.lower()
    starts = [
        at for heading in ("pending tasks", "current work", "## next step") if (at := lowered.rfind(heading)) >= 0
    ]
    return summary[min(starts) :] if starts else summary


def nudge(work: Json) -> str | None:
    """The question to ask, once, of an agent that has learned something and recorded nothing."""
    if name := work.pop("overcame", None):
        return (
            f"`{name}` passes now, after failing again and again. If the cause would save the next agent time, record "
            "it"
        )
    if work.get("edits", 0) >= _EDITS_WORTH_A_NOTE and not work.get("recorded"):
        return (
            "You have changed much and recorded nothing. If you made a decision or hit a dead end worth keeping, "
            "record it"
        )
    return None
