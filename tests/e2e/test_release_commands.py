"""What show and release print, and how they exit."""

from tests.e2e.network import rack
from tools.lab.clients import Udhcpc


def test_release_tells_what_it_ended_and_exits_as_a_provisioner_needs(network):
    server = network.serve(rack(0), "af-packet")
    Udhcpc(network.machine(), network.directory).acquire()
    [(address, lease)] = server.leases().items()

    for words, code, text in [
        (["show", lease["mac"].upper().replace(":", "-")], 0, f"{address} is leased"),
        (["release"], 2, "exactly one"),
        (["release", "--dry-run"], 2, "exactly one"),
        (["release", address, "--mac", lease["mac"]], 2, "exactly one"),
        (["release", "10.0.0.0/24"], 2, "not a valid ADDRESS"),
        (["release", "--host", "nobody"], 1, 'no host "nobody"'),
        (["release", address, "--dry-run"], 0, "Would release 1 lease"),
        (["release", address], 0, "Released 1 lease"),
        (["release", address], 0, "Nothing to release"),
        (["show", address], 0, "released by operator"),
        (["show", "nobody"], 1, "no address, MAC or known host"),
        (["observed"], 0, "LAST SEEN"),
    ]:
        done = server.leasectl(*words)
        assert done.returncode == code, words
        assert text in done.stdout + done.stderr, words
