"""What reading and writing `context.md` share: its sections, its header lines, and its Markdown structure."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# Each section's heading as written, and the beginnings by which it is known.
SECTIONS = {
    "request": ("Current Request", ("current request", "request", "original request", "user request")),
    "context_files": ("Context Files to Load", ("context file",)),
    "reference_files": ("Reference Files", ("reference file",)),
    "architecture": ("Architecture", ("architecture",)),
    "stories": ("User Stories", ("user stor", "stories")),
    "priorities": ("Priorities", ("priorities",)),
    "contracts": ("Contracts", ("contracts",)),
    "adrs": ("Architectural Decision Records", ("architectural decision", "architecture decision", "adrs")),
    "progress": ("Progress", ("progress",)),
    "constraint": ("Constraints", ("constraints",)),
    "decision": ("Key Decisions", ("key decision", "decisions")),
    "files": ("Files Created", ("files created",)),
    "criteria": ("Exit Criteria", ("exit criteri", "acceptance criteri")),
}
QUOTED = "<!-- passdown: the request is quoted because it holds Markdown -->"
VERSION = re.compile(r"(?m)^<!-- passdown: version (\w+)\b.*-->\n?")
_LABELS = {"rice_score": "RICE Score", "wsjf_score": "WSJF Score"}
_HEADER = re.compile(
    r"(?i)(?:[-*] )?[*_]{0,2}(session[ _-]?id|created(?:[ _]at)?|status|parent)[*_ ]{0,3}:[*_]{0,2}\s*(\S.*)"
)


def section_of(heading: str) -> str | None:
    title = " ".join(re.findall(r"[^\W\d_]+", heading.lower()))
    matches = [
        (len(start), name) for name, (_, starts) in SECTIONS.items() for start in starts if title.startswith(start)
    ]
    return max(matches)[1] if matches else None


def header_of(line: str) -> tuple[str, str] | None:
    """The name (title, session, created, status or parent) and the value of a header line."""
    if title := re.match(r"(?i) {0,3}#\s+(?:task context\s*:\s*)?(\S.*)", line):
        return "title", title[1].strip()
    found = _HEADER.match(line.strip())
    return (re.sub("[ _-]?(id|at)$", "", found[1].lower()), found[2].strip(" `*")) if found else None


def label_of(name: str) -> str:
    return _LABELS.get(name) or name.replace("_", " ").title()


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt().disable(["inline", "lheading", "html_block", "reference"])


def structure(text: str) -> tuple[list[int], dict[int, int]]:
    """The lines of top-level `##` headings, and where each top-level list item starts and ends."""
    tokens = [(token, token.map) for token in _parser().parse(text) if token.map]
    headings = [
        span[0] for token, span in tokens if token.type == "heading_open" and token.level == 0 and token.tag == "h2"
    ]
    return headings, {span[0]: span[1] for token, span in tokens if token.type == "list_item_open" and token.level == 1}


def first_unticked(text: str) -> str | None:
    found = re.search(r"(?m)^\s{0,3}[-*+] \[ \] +(\S.*)", text)
    return found[1].strip() if found else None
