"""What hooks need of `typing`, whose import would be a fifth of their time. Type checkers see the real names."""

from collections import namedtuple

__all__ = ["TYPE_CHECKING", "Any", "NamedTuple", "Protocol"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NamedTuple, Protocol
else:
    Any = Protocol = object

    class _Fields(type):
        def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> type:
            made = super().__new__(cls, name, (), body)
            if not bases:
                return made
            fields = made.__annotations__
            record = namedtuple(name, fields, defaults=[body[f] for f in fields if f in body], module=made.__module__)
            for member in body.keys() - fields.keys():
                setattr(record, member, body[member])
            return record

    class NamedTuple(metaclass=_Fields):
        pass
