"""A backup is the store's own SQLite file, copied consistently."""

import os
from collections.abc import Callable
from typing import Any

from passdown.base.errors import InvalidInput
from passdown.base.files import replace
from passdown.store import wire
from passdown.store.event import Event, Stored
from passdown.store.log import Log
from passdown.store.schema import MIGRATIONS
from passdown.store.sqlite import inspecting

MAGIC = b"SQLite format 3\0"


def write(log: Log, path: str) -> None:
    if os.path.lexists(path):
        raise InvalidInput(f"{path} exists, and a backup never overwrites a file")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    draft = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        log.db.copy_to(draft)
        replace(draft, path)
    finally:
        if os.path.exists(draft):
            os.remove(draft)


def last_hash(path: str) -> str:
    """Of another store's file. It changes with every event that arrives there."""
    with inspecting(path, untouched=True) as db:
        return str(db.execute("SELECT seq, hash FROM events ORDER BY seq DESC LIMIT 1").get)


def read(path: str, validate: Callable[[Event], None], what: str = "backup") -> list[wire.Checked]:
    """The events of a backup, or of another store's file."""
    try:
        with inspecting(path, untouched=True) as db:
            if (version := db.pragma("user_version")) > len(MIGRATIONS):
                raise InvalidInput(f"it has format {version}, and this Passdown reads up to {len(MIGRATIONS)}")
            rows: list[Any] = db.execute("SELECT hash, body, payload FROM events ORDER BY seq").fetchall()
        events = [(wire.check(stored), stored) for stored in map(Stored._make, rows)]
        for event, _ in events:
            validate(event)
    except (InvalidInput, TypeError, AttributeError) as error:
        raise InvalidInput(f"{path} is not a sound Passdown {what}: {error}") from error
    return events
