"""Kilo, a fork of OpenCode. It loads no plugin from OpenCode's folders."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from passdown.base.project import Project
from passdown.harnesses.opencode_family import Family
from passdown.harnesses.protocol import Harness, Headless, Request, Sighting


class Kilo(Family):
    key, name, title, mcp_client = "kilo", "kilo", "Kilo", "kilo"

    def in_shell(self, environ: Mapping[str, str]) -> Sighting | None:
        return self.sighting(environ) if environ.get("KILO") == "1" else None

    def is_present(self, project: Project) -> bool:
        """A text editor is also called `kilo`, so that name on PATH is not enough."""
        from shutil import which

        program = os.path.realpath(found).split(os.sep) if (found := which(self.key)) else []
        folders = self.home(), self.data(), os.path.join(project.root, ".kilo")
        return bool({"@kilocode", ".kilo"} & {*program} or which("kilocode")) or any(map(os.path.isdir, folders))

    def run_for(self, request: Request) -> Headless:
        """A running daemon would take the question over, with its own environment, and outlive the time limit."""
        run = super().run_for(request)
        return run._replace(variables={**run.variables, "KILO_NO_DAEMON": "1"})


if TYPE_CHECKING:
    _: Harness = Kilo()
