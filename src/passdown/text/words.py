"""Text as words, for the index and for comparing notes. Pure."""

import re
from functools import lru_cache
from itertools import filterfalse

from passdown.base.strings import clip
from passdown.store import index

STOP = frozenset(
    """a about after again all also am an and any are as at be because been before being between
    both but by can could d did didn do does doesn doing don down during each few for from had has have having
    he her here hers him his how i if in into is isn it its just ll m me more most my no nor not now of off on
    once only or other our out over own re s same she should so some such t than that the their them then
    there these they this those through to too under until up ve very was we were what when where which while
    who whom why will with would you your и в во не что на с со как а то все по к у из за от для это о или""".split()  # noqa: SIM905
)
_NEGATIONS = frozenset({"no", "not", "never", "t", "without", "cannot", "не", "нет"})
# Scripts written without spaces, and Korean, whose words carry their particles.
_UNSPACED = (
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-"
    "\U0002ffff]+"
)
_RUSSIAN_ENDING = (
    r"(?<=[а-я]{3})(?:[иа]?ями|ами|ого|его|ому|ему|ыми|ими|[ыои]й|[аяую]{2}|[ыои]е|[ыиая]х|[оеыиая]м|[ое]в|ей|и[яию]|"
    r"[аеиоуыьюяй])\b"
)
_ARTICLES = ("a", "an", "the")
_ASCII_BREAKS = {code: " " for code in range(128) if not chr(code).isalnum()}


def split(text: str, *, query: bool = False) -> list[str]:
    """Lower-case words. `refreshToken` gives its parts and itself; unspaced scripts give overlapping pairs."""
    if "++" in text or "#" in text:
        text = (
            text.replace("C++", "cplusplus").replace("c++", "cplusplus").replace("C#", "csharp").replace("c#", "csharp")
        )
    if not text.isascii():
        text = _unfold(text, query)
    spaced = text.translate(_ASCII_BREAKS)
    words = spaced.lower().split()
    for word in filterfalse(str.istitle, filterfalse(str.islower, spaced.split())):
        words += _humps(word)
    return words


def runs(text: str) -> list[str]:
    """Lower-case words as they stand, in order."""
    return text.replace("’", " ").translate(_ASCII_BREAKS).lower().split()


def for_index(text: str) -> str:
    return " ".join(split(text))


@lru_cache(8192)
def _humps(word: str) -> list[str]:
    if word.isupper() or word.isdigit() or not word.isascii():
        return []
    parts = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", word).lower().split()
    return parts if len(parts) > 1 else []


def _unfold(text: str, query: bool) -> str:
    import unicodedata

    def pairs(run: re.Match[str]) -> str:
        two = [run[0][i : i + 2] for i in range(len(run[0]) - 1)]
        return f" {' '.join(two if query and two else [*two, *run[0]])} "

    text = unicodedata.normalize("NFKC", text)
    odd = {c for c in set(text) if not c.isascii()}
    breaks = {c for c in odd if unicodedata.category(c)[0] not in "LNM" or c == "\ufe0f"}
    text = text.translate({ord(c): " " for c in breaks} | {ord("ß"): "ss", ord("İ"): "I"})
    odd -= breaks
    if any("\u0400" <= c <= "\u04ff" for c in odd):
        text = re.sub("[\u0400-\u04ff]+", lambda word: word[0].lower().replace("ё", "е"), text)
        text = re.sub(_RUSSIAN_ENDING, "", text)
    return re.sub(_UNSPACED, pairs, text) if any(c >= "\u0e00" for c in odd) else text


@lru_cache(8)
def terms(text: str) -> list[str]:
    """The distinct words that carry meaning."""
    return [word for word in dict.fromkeys(split(text, query=True)) if word not in STOP]


stem = lru_cache(16384)(index.stem)


def stems(text: str) -> frozenset[str]:
    """Like `terms`, but with negations, which change what a note says."""
    found = set(split(text[:2000], query=True))
    return frozenset(map(stem, found - STOP - _NEGATIONS)) | ({"not"} if found & _NEGATIONS else set())


def wording(text: str) -> tuple[str, ...]:
    """Equal for texts that surely say the same: they differ in spacing, markup, capitals, articles or a final stop.

    Any other word may be the whole point, and so may the order, a sign or a number.
    """
    text = re.sub(r"\b(before|after) an? ([a-z]+)[.!]?$", r"\1 \2s", text.strip())  # "before a commit" means each
    said = [word.strip('`"“”') for word in text.replace("**", "").replace("’", "'").rstrip(".!").split()]
    plain = [word.lower() if word[:1].isupper() and word[1:].islower() else word for word in said]
    return tuple(word for at, word in enumerate(plain) if word not in _ARTICLES or at == len(plain) - 1)


def is_close(one: frozenset[str], other: frozenset[str]) -> bool:
    """About the same matter, whether or not they agree."""
    shared = len(one & other)
    return shared >= 2 and shared >= 0.6 * min(len(one), len(other)) and shared >= 0.3 * max(len(one), len(other))


def snippet(text: str, query: str, length: int = 160) -> str:
    """The stretch of the text that holds most of the query's words."""
    line = " ".join(text.split())
    if len(line) <= length:
        return line
    lower = line[:20_000].lower()
    places = sorted(at for term in terms(query)[:40] if (at := lower.find(stem(term).removesuffix("i"))) >= 0)
    best = max(places, key=lambda at: sum(at <= other < at + length - 30 for other in places), default=0)
    start = 0 if best < 40 else line.find(" ", best - 25, best) + 1 or best
    return ("…" if start else "") + clip(line[start:], length)
