"""What the words of an instruction file show: an order, a description, a lead-in, or nothing worth keeping."""

import re

from passdown.text.prose import sentences

_VERBS = """add adhere aim allow annotate apply ask assume avoid be break build bump call catch check choose clean
    comment commit configure confirm consider create declare default define delete describe design disable do document
    edit enable enforce ensure explain export extract favor favour fix focus follow format generate give group handle
    implement import include install keep leave let leverage limit lint log maintain make mark match mention minimize
    mock move name note open optimize organize pass pin place prefix preserve prioritize provide push put raise read
    rebase refer regenerate register remember remove rename reply report respect respond return reuse review run
    search separate set skip sort split squash start state stay stick stop store structure test think throw treat try
    update use utilize validate verify wait wrap write"""
_GENERIC = """a about additional agent agents ai an and assistant basic best claude code codebase codex coding
    considerations convention conventions copilot core critical cursor dev developer development for gemini general
    guidance guide guideline guidelines here important in instruction instructions key md misc miscellaneous note
    notes of other our overview practice practices principle principles project repo repository requirement
    requirements rule rules standard standards style summary team the these this tips to with work working workflows
    follow following please are"""
_IMPERATIVE, _GENERIC_WORDS = frozenset(_VERBS.split()), frozenset(_GENERIC.split())
_BINDING = re.compile(
    r"(?i)\b(?:never|always|must(?:n't)?|shall|should(?:n't)?|do not|don'?ts?|avoid|prefer(?:red)?|forbidden|required"
    r"|prohibited|banned|mandatory|not allowed|make sure|ha(?:ve|s) to|needs? to|requires?|please|off.limits|at most"
    r"|cannot|may not"
    r"|nunca|siempre|sempre|deben?|devem?|jamais|toujours|doit|niemals|immer|muss|никогда|всегда|нельзя|долж\w+)\b"
    r"|[❌🚫⛔✅]|必须|禁止|不要|不得|务必|してください|しないこと|すること|必ず|금지|반드시"
)
_TURNING = re.compile(
    r"(?i)\b(?:not?|bad|wrong|incorrect|invalid|anti|mistakes?|pitfalls?|unless|if|when|only|deprecated|legacy|removed)\b"
)
_PRESCRIBING = re.compile(
    r"(?i)rule|convention|guideline|standard|style|practice|principle|requirement|polic|constraint|boundar|important"
    r"|critical|instruction|etiquette|naming|formatting|security|quality|checklist|\bdo\b|\bbefore\b|regla|regra|règle|regel"
    r"|правил|规范|规则|约定|規約|ルール|규칙"
)
_DESCRIBING = re.compile(
    r"(?i)overview|architect|structure|stack|layout|about|command|director|features|technolog|dependenc|\bbuild"
    r"|set ?up|background|purpose|glossary|key (?:files|classes|components)|roadmap|架构|结构|功能|概述"
)
_STEPS = re.compile(
    r"(?i)\bsteps?\b|\border\b|flow|process|procedure|\bhow to\b|\badding\b|releas|set ?up|pattern$|^to \w+"
)
_REFERS_BACK = re.compile(
    r"(?i)\W*(?:this|that|these|those|it|its|they|otherwise|instead|except\w*|but|however|then|so|also|unless|where"
    r"|if (?:so|not|it)|for example|e\.g|in (?:that|this|particular)|see|why|reason|because)\b"
)
_QUALIFIES = re.compile(
    r"(?i)\W*(?:(?:except\w*|unless|otherwise|instead(?! of)|this (?:makes|ensures|keeps|avoids|prevents))\b"
    r"|(?:examples?|why|reason):)"
)
_EXAMPLE = re.compile(r"(?i)\W*(?:(?:for )?examples?|good|bad|(?:in)?correct|wrong|right|(?:in)?valid|usage)\b.{0,24}")
_FILES = r"(?:claude|agents|gemini|copilot-instructions)\.md"
_IDLE = re.compile(
    r"(?i)@\S+(?: @\S+)*|(?:[^\w\[]*\[[^\]]*\]\([^)]*\))+\W*|[\W\d]*|\[!\w+\]|\W*(?:none|n/a|tbd|todo)\W*"
    r"|\W*last (?:updated|modified)\b.{0,40}|you are an? (?:\w+ ){0,2}(?:expert|senior|assistant)\b[^.]*\.?"
    r"|this (?:file|document) (?:provides|contains|gives|describes) [^.]*(?:guid|instruct|information|context)"
    r"(?:[^.]|\.\S)*\.?|follow these \w+(?: \w+ly)?\.?"
    rf"|(?=.{{0,200}}$)(?=.*\b(?:see|read|refer to)\b).*{_FILES}.*|follow \W*(?:{_FILES}\W*)+"
    r"|see @\S+(?: for\b[^.]*)?\.?"
)


