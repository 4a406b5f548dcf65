"""Declared context: a role, a topic and an episode that every write inside it carries."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from passdown.base.secrets import mask
from passdown.base.strings import clip
from passdown.base.values import Json, as_dict, whole

DIMENSIONS = ("model", "effort", "role", "topic", "version")
ROLES = ("implementer", "implementation", "investigator", "orchestrator", "planner", "release-operator", "reviewer")
MAX_VALUE = 256
_EPISODE = {"id": "EPISODE_ID", "label": "EPISODE_LABEL", "parent_id": "EPISODE_PARENT_ID"}

_declared: ContextVar[Json | None] = ContextVar("passdown_context", default=None)


def bounded(value: object) -> str | None:
    """A value as it may be recorded, or None. Bad provenance is dropped; it never fails a write."""
    if not isinstance(value, str) or not value.strip():
        return None
    return clip(mask(whole(value.strip()[: MAX_VALUE * 4]))[0], MAX_VALUE * 4)[:MAX_VALUE]


def dimensions(values: object, *, cut: bool = True) -> dict[str, str]:
    """The usable dimensions. Without `cut`, a value beyond the bound is discarded instead of shortened."""
    found = {}
    for name in DIMENSIONS:
        raw = as_dict(values).get(name)
        if (value := bounded(raw)) and (cut or len(str(raw).strip()) <= MAX_VALUE):
            found[name] = value
    if "role" in found:
        found["role"] = found["role"].lower().replace("_", "-").replace(" ", "-")
        if found["role"] not in ROLES:
            del found["role"]
    return found


def _episode_id(value: object) -> str | None:
    return value.strip() if isinstance(value, str) and re.fullmatch(r"[A-Za-z0-9._:-]{1,128}", value.strip()) else None


def episode_of(value: object, *, cut: bool = True) -> Json | None:
    given = {"id": value} if isinstance(value, str) else as_dict(value)
    if not (id := _episode_id(given.get("id"))):
        return None
    parent = _episode_id(given.get("parent_id") or given.get("parentId"))
    label = bounded(given.get("label")) if cut or len(str(given.get("label")).strip()) <= MAX_VALUE else None
    found = {"id": id, "label": label, "parent_id": None if parent == id else parent}
    return {name: item for name, item in found.items() if item}


def variable(environ: Mapping[str, str], name: str) -> str | None:
    return environ.get(f"PASSDOWN_AGENT_{name}") or environ.get(f"PM_AGENT_{name}")


def declared(environ: Mapping[str, str]) -> Json:
    """The context in force: this thread's or task's, else what the process inherited."""
    if (own := _declared.get()) is not None:
        return own
    inherited: Json = dimensions({name: variable(environ, f"SESSION_{name.upper()}") for name in DIMENSIONS})
    inherited["episode"] = episode_of({field: variable(environ, name) for field, name in _EPISODE.items()})
    return inherited


def _nested(values: Json, episode: object, label: str | None, parent: str | None) -> Json:
    outer = declared(os.environ)
    context = {**outer, **dimensions(values)}
    given = {"id": episode} if isinstance(episode, str) else dict(episode) if isinstance(episode, Mapping) else {}
    given |= {name: value for name, value in (("label", label), ("parent_id", parent)) if value}
    around = outer["episode"] or {}
    inherited = around if around.get("id") == given.get("id") else {"parent_id": around.get("id")}
    context["episode"] = episode_of({**inherited, **given}) or outer["episode"]
    return context


@contextmanager
def agent_context(
    *,
    role: str | None = None,
    topic: str | None = None,
    model: str | None = None,
    effort: str | None = None,
    episode: str | Mapping[str, str] | None = None,
    label: str | None = None,
    parent: str | None = None,
) -> Iterator[None]:
    """Describe the writes made inside the block, in this thread or asyncio task.

    An inner block inherits from the outer, and its episode names the outer one as its parent.
    """
    values = {"role": role, "topic": topic, "model": model, "effort": effort}
    token = _declared.set(_nested(values, episode, label, parent))
    try:
        yield
    finally:
        _declared.reset(token)


def agent_environment(
    *,
    role: str | None = None,
    topic: str | None = None,
    model: str | None = None,
    effort: str | None = None,
    episode: str | Mapping[str, str] | None = None,
    label: str | None = None,
    parent: str | None = None,
) -> dict[str, str]:
    """The variables that carry the context in force, with these additions, into a child process."""
    context = _nested({"role": role, "topic": topic, "model": model, "effort": effort}, episode, label, parent)
    values = {f"SESSION_{name.upper()}": context[name] for name in DIMENSIONS if name in context}
    if found := context["episode"]:
        values |= {name: found[field] for field, name in _EPISODE.items() if field in found}
    return {prefix + name: value for name, value in values.items() for prefix in ("PASSDOWN_AGENT_", "PM_AGENT_")}
