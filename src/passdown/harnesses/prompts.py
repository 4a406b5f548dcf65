"""The words of Passdown's commands and team agents, the same in every harness."""

from passdown.memory.notes.team import CROSS_READS

SIGNATURE = "Written by Passdown"  # in every file that is wholly ours
PACKET_OPENING = "Find what people taught their coding agents in the conversations below."
REVISION_OPENING = "Take a second look at rules that were learned from"
CHECK_OPENING = "Check a coding agent's change against its team's rules"
HELD = "Passdown held this call back"
_SWITCH = (
    "passdown {0}\n\nIf Passdown has not just confirmed that it is {0}, run `passdown {0}`. Then say so in one line."
)

# Name: description, and a prompt in which {} stands for the arguments.
COMMANDS = {
    "brief": (
        "Show what Passdown knows for this work",
        (
            "Call Passdown's `brief` tool, with this as its query if it is not empty: {}\nThen say in a few lines "
            "where things stand."
        ),
    ),
    "handoff": (
        "Hand this work to the next agent, or to a role",
        "Hand this work off. The user adds: {}\nFirst record unrecorded decisions and open failures with "
        "Passdown's `note` "
        "tool. Then call its `handoff` tool: what is done, what is not, how to check it, and what to do next.",
    ),
    "remember": ("Store a note for the team", "remember: {}"),
    "memory-on": ("Turn Passdown on", _SWITCH.format("on")),
    "memory-off": ("Turn Passdown off", _SWITCH.format("off")),
    "preflight": (
        "Check that Passdown works",
        "Run `passdown doctor`. Report each finding with its fix, or that all is well.",
    ),
    "reflect": (
        "Find what keeps going wrong in past conversations",
        "Call Passdown's `reflect` tool with these arguments ([--sessions] [--last N] [THEME]): {}\nJudge its "
        "evidence against "
        "this conversation. Recommend at most three specific changes, and ask before accepting a lesson. "
        "Then call its `learn` tool, and do as that says.",
    ),
    "learn": (
        "Propose notes from what you told agents in past conversations",
        "Call Passdown's `learn` tool, and do as it says. Then list what was proposed, in a few lines. The user "
        "adds: {}",
    ),
}

# Role: description, and duties.
ROLES = {
    "director": (
        "Sets goals and scope, and decides between options",
        """Build on earlier decisions instead of reopening them, and keep all work out of the excluded scope.
Save each decision as adopted, rejected or deferred, with its reason.
Leave the details of implementation to the engineer.""",
    ),
    "engineer": (
        "Implements the confirmed scope and fixes open failures",
        """Read the open failures before you write code, so that none comes back.
Take extra care in the active files.
Save what you committed, what changed and what still worries you. Resolve a failure once you have fixed it.
Tell the tester what to test, what must be set up first, and the steps to reproduce.
Tell the director what is finished, the known limits, and the edge cases left unhandled.
Do not settle a question of specification alone: ask the director.""",
    ),
    "tester": (
        "Verifies the engineer's work and hands failures back",
        """Turn past failures into things to check. Save each result as OK or NG, with the angles that you covered.
On a failure, save it in ng_history and hand it to the engineer: expected, actual, and the steps to reproduce.
When all passes, hand the full results to the director.
Never fix anything yourself, and never pass what you have not compared with the expected result.""",
    ),
    "designer": (
        "Designs the interface and judges how it feels to use",
        """Recall which designs were chosen or rejected, and watch for usability failures that keep returning.
Save the patterns adopted, the alternatives rejected, the feel on a phone, and the empty states.
Tell the director your recommendation, the alternatives with their trade-offs, and what needs deciding.
Tell the engineer the chosen pattern, its state transitions, and what edge cases show.
Judge the design, not how hard it is to build: that trade is the director's. Name exactly what is wrong.""",
    ),
}


def agent_prompt(role: str) -> str:
    other = f' Also call role_memory_load(role="{CROSS_READS[role]}").' if role in CROSS_READS else ""
    return f"""You are the team's {role}. Passdown holds the team's memory.

Before any work, read your Passdown brief, or if you have none call role_memory_load(role="{role}").{other}

{ROLES[role][1]}

Before you stop, call role_memory_save(role="{role}") with your decisions in previous_decisions \
and your report in raw. To pass the work on, set handoff_to to the next role."""
