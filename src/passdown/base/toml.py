"""Reads TOML, and keeps what it read as JSON: loading the parser would be a seventh of every hook."""

import json
import os
from contextlib import suppress

from passdown.base.errors import InvalidInput
from passdown.base.files import read_text, write_file
from passdown.base.values import Json, as_dict, encode

_MAX_FILE = 1 << 20


def read_toml(path: str, memo: str | None = None) -> Json:
    """`memo` is a file for the parsed form. It is used only for the very same text of the very same file."""
    text = read_text(path, _MAX_FILE)
    key = f"{os.stat(path).st_ino}:{text}"
    if memo:
        with suppress(OSError, ValueError, KeyError, RecursionError), open(memo, "rb") as file:
            return as_dict(as_dict(json.load(file))[key])
    import tomllib

    try:
        found = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInput(f"{path} is not valid TOML: {error}") from error
    if memo and os.path.isdir(os.path.dirname(memo)):
        with suppress(OSError, TypeError, ValueError):  # a read-only store, or a date, which JSON cannot hold
            write_file(memo, encode({key: found}), durable=False)
    return found
