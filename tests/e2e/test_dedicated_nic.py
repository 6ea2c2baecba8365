"""The pci driver, on DPDK's real drivers for the NICs that QEMU emulates.

    machine ── switch ── tap0 ── NIC on vfio-pci ── Leasehold ── twin0, in a guest

LEASEHOLD_NICS="e1000e vmxnet3" runs it on others than virtio.
"""

import ctypes
import fcntl
import filecmp
import json
import os
import re
import shlex
import socket
import struct

import pytest

from tests.e2e.capture import Capture
from tests.e2e.network import SERVER_ADDRESS, in_rack, port, rack, twin_port
from tests.e2e.probe import mac
from tools.lab.clients import Dhcpcd, Udhcpc
from tools.lab.guest import BOOT_TIMEOUT_S, Guest
from tools.lab.net import LabError, wait_until
from tools.lab.server import SANITIZER_OPTIONS, SANITIZER_REPORT, program

NIC_MAC = "52:54:00:00:00:02"
VIRTIO = "virtio-net-pci,disable-legacy=on,iommu_platform=on"

# QEMU's device, the options of its cable, and what the server is to make of it.
NICS = {
    "virtio": (f"{VIRTIO},mq=on,vectors=10,rss=on", "queues=2",
               "2 queues; net_virtio, RSS on, checksum offload on, interrupts on"),
    "vmxnet3": ("vmxnet3", "vnet_hdr=off", "net_vmxnet3"),
    "e1000e": ("e1000e", "vnet_hdr=off", "1 queue; net_e1000_em, RSS off, checksum offload on"),
}

CONFIG = ('[server]\ndata-dir = "/run/server"\nsocket = "/run/server/api.sock"\nworkers = 2\n'
          + twin_port("00:0A.0", "pci") + 'vlans = [{ id = 70, addresses = ["10.7.0.1/24"] }]\n'
          + rack(0) + rack(7))

SCRIPT = """
cd {directory}
preflight() {{ {leasehold} --preflight --config leasehold.toml || echo "exit $?"; }}
mend() {{ grep '^ ' unready.txt | grep "$@" | sh -e; }}

for interface in /sys/bus/pci/devices/0000:00:0a.0/virtio*/net/*; do
  [ ! -e $interface ] || ip address add 192.0.2.9/24 dev $(basename $interface)
done
preflight >unready.txt
{leasehold} --config leasehold.toml 2>unbound.txt || true
mend -v hugepages
echo vfio-pci >/sys/bus/pci/devices/0000:00:0b.0/driver_override
echo 0000:00:0b.0 >/sys/bus/pci/drivers/virtio-pci/unbind
echo 0000:00:0b.0 >/sys/bus/pci/drivers_probe
{leasehold} --config leasehold.toml 2>no-hugepages.txt || true
mend hugepages
preflight >mended.txt

env {options} {leasehold} --config leasehold.toml &
server=$!
busybox httpd -h .
dnsmasq --no-daemon --conf-file=/dev/null --port=0 --enable-tftp --tftp-root=$PWD &
until [ -e done ]; do
  kill -0 $server
  if [ -e question ]; then
    (. ./question) >answer || true
    rm question
  fi
  sleep 0.2
done
kill $server
wait $server
"""


