"""Splits an instruction file into rules that each stand alone. Pure."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from passdown.harnesses.instructions import blocks
from passdown.harnesses.instructions.blocks import Block
from passdown.harnesses.instructions.scope import Scope
from passdown.text import phrasing
from passdown.text.prose import sentences

_SHORT, _STEPS, _CODE = 400, 1200, 500  # characters that are kept together: any list or paragraph, steps, code
_SHELLS = ("", "sh", "bash", "shell", "zsh", "console", "powershell", "pwsh", "cmd", "bat", "make")
_CONTENTS = ("contents", "table of contents", "toc", "index")


class Rule(NamedTuple):
    """`core` is the text without headings that only name its topic. `lines` are as in a `Block`."""

    kind: Literal["constraint", "fact"]
    text: str
    core: str
    lines: tuple[int, int]


class Split(NamedTuple):
    """Left out are the code blocks that start on the lines `long_code`, from 1, and the `generated` stretches."""

    rules: list[Rule]
    long_code: list[int]
    generated: list[str]


class _Piece(NamedTuple):
    labels: tuple[str, ...]  # the headings and lead-ins above it
    body: str
    lines: tuple[int, int]
    listed: bool = False


def split(scope: Scope) -> Split:
    found, generated = blocks.read(scope.body)
    titles = [block for block in found if block.level == 1]
    if len(titles) == 1 and found[0] is titles[0] and not _is_needed(titles[0].text, scope.topic):
        found = found[1:]
    splitter = _Splitter()
    pieces = splitter.pieces(found, (scope.occasion,) if scope.occasion else ())
    rules = {rule.text: rule for rule in map(_rule, pieces)}
    return Split(list(rules.values()), sorted(splitter.long_code), generated)


def _is_needed(title: str, topic: str) -> bool:
    """A file's title names the project, unless it is "Never do this", or "Python" in `python.md`."""
    if not phrasing.topic_of(title).isdisjoint(phrasing.topic_of(topic)):
        return True
    return phrasing.turns(title) and not re.search(r"(?i)\.md\b|guid|instruction", title)


def _label(text: str) -> str:
    return re.sub(r"^\d+(?:\.\d+)*[.)]? +", "", phrasing.plain(text)).rstrip(":：. ")


def _rule(piece: _Piece) -> Rule:
    said = {word[:4] for word in phrasing.words_of(piece.body)}
    turning = [label for label in piece.labels if phrasing.turns(label)]
    needed = [label for label in piece.labels if label in turning or not phrasing.is_generic(label)]
    if not turning and said >= {word[:4] for label in needed for word in phrasing.topic_of(label)}:
        needed = []
    text, core = (
        f"{' > '.join(dict.fromkeys(labels))}: {piece.body}" if labels else piece.body for labels in (needed, turning)
    )
    return Rule("constraint" if _binds(piece) else "fact", text, core, piece.lines)


def _binds(piece: _Piece) -> bool:
    prose = piece.body.partition("\n")[0]
    if any(map(phrasing.names_plans, piece.labels)):
        return phrasing.is_binding(prose)
    if phrasing.is_order(prose) or any(map(phrasing.is_binding, piece.labels)):
        return True
    if piece.labels and len(piece.labels[-1].split()) > 3 and phrasing.is_order(piece.labels[-1]):
        return True
    announced = next((said for said in map(phrasing.prescribes, piece.labels[::-1]) if said is not None), None)
    return piece.listed and not piece.labels and not phrasing.describes(prose) if announced is None else announced


def _statements(block: Block) -> Iterator[tuple[str, tuple[int, int]]]:
    """A paragraph is one, unless it is long or has a rule on each line."""
    groups: list[list[str]] = []
    for line in map(phrasing.plain, block.text.split("\n")):
        ended = bool(groups) and groups[-1][-1].endswith((".", "!", "。"))
        opens = line[:1].isupper() and phrasing.opens_with_verb(line)
        opens |= line.startswith(("Never ", "Always ", "Prefer ", "Don't ", "NEVER ", "ALWAYS ", "@", "❌", "✅"))
        wrapped = bool(groups) and (len(groups[-1]) > 1 or groups[-1][0].endswith((":", ",")))
        alone = not (phrasing.refers_back(line) or re.search(r"\b(?:for|in|to) (?:that|it|them)\b", line))
        if not groups or (not wrapped and alone and (opens or (ended and line[:1].isupper()))):
            groups.append([])
        groups[-1].append(line)
    at = block.lines[0]
    for group in groups:
        lines, held = (at, at + len(group)), ""
        at += len(group)
        text = phrasing.plain(" ".join(group))
        for sentence in () if phrasing.is_idle(text) else sentences(text):
            if phrasing.is_idle(sentence):
                continue
            if held and len(held + sentence) > _SHORT and not (phrasing.refers_back(sentence) or ": " in held[:30]):
                yield held, lines
                held = ""
            held = f"{held} {sentence}".lstrip()
        if held:
            yield held, lines


