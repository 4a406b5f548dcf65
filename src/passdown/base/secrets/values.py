"""Whether a value could be a secret, whatever stands before it. Pure."""

import re

_CHUNK = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_STAND_IN = (
    r"(?i)your|example|placeholder|redacted|masked|change.?(?:me|this)|replace.?me|dummy|fake|xxxx|\*\*\*|\.\.\.|…|•|"
    r"^(?:todo|tbd|none|null|nil|true|false|undefined|required|optional|string|str|value|hidden|empty|unset|yes|no)$|"
    r"^(?:my|the|a|some|test|user|new|old)?.?(?:pass(?:word|wd)?|pwd?|secret|token|(?:api.?)?key)$|[-_]here$"
)
_REFERENCE = (
    r"\$\{.*|\$\(.*|\$[A-Z_][A-Z_\d]*|\$[a-z_]+(?:[A-Z][a-z]+)*(?:\W.*)?|\$env:.*|%\w+%|%[sdv(].{0,20}|[#$]?\{.*\}.*|\{\{.*|<.*|"
    r"\[.*\]|[:@][a-z_]+|\$\d|[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|__\w+__|ENC[(\[].*|(?:[a-z]+://|arn:|vault:|env:|file:).*"
)
_CODE = r"[A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*)*(?:[(\[<].*)?[!?]?"
# Ordinary words that end in a digit, as weak passwords do.
_NUMBERED = (
    r"(?i)(?:arg|argument|param|parameter|option|value|field|step|line|phase|issue|version|v|sha|md|base|utf|aes|rsa|"
    r"argon|pbkdf|oauth|tls|ssl|http|ipv|int|uint|float|python|es|hs|rs|ed|x|fido|crc|blake|auth|rot|s|ec|k)\W?\d+[a-z]{0,3}"
)


def is_random(value: str) -> bool:
    """Generated rather than written: few of its characters are in anything that could be a word."""
    chunks = re.findall(_CHUNK, value)
    size = sum(map(len, chunks))
    if size < 8 or len(set(value)) < 6 or value.replace("-", "").replace(".", "").isdigit():
        return False
    spoken = sum(len(chunk) for chunk in chunks if _could_be_said(chunk.lower()))
    separators = len(re.findall(r"[-_./ :]", value))
    if separators * 6 > len(value):  # a path, a date, or a name of short parts
        return False
    return spoken < 0.45 * size or (spoken < 0.75 * size and (len(chunks) - separators) * 3.3 > size)


def _could_be_said(chunk: str) -> bool:
    vowels = sum(letter in "aeiouy" for letter in chunk)
    return len(chunk) >= 3 and 0.19 < vowels / len(chunk) < 0.7 and re.search("[^aeiouy]{5}", chunk) is None


def is_stand_in(value: str) -> bool:
    """A placeholder, or a reference to where the secret is kept."""
    return bool(re.fullmatch(_REFERENCE, value) or re.search(_STAND_IN, value)) or len(set(value)) < 3


def is_path(value: str) -> bool:
    if re.fullmatch(
        r"(?:~|\.\.?|[A-Z]:)?[/\\]?[\w.@-]+(?:[/\\][\w.@{}-]+)+/?|/[\w.-]+|[\w-]+\.[a-z]{2,5}(?::\d+)*", value
    ):
        return not is_random(value)
    return False


def is_code(value: str) -> bool:
    """An expression, or a name of several words."""
    if not re.fullmatch(_CODE, value) or is_random(value.partition("(")[0]):
        return False
    return re.search(r"[.(\[<_]|->|::|^[a-z]+[A-Z][a-z]+(?:[A-Z][a-z]+)*\d?$", value) is not None


def is_token(value: str, least: int) -> bool:
    if len(value) < least or is_stand_in(value) or not re.fullmatch(r"[\w+/=.~:%|$!@#^&*-]+", value):
        return False
    pieces = [piece for piece in re.split(r"[-_.:|]", value) if len(piece) >= 16]
    is_uuid = re.fullmatch(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", value) is not None
    return is_uuid or is_random(value) or (not is_path(value) and any(map(is_random, pieces)))


def is_password(value: str) -> bool:
    """Unlike a word of a sentence, even where nothing marks it as a value."""
    if not 6 <= len(value) <= 200 or is_stand_in(value) or is_path(value) or is_code(value) or not value.isascii():
        return False
    if re.fullmatch(_NUMBERED, value) or re.fullmatch(
        r"\d+[-a-zA-Z]{1,12}|[-\d.:/,+%#()]+|[A-Z]+-\d+|--?[a-z].*", value
    ):
        return False
    parts = re.split(r"[-/]", value)
    if len(parts) > 1 and all(
        re.fullmatch(rf"[A-Za-z][a-z]*|[A-Z]+|\d{{1,3}}|{_NUMBERED[4:].lower()}", p) for p in parts
    ):
        return False  # base64-encoded, 8-character
    marked = re.search(r"\d|\w[!@#$%^&*+=?]+\w", value) and re.search("[A-Za-z]{2}", value)
    return bool(marked) or is_token(value, 10)
