"""`passdown hook HARNESS`: a payload in, an answer out. Whatever goes wrong, it exits 0 in time and logs the fault."""

import gc
import json
import os
import sys
import threading
import time

from passdown.base.project import Project
from passdown.base.values import encode
from passdown.harnesses import registry

DEADLINE = 1.7  # seconds
MAX_PAYLOAD = 64 << 20
LOCK_WAIT = 1.0


def run(key: str, folder: str | None = None) -> None:
    """Never returns: tearing the interpreter down would take longer than the hook."""
    gc.disable()
    where = [folder or "."]
    threading.Thread(target=_give_up, args=(key, where), daemon=True).start()
    try:
        if output := _answer(key, sys.stdin.buffer.read(MAX_PAYLOAD), where):
            sys.stdout.buffer.write(output.encode(errors="replace"))
            sys.stdout.flush()
    except BaseException as error:
        _log(key, where[0], f"{type(error).__name__}: {error}")
    os._exit(0)


def _give_up(key: str, where: list[str]) -> None:
    time.sleep(DEADLINE)
    _log(key, where[0], f"gave up after {DEADLINE} s")
    os._exit(0)


def _log(key: str, folder: str, fault: str) -> None:
    try:
        from passdown.base.faults import record

        record(Project(folder), key, fault)
    except BaseException:
        return


def _answer(key: str, raw: bytes, where: list[str]) -> str:
    payload = json.loads(raw.decode(errors="replace").removeprefix("\ufeff"))
    harness = registry.get(key)
    if (cwd := harness.folder(payload)) and os.path.isdir(cwd):
        where[0] = cwd
    if not (project := Project(where[0])).in_use:
        return ""
    from passdown.api import Passdown

    if (activity := harness.parse(payload)) is None:
        return ""
    with Passdown(project, wait=LOCK_WAIT) as memory:
        reply = memory.observe(key, activity)
    output = harness.answer(payload, reply) if reply else None
    return encode(output) if output else ""
