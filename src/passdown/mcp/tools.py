"""The twelve tools. Every word of a name, description or schema is paid for in each conversation."""

from collections.abc import Callable
from typing import Any, NamedTuple

from passdown.api import Passdown
from passdown.base.errors import InvalidInput
from passdown.base.text import clip, count
from passdown.base.values import Json, encode, plain
from passdown.mcp.arguments import Parameters, schema
from passdown.memory.note import KINDS
from passdown.memory.roles import LISTS
from passdown.memory.tasks import field_name

_LAST = 50  # of each of a role's lists, and of tasks
_TEXT, _LIST = "string", "array"


class Tool(NamedTuple):
    description: str
    parameters: Parameters
    run: Callable[..., str]
    read_only: bool = False

    @property
    def schema(self) -> Json:
        return schema(self.parameters)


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


def _note(memory: Passdown, kind: str, text: str, **details: Any) -> str:
    note = memory.notes.add(kind, text, **{name: value for name, value in details.items() if value})
    return f"Recorded {note.kind} {note.short_id}."


def _search(memory: Passdown, query: str, limit: int = 10, kind: str | None = None, task: str | None = None) -> str:
    hits = memory.search(query, limit, kind=kind or None, task=task or None)
    shown = [
        {
            **hit._asdict(),
            "text": hit.text if len(hit.text) <= 400 else hit.snippet,
            "snippet": None,
            "score": None,
            "personal": hit.personal or None,
        }
        for hit in hits
    ]
    return _json({"hits": shown}) if hits else "No match."


def _show(memory: Passdown, id: str) -> str:
    subject, events, stale = memory.show(id)
    story = [f"{e.occurred_at[:16]} {e.provenance.get('author')}: {memory.history.describe(e)}" for e in events[-20:]]
    return _json({**plain(subject), "stale": stale, "history": story})


def _handoff(memory: Passdown, to: str, text: str, task: str | None = None, **sender: str) -> str:
    if not (role := sender.get("from") or memory.whoami()["team_role"]):
        raise InvalidInput("Give `from`: your own role, such as engineer.")
    note = memory.handoff(role, to, text, task=task or None)
    return f"Handed off to the {note.to} as {note.short_id}."


def _task(
    memory: Passdown,
    action: str,
    id: str = "",
    text: str = "",
    items: list[str] | None = None,
    fields: Json | None = None,
    force: bool = False,
) -> str:
    tasks, items, details = (
        memory.tasks,
        items or [],
        {field_name(name): value for name, value in (fields or {}).items()},
    )
    if action in ("list", "ready"):
        found = tasks.list() if action == "list" else tasks.ready()
        listed = [
            {"id": t.id, "status": t.status, "request": clip(t.title, 120), "claimed_by": t.claim and t.claim.name}
            for t in found[:_LAST]
        ]
        return _json({"tasks": listed}) + (f"\n{len(found) - _LAST} more; use search." if len(found) > _LAST else "")
    if action == "focus" and not id:
        memory.focus(None)
        return "No task is in focus."
    _needs(
        action,
        id=id,
        **({"text": text} if action in ("create", "stage") else {"items": items or text} if action == "check" else {}),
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
        "complete": lambda: tasks.complete(id, force=force),
        "claim": lambda: memory.claim(id, force=force),
        "release": lambda: memory.release(id, force=force),
        "focus": lambda: memory.focus(id),
    }
    return _json(tasks.summary(actions[action]().id))


def _workflow(
    memory: Passdown,
    action: str,
    id: str = "",
    text: str = "",
    step: int | None = None,
    artifacts: list[str] | None = None,
    variables: Json | None = None,
) -> str:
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
            workflows.step(workflows.status(id or None).id, step or 0, artifacts or [], skip=action == "skip").id,
            None,
        )
    elif action == "set":
        _needs(action, variables=variables)
        id = workflows.set(workflows.status(id or None).id, variables or {}).id
    if action in ("status", "set"):
        found = workflows.status(id or None)
        return _json(found._replace(steps=[]))
    return workflows.resume(id or None, step=step).brief.text


