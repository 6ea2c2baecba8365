"""Machines that boot from the network: QEMU with SeaBIOS or OVMF, and the files that they fetch.

    serve_boot_files(host, directory / "files")
    machine = Machine(switch, directory, "52:54:00:00:00:01")
    addresses = machine.boot(uefi("PXE", 6))

It needs no KVM.
"""

import contextlib
import fcntl
import ipaddress
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Literal

from tools.lab.disk import GREETING, bios_disk, uefi_disk
from tools.lab.guest import BOOT_TIMEOUT_S, build_initrd, unpacked_kernel
from tools.lab.net import LabError, Namespace, Process, wait_until
from tools.lab.server import CACHE

# Each keeps a core busy, for firmware polls as it waits.
MAX_RUNNING = 2
TURN_TIMEOUT_S = 3600.0

LOADERS = [Path("/usr/lib/ipxe/undionly.kpxe"), Path("/usr/lib/ipxe/snponly.efi")]
OVMF = Path("/usr/share/OVMF")
BIOS: Sequence[str] = ()

ESCAPE = re.compile(r"\x1b\[[0-9;=?]*[A-Za-z]")
NO_NETWORK_BOOT = re.compile(r"PXE-E\d+|ipxe\.org/[0-9a-f]{8}")
GAVE_UP = re.compile(r"Shell>|No bootable device|Kernel panic")
REPORTS = {
    "uefi": r"Station IP(?:v6)? address is (\S+)\s",
    "ipxe4": r"ipxe4=<(\S+)>",
    "ipxe6": r"ipxe6=<(\S+)>",
    "linux": r"linux=<(\S+)>",
}

REPORT_SCRIPT = "#!ipxe\necho ipxe4=<${netX/ip}>\necho ipxe6=<${netX/ip6}>\n"
STOP_SCRIPT = "echo end of boot\nsleep 600\n"
LINUX_SCRIPT = "kernel vmlinuz initrd=initrd console=ttyS0 quiet\ninitrd initrd\nboot\n"

# dhclient runs this same file as its script.
LINUX_INIT = """#!/bin/busybox sh
if [ $$ != 1 ]; then
  [ "$reason" != BOUND6 ] || echo "linux=<$new_ip6_address> end of boot" >/dev/console
  exit 0
fi
/bin/busybox --install -s /bin
mkdir -p /proc /dev
mount -t proc proc /proc
mount -t devtmpfs dev /dev
modprobe -a virtio_pci virtio_net
echo 0 >/proc/sys/net/ipv6/conf/eth0/accept_dad
ip link set eth0 up
until ip -6 address show eth0 | grep fe80 | grep -qv tentative; do sleep 0.1; done
/sbin/dhclient -6 -d -sf /init -lf /leases --no-pid eth0
"""


class BootFailure(LabError):
    """The firmware gave up. The text is its console."""


def start_web_server(host: Namespace, root: Path) -> None:
    """Not busybox's: it answers HEAD with a body, which OVMF may splice into the next download."""
    config = root.with_name("nginx.conf")
    config.write_text(f"""daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            access_log /dev/stdout;
            client_body_temp_path tmp; fastcgi_temp_path tmp; proxy_temp_path tmp;
            scgi_temp_path tmp; uwsgi_temp_path tmp;
            server {{ listen 80; listen [::]:80; root {root}; }}
        }}""")
    host.spawn("nginx", "-e", "stderr", "-p", root.parent, "-c", config)


def serve_boot_files(host: Namespace, root: Path, linux: bool = False) -> None:
    """iPXE and its script, over TFTP and HTTP. With `linux`, the script goes on to a kernel."""
    root.mkdir()
    for loader in LOADERS:
        shutil.copy(loader, root)
    (root / "boot.ipxe").write_text(REPORT_SCRIPT + (LINUX_SCRIPT if linux else STOP_SCRIPT))
    if linux:
        kernel = unpacked_kernel()
        shutil.copy(next(kernel.glob("boot/vmlinuz-*")), root / "vmlinuz")
        build_initrd(kernel, root, ["virtio_pci", "virtio_net"], LINUX_INIT, ["/sbin/dhclient"])
    host.spawn("in.tftpd", "--foreground", "--secure", root)
    start_web_server(host, root)
    wait_until(lambda: {"69", "80"} <= set(re.findall(r":(\d+) ", host.run("ss", "-lntu").stdout)),
               "the TFTP and web servers to listen")


