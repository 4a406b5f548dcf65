"""Settings: the user's own file, then the project's, which is a stranger's and may set less."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from passdown.base.errors import InvalidInput
from passdown.base.project import user_folder

USER_ONLY = frozenset(
    {"auto_sync", "semantic", "semantic_model", "reflections_dir", "reflections_days", "reflections_keep"}
)


class Settings:
    budget: int = 1500
    mirror: bool = False
    project: str = ""
    roles: Mapping[str, str] = {}
    lease_minutes: int = 120
    probes: Sequence[str] = ("transcript_model",)
    trail: bool = True
    trail_ignore: Sequence[str] = ()
    trail_days: int = 30
    past: bool = True
    past_days: int = 365
    nudge: bool = True
    builtin_memories: bool = True
    refuse_excluded: bool = False
    auto_sync: bool = False
    semantic: bool = False
    semantic_model: str = "Xenova/all-MiniLM-L6-v2"
    reflections_dir: str = ""
    reflections_days: int = 730
    reflections_keep: int = 5000

    def __init__(self, root: str, store: str | None = None) -> None:
        """`store` is a folder in which the files' parsed forms may be kept."""
        self.ignored: list[str] = []
        self._load(user_file(), store, trusted=True)
        self._own = set(vars(self))
        self._load(os.path.join(root, ".passdown", "config.toml"), store, trusted=False)

    def _load(self, path: str, store: str | None, *, trusted: bool) -> None:
        if not os.path.exists(path):
            return
        from passdown.base.toml import read_toml

        found = read_toml(path, store and os.path.join(store, f"settings-{'user' if trusted else 'project'}.json"))
        for spelled, value in found.items():
            name = spelled.lower().replace("-", "_")
            if name not in Settings.__annotations__:
                self.ignored.append(f"{path}: `{spelled}` is not a setting")
            elif name in USER_ONLY and not trusted:
                self.ignored.append(f"{path}: `{name}` can be set only in {user_file()}")
            elif wanted := _mismatch(getattr(Settings, name), value):
                raise InvalidInput(f"{path}: `{name}` must be {wanted}")
            elif name == "trail_ignore":  # a project may add to what the user keeps private, never undo it
                self.trail_ignore = [*self.trail_ignore, *value]
            elif name in ("trail_days", "past_days") and not trusted and name in self._own:
                setattr(self, name, min(value, getattr(self, name)))
            elif name in ("trail", "past", "builtin_memories"):
                setattr(self, name, value and getattr(self, name))
            else:
                setattr(self, name, value)


def user_file() -> str:
    return os.path.join(user_folder("config"), "config.toml")


def _mismatch(default: object, value: Any) -> str | None:
    if isinstance(default, bool):
        return None if isinstance(value, bool) else "true or false"
    if isinstance(default, int):
        return None if type(value) is int and 0 < value <= 1_000_000 else "a whole number from 1 to 1,000,000"
    if isinstance(default, str):
        return None if isinstance(value, str) else "a string"
    if isinstance(default, dict):
        fits = isinstance(value, dict) and all(isinstance(item, str) for item in value.values())
        return None if fits else "a table of strings"
    return None if isinstance(value, list) and all(isinstance(item, str) for item in value) else "a list of strings"
