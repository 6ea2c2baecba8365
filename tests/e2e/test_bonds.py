"""Bonds, in a guest: DPDK's of two PCI devices, and the kernel's, which a served interface joins.

    probe ── tap0 ── uplink ─┬─ far0 ── NIC a ─┬─ Leasehold
                       br0   └─ far1 ── NIC b ─┘

The switch is a namespace of the guest, so that LACP meets the kernel's bonding driver.
"""

import re
import time

import pytest

from tests.e2e.guest_server import VIRTIO, WITH_RESETS, ServerGuest, iommu, run_printed_commands
from tests.e2e.network import SERVER_ADDRESS, SERVER_CIDRS, in_rack, port, rack
from tests.e2e.probe import DISCOVER, OFFER, mac
from tools.lab.clients import Dhcpcd
from tools.lab.guest import BOOT_TIMEOUT_S, virtio_nic
from tools.lab.net import wait_until

MEMBERS = ["0000:00:0a.0", "0000:00:0b.0"]
FIRST_MAC = "52:54:00:00:00:0a"
SWITCH = "ip -n switch"
# The kernel's LACP takes no link whose speed is unknown.
NIC = f"{VIRTIO},speed=10000,duplex=full,romfile="


def boot(network, near_nic=NIC):
    qemu = ["-smp", "2", "-device", iommu(), *virtio_nic("tap0")]
    for cable, (near, far) in enumerate(("ac", "bd")):
        for name, device, slot in ((f"near{cable}", near_nic, near), (f"far{cable}", NIC, far)):
            qemu += ["-netdev", f"hubport,id={name},hubid={cable}", "-device",
                     f"{device},id=nic-{name},netdev={name},addr={slot},mac=52:54:00:00:00:0{slot}"]
    guest = ServerGuest(network.switch, network.directory / "guest",
                        ["vfio-pci", "vfio_iommu_type1", "tun", "bridge", "bonding", "e1000e"],
                        qemu, "intel_iommu=on")
    guest.run(f"""ip link delete bond0
                  ip netns add switch
                  named() {{ ip -br link | awk "/$1/ {{ print \\$1 }}"; }}
                  ip link set $(named 52:54:00:12:34) netns switch name uplink
                  ip link set $(named :00:0c) netns switch name far0
                  ip link set $(named :00:0d) netns switch name far1
                  ip link set $(named :00:0a) name near0
                  ip link set $(named :00:0b) name near1
                  {SWITCH} link add br0 up type bridge mcast_snooping 0
                  for port in uplink far0 far1; do {SWITCH} link set $port master br0 up; done""")
    network.switch.ip("link set tap0 master br0 up")
    return guest


def set_cable(guest, cable, state):
    for end in ("near", "far"):
        guest.monitor(f"set_link nic-{end}{cable} {state}")


def bond_config(mode):
    return (f'workers = 2\n[[port]]\ndriver = "pci"\ninterface = {MEMBERS}\nbond = "{mode}"\n'
            f'twin = "twin0"\naddresses = {SERVER_CIDRS}\n' + rack(0))


def start_bond(guest, mode):
    """On what the printed commands gave it, and on no page more."""
    report = guest.leasehold(bond_config(mode), "--preflight", succeeds=False)
    assert re.findall(r"^FAILED +binding +(\S+)", report, re.MULTILINE) == MEMBERS
    run_printed_commands(guest, report)
    guest.start(bond_config(mode), WITH_RESETS)


def await_active(guest, *members):
    wanted = " and ".join(MEMBERS[member] for member in members)
    wait_until(lambda: re.findall(r"the link is up.* on (.*\d)", guest.console.output())[-1:]
               == [wanted], f"the bond to be on {wanted}")


def check_serving(network, machine, number):
    assert in_rack(0, network.probe(machine).acquire(mac(number)).address)
    wait_until(lambda: machine.run("busybox", "ping", "-c1", "-W1", SERVER_ADDRESS[4],
                                   check=False).returncode == 0, "the twin to answer a ping")
    assert FIRST_MAC in machine.ip(f"neighbour show {SERVER_ADDRESS[4]}")


def check_reset_of_member(network, guest, machine, member, number):
    guest.run(f"touch /run/hold-reset; echo {MEMBERS[member]} >/run/reset")
    guest.await_warnings(f"{MEMBERS[member]} has not recovered from a reset")
    await_active(guest, 1 - member)
    check_serving(network, machine, number)
    assert guest.get("/readyz") == {"ok": True}
    guest.run("rm /run/hold-reset")
    guest.await_warnings()


@pytest.fixture
def machine(network):
    machine = network.machine()
    machine.add_address("eth0", "10.0.0.9/24")
    return machine


def test_active_backup_bond_fails_over_and_replays_nothing(network, machine):
    guest = boot(network)
    start_bond(guest, "active-backup")
    await_active(guest, 0)
    check_serving(network, machine, 1)
    probe = network.probe(machine)
    assert probe.heard(OFFER, probe.send(DISCOVER, mac(2)), wait_s=60)
    received = guest.status()["ports"][0]["received"]

    set_cable(guest, 0, "off")
    guest.await_warnings(f"{MEMBERS[0]} has no link")
    await_active(guest, 1)
    assert guest.status()["ports"][0]["received"] == received
    check_serving(network, machine, 3)

    set_cable(guest, 0, "on")
    guest.await_warnings()
    check_reset_of_member(network, guest, machine, 1, 4)
    set_cable(guest, 0, "off")
    await_active(guest, 1)
    check_serving(network, machine, 5)
    guest.finish()


