"""When the past is quoted unasked, and how much of it."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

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
_MAX_FILE = 2 << 20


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
    return _worded(workspace, "This project's past may decide this", quotations)


def _functions(workspace: Workspace, path: str, passages: Sequence[str]) -> list[str]:
    full = os.path.join(workspace.project.root, path)
    if not passages or not os.path.isfile(full) or os.path.getsize(full) > _MAX_FILE:
        return []
    from passdown.code import symbols

    with open(full, encoding="utf-8-sig", errors="replace") as file:
        return symbols.around(file.read(), passages) if symbols.is_code(path) else []


def _at_files(workspace: Workspace, activity: Activity, paths: Sequence[str]) -> Reminder:
    with access.reading(workspace) as past:
        if past is None:
            return Reminder()
        from passdown.past.recall import places

        for path in paths[:5]:
            for function in (*_functions(workspace, path, activity.passages), ""):
                if rows := places.candidates(past, path, function, _listener(workspace)):
                    reminder = _on_place(workspace, past, activity, rows, path, function)
                    if reminder.lines:
                        return reminder
    return Reminder()


def _on_place(
    workspace: Workspace, past: PastFile, activity: Activity, rows: list[Row], path: str, function: str
) -> Reminder:
    from passdown.brief.quoting import inert
    from passdown.past.recall import places

    listener, seen = _this_listener(workspace), workspace.trail.shown(workspace.caller().key)
    rows = [
        r for r in rows if listener.wants(r) and key_of(r.id) not in seen and not _is_held(past, r, activity.transcript)
    ]
    if not rows or (workspace.settings.trail_ignore and workspace.privacy.hides(path)):
        return Reminder()
    place = inert(f"{path}:{function}" if function else path, 200)
    if quotations := places.quote(past, rows, path, function, listener, seen, _room(workspace)):
        return _worded(workspace, f"Why {place} is as it is", quotations)
    # With the allowance spent a read can wait, but an edit is the last chance.
    if (
        activity.tool == "edit"
        and (key := f"why:{path}") not in seen
        and places.quote(past, rows, path, function, listener, seen, ALLOWANCE)
    ):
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
    return _worded(workspace, "This error was solved here before", quotations)


def remind(workspace: Workspace, activity: Activity, state: ConversationState | None) -> str:
    """What the past says at this moment. `state` is given at a prompt."""
    stating = False
    if state is not None:
        if activity.text.lstrip().startswith("<"):  # a harness's own message
            return ""
        from passdown.text.everyday import states_work

        if not states_work(activity.text):
            return ""
        reminder = _at_prompt(workspace, activity, first=(stating := not state.stated))
    elif activity.kind == "after" and activity.tool == "shell" and (ran := _after_command(workspace, activity)).keys:
        reminder = ran
    else:
        from passdown.live.warnings import paths_of

        paths = paths_of(workspace, activity) if activity.kind == "before" or activity.speaks_late else []
        reminder = _at_files(workspace, activity, paths) if paths else Reminder()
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
