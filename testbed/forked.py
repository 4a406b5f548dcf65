"""Runs `passdown` in a process forked from one that has imported it, since importing is most of a command's time."""

import multiprocessing
import os
import pkgutil
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

from testbed.places import PASSDOWN

_SELDOM = ("passdown.mcp", "passdown.web")
_SERVER = multiprocessing.get_context("forkserver") if os.name != "nt" else None


def _of_python(environment):
    return {name: value for name, value in environment.items() if name.startswith(("PYTHON", "LC_", "LANG"))}


_AT_START = _of_python(os.environ)


def is_possible(environment):
    """Not with variables that the interpreter reads as it starts."""
    return _SERVER is not None and _of_python(environment) == _AT_START


def prepare():
    (source,) = map(Path, find_spec("passdown").submodule_search_locations)
    names = (
        ".".join([*folder.relative_to(source.parent).parts, module.name])
        for folder in (file.parent for file in source.rglob("__init__.py"))
        for module in pkgutil.iter_modules([str(folder)])
    )
    _SERVER.set_forkserver_preload([__name__, *sorted(name for name in names if not name.startswith(_SELDOM))])


def _child(arguments, folder, environment, streams):
    from passdown.__main__ import main

    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    os.chdir(folder)
    for number, (name, mode) in enumerate([("stdin", "r"), ("stdout", "w"), ("stderr", "w")]):
        os.dup2(os.open(streams / name, os.O_RDWR | os.O_CREAT), number)
        errors = "backslashreplace" if name == "stderr" else None
        setattr(sys, name, open(number, mode, errors=errors, closefd=False))  # noqa: SIM115
    sys.argv = [PASSDOWN, *arguments]
    main()


def run(arguments, folder, environment, feed, timeout):
    with tempfile.TemporaryDirectory() as made:
        ((streams := Path(made)) / "stdin").write_text(feed)
        (process := _SERVER.Process(target=_child, args=(arguments, folder, dict(environment), streams))).start()
        process.join(timeout)
        if process.exitcode is None:
            process.kill()
            raise subprocess.TimeoutExpired(arguments, timeout)
        return process.exitcode, (streams / "stdout").read_text(), (streams / "stderr").read_text()
