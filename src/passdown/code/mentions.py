"""The files and names of code that a text speaks of. Pure."""

import re

_PATH = r"(?<![\w/:.-])(?:\.?[\w@-]+/)*[\w-]{2,}(?:\.[\w-]+)*\.[a-z]{1,5}\b(?![/(]|\.\w)"
_NAME = (
    r"\b(?:[A-Za-z]\w*[A-Za-z\d]_[A-Za-z\d]\w*|_*[A-Za-z][a-z\d]+[A-Z]\w*|[a-z]+\d[a-z]\w+)\b"
    r"(?![./]\w*/|\.[a-z]{1,4}\b(?!\())"  # not part of a path
    r"|\b[A-Za-z_]\w{3,}(?=\()|(?<=`)[A-Za-z_]\w{3,}(?=`)"
)


def paths(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(_PATH, text)))


def names(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(_NAME, text)))