def test_bond_outlives_resets_of_its_first_member_and_of_all(network, machine):
    def await_tries(count):
        wait_until(lambda: guest.console.output().count("joins the bond again") >= count,
                   f"try {count}", BOOT_TIMEOUT_S)
        return time.monotonic()

    guest = boot(network)
    start_bond(guest, "active-backup")
    await_active(guest, 0)

    guest.run(f"touch /run/hold-start; echo {MEMBERS[0]} >/run/reset")
    await_active(guest, 1)
    second = await_tries(2)
    assert await_tries(3) - second > 3  # the pause has doubled
    assert in_rack(0, Dhcpcd(machine, network.directory, 6).acquire())
    guest.run("rm /run/hold-start")
    guest.await_warnings()
    check_serving(network, machine, 1)
    await_active(guest, 1)

    guest.run(f"touch /run/hold-reset; echo {' '.join(MEMBERS)} >/run/reset")
    guest.await_warnings("no member of the bond has recovered")
    assert "error" in guest.get("/readyz")
    guest.run("rm /run/hold-reset")
    guest.await_warnings()
    check_serving(network, machine, 2)
    guest.finish()


def test_lacp_bond_negotiates_with_the_kernels_and_outlives_either_cable(network, machine):
    guest = boot(network)
    start_bond(guest, "lacp")
    guest.await_warnings("the link is down", f"{MEMBERS[0]} has no LACP partner")
    assert "error" in guest.get("/readyz")

    guest.run(f"""{SWITCH} link add lag type bond mode 802.3ad lacp_rate fast miimon 100
                  for port in far0 far1; do
                    {SWITCH} link set $port nomaster down
                    {SWITCH} link set $port master lag
                  done
                  {SWITCH} link set lag master br0 up""")
    guest.await_warnings()
    await_active(guest, 0, 1)
    time.sleep(4)  # The partner gives an idle link up after three seconds without LACP's frames.
    assert "Number of ports: 2" in guest.run("ip netns exec switch cat /proc/net/bonding/lag")
    check_serving(network, machine, 1)

    for cable in (0, 1):
        set_cable(guest, cable, "off")
        await_active(guest, 1 - cable)
        check_serving(network, machine, 2 + cable)
        set_cable(guest, cable, "on")
        guest.await_warnings()
    guest.run(f"echo {MEMBERS[0]} >/run/reset")
    guest.wait_for(f"{MEMBERS[0]} joins the bond again")
    guest.await_warnings()
    set_cable(guest, 1, "off")
    await_active(guest, 0)
    check_serving(network, machine, 4)
    guest.finish()


def test_auto_resets_no_nic_and_ports_follow_their_interface_into_a_bond(network, machine):
    def link_changes():
        return int(guest.run("cat /sys/class/net/near0/carrier_changes"))

    def acquire(number):
        assert in_rack(0, network.probe(machine).acquire(mac(number)).address)

    guest = boot(network, "e1000e,romfile=")
    guest.run("""ip address add 10.0.0.1/24 dev near0; ip link set near0 up
                 until grep -q up /sys/class/net/near0/operstate; do sleep 0.2; done""")
    before = link_changes()
    guest.start(port("near0") + rack(0))
    acquire(1)
    guest.stop()
    assert link_changes() == before
    guest.start(port("near0", "af-xdp") + rack(0))
    acquire(2)
    assert link_changes() > before

    guest.run("""ip address flush dev near0; ip link set near0 down
                 ip link add bond0 type bond mode active-backup miimon 100
                 for member in near1 near0; do ip link set $member master bond0; done
                 ip address add 10.0.0.1/24 dev bond0; ip link set bond0 up""")
    guest.await_warnings("af-packet is used in place", "member of bond0")
    # QEMU's e1000e may not report a pulled cable, so the bond is told to fail over.
    for member in ("near0", "near1"):
        guest.run(f"until ip link set bond0 type bond active_slave {member}; do sleep 0.2; done")
        acquire(3)

    guest.stop()
    guest.start(port("near0") + port("near1") + rack(0))
    guest.await_warnings("port near1: port near0 serves the same network")
    assert len(guest.status()["warnings"]) == 1 and guest.get("/readyz") == {"ok": True}
    acquire(4)
    guest.run("ip link set near0 nomaster")
    wait_until(lambda: guest.status()["ports"][1]["up"], "the other port to take the bond")
    acquire(5)
    guest.stop()

    guest.run("ip link set near0 up")
    guest.start(port("near0", "af-xdp") + rack(0))
    guest.run("ip link set near0 down; ip link set near0 master bond0")
    guest.await_warnings("af-packet is used in place", "member of bond0")
    guest.run("ip link delete bond0; ip address add 10.0.0.1/24 dev near0; ip link set near0 up")
    guest.await_warnings()
    acquire(6)
    assert guest.status()["ports"][0]["driver"] == "af-xdp"
    guest.finish()
