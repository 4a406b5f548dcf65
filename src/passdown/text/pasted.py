"""Which words of a person's turn are their own. Pure."""

import re

from passdown.text.prose import without_fences

_HANDED_OVER = r"(?i)\s*(?:implement the following plan|<)"  # an agent's plan, or a harness's own message
_QUOTED = r"(?m)^[ \t]*[>❯⏺⎿│][^\n]*$"
PASTED = "[pasted]"


def own_words(turn: str) -> str:
    """Without code blocks, quoted lines and a terminal's output. Other pasted text cannot be told from typing."""
    if re.match(_HANDED_OVER, turn):
        return ""
    said = re.sub(_QUOTED, PASTED, without_fences(turn, lambda _: PASTED))
    return re.sub(rf"(?:{re.escape(PASTED)}\s*){{2,}}", f"{PASTED}\n", said).strip()
