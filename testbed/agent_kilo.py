"""Kilo, which takes OpenCode's settings under other names."""

import json

from testbed.agents import OpenCode


class Kilo(OpenCode):
    key, name, pattern = "kilo", "kilo", "@kilocode/cli-*/bin/kilo"

    def command(self, url, options, prompt):
        arguments, variables = super().command(url, ["--auto", *options], prompt)
        variables = {name.replace("OPENCODE", "KILO"): value for name, value in variables.items()}
        # With other providers it would ask its own gateway for their models. Its snapshots are slow.
        config = json.loads(variables["KILO_CONFIG_CONTENT"]) | {"enabled_providers": ["scripted"], "snapshot": False}
        return arguments, variables | {
            "KILO_CONFIG_CONTENT": json.dumps(config),
            "KILO_TELEMETRY_LEVEL": "off",
        }
