"""Saves the events of a store whose other pages are damaged."""

from passdown.store.schema import MIGRATIONS
from passdown.store.sqlite import DamagedStore, Database


def is_sound(db: Database, table: str = "1") -> bool:
    try:
        return bool(db.value(f"PRAGMA integrity_check({table})") == "ok")
    except DamagedStore:
        return False


def salvage(db: Database, *, with_meta: bool) -> None:
    """Inside a transaction: every table afresh, with the events and no views. Other processes may keep it open.

    Without `meta` the store writes as a new replica, and compares everything at its next sync.
    """
    db.run("DROP TABLE IF EXISTS temp.saved")
    try:
        db.run("CREATE TEMP TABLE saved AS SELECT * FROM events NOT INDEXED")
    except DamagedStore as error:
        raise DamagedStore(
            f"the events in {db.path} are damaged. Move it away with its -wal and -shm files, then import a backup, "
            "or run `passdown sync`; a cache of a server fills by itself"
        ) from error
    facts = db.rows("SELECT name, value FROM meta") if with_meta else []
    # DROP would have to walk the damaged pages. They are cut loose instead, and VACUUM then removes them.
    version = db.value("PRAGMA schema_version")
    db.run(f"PRAGMA writable_schema=ON; DELETE FROM sqlite_schema; PRAGMA schema_version={version + 1}")
    db.run("PRAGMA writable_schema=RESET")
    for step in MIGRATIONS:
        db.run(step)
    db.run("INSERT INTO events SELECT * FROM temp.saved; DROP TABLE temp.saved")
    db.many("INSERT INTO meta VALUES(?, ?)", facts)
