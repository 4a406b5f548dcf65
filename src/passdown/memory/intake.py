"""The rules for accepting text: present, within the limits, and without secrets."""

import os
from collections.abc import Callable, Iterable
from typing import Any

from passdown.base.errors import InvalidInput
from passdown.base.project import Project
from passdown.base.secrets import mask_under
from passdown.base.strings import MAX_ITEMS, check_text, count
from passdown.base.values import as_text, whole


class Intake:
    def __init__(self, project: Project, tell: Callable[[str], None]) -> None:
        self.project, self.tell = project, tell

    def text(self, value: object, what: str, key: str = "") -> str:
        """`key` is the name that the value is kept under, which may show it to be a secret."""
        return str(self.masked(check_text(value, what), what, key))

    def optional(self, value: str | None, what: str) -> str | None:
        return None if value is None or (isinstance(value, str) and not value.strip()) else self.text(value, what)

    def texts(self, values: Iterable[object] | None, what: str, key: str = "") -> list[str]:
        items = (
            list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values] if values else []
        )
        if len(items) > MAX_ITEMS:
            raise InvalidInput(f"{len(items):,} values for {what}; the limit is {MAX_ITEMS:,}")
        return list(dict.fromkeys(self.text(item, what, key) for item in items))

    def paths(self, values: Iterable[str] | None) -> list[str]:
        """Files as the project names them. A path is taken from the current folder, unless only the root has it."""
        root, start = self.project.root, self.project.start

        def place(path: str) -> str:
            here = os.path.exists(os.path.join(start, path))
            if os.path.isabs(path) or (
                start != root and (here or not os.path.exists(os.path.join(root, path.split("/")[0])))
            ):
                return self.project.relative(path)
            return path.removeprefix("./")

        return [place(path) for path in self.texts(values, "a file's path")]

    def masked(self, value: Any, what: str, key: str = "") -> Any:
        """Any JSON value, with the secrets in its strings masked."""
        if isinstance(value, dict):
            paired = as_text(value.get("name") or value.get("key"))  # {"name": "API_KEY", "value": …}
            return {
                whole(str(name)): self.masked(item, what, paired or key if name == "value" else str(name))
                for name, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.masked(item, what, key) for item in value]
        if not isinstance(value, str):
            return value
        text, found = mask_under(key, whole(value))
        if found:
            self.tell(f"masked {count(found, 'secret')} in {what}")
        return text
