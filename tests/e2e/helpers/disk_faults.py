"""Waiting for the store to reach a state."""

import json

from tools.lab.net import wait_until


def await_state(server, state):
    """Returns the warnings, once they agree with the state."""
    def look():
        status = json.loads(server.leasectl("--json", "status").stdout or "{}")
        about_disk = [text for text in status.get("warnings", []) if "disk of" in text]
        is_there = status.get("store", {}).get("state") == state
        return is_there and bool(about_disk) == (state != "ok") and status
    return wait_until(look, f"the store to be {state}")["warnings"]
