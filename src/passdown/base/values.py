"""Compact JSON, digests, and reading JSON of any shape."""

import json
from collections.abc import Callable, Mapping
from typing import Any

Json = dict[str, Any]
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False, allow_nan=False, separators=(",", ":"))


def whole(text: str) -> str:
    """Text that can be encoded: a lone surrogate becomes U+FFFD."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def encode(value: object) -> str:
    """With no character escaped that need not be."""
    return whole(_ENCODER.encode(value))


def plain(value: Any) -> Any:
    """`value` with its named tuples as dictionaries, ready for JSON."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def sha256(text: str) -> str:
    import hashlib  # it loads OpenSSL, which a hook with nothing to say can do without

    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


def key_of(*parts: object, length: int = 16) -> str:
    """A short, stable key for the parts."""
    return sha256("\x1f".join([part if isinstance(part, str) else encode(part) for part in parts]))[:length]


def as_dict(value: object) -> Json:
    """For reading other programs' JSON, where any field may have any shape."""
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """A JSON value with each text in it changed, the keys too."""
    if isinstance(value, dict):
        return {change(key): with_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [with_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
