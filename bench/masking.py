"""Masking beside detect-secrets: made-up secrets in everyday shapes, look-alikes, and real commits and prompts.

With BENCH_MASKED set to a file, the real texts that were changed are written there.
"""

import json
import os
import random
import re
import string
import uuid
from pathlib import Path

from detect_secrets.core.scan import scan_file
from detect_secrets.settings import default_settings

from bench.conversations import prompts
from bench.kit import Row, at_least, at_most, needs, timed
from passdown.base.secrets import mask
from testbed.histories import rows
from testbed.places import DATA

_ALNUM = string.ascii_letters + string.digits
_ALPHABETS = {
    "alnum": _ALNUM,
    "hex": "0123456789abcdef",
    "upper": string.ascii_uppercase + string.digits,
    "b64": _ALNUM + "+/",
    "url": _ALNUM + "-_",
    "digits": string.digits,
}
_FILLINGS = 5


def _password(chance):
    word, other = chance.sample(["summer", "falcon", "maple", "orbit", "tiger", "copper", "harbor", "velvet"], 2)
    number, sign = chance.randrange(10, 2030), chance.choice("!@#$%&*")
    spelled = word.replace("e", "3").replace("o", "0").replace("a", "4").title()
    forms = (f"{word.title()}{number}{sign}", f"{word}{number}", f"{spelled}{sign}{other}", f"{word}-{other}{number}")
    return chance.choice(forms)


def _filled(template, chance):
    """The text, and the secret in it."""
    made = []

    def make(found):
        kind = found[1]
        if kind in _ALPHABETS:
            made.append("".join(chance.choices(_ALPHABETS[kind], k=int(found[2]))))
        else:
            made.append(_password(chance) if kind == "pw" else str(uuid.UUID(int=chance.getrandbits(128))))
        return made[-1]

    return re.sub(rf"<({'|'.join(_ALPHABETS)}|uuid|pw)(?::(\d+))?>", make, template), max(made, key=len)


def _is_hidden(text, secret):
    """No six characters of it in a row are left."""
    masked = mask(text)[0]
    return not any(secret[at : at + 6] in masked for at in range(max(1, len(secret) - 5)))


def run(workshop):
    sample, chance = workshop.folder / "sample.txt", random.Random(1)

    def flags(text):
        """It only has to notice the text, where Passdown must hide the whole secret."""
        sample.write_text(text, errors="replace")
        return any(True for _ in scan_file(str(sample)))

    sets = json.loads(Path(__file__).with_name("secrets.json").read_text())
    real = {
        "commit messages": [
            commit["message"]
            for name in ("decisions", "long-history")
            for commit in rows(needs(DATA / name / "commits.jsonl.xz"))
        ],
        "prompts": [text for said in prompts(workshop.folder / "masking") for text in said],
    }
    with default_settings() as settings:
        settings.disable_filters("detect_secrets.filters.common.is_ignored_due_to_verification_policies")  # no network
        for name in ("tuning", "held out"):
            secrets = [_filled(shape, chance) for shape in sets[name]["secrets"] for _ in range(_FILLINGS)]
            ours, theirs = (sum(found) for found in zip(*((_is_hidden(*s), flags(s[0])) for s in secrets), strict=True))
            detail = f"of {len(secrets)}; detect-secrets {theirs / len(secrets):.3f}"
            yield at_least(f"secrets hidden, {name}", ours / len(secrets), 0.9, detail=detail)
            plain = sets[name]["plain"]
            ours, theirs = (sum(bool(mask(text)[1]) for text in plain), sum(map(flags, plain)))
            yield Row(f"look-alikes changed, {name}", f"{ours} of {len(plain)} (detect-secrets {theirs})")
        changed = []
        for name, texts in real.items():
            changed += (ours := [(text, mask(text)[0]) for text in texts if mask(text)[1]])
            some = texts[:: 1 + len(texts) // 3000]
            detail = f"{len(ours)} of {len(texts):,}; detect-secrets {100 * sum(map(flags, some)) / len(some):.2f}%"
            yield at_most(f"real {name} changed, rightly or not", 100 * len(ours) / len(texts), 0.2, "%", detail)
        some = real["commit messages"][:2000]
        ratio = timed(lambda: list(map(mask, some))) / timed(lambda: list(map(flags, some)))
        yield Row("masking time against detect-secrets", f"{ratio:.3f}×")
    if path := os.environ.get("BENCH_MASKED"):
        Path(path).write_text(json.dumps(changed, indent=1))