def plain(text: str) -> str:
    """On one line, without emphasis or a checkbox. Code stays as it is."""
    text = re.sub(r"^\[[ xX]\] |^\[![A-Z]+\]\s+", "", " ".join(text.split()))
    return re.sub(r"(`[^`]*`)|(?<![\w/*])\*\*(?=[^\s/*])([^*]+)\*\*(?![/*])", lambda found: found[1] or found[2], text)


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.lower())


def is_idle(text: str) -> bool:
    """A pointer, an entry of a table of contents, or what a file says of itself."""
    return len(text) < 400 and bool(_IDLE.fullmatch(text)) and not is_binding(re.sub(r"\(#[^)]*\)|\[.*\]", "", text))


def is_generic(label: str) -> bool:
    """A heading such as "General rules", which adds nothing to what stands below it."""
    return not topic_of(label)


def topic_of(label: str) -> set[str]:
    return set(words_of(label)) - _GENERIC_WORDS


def is_binding(text: str) -> bool:
    return bool(_BINDING.search(re.sub(r"`[^`]*`", "", text).replace("’", "'")))


def turns(label: str) -> bool:
    """Whether what stands below it means something else without it, as below "Never" or "If CI fails"."""
    return is_binding(label) or bool(_TURNING.search(label))


def opens_with_verb(text: str) -> bool:
    found = re.match(r"[^\w`]*(?:(?i:only|also|then|first) )?([A-Za-z]+) +(?!(?:is|are|was|has|of)\b)[^\s&(=—–-]", text)
    return found is not None and found[1].lower() in (*_IMPERATIVE, "no")


def is_order(text: str) -> bool:
    """An order may follow a label or a condition: "Tests: use pytest", "When in doubt, ask first".

    `teaching.teaches` cannot serve here. In a rule file a bare imperative is a rule, and in a prompt it is the task:
    of one team's 51 such rules that finds 12, and this takes 622 of their 1,834 prompts for rules, where that takes
    106.
    """
    starts = (
        start
        for said in sentences(text)
        for start in (
            said,
            *re.split(r": |; (?=[a-z])| [—–] (?=only)", said)[1:3],
            *re.findall(r"(?i)^(?:when|if|for|before|after|in)\b.*?, (.*)", said),
        )
    )
    labelled_command = re.fullmatch(r"[^:`]{1,40}: `[^`]+`\.?", text)
    return is_binding(text) or (not labelled_command and any(map(opens_with_verb, starts)))


def prescribes(label: str) -> bool | None:
    """Whether a heading announces rules or a description, if it shows."""
    if is_binding(label) or _PRESCRIBING.search(label):
        return True
    return False if _DESCRIBING.search(label) else None


def describes(text: str) -> bool:
    return bool(re.search(r"\b(?:is|are|was|has|contains|lives?|uses|provides)\b|^`[^`]+`\W", text))


def names_steps(label: str) -> bool:
    return bool(_STEPS.search(label)) and not re.search(r"(?i)rule|principle|guideline|convention", label)


def refers_back(text: str) -> bool:
    return bool(_REFERS_BACK.match(text))


def qualifies(text: str) -> bool:
    """Whether it is an exception to what came before, an example of it or its reason."""
    return bool(_QUALIFIES.match(text))


def names_plans(label: str) -> bool:
    return bool(re.fullmatch(r"(?i)\W*(?:road ?map|to.?do(?:s| list)?|phases|backlog|next steps|future \w+)\W*", label))


def is_example(label: str) -> bool:
    return bool(_EXAMPLE.fullmatch(label))


def is_label(text: str) -> bool:
    """It cannot stand alone."""
    return text.endswith((":", "：", "…", "...")) or (len(text.split()) <= 5 and not text.endswith((".", "!", "。")))


def leads_in(text: str) -> bool:
    """Whether a sentence that stands before a list is about that list."""
    ahead = re.search(r"(?i)\b(?:following|below|as follows)\b", text) or (
        re.search(r"(?i)\bthese\b", text) and (is_order(text) or turns(text))
    )
    return bool(ahead) or not text.endswith((".", "!", "?", "。", "`", ")")) or is_label(text)
