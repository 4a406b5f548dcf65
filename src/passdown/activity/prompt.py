"""Prompts that are meant for Passdown. Pure."""


def _unquoted(text: str) -> str:
    """`opencode run` quotes an argument that has spaces."""
    inner = text[1:-1]
    return inner.replace('\\"', '"') if text[:1] == '"' == text[-1:] and '"' not in inner.replace('\\"', "") else text


def to_remember(prompt: str) -> str | None:
    prompt = _unquoted(prompt.strip())
    start = prompt[:10].lower()
    if start[:9] in ("remember:", "remember：") or start.rstrip() in ("/remember", "$remember", "/remember:"):
        return _unquoted(prompt[9:].removeprefix(":").strip())
    return None
