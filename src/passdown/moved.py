"""The import paths of earlier releases. Each still leads to its public names, which load only when asked for."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from types import ModuleType

_REFLECT = ("effect", "patterns", "questions", "reflection", "report", "schema")
_NEW_HOMES = {
    "api.callers": "live.callers",
    "brief.inquiry": "display.inquiry",
    "brief.overview": "display.overview",
    "conversations": "live",
    "conversations.callers": "live.callers",
    "conversations.recent": "display.conversations",
    "conversations.rehearsal": "replay.rehearsal",
    "conversations.told": "display.told",
    "formats.definitions": "formats.workflows.definitions",
    "formats.templates": "formats.workflows.templates",
    **{f"learn.{name}": f"reflect.{name}" for name in _REFLECT},
    "learn.review": "display.review",
    "memory.activity": "activity.activity",
    "memory.artifacts": "memory.tasks.artifacts",
    "memory.links": "memory.links.linking",
    "memory.notes": "memory.notes.writing",
    "memory.proposal": "memory.notes.proposal",
    "memory.roles": "memory.notes.roles",
    "memory.task_details": "memory.tasks.details",
    "memory.tasks": "memory.tasks.writing",
    "past.item": "past.recall.item",
}


def forwarding(old: str) -> "Callable[[str], object]":
    """A `__getattr__` for the module of that name. Only classes are public, which keeps sub-modules out of it."""

    def find(name: str) -> object:
        if not name[:1].isupper():
            raise AttributeError(f"module {old!r} has no attribute {name!r}")
        return getattr(__import__(f"passdown.{_NEW_HOMES[old.removeprefix('passdown.')]}", fromlist=[name]), name)

    return find


class OldPaths:
    """An importer that is asked last, for modules that are no longer there."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if not name.startswith("passdown.") or name.removeprefix("passdown.") not in _NEW_HOMES:
            return None
        from importlib.machinery import ModuleSpec

        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: "ModuleSpec") -> None:
        """The usual, empty one will do."""

    def exec_module(self, module: "ModuleType") -> None:
        vars(module)["__getattr__"] = forwarding(module.__name__)
