"""Reading the metrics."""

import re
import subprocess

from tests.e2e.api import Api


def scrape(server):
    """Each sample by its name and labels, without the prefix. promtool must find no fault."""
    text = Api(server)("GET", "/metrics")
    lint = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True,
                          text=True)
    assert (lint.returncode, lint.stdout + lint.stderr) == (0, "")
    samples = re.findall(r"^leasehold_(.+) (\S+)$", text, re.MULTILINE)
    assert len(samples) == len(dict(samples))
    return {name: float(value) for name, value in samples}
