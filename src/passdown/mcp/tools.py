"""The tools. Every word of a name, description or schema is paid for in each conversation."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from passdown.api import Passdown
from passdown.base.errors import InvalidInput
from passdown.base.strings import clip, count, field_name
from passdown.base.values import as_list, as_text, encode, plain
from passdown.mcp import inputs
from passdown.memory import trigger as triggers
from passdown.past.archive import KINDS

_LAST = 50  # of each of a role's lists, and of tasks
_PACKET = 8000  # tokens; harnesses cut a longer result, or put it in a file


class Tool(NamedTuple):
    description: str
    arguments: type[Struct]
    run: Callable[[Passdown, Any], str]
    effect: Literal["reads", "adds", "changes"] = "changes"


def _compact(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            name: _compact(item) for name, item in value.items() if item not in (None, "", [], {}) and name != "anchors"
        }
    return [_compact(item) for item in value] if isinstance(value, list) else value


def _json(value: object) -> str:
    """Always of an object: Gemini CLI rejects an answer that parses as a list."""
    return encode(_compact(plain(value)))


def _needs(action: str, **values: object) -> None:
    if missing := [name for name, value in values.items() if value in (None, "", [], {})]:
        raise InvalidInput(f"The action {action} needs `{'` and `'.join(missing)}`.")


def _brief(memory: Passdown, given: inputs.Brief) -> str:
    return memory.brief(role=given.role, task=given.task, query=given.query, budget=given.budget).text


def _note(memory: Passdown, given: inputs.Note) -> str:
    trigger = triggers.given({name: value or None for name, value in asdict(given).items()})
    note = memory.notes.add(
        given.kind,
        given.text,
        why=given.why,
        files=[path for path in given.files if path] if given.files else (),
        task=given.task or None,
        role=given.role or None,
        supersedes=given.supersedes or None,
        standing=given.standing or bool(trigger and not given.task),
        trigger=trigger,
    )
    return f"Recorded {note.kind} {note.short_id}."


def _resolve(memory: Passdown, given: inputs.Resolve) -> str:
    return f"Resolved {memory.notes_with(given.id).resolve(given.id, given.why).short_id}."


def _search(memory: Passdown, given: inputs.Search) -> str:
    hits = memory.search(given.query, given.limit, kind=given.kind or None, task=given.task or None, files=given.files)
    shown = [
        {
            **hit._asdict(),
            "line": None,
            "show": hit.line and f"{hit.id}:{hit.line}",
            "text": hit.text if len(hit.text) <= (800 if hit.kind in KINDS else 700) else hit.snippet,
            "snippet": None,
            "score": None,
            "title": None,
            "personal": hit.personal or None,
        }
        for hit in hits
    ]
    return _json({"hits": shown}) if hits else "No match."


def _show(memory: Passdown, given: inputs.Show) -> str:
    subject, events, stale = memory.show(given.id, budget=given.budget)
    story = [f"{e.occurred_at[:16]} {e.provenance.get('author')}: {memory.history.describe(e)}" for e in events[-20:]]
    return _json({**plain(subject), "stale": stale, "history": story})


def _why(memory: Passdown, given: inputs.Why) -> str:
    found = memory.why(given.path, 5)
    return (
        _json(found._replace(notes=found.notes[:10])) if found.notes or found.past else "Nothing is on record about it."
    )


def _handoff(memory: Passdown, given: inputs.Handoff) -> str:
    note = memory.handoff(given.sender or None, given.to or None, given.text, task=given.task or None)
    return f"Handed off to the {note.to or 'next agent'} as {note.short_id}."


def _task(memory: Passdown, given: inputs.Task) -> str:
    action, id, text, items, force = given.action, given.id, given.text, given.items, given.force
    tasks, details = memory.tasks, {field_name(name): value for name, value in given.fields.items()}
    label = as_text(details.get("label") or next(iter(as_list(details.get("labels"))), None)) or None
    if action in ("list", "ready"):
        found = tasks.list(label=label) if action == "list" else tasks.ready(label=label)
        listed = [
            {"id": t.id, "status": t.status, "request": clip(t.title, 120), "claimed_by": t.claim and t.claim.name}
            | {"priority": t.priority, "labels": list(t.labels), "hold": t.hold}
            for t in found[:_LAST]
        ]
        said = encode({"tasks": _compact(listed)})
        return said + (f"\n{len(found) - _LAST} more; use search." if len(found) > _LAST else "")
    if action == "next":
        if (claimed := memory.claim_next(label=label)) is None:
            return "No task in the backlog is ready."
        has_notes = any(note.kind != "decision" for note in memory.notes.list(task=claimed.id))
        return _json(claimed) + "\nIt has notes: call `brief` before you start." * has_notes
    if action == "focus" and not id:
        memory.focus(None)
        return "No task is in focus."
    _needs(
        action,
        id=id,
        **(
            {"text": text}
            if action in ("create", "stage", "drop")
            else {"items": items or text}
            if action == "check"
            else {}
        ),
    )
    if reserved := details.keys() & (
        {"id", "self", "force"} | ({"feature", "request"} if action == "create" else set())
    ):
        raise InvalidInput(f"`fields` cannot hold {', '.join(reserved)}.")
    actions: dict[str, Callable[[], Any]] = {
        "create": lambda: tasks.create(id, text, **{"exit_criteria": items, **details}),
        "update": lambda: tasks.update(id, force=force, **{"request": text or None, "exit_criteria": items, **details}),
        "stage": lambda: tasks.complete_stage(id, text, items),
        "check": lambda: tasks.check(id, *(items or [text])),
        "complete": lambda: tasks.complete(id, force=force, why=text or None),
        "drop": lambda: tasks.drop(id, text),
        "claim": lambda: memory.claim(id, force=force),
        "release": lambda: memory.release(id, force=force),
        "focus": lambda: memory.focus(id),
    }
    return _json(tasks.summary(actions[action]().id))


def _workflow(memory: Passdown, given: inputs.Workflow) -> str:
    action, id, text, step = given.action, given.id, given.text, given.step
    workflows = memory.workflows
    if action == "render":
        _needs(action, text=text)
        return _json(workflows.render(text, id or None, step=step))
    if action == "start":
        _needs(action, id=id)
        id = workflows.start(id, text or None).id
    elif action in ("step", "skip"):
        _needs(action, step=step)
        id, step = (
            workflows.step(workflows.status(id or None).id, step or 0, given.artifacts, skip=action == "skip").id,
            None,
        )
    elif action == "set":
        _needs(action, variables=given.variables)
        id = workflows.set(workflows.status(id or None).id, given.variables).id
    if action in ("status", "set"):
        found = workflows.status(id or None)
        return _json(found._replace(steps=[]))
    return workflows.resume(id or None, step=step).brief.text


def _reflect(memory: Passdown, given: inputs.Reflect) -> str:
    if given.accept:
        return f"Accepted: {memory.lessons.accept(given.accept).text}"
    if given.session:
        judged = memory.reflection.judge(given.session, success=given.success, frictions=given.frictions)
        return f"Judged: {judged['verdict']}."
    words = given.arguments.replace("--last=", "--last ").replace("--since=", "--since ").split()
    values = {
        flag: words.pop(at + 1)
        for flag in ("--last", "--since")
        if flag in words[:-1] and (at := words.index(flag)) >= 0
    }
    if not values.get("--last", "1").isdecimal():
        raise InvalidInput("--last takes a number.")
    theme, last = " ".join(word for word in words if not word.startswith("--")), int(values.get("--last", "0")[:9])
    return memory.reflection.report(
        theme or None,
        sessions="--sessions" in words,
        last=last or None,
        since=values.get("--since"),
        all="--all" in words,
    ).text


def _learn(memory: Passdown, given: inputs.Learn) -> str:
    if not given.answer.strip():
        if not (packet := memory.learning.packet(min(_PACKET, memory.settings.learn_tokens))).text:
            return "No conversation is left to read."
        return f"{packet.text} Do not print it: call `learn` again, with the array as `answer`."
    learned = memory.learning.answer(given.answer)
    lines = [f"Proposed {each.short_id}: {each.text}" for each in learned.proposed]
    lines += [f"Said again {each.short_id}: {each.text}" for each in learned.supported]
    lines += [f"Dropped, as {each.reason}: {each.text}" for each in learned.dropped]
    more = f" {count(learned.left, 'turn')} are unread: go on only if the user wants it." * bool(learned.left)
    more = more or " Call `learn` once more, for a second look at them." * bool(learned.to_revise)
    return "\n".join([*lines, f"The user accepts or rejects proposals with `passdown inbox`.{more}"])


def _load(memory: Passdown, given: inputs.Role) -> str:
    loaded = plain(memory.roles.load(given.role))
    earlier = sum(max(len(value) - _LAST, 0) for value in loaded.values() if isinstance(value, list))
    shown = {name: value[-_LAST:] if isinstance(value, list) else value for name, value in loaded.items()}
    return encode(shown | ({"left_out": f"{earlier} earlier entries; use search"} if earlier else {}))


def _save(memory: Passdown, given: inputs.RoleSave) -> str:
    saved = memory.roles.save(**asdict(given))
    return (
        f"Saved the {saved.role}'s memory: {count(len(saved.previous_decisions), 'decision')}, "
        f"{count(len(saved.ng_history), 'open NG item')}."
    )


def _clear(memory: Passdown, given: inputs.Role) -> str:
    return f"Cleared {count(memory.roles.clear(given.role), 'note')}."


TOOLS = {
    "brief": Tool("What you should know now: task, handoff, failures, decisions.", inputs.Brief, _brief, "reads"),
    "note": Tool(
        "Record what the next agent must know. kind: decision (give why), constraint, preference, failure (still "
        "broken), dead_end (did not work), lesson, risk, scope, exclusion (do not touch), fact. It comes back at its "
        "files, or a `command` or `error` that it quotes. standing: it outlasts this task. A rule acts by one regex: "
        "if_command, if_tool, if_added (line) or if_error; unless excuses; needs: a command that must have passed "
        "since files changed; or judged.",
        inputs.Note,
        _note,
        "adds",
    ),
    "resolve": Tool("Close a note, such as a fixed failure.", inputs.Resolve, _resolve),
    "search": Tool(
        "Search notes, tasks and the project's past. kind: a note's, task, commit, conversation or document.",
        inputs.Search,
        _search,
        "reads",
    ),
    "show": Tool("A note, task, commit or conversation in full.", inputs.Show, _show, "reads"),
    "why": Tool("Why code is as it is. path: FILE, FILE:LINE or FILE:FUNCTION.", inputs.Why, _why, "reads"),
    "handoff": Tool(
        "Pass work to the next agent: what is done, what is next. Roles are optional.", inputs.Handoff, _handoff, "adds"
    ),
    "task": Tool(
        "create: id is a short name, text the request, items exit criteria. stage: text is the finished stage, "
        "items its outputs. "
        "check: tick items. next: claim the backlog's first. drop: text says why. fields: status, files, "
        "context_files, "
        "reference_files, next_step, parent, blocked_by, later (true files a follow-up), priority (0 first, to 4), "
        "labels.",
        inputs.Task,
        _task,
    ),
    "workflow": Tool(
        "Multi-step work. start: id is new-project, feature, bug-fix or a file, text the request. step: complete one. "
        "resume: brief for the next. render: text is a template.",
        inputs.Workflow,
        _workflow,
    ),
    "reflect": Tool(
        "Recurring trouble in past transcripts. arguments: [--sessions] [--last N] [theme]. Or accept a lesson "
        "id, or judge a session.",
        inputs.Reflect,
        _reflect,
    ),
    "learn": Tool(
        "Find what the user taught in past conversations. Call it first with no answer.", inputs.Learn, _learn, "adds"
    ),
    "role_memory_load": Tool("Load any role's memory.", inputs.Role, _load, "reads"),
    "role_memory_save": Tool(
        "Save a role's memory. Decisions, ng_history (failures) and raw append; the rest replace.",
        inputs.RoleSave,
        _save,
    ),
    "role_memory_clear": Tool("Empty a role's memory.", inputs.Role, _clear),
}
