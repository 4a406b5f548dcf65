"""What the `trail` and `trail_ignore` settings keep out of everything that is observed."""

import os
import re
from collections.abc import Callable, Sequence

from passdown.activity.activity import Activity, Edit
from passdown.base.globs import matches
from passdown.base.settings import Settings
from passdown.base.system import below
from passdown.base.values import key_of, with_texts

PRIVATE = "[private]"
_BETWEEN_WORDS = r"[\s`'\"()\[\]<>{},;:=|]+|\*\*(?!/)|#L?\d+"
_QUOTED_PATH = r"(?<=[`'\"])[^\s`'\"]{0,300}/[^\n`'\"]{1,200}(?=[`'\"])"  # it may have spaces
_DEEPEST = 40  # folders


class Privacy:
    def __init__(self, settings: Settings, root: str, patterns: Sequence[str] | None = None) -> None:
        """`patterns` take the place of the settings' own."""
        self._settings, self._root = settings, root
        given = settings.trail_ignore if patterns is None else patterns
        self._patterns = [os.path.expanduser(each).replace("\\", "/").removeprefix("./").rstrip("/") for each in given]

    @property
    def observes(self) -> bool:
        """Whether anything may be kept of conversations in this work tree."""
        return self._settings.trail and not self.hides("")

    def hides(self, path: str) -> bool:
        if not self._patterns:
            return False
        names = (path, path.rpartition("/")[2], os.path.join(self._root, path).replace(os.sep, "/"))
        return any(matches(name, pattern) for pattern in self._patterns for name in names)

    def _is_named_by(self, word: str) -> bool:
        """A path may be given from any folder: in full, from a neighbour, or with a diff's prefix."""
        path = os.path.expanduser(word.lstrip("@").removeprefix("//") if "\0" not in word else "").replace("\\", "/")
        names = (below(self._root, path) or path).replace(os.sep, "/").split("/")[-_DEEPEST:]
        return self.hides(path) or any(self.hides("/".join(names[at:])) for at in range(len(names)) if names[at])

    def scrubbed(self, text: str) -> str:
        """The text without the private paths that it names."""
        if not self._patterns:
            return text
        found = {word.rstrip(".?!*") for word in re.split(_BETWEEN_WORDS, text)}
        found.update(re.findall(_QUOTED_PATH, text))
        for word in sorted(found, key=len, reverse=True):
            if ("/" in word or "." in word or "\\" in word) and self._is_named_by(word):
                text = text.replace(word, PRIVATE)
        return text

    def allowed(self, activity: Activity, paths: Sequence[str], clean: Callable[[str], str] | None = None) -> Activity:
        """The activity on these paths, but for the private ones. `clean` takes the place of `scrubbed`."""
        if clean := clean or (self.scrubbed if self._patterns else None):
            text, command = (clean(said[:40_000]) for said in (activity.text, activity.command))
            todos = {
                id if clean(id) == id else key_of(id): (said and clean(said), is_open)
                for id, (said, is_open) in activity.todos.items()
            }
            edits = [
                Edit(path, old and _by_line(old, clean), _by_line(new, clean))
                for path, old, new in activity.edits
                if not self.hides(path)
            ]
            given = with_texts(activity.given, clean) if activity.tool != "edit" else None
            activity = activity._replace(text=text, command=command, todos=todos, edits=edits, given=given)
        return activity._replace(paths=[path for path in paths if not self.hides(path)])


def _by_line(text: str, clean: Callable[[str], str]) -> str:
    return text if clean(text) == text else "\n".join(map(clean, text.split("\n")))
