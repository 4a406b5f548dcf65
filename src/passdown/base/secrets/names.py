"""Values that follow the name of a secret, in code, configuration or a sentence."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from passdown.base.secrets.spans import NAME_PARTS, Span
from passdown.base.secrets.values import is_code, is_password, is_path, is_stand_in, is_token

# A password may be any word; a token is generated; a key is a secret only if its value is long and random.
Sort = Literal["password", "token", "key"]
_SORTS: tuple[tuple[Sort, str], ...] = (
    ("password", r"\w*pass(?:word|wd|phrase|code)|(?:require|store|key|ssh|db)?pass|pwd?|identified"),
    ("token", r"\w*(?:secret|token|(?:api|access|account|private|master|secret)key)|bearer|credentials?|creds"),
    ("key", r"(?:app|ssh|enc)?key|(?:master|o)?auth|authorization|sig|cookie|sessionid|phpsessid|jsessionid"),
)
# In a name, these say that the value is something about the secret, or that it is no secret.
_ABOUT = frozenset(
    """id ids file path dir url uri endpoint name type len length size hash digest count limit ttl timeout expiry
    expires arn ref env var header field label prefix regex pattern policy method mode version format fingerprint
    user username reset error message hint provider helper command cmd algorithm strength rate through""".split()  # noqa: SIM905
)
_OPEN = frozenset(
    """public pub publishable site cache primary foreign partition sort idempotency row object s3 dedupe lookup routing
    host gpg page next continuation cursor pad eos bos unk sep cls mask design cancellation max""".split()  # noqa: SIM905
)
_ISSUED = frozenset({"api", "access", "account", "private", "master", "secret", "signing", "encryption", "license"})
_LETTERS = frozenset("abcdefghijklmnopqrstuvwxyz0123456789_-")
_TYPE = r"(?:(?: ?: ?&?[\w\[\].' |?]{1,30}?|\[\]| string)(?= = ))?"
_ASSIGNS = (
    rf"""\\?["'`]?\]?\*{{0,2}}{_TYPE}[ \t]*(?P<how>=>|[:?]?=(?!=)|:(?!:))\*{{0,2}}[ \t]*"""
    r"""|(?P<tag>["']?>)|["']?,?\s+["']?value["']?[:=] ?|(?P<call>["'], ?|\()(?=["'])"""
    r"|(?P<said>(?i: (?:for|of|to|on)(?: [\w.@/-]+){1,5}?(?: is| was|:)|"
    r"(?: is| was| has been)?(?: now| still| set to| changed to| to| by| [-–—]|:)?)[ \t]+)"
)
_VALUE = (
    r"""(?:(?i:bearer|basic|token|bot|apikey) )?(?:[bfrNL@]?(?P<quote>\\?["'`])(?:(?i:bearer|basic|token|bot) )?"""
    r"""(?P<quoted>[^\n]{1,4000}?)(?P=quote)|["']?(?P<bare>[^\s"'`]{1,4000}))"""
)
_LONG_NEARBY = r"(.{1,60}?)(?<![\w+/.-])([\w+/-]{24,4000}+=*)(?![\w+/-]|\.\w)"
_OTHER_THINGS = r"commit|sha|hash|checksum|digest|\bid\b|_id|uuid|fingerprint|revision|request|trace|etag|\. |[/#]$"


@lru_cache(4096)
def _sort(name: str) -> Sort | None:
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)]
    for sort, pattern in _SORTS:
        for at, word in reversed(list(enumerate(words))):
            if re.fullmatch(pattern, word):
                is_open = at and words[at - 1] in _OPEN and word in ("key", "token")
                if is_open or _ABOUT.intersection(words[at + 1 :]) or name in ("PWD", "OLDPWD"):
                    return None
                return "token" if word == "key" and _ISSUED.intersection(words) else sort
    return None


def _fits(sort: Sort, value: str, *, literal: bool) -> bool:
    """`literal`: the syntax leaves no doubt that this is the value itself."""
    if sort == "key":
        return is_token(value, 16)
    if sort == "token":
        chosen = literal and len(value) >= 8 and is_password(value) and not re.fullmatch(r"[a-z_:.-]+\d{0,2}", value)
        return chosen or is_token(value, 10 if literal else 16)
    if not literal:
        return is_password(value)
    worded = " " in value or re.search(r"(?i)passw(?:or)?d(?![\d!@#])", value) or not value.isascii()
    return len(value) >= 4 and not (worded or is_stand_in(value) or is_path(value))


