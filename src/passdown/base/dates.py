"""Dates as people write them."""

import re
import time
from contextlib import suppress

from passdown.base.clock import DAY, epoch, stamp
from passdown.base.errors import InvalidInput

_SPELLINGS = (
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y-%m-%d",
    "%d.%m.%Y",
    "%d %B %Y",
    "%d %b %Y",
    "%B %d %Y",
    "%b %d %Y",
    "%d-%b-%Y",
)
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S %z", " %H:%M %z")


def read_time(value: object) -> str:
    """A date as people write it, in ISO form. ISO text is kept as found, with its zone."""
    text = " ".join(str(value).split())
    if text[10:11] == "T" and text[4] == "-" and text[-1] != "z":
        with suppress(ValueError, OverflowError):
            epoch(text)
            return text
    if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{12,13}", text):
        return stamp(float(text) / (1000 if float(text) > 1e11 else 1))
    iso = re.sub(r"(?i) ?(utc|gmt|z)$", "Z", text)
    iso = re.sub(r"^(\d{4}-\d\d-\d\d)[ t]", r"\1T", re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", iso))
    try:
        epoch(iso)
    except (ValueError, OverflowError):
        return _respell(text)
    return iso if iso[4] == "-" and iso[5] != "W" else stamp(epoch(iso))


def _respell(text: str) -> str:
    from datetime import datetime

    bare = re.sub(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(?<=\d)(st|nd|rd|th)\b|,| at(?= )", "", text)
    bare = re.sub(r"(?i) ?(utc|gmt|z)$", " +0000", bare)
    if slashed := re.match(r"(\d{1,2})[/-](\d{1,2})[/-](\d{4})\b(.*)", bare):
        first, second = int(slashed[1]), int(slashed[2])
        if first != second and max(first, second) <= 12:
            raise InvalidInput(f"the date {text!r} is ambiguous (day or month first?): write it as YYYY-MM-DD")
        bare = f"{slashed[3]}/{min(first, second)}/{max(first, second)}{slashed[4]}"
    for day in _SPELLINGS:
        for hour in _TIMES:
            try:
                moment = datetime.strptime(bare, day + hour)
            except ValueError:
                continue
            return moment.isoformat() if hour else moment.date().isoformat()
    raise InvalidInput(f"cannot read the date {text[:60]!r}: write it as YYYY-MM-DD or YYYY-MM-DDTHH:MM:SSZ")


def read_since(text: str) -> float:
    """A date, or an age such as `12h`, `7d` or `2w`, as seconds since 1970."""
    if age := re.fullmatch(r"(\d{1,5}) ?([hdw])", text.strip().lower()):
        return time.time() - int(age[1]) * {"h": 3600, "d": DAY, "w": 7 * DAY}[age[2]]
    return epoch(read_time(text))
