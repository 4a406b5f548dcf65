"""What the `trail` and `trail_ignore` settings keep out of everything that is observed."""

import os
import re
from collections.abc import Sequence

from passdown.activity.activity import Activity
from passdown.base.globs import matches
from passdown.base.settings import Settings
from passdown.base.values import key_of


class Privacy:
    def __init__(self, settings: Settings, root: str) -> None:
        self._settings, self._root = settings, root
        self._patterns = [os.path.expanduser(pattern).rstrip("/") for pattern in settings.trail_ignore]

    @property
    def observes(self) -> bool:
        """Whether anything may be kept of conversations in this work tree."""
        return self._settings.trail and not self.hides("")

    def hides(self, path: str) -> bool:
        if not self._patterns:
            return False
        names = (path, path.rpartition("/")[2], os.path.join(self._root, path).replace(os.sep, "/"))
        return any(matches(name, pattern) for pattern in self._patterns for name in names)

    def scrubbed(self, text: str) -> str:
        """The text without the private paths that it names."""
        if not self._patterns:
            return text
        found = {word.rstrip(".?!*") for word in re.split(r"[\s`'\"()\[\]<>{},;:=|]+|\*\*(?!/)|#L?\d+", text)}
        for word in sorted(found, key=len, reverse=True):
            if ("/" in word or "." in word) and self.hides(word.lstrip("@").removeprefix("./")):
                text = text.replace(word, "[private]")
        return text

    def allowed(self, activity: Activity, paths: Sequence[str]) -> Activity:
        """The activity on these paths, but for the private ones."""
        if self._patterns:
            text, command = (self.scrubbed(said[:40_000]) for said in (activity.text, activity.command))
            todos = {id: (said and self.scrubbed(said), is_open) for id, (said, is_open) in activity.todos.items()}
            todos = {id if self.scrubbed(id) == id else key_of(id): todo for id, todo in todos.items()}
            activity = activity._replace(text=text, command=command, todos=todos)
        return activity._replace(paths=[path for path in paths if not self.hides(path)])
