"""The files tests/stores/NAME.*.gz are the store of a release, and NAME.json what it read there.

None is ever made again. A later release may show more members, but none fewer or other.
"""

import gzip
import json

import pytest

from tests.e2e.probe import ACK, Reply, mac
from tests.stores.released import HERE, SITE, contents, unstarted_server

RELEASES = sorted(path.stem for path in HERE.glob("*.json"))
# These follow the start with another file, and the probes since.
FLEETING = {"current", "last-seen"}


def holds(now, then):
    return all(now.get(key) == value for key, value in then.items() if key not in FLEETING)


def test_there_is_one():
    assert RELEASES


@pytest.mark.parametrize("release", RELEASES)
def test_it_opens_whole_and_serves_on(network, release):
    server = unstarted_server(network, SITE)
    server.data_dir.mkdir()
    for packed in HERE.glob(f"{release}.*.gz"):
        file = server.data_dir / packed.stem.replace(release, "data")
        file.write_bytes(gzip.decompress(packed.read_bytes()))
    expected = json.loads((HERE / f"{release}.json").read_text())

    found = contents(server.start())
    for listing, items in expected.items():
        assert items and len(found[listing]) >= len(items), listing
        assert [then for now, then in zip(found[listing], items) if not holds(now, then)] == []
    assert {lease["state"] for lease in found["leases"]} == {"active", "draining", "declined"}
    status = server.ctl("status")
    assert status["notify"][0]["lag"] >= len(expected["events"]) - 1
    assert server.ctl("verify")["leases"] == status["leases"]["active"] + 1

    probe = network.probe()
    renewal = probe.send_in("rebinding", Reply(ACK, 0, mac(1), "10.0.0.10", "10.0.0.1", None))
    assert probe.heard(ACK, renewal, wait_s=30).address == "10.0.0.10"
