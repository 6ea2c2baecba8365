"""A pool is emptied with `move` and `release`, as docs/stuck-addresses.md has it."""

from tests.e2e.helpers.events import events_of
from tests.e2e.network import rack
from tests.e2e.probe import ACK, NAK, mac


def test_moved_client_is_refused_after_a_crash_and_only_real_changes_are_recorded(network):
    server = network.serve(rack(0))
    probe = network.probe()
    kept, moved = probe.acquire(mac(1)), probe.acquire(mac(2))
    server.config_file.write_text(server.config_file.read_text().replace("-10.0.0.199", ""))
    server.ctl("apply", server.config_file)
    subnet, head = ["--subnet", "10.0.0.0/24"], events_of(server)[-1]["seq"]

    def last_lines(*words):
        done = server.leasectl(*words)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()[-2:]

    left_alone = "Left alone: 1 active lease. Only a draining lease can be moved."
    assert last_lines("move", *subnet, "--dry-run") == [
        "The next renewal of 1 lease would be refused.", left_alone]
    assert last_lines("move", *subnet) == [
        "The next renewal of 1 lease will be refused.", left_alone]
    assert last_lines("move", moved.address) == ["Nothing to move.", "Moved before: 1 lease."]
    server.kill()
    server.start()
    assert probe.heard(ACK, probe.send_in("rebinding", kept), wait_s=10)

    assert last_lines("release", *subnet, "--dry-run") == [
        "Would release 2 leases, 0 quarantines and 0 observations.",
        "That includes 1 active lease, so it needs --confirm."]
    refused = server.leasectl("release", *subnet)
    assert refused.returncode == 1 and "add --confirm" in refused.stderr
    assert probe.heard(NAK, probe.send_in("rebinding", moved), wait_s=10)
    for _ in range(2):
        server.ctl("release", "--range", "10.0.0.1-10.0.0.100", "--confirm")
    assert kept.address not in server.leases()

    changes = events_of(server, "--type", "changed", "--after", head)
    assert [(each["action"], each["object"], each["detail"]) for each in changes] == [
        ("moved", "subnet 10.0.0.0/24", "1 draining"),
        ("released", "range 10.0.0.1-10.0.0.100", "1 active")]
    assert all("root" in each["author"] for each in changes)
