"""Tokens that their own form gives away. The prefixes are the issuers', as gitleaks and detect-secrets list them."""

import re
from collections.abc import Iterator

from passdown.base.secrets.spans import Span
from passdown.base.secrets.values import is_token

_PREFIXES = tuple(
    """ghp_ gho_ ghs_ ghu_ ghr_ github_pat_ glpat- glptt- gldt- glrt- glcbt- gloas- glft- glsoat- glagent- GR1348941
    sk- sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ whsec_ gsk_ xai- pplx- r8_ hf_ api_org_ nvapi- tvly- pcsk_ lsv2_
    xoxa- xoxb- xoxp- xoxr- xoxs- xoxo- xoxc- xoxd- xoxe- xoxe. xapp- AIza ya29. GOCSPX- 1//0 ABSK LTAI
    npm_ pypi- rubygems_ CLOJARS_ dckr_pat_ dckr_oat_ AKCp cmVmdGtu oy2 SG. xkeysib- xsmtpsib- key- re_
    dop_v1_ doo_v1_ dor_v1_ shpat_ shpca_ shppa_ shpss_ sq0atp- sq0csp- EAAA EAAC EAAM dapi dp.pt. dp.st. dp.ct. dp.sa.
    hvs. hvb. hvr. pul- PMAK- lin_api_ lin_oauth_ ATATT ATBB ATCTT secret_ ntn_ figd_ sbp_ sb_secret_ nfp_ vcp_ rnd_
    fo1_ fm1a_ fm1r_ fm2_ HRKU- pscale_ glc_ glsa_ eyJrIjoi sntrys_ sntryu_ NRAK- NRII- dt0c01. squ_ sqp_ sqa_ sgp_
    tskey- ops_ CCIPAT_ bkua_ AGE-SECRET-KEY-1 pnu_ rdme_ tfp_ shippo_ duffel_ EZAK EZTK FLWSECK phx_ sha256~
    pat-na1- pat-eu1- CFPAT- sl. wandb_""".split()  # noqa: SIM905
)
_WHOLE = (
    r"(?:A[KSB]IA|ACCA)[0-9A-Z]{16}"  # AWS
    r"|SK[0-9a-f]{32}|[0-9a-f]{32}-us\d{1,2}"  # Twilio, Mailchimp
    r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w.-]*"  # JSON Web Token
    r"|\d{8,10}:AA[\w-]{30,}|[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}"  # Telegram, Discord
    r"|\w{14}\.atlasv1\.[\w=-]{40,}|[\w~.-]{3}\dQ~[\w~.-]{31,34}|pat\w{14}\.[0-9a-f]{64}"  # Terraform, Azure, Airtable
)
_IN_ADDRESS = (
    r"(?:hooks\.slack\.com/(?:services|workflows|triggers)/|discord(?:app)?\.com/api/webhooks/|/IncomingWebhook/"
    r"|api\.telegram\.org/bot)([\w/:-]{20,})"
)
# Words, with the few characters that a token has besides. A slash starts a new one, as in a path or an address.
_RUN = r"(?<![\w.~-])[\w.~-](?:[\w.~-]|(?<=\d):(?=AA)|(?<=1)//(?=0)){19,}+"


def find(text: str) -> Iterator[Span]:
    for run in re.finditer(_RUN, text, re.ASCII):
        word, start = run[0].rstrip("."), run.start()
        if text[start - 1 : start] == "\\" and word[0] in "nrt":  # after an escaped line break
            word, start = word[1:], start + 1
        if word.startswith(_PREFIXES):
            rest = word.removeprefix(next(prefix for prefix in _PREFIXES if word.startswith(prefix)))
            if _is_generated(rest, sure=word[:2] in ("gh", "gl", "xo") or word.startswith("sk-ant-")):
                yield (start, start + len(word) + len(_base64_tail(text, start + len(word))))
                continue
        if len(word) < 20_000 and re.fullmatch(_WHOLE, word) and not re.search("EXAMPLE|XXXX|xxxx", word):
            yield start, start + len(word)
    if "hook" in text or "telegram" in text:
        yield from (
            found.span(1) for found in re.finditer(_IN_ADDRESS, text) if is_token(found[1].replace("/", ""), 20)
        )


def _is_generated(rest: str, *, sure: bool) -> bool:
    return is_token(rest, 16) or (sure and re.search(r"(?:[a-zA-Z]+\d+){5}", rest) is not None)


def _base64_tail(text: str, at: int) -> str:
    """What goes on after a `+` or `/`, unless that is a path."""
    found = re.compile(r"(?:[+/][\w+/-]*)?=*").match(text, at)
    return found[0] if found and not re.fullmatch(r"(?:/[a-z][a-zA-Z]{2,}|/v\d)*/?", found[0]) else ""
