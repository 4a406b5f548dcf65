"""A file's text in the work tree. It loads nothing of git's, since each edit asks."""

import os
from contextlib import suppress

MAX_FILE = 512 << 10


def content_of(root: str, path: str) -> str:
    """Empty for what is missing, large, binary or a link."""
    full = os.path.join(root, path)
    with suppress(OSError, ValueError):
        if os.path.isfile(full) and not os.path.islink(full) and os.path.getsize(full) <= MAX_FILE:
            with open(full, "rb") as file:
                return "" if b"\0" in (data := file.read()) else data.decode("utf-8-sig", errors="replace")
    return ""
