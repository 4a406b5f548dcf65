"""Kilo, which takes OpenCode's settings under other names."""

import json

from tests.support.agents import OpenCode


class Kilo(OpenCode):
    key, name, pattern = "kilo", "kilo", "@kilocode/cli-*/bin/kilo"

    def command(self, url, options, prompt):
        arguments, variables = super().command(url, ["--auto", *options], prompt)
        renamed = {name.replace("OPENCODE", "KILO"): value for name, value in variables.items()}
        # Or it would ask its own gateway for a list of models, and wait ten seconds for that.
        config = json.loads(renamed["KILO_CONFIG_CONTENT"]) | {"enabled_providers": ["scripted"]}
        return arguments, {**renamed, "KILO_CONFIG_CONTENT": json.dumps(config), "KILO_TELEMETRY_LEVEL": "off"}
