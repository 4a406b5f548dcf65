"""Where another repository is: a path or a git URL. Reading one touches neither the disk nor the network."""

import os
import re
from typing import NamedTuple

from passdown.base.errors import InvalidInput

MAX_ADDRESS = 2000
_HOST = r"(?:\w[\w.-]*|\[[0-9a-fA-F:.]+\])"
# An `@` further on could pass for the end of a password, and so hide the real host from whoever reads the address.
_URL = (
    rf"(?:https?|ssh|git)://(?:[\w:][^/\s?#\\]*@)?{_HOST}(?::\d+)?(?:/[^\s@?#]*)?"
    r"|file:///.+"
    rf"|(?:\w[\w.-]*@)?{_HOST}:(?!//)[\w/~.][^\s@?#]*"
)


class Address(NamedTuple):
    """`full` may hold a password, and is for git alone."""

    full: str
    is_url: bool

    @property
    def shown(self) -> str:
        return without_secrets(self.full) if self.is_url else self.full

    @property
    def last_part(self) -> str:
        return re.split(r"[/\\:]", self.shown.rstrip("/\\").removesuffix(".git").rstrip("/\\"))[-1]


def without_secrets(text: str) -> str:
    """An address, or what git says of one. A token may stand as a URL's user; an ssh login's name is needed."""
    text = re.sub(r"(?<!ssh)://[^/\s]*@", "://", text)
    return re.sub(r"(?<![^\s/'\"])([\w.-]*):[^/\s]*@", r"\1@", text)


def read_address(given: object, base: str) -> Address:
    """A relative path starts at `base`. What is refused is not repeated, since it may hold a password."""
    text = given.strip() if isinstance(given, str) else ""
    if not text or len(text) > MAX_ADDRESS or not text.isprintable():
        raise InvalidInput(f"a source is a path or a git URL, on one line of at most {MAX_ADDRESS:,} characters")
    is_drive = re.match(r"[A-Za-z]:[/\\]", text)
    if not is_drive and re.fullmatch(_URL, text):
        return Address(text, True)
    if text.startswith("-") or (not is_drive and re.match(r"[^/\\]*:", text)):
        raise InvalidInput(
            "that source is neither a path nor a plain https, http, ssh, git or file URL, nor USER@HOST:PATH"
        )
    return Address(os.path.normpath(os.path.join(base, os.path.expanduser(text))), False)
