"""A hook gets every field that docs/openapi.json gives an event."""

import json

from tests.e2e.api import DESCRIPTION
from tests.e2e.helpers.events import await_delivery, events_of
from tests.e2e.network import rack
from tests.e2e.probe import mac
from tools.lab.net import lines_of

FIELDS = list(DESCRIPTION["components"]["schemas"]["Event"]["properties"])


def text_of(value):
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def test_each_field_is_an_argument_and_a_variable_and_is_empty_where_the_event_lacks_it(network):
    out = network.directory / "out"
    variables = [f'"${{LEASEHOLD_{name.upper().replace("-", "_")}-unset}}"' for name in FIELDS]
    script = f'{{ printf "%s|" "$@" {" ".join(variables)}; echo; }} >> {out}'
    words = ["sh", "-c", script, "sh", "{unknown}", *(f"{{{name}}}" for name in FIELDS)]
    server = network.serve(rack(0) + f'[[notify]]\nname = "hook"\nexec = {json.dumps(words)}')
    server.ctl("release", network.probe().acquire(mac(1)).address)
    await_delivery(server)

    events = events_of(server)
    assert {"system", None} == {event.get("stage") for event in events}
    assert {"operator", None} == {event.get("by") for event in events}
    assert [line.split("|")[:-1] for line in lines_of(out)] == [
        ["{unknown}", *2 * [text_of(event.get(name)) for name in FIELDS]] for event in events]
