"""The English phrases by which a turn of a conversation is sorted, as patterns. Where meaning matters, ask a model."""

import re

HANDED_PLAN = r"(?i)\s*implement the following plan:\W*"
NEW_WORK = (
    r"(?i)\W*(?:(?:ok(?:ay)?|great|now|and)\W+)*(?:next (?:one|up|task|issue|thing)|new (?:task|issue|topic)|moving on|"
    r"on to|unrelated)\b"
)
QUESTION = (
    r"(?i)\W*(?:(?:and|so|but|btw|hmm+|oh|ok(?:ay)?|wait|question|q)\W+)*(?:what|why|how|where|which|when|who|is|are|"
    r"does|do|did|has|have|was|can you (?:explain|tell|show))\b"
)
RULING_OUT = (
    r"(?i)\W*(?:(?:no|nope|ok(?:ay)?|but|and|please|just|wait|actually|hmm+)\W+)*"
    r"(?:don['’]?t (?!know|think|see|understand|worry|forget|remember|get)|do not (?!forget)|never (?!mind)|"
    r"let['’]?s not |"
    r"no need (?:to|for) |skip |avoid |stop \w+ing |leave .{1,60} (?:alone|as is|out|for now)|"
    r"(?:i|we) (?:don['’]?t|do not) (?:want|need)|we (?:can['’]?t|cannot|won['’]?t|must not) )"
)
GOING_ON = r"(?::|(?:^|[.!\n] ?)(?:Now,? |Next,? )?(?:[Ll]et me (?!know)|I['’]ll |I need to )[^\n?]*)\s*\Z"
NARRATION = r"(?i)(?:^|[.!] )(?:now |first,? |next,? )?(?:i'll|i will|i'm going to|should i|shall i)\b"


# An agent saying what it is about to look at, or being polite.
ASIDE = re.compile(
    r"(?i)(?:(?:now|first|next|ok|okay),? )?(?:let me|let's|i need to|want me to|would you like|my apologies|"
    r"i apologi[sz]e|(?:good|great|excellent|perfect)(?: \w+)?[.!]$|understood[.!]$|you're (?:absolutely )?right[.!]$)"
)
UNDOES = (
    r"(?i)\b(?:revert|back(?:s|ed|ing)? out|roll(?:s|ed|ing)? back|undo)\w*"
    r"(?:\s+(?:of|the|commit|change|in|from|parts?))*\W*$"
)
WORKFLOWS = {
    "following a plan": r"^implement the following plan|^# ?plan",
    "review feedback": r"\b(?:review|feedback|pr comments?|comments)\b",
    "merging or rebasing": r"\b(?:merged?|rebase|conflicts?)\b",
    "fixing a fault": r"\b(?:fix|debug|bug|fail\w*|error|broken)\b",
    "committing": r"^(?:\w+,? ){0,2}(?:commit|push)\b.{0,30}$",
    # "Can you add it?" asks for a change.
    "a question": r"^(?:why|how|what|where|explain)\b|^(?!.*\b(?:can|could|would) (?:you|we)\b).*\?\s*$",
}
ASSENT = r"(?i)(?:\W*\b(?:y|yes|yeah|yep|ok|okay|sure|please|go|ahead|on|do it|continue|proceed|\d)\b)+\W*"
PLEASED = (
    r"(?i)^\W*(?:thanks|thank you|thx|perfect|great|awesome|lgtm|looks good|nice|(?:it|that|this) work(?:s|ed)|works)\b"
)
_CORRECTION = (
    r"(?i)^(?:no\b[,.! ]|nope|wait\b|stop\b|don'?t\b|do not\b|wrong|undo|revert)|\b(?:that's (?:not|wrong)|not what i|"
    r"i (?:said|meant|told you|asked)|you (?:forgot|missed|broke|didn't|shouldn't)|why (?:did|are) you|still (?:fail|"
    r"broken|not|doesn't|get)|(?:doesn't|didn't|does not) work)"
)


def is_correction(text: str) -> bool:
    return len(text) < 600 and re.search(_CORRECTION, text) is not None
