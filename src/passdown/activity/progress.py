"""How each activity changes a conversation's progress. Pure."""

from collections.abc import Sequence

from passdown.activity import shell
from passdown.activity.activity import Activity
from passdown.activity.state import Check, Progress
from passdown.base.globs import matches
from passdown.base.secrets import mask
from passdown.base.strings import clip
from passdown.base.values import whole
from passdown.text.prose import without_fences

_MAX_FILES, _MAX_TODOS, _MAX_DONE = 40, 20, 6
_FAILURES_WORTH_A_NOTE, _EDITS_WORTH_A_NOTE = 3, 25
_SUBSTANTIAL = 160  # a shorter last word, such as "Pushed.", does not replace the account before it


def _kept(text: str, length: int) -> str:
    return clip(mask(whole(text[: length * 8]))[0], length)


def prose(text: str) -> str:
    """A message without its code blocks, which are file content or command output, and without its markup."""
    lines = without_fences(text[:40_000]).replace("**", "").splitlines()
    return " ".join(line.lstrip("#").strip() for line in lines if line.strip(" -|:="))


def observe(work: Progress, activity: Activity) -> None:
    """Fold one activity into a conversation's work. Its paths are already relative, and allowed."""
    if activity.kind == "compacted" and activity.text:
        summary = prose(activity.text.rpartition("</analysis>")[2].replace("<summary>", "").replace("</summary>", ""))
        work.summary = _kept(_state_of_play(summary), 1500)
    elif activity.kind == "stop" and (said := prose(activity.text)):
        if len(said) >= _SUBSTANTIAL or not work.message:
            work.message, work.last_word, work.unsaid = head_and_tail(said), None, False
        else:
            work.last_word, work.unsaid = _kept(said, _SUBSTANTIAL), False
    elif activity.kind != "after":
        return
    elif activity.tool == "edit" and activity.paths and not activity.failed:
        edited(work, activity.paths)
        work.edits += 1
    elif activity.tool == "todo":
        todos = {} if activity.all_todos else work.todos
        for id, (text, is_open) in activity.todos.items():
            if not is_open:
                was = todos.pop(id, None)
                if done := _kept(text or was or "", 120):
                    work.done = [*(each for each in work.done if each != done), done][-_MAX_DONE:]
            elif text and (id in todos or len(todos) < _MAX_TODOS):
                todos[id[:40]] = _kept(text, 200)
        work.todos = todos
    elif activity.tool == "shell":
        _observe_command(work, activity)


def edited(work: Progress, named: Sequence[str]) -> None:
    paths = [_kept(path, 300) for path in named[-_MAX_FILES:]]
    work.files = [*(path for path in work.files if path not in paths), *paths][-_MAX_FILES:]
    work.uncommitted = [path for path in work.files if path in paths or path in work.uncommitted]
    work.changed, work.committed, work.unsaid = True, False, True
    if work.check:
        work.check.outdated = True


def committed(work: Progress) -> None:
    work.committed, work.failures, work.uncommitted = True, {}, []


def _discard(work: Progress, named: Sequence[str]) -> None:
    gone = {
        path for path in work.uncommitted if any(n == "." or matches(path, n) or n.endswith(f"/{path}") for n in named)
    }
    work.files = [path for path in work.files if path not in gone]
    work.uncommitted = [path for path in work.uncommitted if path not in gone]


def _observe_command(work: Progress, activity: Activity) -> None:
    if check := shell.check_in(activity.command):
        failed = shell.outcome(activity.command, activity.failed, activity.text)
        *earlier, name = [_kept(signature, 80) for signature in shell.signatures(check)]
        failures = work.failures
        for passed in earlier if failed is False else ():
            failures.pop(passed, None)
        if failed is False and "test" in name:  # what was tested was built
            work.failures = failures = {
                each: n for each, n in failures.items() if not each.endswith(("build", "compile"))
            }
        if failed:
            failures[name] = failures.pop(name, 0) + 1
            work.failures = dict(list(failures.items())[-10:])
        elif failed is False and failures.pop(name, 0) >= _FAILURES_WORTH_A_NOTE:
            work.overcame = name
        work.check = Check(_kept(check, 240), name, failed)
    if not activity.failed and "git commit" in shell.signatures(activity.command):
        committed(work)
    if not activity.failed:
        _discard(work, shell.discarded(activity.command))


def head_and_tail(said: str, length: int = 700) -> str:
    """A closing message opens with what was done, and ends with what is left."""
    if len(said) <= length:
        return _kept(said, length)
    masked = mask(whole(said))[0]
    return f"{clip(masked, length * 9 // 14)} {masked[-(length * 12 // 35) :].partition(' ')[2]}"


def _state_of_play(summary: str) -> str:
    """Summaries retell the user's prompts first, which the trail must not keep, and end with the state of the work."""
    lowered = summary.lower()
    starts = [
        at for heading in ("pending tasks", "current work", "## next step") if (at := lowered.rfind(heading)) >= 0
    ]
    return summary[min(starts) :] if starts else summary


def nudge(work: Progress) -> str | None:
    """The question to ask, once, of an agent that has learned something and recorded nothing."""
    if name := work.overcame:
        return (
            f"`{name}` passes now, after failing again and again. If the cause would save the next agent time, record "
            "it"
        )
    if work.edits >= _EDITS_WORTH_A_NOTE and not work.recorded:
        return (
            "You have changed much and recorded nothing. If you made a decision or hit a dead end worth keeping, "
            "record it"
        )
    return None