class NicGuest(Guest):
    """It has a second NIC on vfio-pci, which is not the server's."""

    def __init__(self, switch, directory, nic):
        self.directory = directory
        directory.mkdir()
        (directory / "leasehold.toml").write_text(CONFIG)
        device, cable, _ = NICS[nic]
        script = SCRIPT.format(directory=directory, leasehold=program("leasehold"),
                               options=shlex.join(map("=".join, SANITIZER_OPTIONS.items())))
        super().__init__(
            switch, directory, script, modules=["vfio-pci", "vfio_iommu_type1", "tun", "8021q"],
            kernel_arguments="intel_iommu=on", qemu=[
                "-smp", "3", "-device", "intel-iommu,intremap=on",
                "-monitor", f"unix:{directory}/monitor,server=on,wait=off",
                "-netdev", f"tap,id=cable,ifname=tap0,script=no,downscript=no,{cable}",
                "-device", f"{device},id=nic,netdev=cable,addr=a,mac={NIC_MAC},romfile=",
                "-device", f"{VIRTIO},addr=b,romfile="])

    def ask(self, command):
        """What a shell command prints in the guest, where $server is the server's process."""
        draft, question = self.directory / "draft", self.directory / "question"
        draft.write_text(command)
        draft.rename(question)
        wait_until(lambda: not question.exists(), f"the guest to run {command}", BOOT_TIMEOUT_S)
        return (self.directory / "answer").read_text()

    def status(self):
        return json.loads(
            self.ask(f"{program('leasectl')} --socket /run/server/api.sock --json status"))

    def monitor(self, command):
        with socket.socket(socket.AF_UNIX) as monitor:
            monitor.connect(str(self.directory / "monitor"))
            monitor.sendall(f"{command}\n".encode())
            heard = b""
            while heard.count(b"(qemu)") < 2:
                heard += monitor.recv(4096) or pytest.fail("QEMU has gone")


def finish_checksums_at(namespace, interface):
    """`ethtool -K INTERFACE tx off`. QEMU passes virtio's request for a checksum on to the host."""
    ethtool, set_transmit_checksum = 0x8946, 0x17
    request = (ctypes.c_uint32 * 2)(set_transmit_checksum, 0)
    with namespace.packet_socket(interface) as handle:
        fcntl.ioctl(handle, ethtool,
                    struct.pack("16sP16x", interface.encode(), ctypes.addressof(request)))


def check_refusals(guest):
    for file, cause in (("unbound", "needs vfio-pci"), ("no-hugepages", "needs hugepages")):
        error = (guest.directory / f"{file}.txt").read_text()
        assert re.search(f"port 0000:00:0a.0: .*{cause}.*leasehold --preflight", error)


def check_preflight(guest, nic):
    """The server runs on what the printed commands gave it, and on no page more."""
    before = (guest.directory / "unready.txt").read_text()
    after = (guest.directory / "mended.txt").read_text()
    assert re.findall(r"^FAILED +(\w+)", before, re.MULTILINE) == ["binding", "hugepages"]
    assert before.endswith("exit 1\n")
    assert ("carries 192.0.2.9/24" in before) == (nic == "virtio")
    assert after.endswith("\n0 failures, 0 warnings.\n")


def check_placement(guest):
    assert guest.ask("ls -l /proc/$server/fd").count("vfio-device") == 1
    threads = guest.ask("grep -hE '^(Name|Cpus_allowed_list)' /proc/$server/task/*/status")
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
        lines = guest.ask(r"grep 'vfio-msix\[[12]\]' /proc/interrupts").splitlines()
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
        assert ("NO-CARRIER" in guest.ask("ip link show twin0")) != up
    assert in_rack(0, network.probe(machine).acquire(mac(8)).address)


@pytest.mark.parametrize("nic", os.environ.get("LEASEHOLD_NICS", "virtio").split())
def test_dedicated_nic_serves_dhcp_and_its_twin_the_rest(network, nic):
    machine = network.machine()
    finish_checksums_at(network.switch, "port1")
    guest = NicGuest(network.switch, network.directory / "guest", nic)
    guest.wait_for("serving version")
    guest.wait_for("the link is up")
    guest.wait_for("TFTP root")
    network.switch.ip("link set tap0 master br0 up")

    assert NICS[nic][2] in guest.console.output()
    check_refusals(guest)
    check_preflight(guest, nic)
    check_placement(guest)
    check_leases(network, machine)
    check_twin(guest, machine)
    if nic == "virtio":
        check_both_queues_interrupt(guest, machine)
    check_link(network, guest, machine)

    (guest.directory / "done").touch()
    assert guest.wait()
    assert not SANITIZER_REPORT.search(guest.console.output())


def test_address_without_a_network_card_is_named(network):
    server = network.server(port("ffff:ff:1f.7", "pci") + rack(0))
    with pytest.raises(LabError, match="port ffff:ff:1f.7: there is no network card"):
        server.start()
    server.runs.clear()
