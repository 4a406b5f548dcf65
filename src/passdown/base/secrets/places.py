"""Places where a secret stands with no name: in a key block, an address, a command or a call."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from passdown.base.secrets.spans import Span
from passdown.base.secrets.values import is_password, is_stand_in, is_token

_BREAK = r"(?:\s|\\[nr]|[\"',>+](?=\s))"
_KEY_BLOCK = (
    rf"-----BEGIN [A-Z0-9 ]{{0,30}}PRIVATE KEY[A-Z ]{{0,8}}-----(?:{_BREAK}++[\w-]{{4,12}}: [^\n\\]*+)*+"
    rf"(?:(?:{_BREAK}*+[\"']?[A-Za-z0-9+/=]++)++{_BREAK}*+[\"']?-----END [A-Z0-9 ]{{0,40}}-----"
    rf"|(?:{_BREAK}*+[A-Za-z0-9+/=]{{20,}}+)++)"
)
_ADDRESS = r"://(?:([^\s/:@\"'`]{0,100}):([^\s\"'`]{1,200})|([^\s/:@\"'`]{16,200}))@(?=[\w\[$<{])"
_ARGUMENT = r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|([^\s"'`-][^\s"'`]{0,200}))"""
_LATER = r"\b(?:[^\n|;&]|\\\n){0,300}? "
# A program, and what comes just before the secret in its command line.
_COMMANDS = (
    (("curl", "wget", "http"), rf"{_LATER}(?:-[ua] ?|--user[ =]|--auth[ =])[\"']?[^\s:\"']{{0,100}}:"),
    (("mysql", "mysqldump", "mysqladmin", "mariadb", "7z"), rf"{_LATER}-p"),
    (("login", "sshpass", "mongo", "mongosh", "mongodump", "mongorestore", "twine"), rf"{_LATER}-p ?"),
    (("redis-cli",), rf"{_LATER}-a "),
    (("sqlcmd", "mosquitto_pub", "mosquitto_sub", "zip", "unzip"), rf"{_LATER}-P "),
    (("ldapsearch", "ldapmodify", "ldapadd"), rf"{_LATER}-w "),
    (("openssl",), rf"{_LATER}pass:"),
    (("ConvertTo-SecureString",), r"(?: -\w+)* "),
    (("htpasswd",), r" -\w*b\w* \S+ \S+ "),
)
_ANYWHERE = (
    (
        ("login", "auth", "conn", "cred"),
        r"(?i:login|auth|authenticate|connect|connection|credentials?)(?: ?= ?)?[(\[][^()\n]{0,160}"
        r""", ?["']([^"'\n]{6,200})["'][)\]]""",
    ),
    (("jwt", "hmac"), r"""(?i:jwt\.\w+|hmac(?:\.new)?)\((?:[^\n]{0,160}?, ?)??b?["']([\w+/=-]{16,200})["']"""),
    (("chpasswd",), r"""\w:([^\s"']{4,200})["']? ?\| ?(?:sudo )?chpasswd"""),
    ((":5432:",), r":5432:[\w*-]+:[\w*-]+:(\S{4,200})"),
    (("login", "cred"), r"(?i:login|credentials|creds)\b[^\n/]{0,40}[\w.@]{3} / (\S{6,200}?)[.,]?(?:\s|$)"),
)


def find(text: str, lowered: str) -> Iterator[Span]:
    if "private key" in lowered:
        yield from (block.span() for block in re.finditer(_KEY_BLOCK, text))
    if "://" in text and "@" in text:
        yield from filter(None, map(_in_address, re.finditer(_ADDRESS, text)))
    for programs, before in _COMMANDS if " -" in text else ():
        if any(program in text for program in programs):
            for found in re.finditer(rf"\b(?:{'|'.join(programs)}){before}{_ARGUMENT}", text):
                value = found[at := found.lastindex or 0]
                if not is_stand_in(value) and not re.fullmatch(r"[\d:]+|[a-z]{1,7}|.*//.*", value):
                    yield found.span(at)
    for hints, pattern in _ANYWHERE:
        if any(hint in lowered for hint in hints):
            yield from (found.span(1) for found in re.finditer(pattern, text) if is_password(found[1]))


def _has_no_user(address: str) -> bool:
    """Whether it is a sound URL whose `@` comes after its host. One with a raw `/` in its password is not sound."""
    try:
        place = urlsplit(address).netloc
    except ValueError:
        return False
    _, colon, port = place.rpartition("]")[2].rpartition(":")
    return "@" not in place and (
        not colon or (port.isdigit() and len(port) < 6) or port.startswith(("$", "{", "<", "%"))
    )


def _in_address(found: re.Match[str]) -> Span | None:
    if _has_no_user(found[0][1:]):
        return None
    if found[3]:
        return found.span(3) if is_token(found[3], 16) else None
    if is_token(found[1], 20):  # a token in the user's place
        return found.span(1)
    user, password = found[1], found[2]
    if re.match(r"\d{1,5}(?:[,;)|]|$)", password) and ("." in user or user == "localhost"):
        return None  # a port, with which the address ends
    password = re.split(r"@(?:[\w.-]+|\[[\w:]+\])(?::\d+)?[/?#,]", password)[
        0
    ]  # the address goes on, and has another @
    return None if is_stand_in(password) else (found.start(2), found.start(2) + len(password))
