"""Claude Code, asked one question."""

from passdown.harnesses.protocol import Headless


def headless(folder: str, system: str, model: str | None) -> Headless:
    """`--safe-mode` drops hooks, plugins and CLAUDE.md but, unlike `--bare`, keeps a subscription's sign-in."""
    bare = ["--safe-mode", "--tools", "", "--strict-mcp-config", "--no-session-persistence"]
    chosen = [f"--model={model}"] if model else []
    return Headless(["claude", "-p", *bare, *chosen, "--system-prompt", system], {"CLAUDE_CODE_MAX_RETRIES": "2"})
