"""Reading files as people save them, and writing them whole or not at all."""

import codecs
import json
import os
import sys
import time
from contextlib import suppress
from typing import Any

from passdown.base import system
from passdown.base.errors import InvalidInput

MAX_DOCUMENT = 16 << 20  # bytes in a file that is read whole
MAX_DEPTH = 64
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3)  # seconds; together well within a hook's time


def encoding_of(head: bytes) -> str:
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return "utf-8-sig"


def read_text(path: str, limit: int = MAX_DOCUMENT) -> str:
    """UTF-8 or, with a byte-order mark, UTF-16 or UTF-32, with any line ending."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            raise InvalidInput(f"{path} is not a regular file")
        if os.path.getsize(path) > limit:
            raise InvalidInput(f"{path} is larger than the limit of {limit >> 20} MB")
        with open(path, "rb") as file:
            data = file.read()
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from error
    return decoded(data, path)


def decoded(data: bytes, path: str) -> str:
    try:
        text = data.decode(encoding_of(data).removesuffix("-sig"))  # the mark is taken off below
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidInput(f"{path}, line {line}: not UTF-8, and its encoding is unknown; save it as UTF-8") from error
    if text.count("\0") * 4 > len(text):
        raise InvalidInput(f"{path}, line 1: not text, or UTF-16 without a byte-order mark; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").rstrip("\x1a")


def read_json(text: str, path: str, line: int = 1) -> Any:
    """One JSON document that starts at `line` of the file."""
    try:
        value = json.loads(text, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        raise InvalidInput(f"{path}, line {line + error.lineno - 1}: not valid JSON ({error.msg})") from error
    except (RecursionError, ValueError) as error:
        raise InvalidInput(f"{path}, line {line}: nested over {MAX_DEPTH} deep, or a number is too long") from error
    if text.count("[") + text.count("{") > MAX_DEPTH and too_deep(value):
        raise InvalidInput(f"{path}, line {line}: nested over {MAX_DEPTH} deep")
    return value


def too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for item in level
            if isinstance(item, dict | list)
            for child in (item.values() if isinstance(item, dict) else item)
        ]
        if not level:
            return False
    return True


def write_file(path: str, content: str | bytes, *, durable: bool = True, private: bool = False) -> None:
    """Replace the file in one step, keeping its permissions unless it is to be `private` to its owner."""
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    draft = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if private else 0o666)) as file:
            if os.path.exists(path) and not private:
                os.chmod(draft, os.stat(path).st_mode & 0o777)
            file.write(content.encode("utf-8", "replace") if isinstance(content, str) else content)
            if durable:
                file.flush()
                _sync(file.fileno())
        replace(draft, path)
        if durable:
            _sync_folder(os.path.dirname(path) or ".")
    finally:
        if os.path.exists(draft):
            os.remove(draft)


def replace(source: str, target: str) -> None:
    """Windows refuses while another process, such as a hook or a virus scanner, has either file open."""
    for pause in _PAUSES if system.WINDOWS else ():
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(pause)
    return os.replace(source, target)


def _sync(handle: int) -> None:
    if sys.platform == "darwin":  # its fsync leaves the data in the drive's cache
        import fcntl

        with suppress(OSError):  # not every file system can
            fcntl.fcntl(handle, fcntl.F_FULLFSYNC)
            return
    os.fsync(handle)


def _sync_folder(folder: str) -> None:
    """A new name is not on disk until its folder is. Not every system lets a folder be opened."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            _sync(handle)
        finally:
            os.close(handle)


def is_within(folder: str, path: str) -> bool:
    return system.below(folder, path) is not None


def inside(root: str, *parts: str) -> str:
    """The path below `root`. Neither `..` nor a link may lead it elsewhere."""
    path = os.path.join(root, *parts)
    if "\0" in path or not is_within(os.path.realpath(root), os.path.realpath(path)):
        raise InvalidInput(f"{path!r} leads outside {root}")
    return path


def tail(path: str, size: int) -> list[bytes]:
    """The last lines of a file that another program may be writing; none if it cannot be read."""
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - size))
            return file.read(size).splitlines()
    except (OSError, ValueError):
        return []
