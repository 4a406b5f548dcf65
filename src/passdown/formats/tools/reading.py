"""Reading other tools' JSON, plain or gzipped, and telling whose it is from its first lines."""

import gzip
import io
import json
import os
import re
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache

from passdown.base.clock import epoch
from passdown.base.dates import read_time
from passdown.base.errors import InvalidInput
from passdown.base.files import decoded, encoding_of, read_json, read_text
from passdown.base.strings import field_name
from passdown.base.values import Json

MAX_FILE = 256 << 20  # bytes, once unpacked
_HEAD = 16 << 10
_name = lru_cache(512)(field_name)


def _opened(path: str) -> io.BufferedIOBase:
    return gzip.GzipFile(path) if path.lower().endswith(".gz") else open(path, "rb")


def opening_keys(path: str) -> list[str]:
    """The keys, at any depth, near the start of a file that begins with a JSON object."""
    if not os.path.isfile(path):
        return []
    with suppress(OSError, EOFError, zlib.error), _opened(path) as file:
        head = file.read(_HEAD)
        if (text := head.decode(encoding_of(head), "replace").lstrip("\ufeff \t\r\n\xa0")).startswith("{"):
            return [_name(key) for key in re.findall(r'[{,]\s*"([\w -]{1,40})"\s*:', text)]
    return []


def _text(path: str) -> str:
    if not path.lower().endswith(".gz"):
        return read_text(path, MAX_FILE)
    try:
        with _opened(path) as file:
            size = 0  # measured first, so that a file over the limit takes no memory
            while block := file.read(1 << 20):
                if (size := size + len(block)) > MAX_FILE:
                    raise InvalidInput(f"{path} unpacks to more than the limit of {MAX_FILE >> 20} MB")
            file.seek(0)
            return decoded(file.read(size), path)
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidInput(f"cannot unpack {path}, which is cut or damaged: {error}") from error


def objects(path: str) -> Iterator[tuple[int, Json]]:
    """The file's one object, or the one on each of its lines, with the line's number."""
    text = _text(path)
    parts = [(n, part) for n, line in enumerate(text.split("\n"), 1) if (part := line.strip(" \t\ufeff\xa0"))]
    try:
        if len(parts) > 1:
            json.loads(parts[0][1])
    except (ValueError, RecursionError):
        parts = [(1, text)]
    for number, part in parts:
        if not isinstance(found := read_json(part, path, number), dict):
            raise InvalidInput(f"{path}, line {number}: not a JSON object")
        yield number, found


def named(found: Json, known: Collection[str]) -> Json:
    """The known keys as they are spelled here, and the others as they were."""
    return {_name(key) if _name(key) in known and key[0] != "_" else key: value for key, value in found.items()}


def listed(found: Json, name: str, known: Collection[str], path: str) -> list[Json]:
    """The objects under a key. Go writes an empty list as null."""
    items = named(found, (name,)).get(name) or []
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InvalidInput(f"{path}: `{name}` must be a list of objects")
    return [named(item, known) for item in items]


def words(found: Json, name: str) -> str:
    """A field that must be text, if it is there."""
    if isinstance(value := found.get(name), dict | list):
        raise InvalidInput(f"`{name}` must be text")
    return "" if value is None else str(value).replace("\r\n", "\n").strip()


def moment(found: Json, *names: str) -> tuple[str, float]:
    """The first of these dates that is there, as ISO text and in seconds."""
    said = next((read_time(found[name]) for name in names if found.get(name)), "")
    return said, epoch(said) if said else 0


def number(found: Json, name: str) -> int:
    return int(said) if (said := words(found, name)).isdecimal() and len(said) < 19 else 0