def _code(block: Block) -> list[str]:
    """Its text in parts that are short enough; none for a long example or a drawing. Commands may be parted."""
    language, _, code = block.text.partition("\n")
    if not code.strip() or re.search("[├└│┌]", code):
        return []
    if len(code) > _CODE and language not in _SHELLS[1:]:
        return []
    if language not in _SHELLS:
        return [f"```{language}\n{code}\n```"]
    stanzas = [code] if len(code) <= _CODE else re.split(r"\n\s*\n", code)
    # A brief shows a note on one line, so each command is quoted by itself.
    quoted = ([f"`{' '.join(line.split())}`" for line in each.splitlines() if line.strip()] for each in stanzas)
    parts = ["\n".join(lines) for lines in quoted if lines]
    return parts if all(len(part) <= _STEPS for part in parts) else []


def _flat(parts: Sequence[Block]) -> str:
    """All of it as one text."""
    said = []
    for part in parts:
        if part.kind in ("list", "numbered"):
            items = [text for item in part.parts if (text := _flat(item.parts))]
            numbered = (f"({number}) {text}" for number, text in enumerate(items, 1))
            said.append(" ".join(numbered) if part.kind == "numbered" else "; ".join(t.rstrip(".;") for t in items))
        elif part.kind == "code":
            said.append("\n" + ("\n".join(_code(part)) or part.text) + "\n")
        elif not phrasing.is_idle(text := phrasing.plain(part.text)):
            before_list = part is not parts[-1] and text[-1].isalnum()
            said.append(text + ":" * before_list)
    return " ".join(said).replace(" \n", "\n").replace("\n ", "\n").strip()


class _Splitter:
    def __init__(self) -> None:
        self.long_code: set[int] = set()

    def pieces(self, found: Sequence[Block], outer: tuple[str, ...], *, listed: bool = False) -> Iterator[_Piece]:
        headings: list[Block] = []
        section: list[Block] = []
        for block in [*found, None]:
            if block and block.kind != "heading":
                section.append(block)
                continue
            labels = (*outer, *(_label(heading.text) for heading in headings if heading.text))
            over = _over_headings(section, headings, block)
            if section and not (labels and " ".join(phrasing.words_of(labels[-1])) in _CONTENTS):
                yield from self._section(section, labels, listed)
            elif (
                headings
                and not over
                and not (block and block.level > headings[-1].level)
                and _is_sentence(headings[-1].text)
            ):
                yield _Piece(labels[:-1], labels[-1], headings[-1].lines)  # a rule written as a heading
            if block:
                headings, section = [*(each for each in headings if each.level < block.level), *over, block], []

    def _section(self, section: Sequence[Block], labels: tuple[str, ...], listed: bool) -> list[_Piece]:
        done: list[_Piece] = []
        lead: tuple[str, ...] = ()
        for before, block, after in zip([None, *section], section, [*section[1:], None], strict=False):
            if block.kind == "code":
                self._attach(done, block, (*labels, *lead), follows=bool(before) and not lead)
            elif block.kind != "text":
                done += self._list(block, (*labels, *lead))
                if after and after.kind == block.kind:  # only its bullets changed
                    continue
            else:
                said = [_Piece((*labels, *lead), text, lines, listed) for text, lines in _statements(block)]
                if said and after and (last := _lead_in(said, after)):
                    lead = (*(lead if not said and before and before.kind == "text" else ()), last)
                    done += said
                    continue
                if said and done and before and not lead and _continues(done[-1], said[0], before):
                    done[-1] = _extended(done[-1], said.pop(0).body, block)
                done += said
                if lead and len(lead[-1].split()) <= 3 and phrasing.is_binding(lead[-1]):  # "Never:" goes on
                    continue
            lead = ()
        return done

    def _attach(self, done: list[_Piece], block: Block, labels: tuple[str, ...], *, follows: bool) -> None:
        if not (parts := _code(block)):
            self.long_code.add(block.lines[0] + 1)
            if follows and done and done[-1].body.endswith(":"):
                done[-1] = _extended(done[-1], "(a long example, left out)", block)
        elif done and len(parts) == 1 and len(done[-1].body) < _STEPS and (follows or _is_example(labels)):
            done[-1] = _extended(done[-1], parts[0] if follows else f"{labels[-1]}:\n{parts[0]}", block)
        else:
            done += [_Piece(labels, part, block.lines) for part in parts]

    def _list(self, block: Block, labels: tuple[str, ...]) -> Iterator[_Piece]:
        items = [text for item in block.parts if (text := _flat(item.parts))]
        whole = _Piece(labels, _flat([block]), block.lines, listed=True)
        if labels and len(items) > 1 and _is_one(block, whole, items):
            yield whole
            return
        done: list[_Piece] = []
        for item in block.parts:
            pieces = [*self._item(item, labels)]
            if done and len(pieces) == 1 and len(done[-1].body) < _STEPS and phrasing.qualifies(pieces[0].body):
                done[-1] = _extended(done[-1], pieces.pop().body, item)
            done += pieces
        yield from done

    def _item(self, item: Block, labels: tuple[str, ...]) -> Iterator[_Piece]:
        if not (text := _flat(item.parts)):
            return
        first, *rest = item.parts
        head = phrasing.plain(first.text) if first.kind == "text" else ""
        has_list = any(part.kind in ("list", "numbered") for part in rest)
        is_label = phrasing.is_label(head) and len(sentences(head)) == 1
        if not head or (has_list and is_label and (head.endswith(":") or not phrasing.is_order(head))):
            yield from self.pieces(
                rest if head else item.parts, (*labels, _label(head)) if head else labels, listed=True
            )
        elif len(text) <= (_SHORT if has_list else _STEPS) or not rest:
            yield _Piece(labels, text, item.lines, listed=True)
        elif has_list:
            if not phrasing.is_label(head):
                yield _Piece(labels, head, first.lines, listed=True)
            yield from self.pieces(rest, (*labels, _label(sentences(head)[-1])), listed=True)
        else:
            yield from self.pieces(item.parts, labels, listed=True)


