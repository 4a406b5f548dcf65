"""JSON and digests for typed values.

Values are named tuples, and JSON goes straight to the standard library's C core: msgspec or dataclasses would cost
a hook more than all its work, and even the `json` package, through `re`, a fifth of it.
"""

import _json
import sys
from collections.abc import Mapping

from passdown.base.hints import Any

try:  # CPython's own, as its `random` module takes it: hashlib would load OpenSSL
    _sha256 = __import__("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256
except ImportError:
    from hashlib import sha256 as _sha256

Json = dict[str, Any]


class _Reading:
    strict, object_hook, object_pairs_hook = True, None, None
    parse_float, parse_int, parse_constant = float, int, float


def _unknown(value: object) -> Any:
    raise TypeError(f"{type(value).__name__} cannot be written as JSON")


_core: Any = _json
_scan = _core.make_scanner(_Reading)
_write = _core.make_encoder(None, _unknown, _core.encode_basestring, None, ":", ",", False, False, False)


def encode(value: object) -> str:
    """Compact JSON, with no character escaped that need not be."""
    return "".join(_write(value, 0))


def decode(text: str) -> Any:
    """JSON that a program wrote. For people's files there is `files.read_json`, which explains their faults."""
    try:
        return _scan(text.lstrip(), 0)[0]
    except (StopIteration, SystemError) as error:  # the core can raise the usual error only once `json` is loaded
        raise ValueError("not valid JSON") from error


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
    quickest = getattr(sys.modules.get("hashlib"), "sha256", _sha256)  # OpenSSL's is faster, once it is loaded
    return str(quickest(text.encode("utf-8", "surrogatepass")).hexdigest())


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
