"""Small JSON files that save working something out again. One that is missing, damaged or read-only costs only time."""

import json
import os
from contextlib import suppress

from passdown.base.values import Json, as_dict, encode


def load(path: str) -> Json:
    with suppress(OSError, ValueError, RecursionError), open(path, "rb") as file:
        return as_dict(json.loads(file.read()))
    return {}


def save(path: str, value: Json) -> None:
    from passdown.base.files import write_file

    if os.path.isdir(os.path.dirname(path)):
        with suppress(OSError):
            write_file(path, encode(value), durable=False)
