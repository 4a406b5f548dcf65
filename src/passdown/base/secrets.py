"""Masks keys, tokens and passwords in their usual shapes."""

import re

MASK = "[masked]"
_NAME = r"(?:password|passwd|passphrase|secret|token|api[_-]?key|access[_-]?key|private[_-]?key|secret[_-]?key)"
# A value after `password=` must look like one: `token: expired` and `token = getToken()` are prose and code.
_VALUE = r"""(?P<s>(?![$<{%\[*])[^\s"'`,;()<>]{4,300}+)(?!\()"""
_ASSIGNED = rf"""(?i){_NAME}["']?(?P<how> ?[:=] ?| is (?=\S{{0,40}}\d))(?P<quote>["'`]?){_VALUE}"""
_FLAG = rf"(?i)--{_NAME}(?P<how> )(?P<quote>[\"']?)(?!-){_VALUE}"
_NAMED = ("passw", "passphrase", "secret", "token", "_key", "-key", "apikey", "accesskey", "privatekey")

# Each pattern is compiled only when one of its hints is in the text: compiling them all is slower than a write.
_SHAPES: tuple[tuple[tuple[str, ...], str], ...] = (
    (("private key",), r"(?s)(?P<s>-----BEGIN [A-Z ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z ]{0,40}-----|\Z))"),
    (("sk-", "sk_", "rk_"), r"(?<![\w-])(?P<s>sk-(?=[\w-]{0,200}[\dA-Z])[\w-]{20,}|[sr]k_(?:live|test)_\w{10,})"),
    (("ghp_", "gho_", "ghs_", "ghu_", "ghr_", "_pat_"), r"\b(?P<s>gh[pousr]_\w{20,}|github_pat_\w{20,})"),
    (("akia", "asia"), r"\b(?P<s>A[KS]IA[0-9A-Z]{16})\b"),
    (("aiza", "ya29."), r"\b(?P<s>AIza[\w-]{30,}|ya29\.[\w-]{20,})"),
    (("xox", "hooks.slack"), r"\b(?P<s>xox[a-z]-[\w-]{10,}|hooks\.slack\.com/services/[\w/]{20,})"),
    (("glpat-", "pypi-", "whsec_"), r"\b(?P<s>glpat-[\w-]{20,}|pypi-Ag[\w-]{30,}|whsec_\w{20,})"),
    (("npm_", "hf_", "sg."), r"\b(?P<s>(?:npm|hf)_[A-Za-z0-9]{30,}|SG\.[\w-]{20,}\.[\w-]{20,})"),
    (("eyj",), r"(?<![\w-])(?P<s>eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*)"),
    (("://",), r"://[^\s/:@]{0,100}:(?P<s>(?![$<{\[*])[^\s/]{1,200})@"),
    (("bearer ",), r"(?i)\bbearer (?P<s>(?=[\w.~+/-]{0,200}\d)[\w.~+/-]{16,}=*)"),
    (("basic ",), r"(?i)\bauthorization\W{1,4}basic (?P<s>[\w+/]{8,}=*)"),
    (_NAMED, _ASSIGNED),
    (_NAMED, _FLAG),
)
_HINTS = tuple({hint for hints, _ in _SHAPES for hint in hints})


def mask(text: str) -> tuple[str, int]:
    """The text with its secrets masked, and how many there were."""
    lowered, found = text.lower(), 0
    if not (hinted := [hint for hint in _HINTS if hint in lowered]):
        return text, 0

    def hide(match: re.Match[str]) -> str:
        nonlocal found
        if "how" in match.re.groupindex and not _looks_secret(match):
            return match[0]
        found += 1
        return match.string[match.start() : match.start("s")] + MASK + match.string[match.end("s") : match.end()]

    for hints, pattern in _SHAPES:
        if any(hint in hints for hint in hinted):
            text = re.sub(pattern, hide, text)
    return text, found


def _looks_secret(match: re.Match[str]) -> bool:
    value = match["s"].rstrip(".")
    password = "pass" in match[0][:6].lower()
    if re.fullmatch(r"[A-Za-z_]+(\.[A-Za-z_]+)+|[A-Z]+(_[A-Z]+)+|(?i:true|false|none|null|string)", value):
        return False
    mixed = re.search(r"[\d!@#%^&*+]", value) and (password or re.search("[A-Za-z]", value))
    if password:
        return bool(mixed or match["quote"] or match["how"] == "=" or len(value) >= 16)
    return bool(mixed and len(value) >= 8) or (len(value) >= 20 and value.isalnum())
