"""What each tool takes. These types are its schema."""

from typing import Any, Literal

from msgspec import Struct, field

from passdown.memory.note import Kind


class Brief(Struct):
    role: str | None = None
    task: str | None = None
    query: str | None = None
    budget: int | None = None


class Note(Struct):
    kind: Literal[Kind, "dead_end", "preference", "gotcha"]
    text: str
    why: str = ""
    files: list[str] = []
    task: str = ""
    role: str = ""
    supersedes: str = ""
    standing: bool = False
    if_command: str = ""
    if_tool: str = ""
    if_added: str = ""
    if_error: str = ""
    unless: str = ""
    needs: str = ""
    judged: bool = False


class Resolve(Struct):
    id: str
    why: str | None = None


class Search(Struct):
    query: str
    limit: int = 10
    kind: str = ""
    task: str = ""
    files: list[str] = []


class Show(Struct):
    id: str
    budget: int | None = None


class Why(Struct):
    path: str


class Handoff(Struct, kw_only=True):
    sender: str = field(default="", name="from")
    to: str = ""
    text: str
    task: str = ""


class Task(Struct):
    action: Literal[
        "create", "list", "ready", "update", "stage", "check", "complete", "claim", "release", "focus", "next", "drop"
    ]
    id: str = ""
    text: str = ""
    items: list[str] = []
    fields: dict[str, Any] = {}
    force: bool = False


class Workflow(Struct):
    action: Literal["start", "status", "step", "skip", "resume", "set", "render"]
    id: str = ""
    text: str = ""
    step: int | None = None
    artifacts: list[str] = []
    variables: dict[str, Any] = {}


class Reflect(Struct):
    arguments: str = ""
    accept: str = ""
    session: str = ""
    success: bool | None = None
    frictions: list[str] | None = None


class Learn(Struct):
    answer: str = ""


class Role(Struct):
    role: str


class RoleSave(Role):
    previous_decisions: list[str] | None = None
    ng_history: list[str] | None = None
    confirmed_scope: list[str] | None = None
    excluded_scope: list[str] | None = None
    active_files: list[str] | None = None
    handoff_to: str | None = None
    raw: str | None = None