def _reflect(
    memory: Passdown,
    arguments: str = "",
    accept: str = "",
    session: str = "",
    success: bool | None = None,
    frictions: list[str] | None = None,
) -> str:
    if accept:
        return f"Accepted: {memory.lessons.accept(accept).text}"
    if session:
        return f"Judged: {memory.reflection.judge(session, success=success, frictions=frictions)['verdict']}."
    words = arguments.replace("--last=", "--last ").replace("--since=", "--since ").split()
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


def _load(memory: Passdown, role: str) -> str:
    loaded = plain(memory.roles.load(role))
    earlier = sum(max(len(value) - _LAST, 0) for value in loaded.values() if isinstance(value, list))
    shown = {name: value[-_LAST:] if isinstance(value, list) else value for name, value in loaded.items()}
    return encode(shown | ({"left_out": f"{earlier} earlier entries; use search"} if earlier else {}))


def _save(memory: Passdown, role: str, **entries: Any) -> str:
    saved = memory.roles.save(role, **entries)
    return (
        f"Saved the {saved.role}'s memory: {count(len(saved.previous_decisions), 'decision')}, "
        f"{count(len(saved.ng_history), 'open NG item')}."
    )


_ROLE_LISTS = (*LISTS, "active_files")
TOOLS = {
    "brief": Tool(
        "What you should know now: task, handoff, failures, decisions.",
        {"role": _TEXT, "task": _TEXT, "query": _TEXT, "budget": "integer"},
        lambda memory, **given: str(memory.brief(**given).text),
        True,
    ),
    "note": Tool(
        "Record what the next agent must know. supersedes: id of a note it replaces.",
        {
            "kind!": tuple(KINDS),
            "text!": _TEXT,
            "why": _TEXT,
            "files": _LIST,
            "task": _TEXT,
            "role": _TEXT,
            "supersedes": _TEXT,
        },
        _note,
    ),
    "resolve": Tool(
        "Close a note, such as a fixed failure.",
        {"id!": _TEXT, "why": _TEXT},
        lambda memory, id, why=None: f"Resolved {memory.notes_with(id).resolve(id, why).short_id}.",
    ),
    "search": Tool(
        "Search notes, tasks and artifacts.",
        {"query!": _TEXT, "limit": "integer", "kind": _TEXT, "task": _TEXT},
        _search,
        True,
    ),
    "show": Tool("A note or task in full.", {"id!": _TEXT}, _show, True),
    "handoff": Tool(
        "Pass work from your role to another: what is done, what is next.",
        {"from": _TEXT, "to!": _TEXT, "text!": _TEXT, "task": _TEXT},
        _handoff,
    ),
    "task": Tool(
        "create: id is a short name, text the request, items exit criteria. stage: text is the finished stage, "
        "items its outputs. "
        "check: tick items. fields: status, files, context_files, reference_files, next_step, parent, blocked_by.",
        {
            "action!": ("create", "list", "ready", "update", "stage", "check", "complete", "claim", "release", "focus"),
            "id": _TEXT,
            "text": _TEXT,
            "items": _LIST,
            "fields": "object",
            "force": "boolean",
        },
        _task,
    ),
    "workflow": Tool(
        "Multi-step work. start: id is new-project, feature, bug-fix or a file, text the request. step: complete one. "
        "resume: brief for the next. render: text is a template.",
        {
            "action!": ("start", "status", "step", "skip", "resume", "set", "render"),
            "id": _TEXT,
            "text": _TEXT,
            "step": "integer",
            "artifacts": _LIST,
            "variables": "object",
        },
        _workflow,
    ),
    "reflect": Tool(
        (
            "Recurring trouble in past transcripts. arguments: [--sessions] [--last N] [theme]. Or accept a lesson "
            "id, or judge a session."
        ),
        {"arguments": _TEXT, "accept": _TEXT, "session": _TEXT, "success": "boolean", "frictions": _LIST},
        _reflect,
    ),
    "role_memory_load": Tool("Load any role's memory.", {"role!": _TEXT}, _load, True),
    "role_memory_save": Tool(
        "Save a role's memory. Decisions, ng_history (failures) and raw append; the rest replace.",
        {"role!": _TEXT, **dict.fromkeys(_ROLE_LISTS, _LIST), "handoff_to": _TEXT, "raw": _TEXT},
        _save,
    ),
    "role_memory_clear": Tool(
        "Empty a role's memory.",
        {"role!": _TEXT},
        lambda memory, role: f"Cleared {count(memory.roles.clear(role), 'note')}.",
    ),
}
