"""Where things are on the page."""

from urllib.parse import quote, urlencode

_FOLDERS = {
    "task": "tasks",
    "commit": "commits",
    "conversation": "conversations",
    "document": "documents",
    "rule": "rules",
}


def address(kind: str, id: str, path: str | None = None) -> str:
    """Any other kind is a note's. `path` is an artifact's, of the task with that id."""
    if kind == "artifact":
        return f"/tasks/{quote(id, '')}/output?{urlencode({'path': path})}"
    return f"/{_FOLDERS.get(kind, 'notes')}/{quote(id, '/' if kind == 'document' else '')}"


def is_own(given: str) -> bool:
    """Whether going there stays on this page's host."""
    return given.startswith("/") and given[1:2] not in ("/", "\\") and given.isprintable()
