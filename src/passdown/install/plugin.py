"""The plugin of the marketplace.

It is installed for a user, so it gives way wherever `init` has wired its harness up.
"""

import os
from contextlib import suppress

from passdown.base.project import Project, user_folder

HARNESSES = ("claude", "codex", "copilot")


def is_wired(project: Project, key: str) -> bool:
    from passdown.install.installer import Installer

    worker = Installer(project, dry_run=True)
    return worker.is_wired(key, shared=False) or worker.is_wired(key, shared=True)


def _mark(project: Project, key: str) -> str:
    return project.file(f"plugin-{key}")


def gives_way(project: Project, key: str, *, starting: bool) -> bool:
    """Reading the harness's settings is slow, and it reads them only at the start itself. So the answer is kept."""
    with suppress(OSError):
        if not starting:
            return os.path.getsize(_mark(project, key)) > 0
    wired = is_wired(project, key)
    with suppress(OSError), open(_mark(project, key), "w") as file:
        file.write("gives way\n" * wired)
    return wired


def has_run(project: Project, key: str) -> bool:
    return os.path.exists(_mark(project, key))


def invitation(project: Project) -> str:
    """What the person is told in a repository with no memory, once."""
    from passdown.base.values import key_of

    if not project.git or os.path.exists(project.file("uninstalled")):
        return ""
    try:
        os.makedirs(folder := os.path.join(user_folder("data"), "invited"), exist_ok=True)
        open(os.path.join(folder, key_of(project.folder)), "x").close()
    except OSError:
        return ""
    return "Passdown has no memory for this project. To start one, run: passdown init --plugin"
