"""A memif peer that comes and goes."""

from tests.e2e.helpers.memif import await_offer, busy_peer
from tests.e2e.network import rack, twin_port
from tests.e2e.probe import mac


def test_server_outlives_peers_that_leave_in_the_middle_of_a_burst(network):
    path = network.directory / "memif.sock"
    subnets = rack(0, "probe = false")  # No peer stays long enough for a probe to end.
    server = network.server("spin = true\n" + twin_port(path, "memif") + subnets).start()

    for number in range(200):
        with busy_peer(path, mac(1 + number % 20)):
            pass
    await_offer(path, mac(99))  # The others' MACs are over their rate limit.
    assert server.ctl("status")["sent"]["offer"] > 0
