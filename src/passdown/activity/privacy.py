"""What the `trail` and `trail_ignore` settings keep out of everything that is observed."""

import os
from collections.abc import Sequence

from passdown.activity.activity import Activity
from passdown.base.globs import matches
from passdown.base.settings import Settings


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
        for word in {word.strip("`'\"(),:").rstrip(".") for word in text.split()} if self._patterns else ():
            if ("/" in word or "." in word) and self.hides(word):
                text = text.replace(word, "[private]")
        return text

    def allowed(self, activity: Activity, paths: Sequence[str]) -> Activity:
        """The activity on these paths, but for the private ones."""
        if self._patterns:
            text, command = (self.scrubbed(said[:40_000]) for said in (activity.text, activity.command))
            activity = activity._replace(text=text, command=command)
        return activity._replace(paths=[path for path in paths if not self.hides(path)])
