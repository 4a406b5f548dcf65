"""Pi, asked one question."""

from passdown.harnesses.protocol import Headless

_WITHOUT = ("tools", "extensions", "skills", "prompt-templates", "context-files", "session")


def headless(folder: str, system: str, model: str | None) -> Headless:
    """MCP is a built-in extension, so no server starts either."""
    chosen = ["--model", model] if model else []
    return Headless(["pi", *(f"--no-{part}" for part in _WITHOUT), *chosen, "--system-prompt", system, "--print"])
