"""Opens a project's stores."""

import os
from collections.abc import Callable

from passdown.base.errors import InvalidInput
from passdown.base.project import Project, user_folder
from passdown.base.settings import Settings
from passdown.memory.ledger import Caller, Ledger, project_views
from passdown.store.log import Log
from passdown.store.trail import Trail


def server_name(project: Project, settings: Settings) -> str:
    """The project's name on a PostgreSQL server. The root commit is looked up once, so that hooks need no git."""
    if name := os.environ.get("PASSDOWN_PROJECT") or settings.project:
        return name
    from passdown.base.files import read_text, write_file

    if os.path.exists(path := project.file("root-commit")):
        return read_text(path).strip()
    from passdown.base.git import git_answer

    shallow = project.common and os.path.exists(os.path.join(project.common, "shallow"))
    if shallow or not (roots := git_answer(project.root, "rev-list", "--first-parent", "--max-parents=0", "HEAD")):
        raise InvalidInput(
            "this project has no root commit to name it on the server (a shallow clone?): set PASSDOWN_PROJECT"
        )
    write_file(path, roots.split()[-1])
    return roots.split()[-1]


def open_log(project: Project, settings: Settings, url: str | None, wait: float) -> Log:
    if not url:
        return Log(project.file("history.db"), project_views, wait=wait)
    import re

    from passdown.base.values import key_of
    from passdown.store.postgres import Postgres

    name = server_name(project, settings)
    address = re.sub(r"(?<=://).*@|password=[^& ]*", "", url)  # a new password is not a new server
    return Log(
        project.file(f"cache-{key_of(address, name)}.db"), project_views, upstream=Postgres(url, name), wait=wait
    )


def open_ledger(project: Project, caller: Callable[[], Caller], notices: list[str], wait: float) -> Ledger:
    settings = Settings(project.root)
    log = open_log(project, settings, os.environ.get("PASSDOWN_URL"), wait)
    ledger = Ledger(project, settings, log, Trail(project.file("trail.db"), min(wait, 5)), caller, notices)
    _wire(ledger)
    if settings.mirror:

        def mirror(step: str) -> None:
            from passdown.formats.mirror import Mirror

            getattr(Mirror(ledger), step)()

        ledger.on_begin.append(lambda: mirror("take_in"))
        ledger.on_commit.append(lambda: mirror("write_out"))
    return ledger


def personal_ledger(shared: Ledger, wait: float) -> Ledger:
    log = Log(os.path.join(user_folder("data"), "personal.db"), project_views, wait=wait)
    return _wire(Ledger(shared.project, shared.settings, log, shared.trail, shared.caller, shared.notices))


def _wire(ledger: Ledger) -> Ledger:
    def erase(subject: str) -> None:
        from passdown.memory.forgetting import erase_copies

        erase_copies(ledger, subject)

    ledger.log.on_erase = erase
    return ledger
