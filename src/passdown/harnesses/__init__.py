"""One package for each harness.

A package's `__init__` holds what hooks need: `NAME`, `TITLE`, `MCP_CLIENT`, `home`, `in_shell`, `in_mcp`, `parse`,
`answer` and `instructions`. Beside it are `setup` (`plan`, `EVENTS`), `transcripts` (`discover`, `read`) and, where the
harness keeps memories of its own, `memories` (`read`).
"""

import os
import sys
from types import ModuleType


def known() -> list[str]:
    """The harnesses' names on the command line."""
    here = os.path.dirname(__file__)
    return sorted(name for name in os.listdir(here) if os.path.exists(os.path.join(here, name, "setup.py")))


def part(key: str, name: str = "") -> ModuleType:
    module = f"{__name__}.{key}.{name}".rstrip(".")
    __import__(module)
    return sys.modules[module]


def has_part(key: str, name: str) -> bool:
    return os.path.exists(os.path.join(os.path.dirname(__file__), key, f"{name}.py"))


def full_name(name: str) -> str:
    """`claude` as provenance spells it: `claude-code`."""
    return str(part(name).NAME) if name in known() else name
