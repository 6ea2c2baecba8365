"""A cluster's everyday life: it is founded, joined, and taken over."""

import pytest

from tests.e2e.network import rack
from tests.e2e.probe import Probe, mac
from tools.lab.cluster import Site
from tools.lab.net import wait_until


@pytest.fixture
def site(network):
    site = Site(network.lab)
    site.etcd.start()
    return site


def test_leases_and_events_outlast_a_handover_and_a_crash(site):
    first, second = site.node(rack(0)).start(), site.node(rack(0)).start()
    probe = Probe(site.lab.enter_context(site.machine("probe").packet_socket("eth0")))
    addresses = [probe.acquire(mac(1)).address]
    wait_until(lambda: second.leases() == first.leases(), "the standby to have the lease")
    wait_until(lambda: len(first.view()["nodes"]) == 2, "the standby to be known")

    assert first.ctl("cluster", "handover") == {"active": "pxe-2"}
    addresses.append(probe.acquire(mac(2)).address)
    second.kill()
    assert site.active(first)
    addresses.append(probe.acquire(mac(3)).address)

    assert list(first.leases()) == addresses
    assert first.leasectl("--json", "events").stdout.count('"granted"') == 3
    assert first.leasectl("verify").returncode == 0