def advertise_router(router: Namespace, directory: Path, interface: str, prefix: str) -> None:
    """As a rack's router does: addresses come from DHCPv6 alone."""
    config = directory / "radvd.conf"
    config.write_text(f"""interface {interface} {{
        AdvSendAdvert on; AdvManagedFlag on; AdvOtherConfigFlag on;
        MinRtrAdvInterval 3; MaxRtrAdvInterval 4; AdvDefaultLifetime 1800;
        prefix {prefix} {{ AdvAutonomous off; }};
    }};""")
    router.spawn("radvd", "--nodaemon", "--logmethod", "stderr", "--config", config,
                 "--pidfile", directory / "radvd.pid").wait_for("started")


def uefi(protocol: Literal["PXE", "HTTP"], family: int) -> list[str]:
    """QEMU's arguments that make OVMF try this way first."""
    turned_off = ["IPv6Support" if family == 4 else "IPv4Support"]
    arguments = []
    if protocol == "HTTP":
        turned_off += ["IPv4PXESupport", "IPv6PXESupport"]
        # Unlike PXE, HTTP boot gives up unasked if its link-local address is still tentative.
        arguments += ["-boot", "menu=on,splash-time=5000"]
    for feature in turned_off:
        arguments += ["-fw_cfg", f"name=opt/org.tianocore/{feature},string=n"]
    return arguments


@contextlib.contextmanager
def turn_to_run() -> Iterator[None]:
    """Waits until fewer than MAX_RUNNING machines run, in whichever process."""
    def take(lock: IO[str]) -> bool:
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        return False

    CACHE.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as files:
        locks = [files.enter_context((CACHE / f"firmware-{number}.lock").open("w"))
                 for number in range(MAX_RUNNING)]
        wait_until(lambda: any(map(take, locks)), "another machine to stop", TURN_TIMEOUT_S)
        yield


def outcome(qemu: Process, has_disk: bool) -> str | None:
    """The console's text, once the boot has come to its end."""
    console = ESCAPE.sub("", qemu.output())
    if "end of boot" in console:
        return console
    if GAVE_UP.search(console) or not qemu.running() or (
            NO_NETWORK_BOOT.search(console) and not has_disk):
        raise BootFailure(console)
    return None


class Machine:
    """It is cabled to the bridge br0 of `switch`, and keeps its UEFI variables between boots.

    Its disk, if it has one, comes after the network in the boot order.
    """

    def __init__(self, switch: Namespace, directory: Path, mac: str,
                 has_disk: bool = False) -> None:
        digits = mac.replace(":", "")
        self._switch = switch
        self._mac = mac
        self._disk = directory / f"{digits}-disk" if has_disk else None
        self._uuid = f"00112233-4455-6677-8899-{digits}"
        self._tap = f"tap{digits}"
        self._variables = shutil.copy(OVMF / "OVMF_VARS_4M.fd", directory / f"{digits}.fd")
        switch.ip(f"tuntap add {self._tap} mode tap")
        switch.ip(f"link set {self._tap} master br0 up")

    def boot(self, firmware: Sequence[str]) -> dict[str, str]:
        """Boots with BIOS or uefi(...), cuts the power, and returns each stage's address.

        A boot from the disk has the one stage "disk".
        """
        with turn_to_run():
            qemu = self._power_on(firmware)
            try:
                console = wait_until(lambda: outcome(qemu, bool(self._disk)),
                                     f"the boot; see {qemu.log}", BOOT_TIMEOUT_S)
            finally:
                qemu.kill()
        if GREETING.strip() in console:
            return {"disk": ""}
        return {stage: str(ipaddress.ip_address(found[1])) for stage, report in REPORTS.items()
                if (found := re.search(report, console))}

    def _power_on(self, firmware: Sequence[str]) -> Process:
        nic = f"virtio-net-pci,netdev=cable,mac={self._mac},bootindex=1"
        # The NIC's ROM is iPXE, which would take the place of OVMF's own network stack.
        devices = [f"{nic},romfile=", *self._ovmf(), *firmware] if firmware else [nic]
        if self._disk:
            self._disk.mkdir(exist_ok=True)
            image = uefi_disk(self._disk) if firmware else bios_disk(self._disk)
            devices += ["-drive", f"if=none,id=disk,format=raw,readonly=on,file={image}",
                        "-device", "virtio-blk-pci,drive=disk,bootindex=2"]
        return self._switch.spawn(
            "qemu-system-x86_64", "-accel", "tcg", "-machine", "q35,graphics=off", "-m", 512,
            "-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot",
            "-uuid", self._uuid,
            "-netdev", f"tap,id=cable,ifname={self._tap},script=no,downscript=no",
            "-device", *devices, name="console")

    def _ovmf(self) -> list[str]:
        return ["-drive", f"if=pflash,format=raw,readonly=on,file={OVMF}/OVMF_CODE_4M.fd",
                "-drive", f"if=pflash,format=raw,file={self._variables}"]
