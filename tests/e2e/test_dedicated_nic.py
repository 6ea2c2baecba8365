"""The pci driver, on DPDK's real drivers for the NICs that QEMU emulates.

    machine ── switch ── tap0 ── NIC on vfio-pci ── Leasehold ── twin0, in a guest

LEASEHOLD_NICS="e1000e vmxnet3" runs it on others than virtio.
"""

import ctypes
import fcntl
import filecmp
import os
import re
import struct

import pytest

from tests.e2e.capture import Capture
from tests.e2e.guest_server import VIRTIO, WITH_RESETS, ServerGuest, iommu, run_printed_commands
from tests.e2e.network import SERVER_ADDRESS, in_rack, port, rack, twin_port
from tests.e2e.probe import mac
from tools.lab.clients import Dhcpcd, Udhcpc
from tools.lab.net import LabError, wait_until

NIC_MAC = "52:54:00:00:00:02"

# QEMU's device, the options of its cable, and what the server is to make of it.
NICS = {
    "virtio": (f"{VIRTIO},mq=on,vectors=10,rss=on", "queues=2",
               "2 queues; net_virtio, RSS on, checksum offload on, interrupts on"),
    "vmxnet3": ("vmxnet3", "vnet_hdr=off", "net_vmxnet3"),
    "e1000e": ("e1000e", "vnet_hdr=off", "1 queue; net_e1000_em, RSS off, checksum offload on"),
}

# Other than virtio's driver take no such argument.
DEVARGS = {"virtio": 'devargs = "speed=25000"\n'}


def config(nic):
    return ("workers = 2\n" + twin_port("00:0A.0", "pci") + DEVARGS.get(nic, "")
            + 'vlans = [{ id = 70, addresses = ["10.7.0.1/24"] }]\n' + rack(0) + rack(7))


def boot(network, nic):
    """The guest has a second NIC, which is not the server's."""
    device, cable, _ = NICS[nic]
    return ServerGuest(
        network.switch, network.directory / "guest",
        ["vfio-pci", "vfio_iommu_type1", "tun", "8021q"],
        ["-smp", "3", "-device", iommu(),
         "-netdev", f"tap,id=cable,ifname=tap0,script=no,downscript=no,{cable}",
         "-device", f"{device},id=nic,netdev=cable,addr=a,mac={NIC_MAC},romfile=",
         "-device", f"{VIRTIO},addr=b,romfile="], "intel_iommu=on")


def finish_checksums_at(namespace, interface):
    """`ethtool -K INTERFACE tx off`. QEMU passes virtio's request for a checksum on to the host."""
    ethtool, set_transmit_checksum = 0x8946, 0x17
    request = (ctypes.c_uint32 * 2)(set_transmit_checksum, 0)
    with namespace.packet_socket(interface) as handle:
        fcntl.ioctl(handle, ethtool,
                    struct.pack("16sP16x", interface.encode(), ctypes.addressof(request)))


def prepare_machine(guest, nic):
    """The server runs on what the printed commands gave it, and on no page more."""
    def refusal():
        return guest.leasehold(config(nic), succeeds=False)

    guest.run("""for interface in /sys/bus/pci/devices/0000:00:0a.0/virtio*/net/*; do
                   [ ! -e $interface ] || ip address add 192.0.2.9/24 dev $(basename $interface)
                 done""")
    report = guest.leasehold(config(nic), "--preflight", succeeds=False)
    assert re.findall(r"^FAILED +(\w+)", report, re.MULTILINE) == ["binding", "hugepages"]
    assert ("carries 192.0.2.9/24" in report) == (nic == "virtio")
    binding, hugepages = report.split("FAILED   hugepages")

    assert re.search("port 0000:00:0a.0: .*needs vfio-pci.*leasehold --preflight", refusal())
    run_printed_commands(guest, binding)
    guest.run("""echo vfio-pci >/sys/bus/pci/devices/0000:00:0b.0/driver_override
                 echo 0000:00:0b.0 >/sys/bus/pci/drivers/virtio-pci/unbind
                 echo 0000:00:0b.0 >/sys/bus/pci/drivers_probe""")
    assert re.search("port 0000:00:0a.0: .*needs hugepages.*leasehold --preflight", refusal())
    run_printed_commands(guest, hugepages.partition("\n")[2])
    report = guest.leasehold(config(nic), "--preflight")
    assert re.findall(r"^(?:FAILED|warning) +(\S+)", report, re.MULTILINE) == ["data-dir"]


