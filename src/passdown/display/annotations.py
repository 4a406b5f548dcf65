"""A check's findings, as other programs take them."""

from urllib.parse import quote

from passdown.base.strings import clip
from passdown.base.values import Json
from passdown.check.checking import Checked
from passdown.check.matching import Finding


def place(finding: Finding) -> str:
    return finding.file + f":{finding.line}" * bool(finding.line)


def rule_of(checked: Checked, finding: Finding) -> str:
    """With its reason, and who taught it."""
    if (note := checked.rules.get(finding.note)) is None:
        return clip(checked.decisions.get(finding.note, ""), 600)
    who = ", ".join(each.name for each in note.taught) or note.author or "unknown"
    return (
        clip(note.text, 600)
        + f" Why: {clip(note.why or '', 600)}" * bool(note.why)
        + f" ({who}, {note.created_at[:10]})"
    )


def _escaped(text: str, also: str = "") -> str:
    return "".join(f"%{ord(each):02X}" if each in f"%\r\n{also}" else each for each in text)


def github(checked: Checked) -> list[str]:
    """Workflow commands."""
    return [
        f"::{level} file={_escaped(each.file, ':,')}{f',line={each.line}' * bool(each.line)},title=Passdown "
        f"{each.note[:8]}::{_escaped(rule_of(checked, each))}%0A{lead}{_escaped(each.text)}"
        for level, lead, findings in (("error", "", checked.findings), ("notice", "Excused: ", checked.excused))
        for each in findings
    ]


def sarif(checked: Checked, version: str) -> Json:
    def location(finding: Finding) -> Json:
        region = {"region": {"startLine": finding.line}} if finding.line else {}
        return {"physicalLocation": {"artifactLocation": {"uri": quote(finding.file)}, **region}}

    rules = {
        each.note: {"id": each.note, "shortDescription": {"text": rule_of(checked, each)}} for each in checked.findings
    }
    results = [
        {
            "ruleId": each.note,
            "level": "error",
            "message": {"text": f"{rule_of(checked, each)}\n{each.text}"},
            "locations": [location(each)],
        }
        for each in checked.findings
    ]
    driver = {"name": "Passdown", "version": version, "rules": list(rules.values())}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    }
