"""A workflow's variables from its specification, by rules. What is not stated stays empty. Pure."""

import itertools
import re
from collections.abc import Iterator

from passdown.base.strings import clip
from passdown.base.values import Json
from passdown.formats.workflows.technologies import mentions
from passdown.memory.workflow import LIST_VARIABLES

_MAX_SENTENCE = 1000
_TOPICS = {
    "excluded": r"out of scope|non-?goals|not in scope",
    "constraints": r"constraint|limitation|restriction",
    "stack": r"\bstack\b|technolog|\btech\b|front-?end|back-?end|database",
    "requirements": r"requirement|must[- ]haves?|acceptance",
    "features": r"feature|functionality|capabilit|user stories|\bmvp\b",
}
_TYPES = {
    "api": "api",
    "service": "(?:micro)?service",
    "website": "website|web site|site|landing page|blog|portal",
    "cli": "cli|command[- ]line",
    "library": "library|sdk",
    "app": "app|webapp|application|dashboard|platform",
}
_GENERIC_TITLE = (
    r"(?i)(?:(?:product|project|technical|functional) )?(?:spec|specification|requirements?(?: document)?|prd|readme|"
    r"overview|brief)"
)
_MAKE = (
    r"(?i)\b(?:creat(?:e|ing)|build(?:ing)?|develop(?:ing)?|(?:mak(?:e|ing)|writ(?:e|ing)|design|implement|need|"
    r"want)(?= (?:me |us )?an? )) (?:me |us )?"
)
_PHRASE_END = (
    r"(?i)[,;:(!?]|\.(?:\s|$)| - | (?:with|w/|using|for|that|which|where|to|in|on|of|from|and|called|named|so|without|"
    r"featuring|including|backed|built|written|powered|based)\b"
)
_LISTED = r"(?i)(?:\bwith|\bw/|\bfeaturing|\bincluding|\bfeatures(?: include| are|:))\s+"
_LIST_END = (
    r"(?i)[;!?]|\.(?:\s|$)|,? (?:using|with|backed by|built|written|powered by|so that|that|which|but|not|without)\b"
)
_NEEDED = r"(?i)\b(?:must|should|shall|needs? to|ha(?:s|ve) to|is required)\b"
_FORBIDDEN = (
    r"(?i)\b(?:(?:must|should|shall|may|do|can) ?(?:not|n't|never)|can't|never|budget (?:is|of)|deadline|no more than|"
    r"at most|must only)\b|^(?:no|avoid|only)\b"
)


def _blocks(text: str) -> Iterator[tuple[str, str, str]]:
    """Each block's sort (title, bullet or prose), the topic that it stands under, and its text. Code is passed over."""
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().disable("inline").parse(re.sub(r"(?m)^([ \t]*)[•·–] ?", r"\1- ", text.replace("\xa0", " ")))
    topics: dict[int, str] = {}
    lead = ""
    for opening, token in itertools.pairwise(tokens):
        if token.type != "inline":
            continue
        said = re.sub(
            r"\*\*|__|`|^\[[ xX]\] ", "", re.sub(r"\[([^\[\]]*)\]\([^()]*\)|https?://\S+", r"\1", token.content)
        ).strip()
        if opening.type == "heading_open":
            level, lead = int(opening.tag[1]), ""
            topics = {n: topic for n, topic in topics.items() if n < level}
            if level == 1 and not re.fullmatch(rf"(?i)(?:{'|'.join(_TOPICS.values())})s?", said):
                yield "title", "", said
            else:
                topics[level] = _topic(said) or topics.get(max(topics, default=0)) or "other"
            continue
        topic = lead or topics.get(max(topics, default=0), "")
        if opening.level:
            first, _, rest = said.partition("\n")
            wrapped = not rest[:1].isupper()  # else the list has ended with no blank line
            yield "bullet", topic, said.replace("\n", " ") if wrapped else first
            if wrapped:
                continue
            said = rest
        last = said.rpartition("\n")[2]
        lead = (
            _topic(last)
            if last.endswith(":") or (len(last.split()) <= 3 and ":" not in last and token.content.endswith("**"))
            else ""
        )
        for sentence in re.split(r"(?<=[.!?])\s+|\n(?=[A-Z])", said):
            yield "prose", topics.get(max(topics, default=0), ""), sentence.replace("\n", " ")


def _topic(heading: str) -> str:
    return next((topic for topic, pattern in _TOPICS.items() if re.search(pattern, heading.lower())), "")


class _Found:
    def __init__(self) -> None:
        self.values: dict[str, dict[str, str]] = {}
        self.names: dict[int, tuple[str, str]] = {}  # by how plainly each is stated; the lowest wins
        self.types: dict[int, tuple[str, str]] = {}

    def add(self, variable: str, value: str, words: str) -> None:
        if value := value.strip(" .;,"):
            self.values.setdefault(variable, {}).setdefault(value, words)

    def typed(self, rank: int, phrase: str, words: str) -> None:
        """In `API monitoring dashboard` the last word decides; in a sentence, the first."""
        places = sorted(
            (m.start(), name)
            for name, pattern in _TYPES.items()
            for m in re.finditer(rf"(?i)\b(?:{pattern})\b", phrase)
        )
        if places:
            self.types.setdefault(rank, (places[-1 if rank < 2 else 0][1], words))


