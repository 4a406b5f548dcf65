"""Which words of a person's turn are their own. Pure."""

import re

_HANDED_OVER = r"(?i)\s*(?:implement the following plan|<)"  # an agent's plan, or a harness's own message
_PASTED = r"(?ms)^[ \t]*(?:```|~~~).*?(?:^[ \t]*(?:```|~~~)[^\n]*$|\Z)|^[ \t]*[>❯⏺⎿│][^\n]*$"
PASTED = "[pasted]"


def own_words(turn: str) -> str:
    """Without code blocks, quoted lines and a terminal's output. Other pasted text cannot be told from typing."""
    if re.match(_HANDED_OVER, turn):
        return ""
    said = re.sub(_PASTED, PASTED, turn)
    return re.sub(rf"(?:{re.escape(PASTED)}\s*){{2,}}", f"{PASTED}\n", said).strip()
