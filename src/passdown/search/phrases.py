"""In a short query, what stands in quotation marks must be found as it stands. Pure."""

import re

from passdown.text import words

_QUOTED = r'["“]([^"“”\n]+)["”]'
_BESIDE = 6  # other words; a longer query is prose that happens to quote something


def in_query(query: str) -> list[str]:
    """As queries for a word index."""
    if not (quoted := re.findall(_QUOTED, query[:2000])) or len(words.terms(re.sub(_QUOTED, " ", query))) > _BESIDE:
        return []
    # Lower case first, or the parts of a name in humps would be appended to the phrase.
    return [f'"{said}"' for each in quoted if (said := " ".join(words.split(each.lower(), query=True)))]
