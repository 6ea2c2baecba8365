"""Reading `leasectl trace`."""

import json

import jsonschema

from tests.e2e.api import DESCRIPTION, strict


def tracing(server, *words):
    trace = server.spawn_leasectl("trace", *words)
    trace.wait_for("Tracing")
    return trace


def records(trace):
    assert trace.wait() == 0
    found = [json.loads(line) for line in trace.output().splitlines()[1:]]
    for record in found:
        jsonschema.Draft4Validator(
            strict(DESCRIPTION["components"]["schemas"]["Traced"])).validate(record)
    return found