def _over_headings(section: list[Block], headings: Sequence[Block], following: Block | None) -> list[Block]:
    """Takes from a section's end a sentence that introduces the sub-sections, and makes it a heading above them."""
    if not (following and section and section[-1].kind == "text") or (
        headings and headings[-1].level >= following.level
    ):
        return []
    text = phrasing.plain(section[-1].text)
    if not text.endswith(":") or len(sentences(text)) > 1:
        return []
    occasion = re.match(r"(When [^,]+), (?:always )?(?:follow|adhere|apply|use)\b", text)
    return [section.pop()._replace(kind="heading", text=occasion[1] if occasion else text, level=following.level - 1)]


def _is_example(labels: Sequence[str]) -> bool:
    return bool(labels) and phrasing.is_example(labels[-1])


def _is_sentence(heading: str) -> bool:
    return len(heading.split()) > 3 and phrasing.is_order(phrasing.plain(heading))


def _is_one(block: Block, whole: _Piece, items: Sequence[str]) -> bool:
    """Whether a list says one thing: steps in their order, the words that end a sentence, or a short description."""
    last = whole.labels[-1]
    if block.kind == "numbered" and phrasing.names_steps(last):
        return len(whole.body) <= _STEPS
    nested = any(part.parts for item in block.parts for part in item.parts)
    if nested or len(whole.body) > _SHORT or any(map(phrasing.is_binding, items)):
        return False
    if re.search(r"(?i)\b(?:one of|either|any of)\b", last):
        return True
    described = False in map(phrasing.prescribes, whole.labels)  # where "Search results" is no order
    if any(phrasing.is_order(item) and not (described and len(item.split()) < 3) for item in items):
        return False
    fragments = len(last.split()) > 1 and phrasing.is_order(last) and all(len(item.split()) <= 5 for item in items)
    return fragments or not _binds(whole._replace(body=""))


def _lead_in(said: list[_Piece], after: Block) -> str:
    """Takes from a paragraph the words that introduce the next block, if there are any."""
    *earlier, last = sentences(said[-1].body)
    if after.kind in ("list", "numbered"):
        leads = phrasing.leads_in(last)
    else:
        leads = not earlier and phrasing.is_label(last) and (last.endswith((":", "：")) or len(last.split()) == 1)
        leads &= after.kind != "code" or not phrasing.is_order(last) or len(last.split()) < 3
    if not leads:
        return ""
    if earlier and (phrasing.refers_back(last) or len(last.split()) < 4):  # "Include:" needs what came before
        return _label(said.pop().body)
    said[-1:] = [said[-1]._replace(body=" ".join(earlier))] if earlier else []
    return _label(last)


def _continues(piece: _Piece, following: _Piece, before: Block) -> bool:
    explains_code = before.kind == "code" and phrasing.refers_back(following.body)
    return len(piece.body) < _STEPS and (explains_code or phrasing.qualifies(following.body))


def _extended(piece: _Piece, more: str, block: Block) -> _Piece:
    return piece._replace(body=f"{piece.body}\n{more}", lines=(piece.lines[0], block.lines[1]))
