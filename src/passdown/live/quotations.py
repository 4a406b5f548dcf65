"""When the past is quoted unasked, and how much of it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from passdown.activity.activity import Activity, Reply
from passdown.activity.exclusions import KeptOut
from passdown.activity.state import ConversationState
from passdown.base.errors import StoreError
from passdown.live.recorder import Recorder
from passdown.memory.workspace import Workspace
from passdown.past import access
from passdown.past.quotation import Listener, Quotation, key_of
from passdown.store.past import PastFile, Row

# Characters of the past after one prompt. A long run of tool calls earns the same again every two minutes.
ALLOWANCE, AT_A_PROMPT, _RENEWED = 2400, 2100, 120
_HEADING = 160
_VERIFYING = 1  # second


if TYPE_CHECKING:
    from passdown.code.diffs import Hunk


class Reminder(NamedTuple):
    """`keys` name the items that it shows."""

    lines: Sequence[str] = ()
    keys: Sequence[str] = ()


def _listener(workspace: Workspace, own: Sequence[str | None] = ()) -> Listener:
    since = time.time() - workspace.settings.past_days * 86400
    return Listener(workspace.project.branch, own, workspace.observes, since, KeptOut(workspace.project).unhelpful)


def _this_listener(workspace: Workspace) -> Listener:
    """A sub-agent starts empty, so it may hear its parent."""
    return _listener(workspace, [workspace.caller().key])


def _room(workspace: Workspace) -> int:
    return ALLOWANCE - _HEADING - _spent(workspace.trail.get(workspace.caller().key))


def _spent(state: ConversationState) -> int:
    return state.quoted if time.time() - state.quoted_at < _RENEWED else 0


def _is_held(past: PastFile, row: Row, transcript: str) -> bool:
    """Whether this conversation was forked or resumed from that one, and so begins as it does."""
    if row.kind != "conversation" or not transcript:
        return False
    from passdown.past.talk import from_body
    from passdown.transcripts.glance import opens_with

    first = from_body(past.body(row.n)).turns[0]
    return opens_with(transcript, first.at, first.text)


def _still_true(workspace: Workspace, past: PastFile, quotations: Sequence[Quotation]) -> Sequence[Quotation]:
    """Nothing, if the latest word rests on code that has changed since, or if that cannot be found out in time."""
    if not quotations:
        return ()
    from passdown.base.git import GitError
    from passdown.past.recall.currency import change_under

    last, deadline = quotations[-1], max(workspace.git_deadline(), time.monotonic() + _VERIFYING)
    with suppress(GitError):
        if not change_under(past, workspace.project, last.row, " ".join(each.text for each in last.said), deadline):
            return quotations
    return ()


def _worded(workspace: Workspace, heading: str, quotations: Sequence[Quotation]) -> Reminder:
    if not quotations:
        return Reminder()
    from passdown.brief.past import ASKING, quotation_lines
    from passdown.brief.quoting import note_line
    from passdown.brief.timely import outranking

    said = " ".join(each.text for quotation in quotations for each in quotation.said)
    notes = outranking(workspace.log.db, said, [q.row.id for q in quotations], max(q.row.at for q in quotations))
    lines = [f"{heading} ({ASKING}):", *quotation_lines(quotations)]
    if notes:
        seen = workspace.trail.shown(workspace.caller().key)
        named = ", ".join(note.short_id for note in notes)
        fresh = (note_line(note, 400, kind=True) for note in notes if note.id not in seen)
        lines[:0] = [*fresh, f"The note {named} is later than what is quoted below, and outranks it."]
    return Reminder(lines, [*(key_of(quotation.row.id) for quotation in quotations), *(note.id for note in notes)])


def _at_prompt(workspace: Workspace, activity: Activity, *, first: bool) -> Reminder:
    with access.reading(workspace) as past:
        if past is None:
            return Reminder()
        from passdown.past.recall import prompts

        seen, effort = workspace.trail.shown(workspace.caller().key), prompts.THOROUGH if first else prompts.QUICK
        quotations = prompts.for_prompt(
            past,
            activity.text,
            effort,
            _this_listener(workspace),
            seen,
            lambda row: _is_held(past, row, activity.transcript),
            AT_A_PROMPT,
        )
        return _worded(workspace, "This project's past may decide this", _still_true(workspace, past, quotations))


def _changes(workspace: Workspace, activity: Activity) -> Iterator[tuple[str, list["Hunk"], str]]:
    """Each edit's file, what it changes there, and the file's content. Some harnesses tell only afterwards."""
    from passdown.code import diffs, symbols
    from passdown.code.contents import content_of

    for named, old, new in activity.edits[:10]:
        for path in workspace.project.own_paths([named]):
            if not (symbols.is_prose(path) or (workspace.settings.trail_ignore and workspace.privacy.hides(path))):
                content = content_of(workspace.project.root, path).replace("\r\n", "\n")
                if old is None:
                    yield path, diffs.between(path, content, new), content
                elif activity.kind == "before" and old and (at := content.find(old)) >= 0:
                    head, tail = content[:at].rpartition("\n")[2], content[at + len(old) :].partition("\n")[0]
                    yield path, diffs.between(path, head + old + tail, head + new + tail), content
                else:
                    yield path, diffs.in_place(path, old, new, content), content


def _at_edit(workspace: Workspace, activity: Activity) -> Reminder:
    from passdown.code import symbols
    from passdown.past.recall import fences, places

    listener = _this_listener(workspace)
    with access.reading(workspace) as past:
        if past is None:
            return Reminder()
        for path, hunks, content in _changes(workspace, activity):
            found = {"": list(dict.fromkeys(fences.in_the_way(past, path, hunks, listener)))}
            sign = "-" if activity.kind == "before" else "+"
            changed = [
                line[1:]
                for h in hunks
                if any(each[:1] == "-" for each in h.lines)
                for line in h.lines
                if line[:1] == sign
            ]
            for function in symbols.around(content, changed) if symbols.is_code(path) else ():
                found[function] = places.on_function(past, function, listener)
            for function, rows in found.items():
                if rows and (reminder := _on_place(workspace, past, activity, rows, path, function)).lines:
                    return reminder
    return Reminder()


def _on_place(
    workspace: Workspace, past: PastFile, activity: Activity, rows: list[Row], path: str, function: str
) -> Reminder:
    from passdown.brief.quoting import inert
    from passdown.past.recall import places

    listener, seen = _this_listener(workspace), workspace.trail.shown(workspace.caller().key)
    rows = [row for row in rows if key_of(row.id) not in seen and not _is_held(past, row, activity.transcript)]
    place = inert(f"{path}:{function}" if function else path, 200)

    def quoted(room: int) -> list[Quotation]:
        groups = places.quote(past, rows, path, function, listener, seen, room)
        return [quotation for group in groups for quotation in _still_true(workspace, past, group)]

    if quotations := quoted(room := _room(workspace)):
        return _worded(workspace, f"On record for the lines of {place} that you are changing", quotations)
    if room < ALLOWANCE - _HEADING and (key := f"why:{path}") not in seen and quoted(ALLOWANCE):
        return Reminder([f"Reasons are on record for what you are changing: `passdown why {place}`."], [key])
    return Reminder()


def _at_failure(workspace: Workspace, activity: Activity) -> Reminder:
    with access.reading(workspace) as past:
        if past is None:
            return Reminder()
        from passdown.base.secrets import mask
        from passdown.past.recall import remedies
        from passdown.text import errors

        lines = [mask(line)[0] for line in errors.lines_in(activity.text)]
        found = remedies.solved(past, lines, _this_listener(workspace))
        found = [entry for entry in found if not _is_held(past, entry[0], activity.transcript)]
        quotations = (
            remedies.quote(past, found, workspace.trail.shown(workspace.caller().key), ALLOWANCE) if found else []
        )
        return _worded(workspace, "This error was solved here before", _still_true(workspace, past, quotations))


def remind(workspace: Workspace, activity: Activity, state: ConversationState | None) -> str:
    """What the past says at this moment. `state` is given at a prompt."""
    stating = False
    if state is not None:
        from passdown.harnesses.wrappers import unwrapped
        from passdown.text.everyday import states_work

        if not states_work(unwrapped(activity.text)):
            return ""
        reminder = _at_prompt(workspace, activity, first=(stating := not state.stated))
    elif activity.kind == "after" and activity.tool == "shell" and (ran := _after_command(workspace, activity)).keys:
        reminder = ran
    else:
        is_due = activity.edits and not activity.failed and (activity.kind == "before" or activity.speaks_late)
        reminder = _at_edit(workspace, activity) if is_due else Reminder()
    if not (reminder.keys or stating):
        return ""
    from passdown.brief.quoting import wrapped

    text, key = wrapped(list(reminder.lines)), workspace.caller().key
    with suppress(StoreError), workspace.trail.changing(key) as kept:  # better told twice than not at all
        kept.stated |= stating
        spent = 0 if state else _spent(kept)
        kept.quoted, kept.quoted_at = spent + len(text), kept.quoted_at if spent else time.time()
        workspace.trail.show(key, reminder.keys)
    return text


def with_past(recorder: Recorder, reply: Reply, state: ConversationState | None = None) -> Reply:
    """The reply, followed by what the past adds. A fault in the index costs only that."""
    with recorder.excused():
        return reply.adding(remind(recorder.workspace, recorder.activity, state))
    return reply


def _after_command(workspace: Workspace, activity: Activity) -> Reminder:
    from passdown.activity import shell

    if shell.has_failed(activity.command, activity.failed, activity.text):
        return _at_failure(workspace, activity)
    own = workspace.project.commit if "git commit" in shell.signatures(activity.command) else None
    return Reminder(keys=[key_of(own)] if own else [])  # its own commit is never quoted back to it