def check_nvidia_card(guest):
    """QEMU has none, so /sys is made to show one. DPDK's own driver then finds no verbs device."""
    guest.run("""card=/run/devices/0000:00:0c.0
                 mkdir -p $card/net/card0
                 cd $card
                 echo 0x020000 >class; echo 0x15b3 >vendor; echo 0x1017 >device
                 echo 0x15b3 >subsystem_vendor; echo 0x0001 >subsystem_device
                 cp /sys/bus/pci/devices/0000:00:0b.0/resource .
                 ln -s ../mlx5_core driver
                 mount --bind /run/devices /sys/bus/pci/devices
                 ip tuntap add card0 mode tap
                 ip address add 192.0.2.7/24 dev card0""")
    card = twin_port("00:0c.0", "pci") + rack(0)
    assert "card0 has the address 192.0.2.7/24" in guest.leasehold(card, succeeds=False)
    guest.run("ip address flush dev card0")
    assert re.search("DPDK has no driver for 0000:00:0c.0, or cannot open it .*mlx5",
                     guest.leasehold(card, succeeds=False))
    guest.run("ip link delete card0; umount /sys/bus/pci/devices")


def check_placement(guest):
    # The last request's connection and thread may end while they are listed.
    assert guest.run("ls -l /proc/$server/fd || true").count("vfio-device") == 1
    threads = guest.run("grep -hE '^(Name|Cpus_allowed_list)' /proc/$server/task/*/status || true")
    assert dict(re.findall(r"(worker-\d)\s+\S+\s+(\S+)", threads)) == {"worker-0": "2",
                                                                       "worker-1": "1"}


def check_leases(network, machine):
    capture = Capture(machine, "eth0", network.directory)
    for client in (Udhcpc(machine, network.directory), Dhcpcd(machine, network.directory, 6)):
        address = client.acquire()
        assert in_rack(0, address)
        assert client.renew() == address
    ack = network.probe(machine).acquire(mac(7), vlan=70)
    assert in_rack(7, ack.address)
    assert (ack.server, ack.vlan) == ("10.7.0.1", 70)
    assert capture.faults_in_replies(at_least=7) == []


def check_twin(guest, machine):
    image, copy = guest.directory / "image", guest.directory / "copy"
    image.write_bytes(os.urandom(100_000))
    machine.add_address("eth0", "fd00::99/64")
    for url in (f"tftp://{SERVER_ADDRESS[4]}", f"http://{SERVER_ADDRESS[4]}",
                f"http://[{SERVER_ADDRESS[6]}]"):
        machine.run("curl", "-sSf", "--noproxy", "*", "--retry", 5, "--retry-connrefused",
                    "-o", copy, f"{url}/image")
        assert filecmp.cmp(copy, image, shallow=False)
        copy.unlink()
    assert NIC_MAC in machine.ip(f"neighbour show {SERVER_ADDRESS[4]}")


def check_both_queues_interrupt(guest, machine):
    def queues_that_fired():
        flows = "for flow in {1..32}; do echo >/dev/udp/10.0.0.1/9; done"
        machine.run("bash", "-c", flows)
        lines = guest.run(r"grep 'vfio-msix\[[12]\]' /proc/interrupts").splitlines()
        return sum(any(map(int, line.split()[1:4])) for line in lines)

    wait_until(lambda: queues_that_fired() == 2, "an interrupt from each queue")
    assert guest.status()["ports"][0]["interrupts"] > 0


