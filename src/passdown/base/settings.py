"""Settings: the user's own file, then the project's, which is a stranger's and may set less."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from passdown.base.errors import InvalidInput
from passdown.base.project import Project, user_folder

USER_ONLY = frozenset(
    {"auto_sync", "semantic", "semantic_model", "reflections_dir", "reflections_days", "reflections_keep"}
    | {"auto_learn", "learn_with", "learn_model", "learn_tokens"}  # they spend the user's quota
    | {"auto_check", "check_tokens", "check_seconds", "auto_share"}
)


MIN_BUDGET, MAX_BUDGET = 50, 200_000
PROJECT_FILE = os.path.join(".passdown", "config.toml")
_PRIVACY = ("trail", "trail_ignore", "past", "past_days")


class Settings:
    budget: int = 1500
    mirror: bool = False
    project: str = ""
    roles: Mapping[str, str] = {}
    links: Mapping[str, str] = {}  # only suggestions, in either file: `passdown link` turns one on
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
    auto_learn: bool = False
    learn_with: str = ""
    learn_model: str = ""
    learn_tokens: int = 100_000
    auto_check: bool = False
    check_tokens: int = 300_000
    check_seconds: int = 30
    auto_share: bool = False
    inbox_days: int = 60
    semantic: bool = False
    semantic_model: str = "Xenova/all-MiniLM-L6-v2"
    reflections_dir: str = ""
    reflections_days: int = 730
    reflections_keep: int = 5000

    def __init__(self, root: str, store: str | None = None, *, forgiving: bool = False, main: str = "") -> None:
        """`store` is a folder in which the files' parsed forms may be kept. What the `main` work tree keeps private,
        the others do too.

        With `forgiving`, a bad value is no error: it is passed over, and `faults` says so under the setting's name.
        """
        self.ignored: list[str] = []
        self.faults: dict[str, str] = {}
        self._forgiving, self._own = forgiving, set[str]()
        self._places = root, store, main
        self._read = self._versions()
        for level, path in self._files().items():
            self._load(path, store and os.path.join(store, f"settings-{level}.json"), level)
            self._own = set(vars(self))

    def _files(self) -> dict[str, str]:
        root, _, main = self._places
        trees = {"main": main, "project": root} if main and main != root else {"project": root}
        return {"user": user_file()} | {level: os.path.join(tree, PROJECT_FILE) for level, tree in trees.items()}

    def _versions(self) -> list[object]:
        stats = (os.stat(path) if os.path.exists(path) else None for path in self._files().values())
        return [stat and (stat.st_mtime_ns, stat.st_size) for stat in stats]

    def is_set(self, name: str) -> bool:
        return name in vars(self)

    @property
    def have_changed(self) -> bool:
        return self._versions() != self._read

    def refreshed(self) -> "Settings":
        """For a process that lives long: as the files now are."""
        root, store, main = self._places
        return Settings(root, store, forgiving=self._forgiving, main=main) if self.have_changed else self

    @property
    def hides_by_fault(self) -> bool:
        """A privacy setting could not be read. Nothing is kept then, but nothing may be erased for it either."""
        return any(name in self.faults for name in _PRIVACY)

    def _load(self, path: str, parsed: str | None, level: str) -> None:
        trusted = level == "user"
        if not os.path.exists(path):
            return
        from passdown.base.toml import read_toml

        try:
            found = read_toml(path, parsed)
        except InvalidInput as error:
            self._refuse(tuple(Settings.__annotations__), str(error))
            return
        for spelled, value in found.items():
            name = spelled.lower().replace("-", "_")
            if level == "main" and name not in _PRIVACY:
                continue
            if name not in Settings.__annotations__:
                self.ignored.append(f"{path}: `{spelled}` is not a setting")
            elif name in USER_ONLY and not trusted:
                self.ignored.append(f"{path}: `{name}` can be set only in {user_file()}")
            elif wanted := _mismatch(getattr(Settings, name), value) or (self._forgiving and _unusable(name, value)):
                self._refuse((name,), f"{path}: `{name}` must be {wanted}")
            else:
                setattr(self, name, merged := self._merged(name, value, trusted=trusted))
                if isinstance(value, int) and merged != value:
                    self.ignored.append(f"{path}: `{name}` cannot keep more than an earlier settings file allows")

    def _merged(self, name: str, value: Any, *, trusted: bool) -> object:
        """A project may add to what the user keeps private, never undo it."""
        held = getattr(self, name)
        if name == "trail_ignore":
            return list(dict.fromkeys([*held, *value]))
        if name == "links":
            return {**value, **held}
        if name in ("trail", "past", "builtin_memories"):
            return value and held
        if name in ("trail_days", "past_days") and not trusted and name in self._own:
            return min(value, held)
        return [probe for probe in value if probe in held] if name == "probes" and not trusted else value

    def _refuse(self, names: tuple[str, ...], fault: str) -> None:
        if not self._forgiving:
            raise InvalidInput(fault)
        if private := any(name in _PRIVACY for name in names):  # the default might keep what the user meant to hide
            self.trail = self.past = False
        instead = "hooks observe nothing, and use defaults" if private else "hooks use the default"
        self.faults |= dict.fromkeys(names, f"{fault}. Until that is mended, {instead}")


def set_for_user(settings: Settings, **values: object) -> None:
    """In the user's own file, whose other lines stay as they are."""
    import tomlkit

    from passdown.base.files import read_text, write_file

    document = tomlkit.parse(read_text(user_file()) if os.path.exists(user_file()) else "")
    document.update(values)
    write_file(user_file(), tomlkit.dumps(document))
    vars(settings).update(values)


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


def _unusable(name: str, value: Any) -> str | None:
    """Values that only some commands would trip on, as every hook would."""
    if name == "budget" and not MIN_BUDGET <= value <= MAX_BUDGET:
        return f"from {MIN_BUDGET} to {MAX_BUDGET:,}"
    if name == "roles":
        from passdown.base.strings import is_name

        return None if all(is_name("-".join(role.split())) for role in value.values()) else "a table of plain names"
    return None


def of_tree(project: Project, root: str, *, forgiving: bool) -> Settings:
    """The settings of one of the project's work trees."""
    store = project.folder if root == project.root else None
    return Settings(root, store, forgiving=forgiving, main=project.main_root)
