#!/bin/sh
# At the start of a conversation: if the package is not installed, says how to install it.
command -v passdown >/dev/null 2>&1 && exit 0

# The package's source is the marketplace. Each harness keeps that in a place of its own.
here=$(dirname "$0")
claude=${CLAUDE_CONFIG_DIR:-$HOME/.claude}/plugins
codex=${CODEX_HOME:-$HOME/.codex}
source="<your clone of the repository that this plugin came from>"
for folder in "$here/.." \
  "$(sed -n '/"passdown": *{/,/"installLocation"/s/.*"installLocation": *"\(.*\)".*/\1/p' "$claude/known_marketplaces.json" 2>/dev/null)" \
  "$(sed -n '/^\[marketplaces\.passdown\]/,/^$/s/^source *= *"\(.*\)"/\1/p' "$codex/config.toml" 2>/dev/null)" \
  "$codex/.tmp/marketplaces/passdown"; do
  if grep -qs '^name = "passdown"' "$folder/pyproject.toml"; then
    source="'$(cd "$folder" && pwd | sed "s/'/'\\\\''/g")'"
    break
  fi
done
installer=pipx
command -v pipx >/dev/null 2>&1 || ! command -v uv >/dev/null 2>&1 || installer="uv tool"
said=$(printf '%s' "The Passdown plugin needs its package. Run: $installer install $source" | sed 's/[\\"]/\\&/g')
told="\"additionalContext\": \"Tell the user once: $said\""
if [ "$1" = copilot ]; then
  printf '{%s}\n' "$told"
else
  printf '{"systemMessage": "%s", "hookSpecificOutput": {"hookEventName": "SessionStart", %s}}\n' "$said" "$told"
fi
