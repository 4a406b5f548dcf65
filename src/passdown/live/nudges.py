"""Asks an agent, in one line, to record what it is being taught or has just found out. It judges; Passdown cannot."""

from passdown.activity.state import Progress

LONG_INVESTIGATION = 12  # reads and commands in one turn
_TAUGHT = (
    "If the user has just told you a standing rule or preference, one that later tasks must follow too, record it with "
    "Passdown's `note` tool (kind constraint, standing true); otherwise carry on."
)
_FOUND = (
    "Your last turn was a long investigation. If it found a cause that another agent would have to find again, record "
    "it with Passdown's `note` tool; otherwise carry on."
)


def end_turn(work: Progress, looks: int, message: str) -> None:
    work.looks += looks
    if looks >= LONG_INVESTIGATION and work.diagnosis is None and not work.recorded_turn:
        from passdown.text.teaching import diagnoses

        work.diagnosis = "found" if diagnoses(message) else None
    work.recorded_turn = False


def nudge(*said: str, diagnosed: bool = False) -> str:
    from passdown.text.teaching import teaches

    if not (line := _TAUGHT if any(map(teaches, filter(None, said))) else _FOUND if diagnosed else ""):
        return ""
    from passdown.brief.quoting import wrapped

    return wrapped([line])
