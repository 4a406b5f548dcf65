"""The tools whose memories are read."""

from passdown.formats.tools.beads import Beads
from passdown.formats.tools.claude_mem import ClaudeMem
from passdown.formats.tools.engram import Engram
from passdown.formats.tools.instructions import Instructions
from passdown.formats.tools.memory_server import MemoryServer
from passdown.formats.tools.tool import Tool

TOOLS: tuple[Tool, ...] = (Beads(), ClaudeMem(), Engram(), Instructions(), MemoryServer())


def reader_of(path: str) -> Tool | None:
    return next((tool for tool in TOOLS if tool.recognises(path)), None)