def is_secret_under(key: str, value: str) -> bool:
    return (sort := _sort(key[-80:])) is not None and len(value) <= 4000 and _fits(sort, value.strip(), literal=True)


def _names(lowered: str) -> Iterator[Span]:
    end = 0
    for found in re.finditer("|".join(NAME_PARTS), lowered):
        if found.start() >= end:
            start, end = found.span()
            while start > found.start() - 60 and lowered[start - 1 : start] in _LETTERS:
                start -= 1
            while end < found.end() + 60 and lowered[end : end + 1] in _LETTERS:
                end += 1
            yield start, end


def find(text: str, lowered: str) -> Iterator[Span]:
    for start, end in _names(lowered):
        name = text[start:end]
        if lowered[start:end] in ("key", "token") and (before := lowered[max(0, start - 14) : start].split()):
            name = f"{before[-1]}_{name}" if text[start - 1] == " " else name  # "API key", "cache key"
        if lowered[start:end] == "pass" and not text.startswith(("=", " =", '"', "'"), end):
            name = "token" if text[start:end] == "pass" else ""  # the verb, or a test's result
        if (sort := _sort(name)) is None or re.search(r"\barn:\S*$", text[max(0, start - 120) : start]):
            continue
        if (
            span := _assigned(text, name, end, sort)
            or _nearby(text, end)
            or (sort == "password" and _quoted(text, end))
        ):
            yield span


def _assigned(text: str, name: str, at: int, sort: Sort) -> Span | None:
    if not (found := re.compile(f"(?:{_ASSIGNS}){_VALUE}").match(text, at)):
        return None
    if found["quoted"]:
        marked = found["how"] or found["tag"] or not (found["said"] or found["call"])
        value = found["quoted"]
        is_phrase = "phrase" in name.lower() and marked and not is_stand_in(value)
        if (
            is_phrase
            or _fits(sort, value, literal=bool(marked))
            or (found["call"] and _fits(sort, value, literal=False))
        ):
            return found.span("quoted")
        return None
    value = _cut(found["bare"], in_tag=bool(found["tag"]), in_address=text[at - len(name) - 1 : at - len(name)] in "?&")
    in_call = re.match(r"[,)]", found["bare"][len(value) :]) is not None
    set_as_is = found["how"] == "=" and text[found.start("bare") - 1] == "=" and not in_call
    literal = (set_as_is or bool(found["tag"]) or (bool(found["how"]) and name.isupper() and "_" in name)) and not (
        is_code(value) or (found["how"] == ":" and not is_password(value))
    )
    if found["said"] == " " and not (name.startswith("-") or name.isupper() or sort == "password"):
        sort = "key"
    fits = _fits(sort, value, literal=literal) and not is_code(value)
    return (found.start("bare"), found.start("bare") + len(value)) if fits else None


def _cut(value: str, *, in_tag: bool, in_address: bool) -> str:
    """Without the syntax that follows it."""
    value = re.split(r"</" if in_tag else r"&" if in_address else r"[;&,](?=[A-Za-z_ ]{2,}(?:=|$))|\\n", value)[0]
    value = value.rstrip(".,;:\\")
    while value.endswith(tuple(closers := ")]}>")) and "([{<"[closers.index(value[-1])] not in value:
        value = value[:-1].rstrip(".,;")
    return value.removesuffix("?")


def _nearby(text: str, at: int) -> Span | None:
    """A long random string a few words on, as in "the key that I made is …", or alone on the next line."""
    if not (found := re.compile(_LONG_NEARBY, re.ASCII | re.DOTALL).match(text, at)) or not is_token(found[2], 24):
        return None
    between = found[1]
    if re.search(_OTHER_THINGS, between.lower()) or re.search(r"\n\s*\S+.*\S", between):
        return None
    is_a_hash = re.fullmatch(r"[\da-f-]+", found[2]) and not re.search(r"(?:\bis|[:=,(]|--\w+)[\s\"'`]*$", between)
    return None if is_a_hash else found.span(2)


def _quoted(text: str, at: int) -> Span | None:
    """What is typed into a password's field, or converted to one, a few words of code on."""
    found = re.compile(r"""[^\n]{1,40}?[ (,=](["'])([^\s"']{8,200})\1""").match(text, at)
    strong = found and re.search(r"\d", found[2]) and re.search(r"[A-Z!@#$%&*]", found[2])
    return found.span(2) if found and strong and is_password(found[2]) else None
