"""What can be told of a repository's refs without starting git."""

import os
from contextlib import suppress

MAIN_LINES = ("main", "master", "trunk", "develop")


def version(common: str) -> int:
    """Changes whenever a branch does, a remote's too. git replaces a ref's file, so its folder and inode tell."""
    total, folders = (
        0,
        [os.path.join(common, *parts) for parts in (("refs", "heads"), ("refs", "remotes"), ("reftable",))],
    )
    with suppress(OSError):
        total += os.stat(os.path.join(common, "packed-refs")).st_mtime_ns
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as entries:
            total += os.stat(folder).st_mtime_ns
            for entry in entries:
                total += entry.inode()
                if entry.is_dir():
                    folders.append(entry.path)
    return total