def check_link(network, guest, machine):
    def changes():
        return re.findall(r"0000:00:0a.0: the link is (up|down)", guest.console.output())

    for state, up in (("off", False), ("on", True)):
        guest.monitor(f"set_link nic {state}")
        wait_until(lambda: changes()[-1] == ("up" if up else "down"), "the log to tell of the link")
        status = guest.status()
        assert status["ports"][0]["up"] == up
        assert any("link is down" in warning for warning in status["warnings"]) != up
        assert ("NO-CARRIER" in guest.run("ip link show twin0")) != up
    assert in_rack(0, network.probe(machine).acquire(mac(8)).address)


def check_reset(network, guest, machine):
    """The twin stays, and with it whatever the host has bound to it."""
    twin = guest.run("cat /sys/class/net/twin0/ifindex")
    guest.run("touch /run/hold-reset; echo 0000:00:0a.0 >/run/reset")
    guest.await_warnings("its device was reset", "cannot reset 0000:00:0a.0")
    assert not guest.status()["ports"][0]["up"]
    assert "stopped receiving" in guest.get("/readyz")["error"]

    guest.run("rm /run/hold-reset")
    guest.await_warnings()
    assert guest.get("/readyz") == {"ok": True}
    assert in_rack(0, network.probe(machine).acquire(mac(9)).address)
    assert guest.run("cat /sys/class/net/twin0/ifindex") == twin


def check_deleted_twin(network, guest, machine):
    guest.run("ip link delete twin0")
    guest.wait_for("its twin has vanished")
    assert in_rack(7, network.probe(machine).acquire(mac(10), vlan=70).address)
    assert NIC_MAC in guest.run("ip link show twin0")


def check_limit_on_locked_memory(guest, nic):
    """The device's pages and the rings of af-packet count against one limit."""
    def limited(size):
        return f"prlimit --memlock={size} setpriv --bounding-set=-ipc_lock"

    both = config(nic) + port("shared0")
    guest.run("ip tuntap add shared0 mode tap; ip link set shared0 up")
    report = guest.leasehold(both, "--preflight", succeeds=False, prefix=limited(65536))
    run_printed_commands(guest, report)
    guest.start(both, limited(re.search(r"--memlock=(\d+)", report)[1]))
    guest.stop()


@pytest.mark.parametrize("nic", os.environ.get("LEASEHOLD_NICS", "virtio").split())
def test_dedicated_nic_serves_dhcp_and_its_twin_the_rest(network, nic):
    machine = network.machine()
    finish_checksums_at(network.switch, "port1")
    guest = boot(network, nic)
    prepare_machine(guest, nic)
    check_nvidia_card(guest)
    guest.start(config(nic), WITH_RESETS)
    guest.run("""busybox httpd -h .
                 dnsmasq --no-daemon --conf-file=/dev/null --port=0 --enable-tftp \\
                   --tftp-root=$PWD >/dev/console 2>&1 &""")
    guest.wait_for("the link is up at 25000 Mbit/s" if nic in DEVARGS else "the link is up")
    guest.wait_for("TFTP root")
    network.switch.ip("link set tap0 master br0 up")

    assert NICS[nic][2] in guest.console.output()
    check_placement(guest)
    check_leases(network, machine)
    check_reset(network, guest, machine)
    check_twin(guest, machine)
    if nic == "virtio":
        check_both_queues_interrupt(guest, machine)
    check_link(network, guest, machine)
    check_deleted_twin(network, guest, machine)

    guest.stop()
    check_limit_on_locked_memory(guest, nic)
    guest.start("spin = true\n" + config(nic).replace("workers = 2", ""))
    assert re.findall(r"interrupts (\w+)", guest.console.output())[-1] == "off"
    guest.finish()


def test_address_without_a_network_card_is_named(network):
    server = network.server(port("ffff:ff:1f.7", "pci") + rack(0))
    with pytest.raises(LabError, match="port ffff:ff:1f.7: there is no network card"):
        server.start()
    server.runs.clear()
