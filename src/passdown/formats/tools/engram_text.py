"""From an Engram observation's Markdown to a note whose first two lines say what matters. Pure."""

import re
from typing import NamedTuple

from passdown.formats.tools.entries import kind_for
from passdown.memory.note import Kind, kind_word

_LABEL = r"(?im)^[ \t]*(?:[-*] )?(?:\*\*)?(What|Why|Where|Learned)(?:\*\*:|:\*\*|:)[ \t]*"
_REPORT = r"(?i)\b(?:implemented|completed?|finished|merged|progress)\b"
_FIXED = r"(?i)\b(?:fix|resolv|solv|correct|repair)"
_DOCUMENT = 2000  # characters; a longer text with none of the four labels is a plan or a report


class Worded(NamedTuple):
    kind: Kind
    text: str
    why: str | None
    where: str


def _plain(markdown: str) -> str:
    """A brief puts a note on one line, where the marks of headings and emphasis are noise. Code stays as it is."""
    parts = re.split(r"(?ms)(^[ \t]*```.*?(?:^[ \t]*```|\Z))", markdown)
    for at in range(0, len(parts), 2):
        text = re.sub(r"(?m)^#{1,6} +(.*)$", lambda found: found[1].rstrip(": ") + ":", parts[at])
        text = re.sub(r"(?m)^\|[-:| ]{3,}\n", "", text)  # the rule under a table's head
        parts[at] = re.sub(r"(?<![\w/*`])\*\*(\w[^*\n]{0,200})\*\*(?![\w/])", r"\1", text)
    return "".join(parts).strip()


def _headed(title: str, body: str) -> str:
    """The title is not said twice."""
    own = set(re.findall(r"\w+", title.lower()))
    first, _, rest = body.partition("\n")
    opening = set(re.findall(r"\w+", first[:200].lower()))
    is_heading, is_key = first.endswith(":"), "/" in title and " " not in title
    if not (title and body) or (is_heading and is_key):
        return body or title
    if is_heading and opening <= own:
        return f"{title}: {rest.strip()}"
    return body if len(own & opening) >= 0.75 * len(own) > 0 else f"{title.rstrip('.:')}: {body}"


def worded(type: str, title: str, content: str) -> Worded:
    lead, *rest = re.split(_LABEL, content)
    parts: dict[str, str] = {}
    for label, said in zip(rest[::2], rest[1::2], strict=True):
        parts[label.lower()] = f"{parts.get(label.lower(), '')}\n{_plain(said)}".strip()
    if "what" not in parts:
        lead, parts = content, {}
    type, kind = kind_word(type), kind_for(type)
    body = "\n".join(filter(None, (_plain(lead), parts.get("what"))))
    text = f"Session summary. {body}" if type == "session_summary" else _headed(title, body)
    is_document = not parts and len(content) > _DOCUMENT
    if type == "architecture":  # agents file plans and reports of progress under it, as well as choices
        kind = "fact" if is_document or re.search(_REPORT, text[:200].partition("\n")[0]) else "decision"
    elif type == "bugfix" and not re.search(_FIXED, text[:100]):
        text = f"Fixed: {text}"
    if learned := parts.get("learned"):
        text += f"{'' if text.endswith(('.', '!', '?')) else '.'}\nLearned: {learned}"
    return Worded(kind, text, parts.get("why") or None, parts.get("where", ""))