def extract(text: str) -> dict[str, Json]:
    """Each variable's `value`, and as `evidence` the words that it came from."""
    found, sentences = _Found(), 0
    for sort, topic, said in _blocks(text):
        said = said[:_MAX_SENTENCE].replace("’", "'")
        label, colon, rest = said.partition(":")
        label = label.lower().strip() if colon and len(label) < 30 else ""
        named = list(mentions(said, about_stack=(topic == "stack" and sort == "bullet") or _topic(label) == "stack"))
        for mention in named:
            if not mention.refused and topic != "excluded":
                found.add(mention.part, mention.name, said)
        if sort == "title":
            title = re.sub(
                rf"(?i)^(?:project|{_GENERIC_TITLE[4:]})\s*[:–—-]\s*|\s*[:–—-]?\s*\b{_GENERIC_TITLE[4:]}$", "", said
            )
            if title and not re.match(_MAKE, title):
                found.names.setdefault(2, (title, said))
                found.typed(1, title, said)
                continue
        if label in ("project", "project name", "name") and rest.strip():
            found.names.setdefault(0, (rest.strip(" .\"'"), said))
        elif label in ("type", "project type"):
            found.typed(0, rest, said)
        elif sort == "bullet":
            _bullet(found, topic, said, bool(named) and (_topic(label) == "stack" or len(said.split()) <= 2))
        else:
            _sentence(found, topic, said, opening=sentences < 3)
            sentences += 1
    for variable, ranked in (("project_name", found.names), ("project_type", found.types)):
        if ranked:
            found.add(variable, *ranked[min(ranked)])
    return {
        name: {
            "value": list(values) if name in LIST_VARIABLES else ", ".join(values),
            "evidence": [clip(w, 200) for w in dict.fromkeys(values.values())],
        }
        for name, values in found.values.items()
    }


def _bullet(found: _Found, topic: str, said: str, names_stack: bool) -> None:
    if topic == "excluded":
        found.add("constraints", f"Out of scope: {said}", said)
    elif topic in LIST_VARIABLES:
        found.add(topic, said, said)
    elif topic != "stack" and not names_stack and not _demand(found, said) and not topic:
        found.add("features", said, said)


def _demand(found: _Found, said: str) -> bool:
    variable = "constraints" if re.search(_FORBIDDEN, said) else "requirements" if re.search(_NEEDED, said) else None
    if variable and not said.endswith((":", "?")) and not re.search(r"(?i)\bto (?:build|create|develop)\b", said):
        found.add(variable, said, said)
        return True
    return False


def _sentence(found: _Found, topic: str, said: str, *, opening: bool) -> None:
    if topic in ("constraints", "requirements") and not said.endswith(":"):
        found.add(topic, said, said)
        return
    made = re.search(_MAKE, said) if not found.names.get(3) else None
    demanded = not made and _demand(found, said)
    if not demanded:
        for refusal in re.finditer(r"\b(?:not|without) (?:using )?[A-Z][\w.]*", said):
            found.add("constraints", refusal[0], said)
    if made:
        _name(found, said[made.end() :], said)
    if (
        called := re.search(
            r"\b(?:called|named) (?:[\"“']([^\"”']{1,60})[\"”']|([A-Z][\w.-]*(?: [A-Z][\w-]*)*|[\w-]+))", said
        )
        if made or opening
        else None
    ):
        found.names.setdefault(1, (called[1] or called[2], said))
    if opening and not demanded:
        found.typed(2, re.split(r"(?i) (?:that|which|with|using)\b", said)[0], said)
    if not demanded and (made or re.match(r"(?i)(?:an? |(?:\w+ )?features\b)", said)):
        for start in re.finditer(_LISTED, said):
            _features(found, re.split(_LIST_END, said[start.end() :])[0], said)


def _name(found: _Found, rest: str, said: str) -> None:
    if quoted := re.match(r"[\"“']([^\"”']{1,60})[\"”']", rest):
        found.names.setdefault(1, (quoted[1], said))
        return
    phrase = re.sub(r"(?i)^(?:an?|the|our|my)\s+(?:new\s+)?", "", re.split(_PHRASE_END, rest)[0].strip())
    if (
        phrase
        and len(phrase.split()) <= 8
        and phrase.lower().split()[0] not in ("it", "this", "something", "sure", "with", "in", "on", "using")
    ):
        found.names.setdefault(3, (phrase, said))
        found.typed(1, phrase, said)


def _features(found: _Found, listed: str, said: str) -> None:
    items = [item.strip() for item in re.split(r",\s*(?:and |& )?| and | & ", listed) if item.strip()]
    for item in items:
        named = list(
            mentions(
                item, about_stack=len(item.split()) <= 2 and any(m.name.lower() in item.lower() for m in mentions(said))
            )
        )
        if named and re.search(r" (?:in|on) $", item[: named[0].start]):
            found.add("features", item[: named[0].start - 4], said)
        elif not named:
            found.add("features", re.sub(r"(?i)^an? ", "", item), said)
