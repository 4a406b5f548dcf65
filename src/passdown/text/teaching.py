"""Whether a person's words sound like teaching, or an agent's like a diagnosis. Pure, and for English.

These only decide when an agent is asked to judge. They are phrases, since a hook would have to compile patterns.
"""

from passdown.text.pasted import own_words
from passdown.text.prose import typed_sentences
from passdown.text.words import runs

# Each says by itself that something is to last.
_LASTING = """too slow, too expensive, too flaky, from now on, from here on, going forward, moving forward, next time,
    henceforth, remember that, remember to, remember this, remember we, keep in mind, bear in mind,
    for future reference, don t forget, do not forget, never again, as a rule, rule of thumb, as a general rule,
    by convention, our convention, the convention, our policy, the rule is, house rule, our style, our standard,
    we always, we never, we usually, we normally, we generally, we typically, we tend to, we prefer, i prefer,
    i d prefer, i always, i never, we only use, we only support, we don t use, we do not use, we don t want,
    we do not want, we don t do, we don t support, we don t allow, we don t need to support, we don t care,
    we no longer, we stopped, we decided, we agreed, we chose, we explicitly, we deliberately, we intentionally,
    should always, should never, must always, must never, please always, please never, you always, you keep, i told you,
    i ve told you, i already told, as i said, like i said, how many times, don t ever, do not ever, source of truth,
    wherever we can, wherever possible, where possible, whenever possible, whenever you, whenever we, every time you,
    any time you, anytime you, each time you, in this repo, in this project, in this codebase, on this team,
    around here, not allowed, off limits, we should be using, should be using, for every, for all new, all new code,
    on purpose, by design, is deprecated, are deprecated"""
_OURS = """use our, using our, keep our, follow our, use your, we have our own, naming convention, use prefix,
    use the prefix"""
_OPENINGS = """remember, in future, in the future, in general, always, never, we use, we keep, we put, we follow,
    we write, we run, prefer, avoid, stop using, stop adding"""
_LEAD_INS = "no nope ok okay also and but so please oh btw fyi note actually yes yeah again hmm wait just"
_BANS = "don t, do not, dont, no need to, stop"
_PASSING = """for now, yet, this time, right now, for the moment, don t worry, just let me know, don t know, don t see,
    don t think, don t change anything, don t understand, never mind"""
_REASONS = "because, otherwise, so that, so you, so we, since, it breaks"
_STANCES = """should not, shouldn t, must not, i d rather, i would rather, we like, we do that, we do this,
    that s how we, the way we, we should, we shouldn t, we must, we don t, we do not, we can t, we cannot, we won t,
    we use, we re using, we are using, we want to avoid, we need to make sure, we have a rule, i don t like,
    i don t want, i hate, you shouldn t, you should not, you must, you forgot, you re supposed to,
    you are supposed to"""
_WISHES = "i d like, i would like, i want, i d rather, i rather, should, use, let s, please"
_GENERALLY = "instead of, rather than, by default, everywhere, consistent, consistently, anywhere, always, never"
_FILING, _PLACES = "issue, issues, ticket, tickets, linear, jira", "project, team, label, board, epic"
_DIAGNOSES = """root cause, the cause is, the cause was, caused by, the culprit, found the bug, found the issue,
    found the problem, found it, the bug is, the bug was, the problem is, the problem was, the issue is that,
    the issue was, happens because, fails because, failed because, failing because"""
_LONG = 700  # characters; of a longer prompt only the ends are likely to be typed


def _has(line: str, phrases: str, *, opening: bool = False) -> bool:
    listed = (f" {' '.join(phrase.split())} " for phrase in phrases.split(","))
    return any(map(line.startswith if opening else line.__contains__, listed))


def _opens_a_rule(said: list[str], sentence: str) -> bool:
    while said and said[0] in _LEAD_INS.split():
        said = said[1:]
    line = f" {' '.join(said)} "
    if len(said) < 3:
        return False
    banned = _has(line, _BANS, opening=True) and len(said) > 5  # a shorter one only stops the work in hand
    ordered = ("first" in said[:4] or "before" in said[:5]) and _has(line, _REASONS)
    corrected = _has(line, "use, it s, that s", opening=True) and ", not " in sentence
    corrected |= said[0] == "not" and ", but " in sentence
    return banned or ordered or corrected or _has(line, _OPENINGS, opening=True)


def _teaches(sentence: str) -> bool:
    line = f" {' '.join(said := runs(sentence))} "
    if _has(line, _PASSING) or sentence.startswith(("    ", "\t")):  # indented text is pasted
        return False
    if _has(line, _OURS):  # "can we use our logger?" is no question
        return True
    if sentence.rstrip().endswith("?"):
        return _has(line, "from now on, going forward, can you always, can we always, could you always")
    return (
        _has(line, _LASTING)
        or (_has(line, _STANCES) and len(said) > 4)
        or (_has(line, _WISHES) and _has(line, _GENERALLY))
        or (_has(line, _FILING) and _has(line, _PLACES) and len(said) < 20)
        or _opens_a_rule(said, sentence)
    )


def teaches(prompt: str) -> bool:
    said = own_words(prompt[:20_000])
    ends = said if len(said) <= 2 * _LONG else f"{said[:_LONG]}\n{said[-_LONG:]}"
    return any(map(_teaches, typed_sentences(ends)))


def diagnoses(message: str) -> bool:
    return _has(f" {' '.join(runs(message[:6000]))} ", _DIAGNOSES)
