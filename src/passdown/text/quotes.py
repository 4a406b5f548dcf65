"""Whether one text quotes another. Pure."""

_SHORTEST, _WINDOW = (20, 60)  # characters; a shorter text turns up in words that have nothing to do with it


def _plain(text: str) -> str:
    return " ".join(text.replace("**", "").replace("`", "").casefold().split())


def needle(text: str) -> str | None:
    """What to look for, if the text is distinctive: long, or of several words, or one unlike any ordinary word."""
    plain = _plain(text).rstrip(".")[:_WINDOW]
    words = plain.split()
    unusual = len(plain) >= 12 and (len(words) >= 3 or not plain.replace(" ", "").isalpha())
    unusual |= len(plain) >= 6 and len(words) == 1 and plain.isalnum() and not (plain.isalpha() or plain.isdigit())
    return plain if len(plain) >= _SHORTEST or unusual else None


def quotes(text: str, sought: str) -> bool:
    return sought in _plain(text)
