"""OpenCode."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from passdown.harnesses.opencode_family import Family
from passdown.harnesses.protocol import Harness, Sighting


class OpenCode(Family):
    key, name, title, mcp_client = "opencode", "opencode", "OpenCode", "opencode"

    def in_shell(self, environ: Mapping[str, str]) -> Sighting | None:
        """Kilo sets OPENCODE too, but not OPENCODE_PID."""
        borrowed = environ.get("KILO") == "1" and not environ.get("OPENCODE_PID")
        return self.sighting(environ) if environ.get("OPENCODE") and not borrowed else None


if TYPE_CHECKING:
    _: Harness = OpenCode()
